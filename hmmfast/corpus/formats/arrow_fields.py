"""The texts that a path such as `turns.say` leads to in Arrow's structs, lists and maps."""

from collections.abc import Sequence
from typing import Any

from hmmfast._support.extras import require
from hmmfast.corpus.records import missing_field
from hmmfast.errors import InputError
from hmmfast.text.bulk.arrow import holds_strings

pa = require("pyarrow", "arrow")


def first_key(path: str, names: Sequence[str]) -> str:
    """The longest of `names` that starts the path; failing that, the path."""
    keys = (name for name in names if f"{path}.".startswith(f"{name}."))
    return max(keys, key=len, default=path)


class FieldTexts:
    """The texts of one field of a batch, flattened, and the lists that they stood in."""

    def __init__(self, batch: Any, path: str, takes_lists: bool) -> None:
        self.lists: list[Any] = []  # from the outside in
        reached = first_key(path, batch.schema.names)
        array = batch[reached]
        while not ((reached == path and holds_strings(array.type)) or pa.types.is_null(array.type)):
            kind, rest = array.type, path[len(reached) + 1 :]
            if pa.types.is_map(kind) and holds_strings(kind.key_type) and rest:
                array = require("pyarrow.compute", "arrow").map_lookup(array, rest, "last")
                reached = path
            elif pa.types.is_struct(kind) and rest:
                names = [child.name for child in kind]
                if (key := first_key(rest, names)) not in names:
                    raise InputError(missing_field(path, [f"{reached}.{name}" for name in names]))
                array, reached = array.flatten()[names.index(key)], f"{reached}.{key}"
            elif hasattr(array, "value_lengths") and takes_lists and not pa.types.is_map(kind):
                if not (pa.types.is_list(kind) or pa.types.is_large_list(kind)):
                    array = array.cast(pa.list_(kind.value_field))
                self.lists.append(pa.concat_arrays([array]))  # without the rest of a sliced array
                array = self.lists[-1].values
            else:
                wanted = "structs" if rest else "strings"
                is_list = pa.types.is_list(kind) and not takes_lists
                hint = f"; to cut each item, add --field {path}" if is_list else ""
                raise InputError(f"the field {reached!r} holds {kind}, not {wanted}{hint}")
        self.texts = array

    def nested(self, values: Any) -> Any:
        """A value per text, in lists like those of the texts."""
        for lists in reversed(self.lists):
            kind = (pa.list_ if pa.types.is_list(lists.type) else pa.large_list)(values.type)
            values = pa.Array.from_buffers(kind, len(lists), lists.buffers()[:2], children=[values])
        return values

    def rows(self) -> list[int]:
        """The batch's row for each text."""
        rows = list(range(len(self.texts)))
        for lists in reversed(self.lists):
            parents = lists.value_parent_indices().to_pylist()
            rows = [parents[row] for row in rows]
        return rows
