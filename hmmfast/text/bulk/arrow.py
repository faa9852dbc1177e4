"""Arrow strings to Arrow lists of strings, with no Python object per row or token."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from hmmfast._support.extras import require
from hmmfast._support.threads import run_in_order, thread_count
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._list_writer import ListWriter, outer_lists
from hmmfast.text.cutting._cutter import Cutter

pa = require("pyarrow", "arrow")

# Bytes per row in the buffer that says where each string is.
INDEX_WIDTHS = {pa.string(): 4, pa.large_string(): 8, pa.string_view(): 16}
STRING_VIEW = pa.string_view()
TOKEN_LISTS = pa.list_(pa.string())
WITH_OFFSETS = pa.struct({"tokens": TOKEN_LISTS, "offsets": pa.list_(pa.list_(pa.int32(), 2))})
PIECE_SIZE = 1 << 19
MAX_ARRAY_SIZE = (1 << 31) - 1


def cut_arrow(
    cutter: Cutter, strings: Any, threads: int | None = None, offsets: bool = False
) -> Any:
    """The tokens of each string, as `list<string>`, with a null for a null.

    With `offsets`, each row is a struct of "tokens" and "offsets".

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
            builder = ListBuilder(cutter, ["tokens", "offsets"] if offsets else ["tokens"])
        first_row, texts = piece[0], as_column(piece[1])
        lists = builder.build(texts)
        idle.append(builder)
        if texts.invalid_rows:
            raise InputError(f"row {first_row + texts.invalid_rows[0]} is not valid UTF-8")
        if offsets:
            validity = lists[0].buffers()[:1]
            return pa.Array.from_buffers(WITH_OFFSETS, len(texts), validity, children=lists)
        return lists[0]

    threads = min(thread_count(threads), 1 + sum(sizes) // PIECE_SIZE)
    results: list[Any] = []
    run_in_order(cut, _pieces(chunks, sizes), results.append, threads)
    if isinstance(strings, pa.Array) and len(results) == 1:
        return results[0]
    result = pa.chunked_array(results, WITH_OFFSETS if offsets else TOKEN_LISTS)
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


def as_column(*arrays: Any) -> Column:
    """The texts of arrays whose types `holds_strings`, left where they are."""
    column = Column()
    for texts in map(_plain, arrays):
        column.add_arrow(texts.buffers(), texts.offset, len(texts), INDEX_WIDTHS[texts.type])
    return column


class ListBuilder:
    """Cuts columns into Arrow lists. It belongs to one thread.

    Each of the `results` is "tokens", "tags", "offsets" or "entities".
    """

    def __init__(self, cutter: Cutter, results: Sequence[str], lowercase: bool = False) -> None:
        keeps_spans = "offsets" in results or "entities" in results
        self._writer, self._results = ListWriter(cutter, keeps_spans, lowercase), results
        self._tag_names: Any = cutter.tag_names and _string_array(cutter.tag_names)

    def build(self, texts: Column, is_split: bool = False) -> list[Any]:
        """An array per result. Texts that are split into sentences give lists of lists."""
        *buffers, tags, spans = self._writer.write(texts)
        validity, list_ends, word_ends, words = map(_pooled, buffers)
        n_tokens = word_ends.size // 4 - 1

        def items(result: str) -> Any:
            if result == "tokens":
                return pa.Array.from_buffers(pa.string(), n_tokens, [None, word_ends, words])
            if result == "tags":
                return self._tag_names.take(_integers(tags))
            if result == "offsets":
                return pa.FixedSizeListArray.from_arrays(_integers(spans), 2)
            pairs = memoryview(spans).cast("i")
            starts, ends = (_integers(pairs[i::2].tobytes()) for i in range(2))
            fields = [items("tokens"), starts, ends, items("tags")]
            return pa.StructArray.from_arrays(fields, ["text", "start", "end", "type"])

        arrays = [_lists(items(result), validity, list_ends) for result in self._results]
        if is_split:
            validity, list_ends = map(_pooled, outer_lists(texts))
            arrays = [_lists(sentences, validity, list_ends) for sentences in arrays]
        return arrays


def _integers(data: Any) -> Any:
    buffer = _pooled(data)
    return pa.Array.from_buffers(pa.int32(), buffer.size // 4, [None, buffer])


def _lists(items: Any, validity: Any, ends: Any) -> Any:
    kind, n_lists = pa.list_(items.type), ends.size // 4 - 1
    return pa.Array.from_buffers(kind, n_lists, [validity, ends], children=[items])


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
