import pytest
from corpus_tools import SENTENCES, awkward_text, many_lines
from hypothesis import given, settings
from hypothesis import strategies as st

import hmmfast

pa = pytest.importorskip("pyarrow")

KINDS = [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary("int8", "string")]


@pytest.fixture(scope="module")
def segmenter():
    return hmmfast.Segmenter.load("zh")


def expected(segmenter, texts):
    return [None if text is None else segmenter.cut(text) for text in texts]


@settings(max_examples=80)
@given(st.lists(st.none() | awkward_text, max_size=30), st.sampled_from(KINDS), st.integers(0, 11))
def test_slices_and_chunks_of_every_layout(segmenter, texts, kind, cut):
    array = pa.array(texts, kind)
    sliced = segmenter.cut_arrow(array[cut:])
    chunked = segmenter.cut_arrow(pa.chunked_array([array[:cut], array[:0], array[cut:]]))
    assert isinstance(sliced, pa.ListArray)
    assert isinstance(chunked, pa.ChunkedArray)
    for result, rows in (sliced, texts[cut:]), (chunked, texts):
        result.validate(full=True)
        assert result.type == pa.list_(pa.string())
        assert result.to_pylist() == expected(segmenter, rows)


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize("threads", [1, 3])
def test_many_pieces(segmenter, monkeypatch, kind, threads):
    monkeypatch.setattr("hmmfast.text.bulk.arrow.PIECE_SIZE", 5000)
    texts = [*many_lines(2000), None]
    result = segmenter.cut_arrow(pa.array(texts, kind), threads=threads)
    assert isinstance(result, pa.ListArray)
    assert result.to_pylist() == expected(segmenter, texts)


def test_pandas_polars_and_lists(segmenter):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    texts = [*SENTENCES, None]
    columns = [pandas.Series(texts, dtype=dtype) for dtype in (object, "string", "category")]
    columns += [polars.Series(texts), polars.Series(texts, dtype=polars.Categorical), texts]
    for column in columns:
        assert segmenter.cut_arrow(column).to_pylist() == expected(segmenter, texts)
    assert segmenter.cut_arrow(pandas.Series([float("nan")])).to_pylist() == [None]


@pytest.mark.parametrize("strings", ["中文", None, ["a", 3], pa.array([1]), pa.array([b"a"])])
def test_what_is_not_strings(segmenter, strings):
    with pytest.raises(hmmfast.InputTypeError, match="column of strings"):
        segmenter.cut_arrow(strings)


def test_bad_bytes_name_the_row(segmenter):
    strings = pa.array([b"a", b"\xff"]).view(pa.string())
    with pytest.raises(hmmfast.InputError, match="row 2 is not valid UTF-8"):
        segmenter.cut_arrow(pa.chunked_array([strings[:1], strings]))


@pytest.mark.parametrize(
    ("kind", "index"),
    [
        (pa.string(), [0, 99, 2]),
        (pa.string(), [0, -1, 2]),
        (pa.string_view(), [0, 0, 0, 0, 13, 0, 1, 0]),
        (pa.string_view(), [0, 0, 0, 0, 13, 0, 0, 9]),
    ],
)
def test_strings_outside_their_buffers(segmenter, kind, index):
    buffers = [None, pa.array(index, pa.int32()).buffers()[1], pa.py_buffer(b"a" * 16)]
    with pytest.raises(hmmfast.InputError, match="damaged"):
        segmenter.cut_arrow(pa.Array.from_buffers(kind, 2, buffers))


def test_offsets_come_in_a_struct_with_the_tokens():
    from hmmfast.text.bulk.arrow import cut_arrow
    from hmmfast.text.cutting._cutter import WhitespaceCutter

    column = pa.chunked_array([["𩽾 ab", None], [""]])
    assert cut_arrow(WhitespaceCutter(), column, offsets=True).to_pylist() == [
        {"tokens": ["𩽾", "ab"], "offsets": [[0, 1], [2, 4]]},
        None,
        {"tokens": [], "offsets": []},
    ]
