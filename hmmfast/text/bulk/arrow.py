"""Arrow strings to Arrow lists of strings, with no Python object per row or token."""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from hmmfast._support.extras import require
from hmmfast._support.threads import map_ordered, thread_count
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._list_writer import ListWriter
from hmmfast.text.cutting._cutter import Cutter

pa = require("pyarrow", "arrow")

# Bytes per row in the buffer that says where each string is.
INDEX_WIDTHS = {pa.string(): 4, pa.large_string(): 8, pa.string_view(): 16}
STRING_VIEW = pa.string_view()
TOKEN_LISTS = pa.list_(pa.string())
PIECE_SIZE = 1 << 19
MAX_ARRAY_SIZE = (1 << 31) - 1


def cut_arrow(cutter: Cutter, strings: Any, threads: int | None = None) -> Any:
    """The tokens of each string, as `list<string>`, with a null for a null.

    An Array gives an Array, unless the result is over the 2 GiB that one can hold. Anything
    else, such as a pandas or Polars column, gives a ChunkedArray.
    """
    chunks = [_plain(chunk) for chunk in _chunks(strings) if len(chunk)]
    sizes = [_text_size(chunk) for chunk in chunks]
    idle: list[ListBuilder] = []

    def cut(piece: tuple[int, Any]) -> Any:
        try:
            builder = idle.pop()
        except IndexError:
            builder = ListBuilder(cutter)
        first_row, texts = piece[0], as_column(piece[1])
        tokens = builder.build(texts)["tokens"]
        idle.append(builder)
        if texts.invalid_rows:
            raise InputError(f"row {first_row + texts.invalid_rows[0]} is not valid UTF-8")
        return tokens

    threads = min(thread_count(threads), 1 + sum(sizes) // PIECE_SIZE)
    results = list(map_ordered(cut, _pieces(chunks, sizes), threads))
    if isinstance(strings, pa.Array) and len(results) == 1:
        return results[0]
    result = pa.chunked_array(results, TOKEN_LISTS)
    fits_one_array = isinstance(strings, pa.Array) and result.nbytes <= MAX_ARRAY_SIZE
    return result.combine_chunks() if fits_one_array else result


def _chunks(strings: Any) -> list[Any]:
    column = strings if isinstance(strings, pa.Array | pa.ChunkedArray) else _imported(strings)
    # pandas gives a column of floats where every value is missing.
    if column.null_count == len(column):
        return [pa.nulls(len(column))]
    if not holds_strings(column.type):
        raise InputTypeError(f"expected a column of strings, not of {column.type}")
    return [column] if isinstance(column, pa.Array) else list(column.chunks)


def _imported(strings: Any) -> Any:
    try:
        if isinstance(strings, str | bytes):
            raise TypeError("it is a single text")
        is_stream = hasattr(strings, "__arrow_c_stream__")
        return pa.chunked_array(strings) if is_stream else pa.array(strings, from_pandas=True)
    except (TypeError, ValueError) as error:
        kind = type(strings).__name__
        raise InputTypeError(f"this {kind} is not a column of strings: {error}") from None


def _pieces(chunks: list[Any], sizes: list[int]) -> Iterator[tuple[int, Any]]:
    """Slices of about `PIECE_SIZE` bytes, each with its first row."""
    first_row = 0
    for chunk, size in zip(chunks, sizes, strict=True):
        n_rows = max(PIECE_SIZE * len(chunk) // max(size, 1), 1)
        for start in range(0, len(chunk), n_rows):
            yield first_row + start, chunk.slice(start, n_rows)
        first_row += len(chunk)


def _text_size(strings: Any) -> int:
    """About how many bytes of text an array has."""
    if strings.type != STRING_VIEW:
        return int(strings.nbytes)
    # `nbytes` would count all of the buffers that a slice of views shares.
    views = memoryview(strings.buffers()[1]).cast("i")[4 * strings.offset :][: 4 * len(strings)]
    sizes = views[:: 4 * (len(strings) // 1000 + 1)]
    return (16 + max(sum(sizes), 0) // len(sizes)) * len(strings)


def holds_strings(kind: Any) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return kind in INDEX_WIDTHS or pa.types.is_null(kind)


def _plain(strings: Any) -> Any:
    """The same strings in a layout that `Column` reads."""
    if pa.types.is_dictionary(strings.type):
        return strings.dictionary.cast(pa.large_string()).take(strings.indices)
    return strings.cast(pa.string()) if pa.types.is_null(strings.type) else strings


def as_column(strings: Any) -> Column:
    """The texts of an array whose type `holds_strings`, left where they are."""
    strings, column = _plain(strings), Column()
    column.add_arrow(strings.buffers(), strings.offset, len(strings), INDEX_WIDTHS[strings.type])
    return column


class ListBuilder:
    """Cuts columns into Arrow lists. It belongs to one thread."""

    def __init__(self, cutter: Cutter, offsets: bool = False) -> None:
        self._writer, self._has_offsets = ListWriter(cutter, offsets), offsets
        names = cutter.tag_names
        self._tag_names = None if names is None else _string_array(names)

    def build(self, texts: Column) -> dict[str, Any]:
        """The lists of "tokens", and of "tags" and "offsets" where there are any."""
        *buffers, tags, spans = self._writer.write(texts)
        validity, list_ends, word_ends, words = map(_pooled, buffers)
        n_tokens = word_ends.size // 4 - 1
        items = {"tokens": pa.Array.from_buffers(pa.string(), n_tokens, [None, word_ends, words])}
        if self._tag_names is not None:
            indices = pa.Array.from_buffers(pa.int32(), n_tokens, [None, _pooled(tags)])
            items["tags"] = self._tag_names.take(indices)
        if self._has_offsets:
            ends = pa.Array.from_buffers(pa.int32(), 2 * n_tokens, [None, _pooled(spans)])
            items["offsets"] = pa.FixedSizeListArray.from_arrays(ends, 2)
        return {
            kind: pa.Array.from_buffers(
                pa.list_(values.type), len(texts), [validity, list_ends], children=[values]
            )
            for kind, values in items.items()
        }


def _string_array(strings: tuple[str, ...]) -> Any:
    """As `pa.array`, which would spend half a second importing pandas."""
    encoded = [string.encode() for string in strings]
    ends = array("i", accumulate(map(len, encoded), initial=0))
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(strings), buffers)


def _pooled(output: Any) -> Any:
    """A copy in Arrow's memory pool, which is aligned and reuses pages that are already mapped."""
    data = memoryview(output).cast("b")
    buffer = pa.allocate_buffer(len(data))
    memoryview(buffer)[:] = data
    return buffer
