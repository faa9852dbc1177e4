import csv
import io
from pathlib import Path

import pytest
from corpus_tools import awkward_text
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files
from hmmfast.corpus.formats import delimited

SPLIT = Job(None)


def convert(text, job=SPLIT, extension=".csv", **options):
    Path(f"in{extension}").write_bytes(text.encode(errors="surrogateescape"))
    convert_files(f"in{extension}", f"out{extension}", job, **options)
    return Path(f"out{extension}").read_bytes().decode()


# The csv module of Python 3.10 has no way to write or read a NUL.
cells = st.lists(awkward_text).map(lambda parts: "\r\n".join(parts[:2]).replace("\0", ""))


@settings(max_examples=30)
@given(st.lists(st.tuples(cells, cells), max_size=5), st.sampled_from(",\t;"))
def test_rows_survive_and_gain_their_tokens(segmenter, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("id", "text"), *rows])
    output = io.StringIO(convert(text.getvalue(), Job(segmenter)), newline="")
    header, *written = csv.reader(output, delimiter=separator)
    assert header == ["id", "text", "tokens"]
    assert [(id_, text) for id_, text, _ in written] == rows
    for _, text, tokens in written:
        expected = " ".join(segmenter.cut(text))
        assert tokens == ("'" + expected if expected.startswith(("=", "-")) else expected)


def test_quoting_and_leading_zeros_are_kept():
    table = 'a,b,"text"\n007,"","x\ny"\n=1+1,,\n'
    assert convert(table) == 'a,b,"text",tokens\n007,"","x\ny",x y\n=1+1,,,\n'


@pytest.mark.parametrize("start", "=+-@＝")
def test_tokens_are_never_a_formula(start):
    assert convert(f"text\n {start}A1\n") == f"text,tokens\n {start}A1,'{start}A1\n"


@pytest.mark.parametrize(
    "saved", ["\ufeffid,text\r\n1,a\r\n", "\nid,text\n\n1,a", "id,text\r1,a\r"]
)
def test_as_spreadsheets_save_it(saved):
    assert convert(saved) == "id,text,tokens\n1,a,a\n"


def test_a_header_as_people_type_it():
    assert convert('ID, Text \n1, "a, b"\n') == 'ID, Text ,tokens\n1, "a, b","a, b"\n'
    assert convert("Text,text\na,b\n") == "Text,text,tokens\na,b,b\n"


def test_tables_without_rows_or_with_one_column():
    assert convert("") == ""
    assert convert("id,text\n") == "id,text,tokens\n"
    assert convert("text\n\na\n") == "text,tokens\n,\na,a\n"


def test_many_blocks_and_a_long_field(small_blocks):
    rows = [f'{number},"a\n{number}"' for number in range(200)] + ["0," + "b" * 200_000]
    expected = [f"{row},a {n}" for n, row in enumerate(rows[:-1])] + [f"{rows[-1]},{rows[-1][2:]}"]
    output = convert("\n".join(["id,text", *rows]), threads=3)
    assert output == "\n".join(["id,text,tokens", *expected, ""])


def test_tags_and_offsets(tagger):
    tags = " ".join(tagger.tag(["他", "来了"]))
    assert convert("text\n他 来了\n", Job(None, tagger, offsets=True)) == (
        f"text,tokens,tags,offsets\n他 来了,他 来了,{tags},0..1 2..4\n"
    )


def test_tsv_whose_quotes_are_text():
    table = 'id\ttext\n1\t"a" b\n'
    with pytest.raises(InputError, match=r"line 2: badly quoted.*--format plain-tsv"):
        convert(table, extension=".tsv")
    output = convert(table, Job(None, format="plain-tsv"), ".tsv")
    assert output == 'id\ttext\ttokens\n1\t"a" b\t"a" b\n'


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("id,body\n", "line 1: no field 'text'; the fields are 'id', 'body'"),
        ("Text,TEXT\n", "line 1: there is more than one"),
        ("text,tokens\n", "line 1: there is already a field"),
        ("text,\udcff\n", "line 1: not valid utf-8"),
        ('id,text\n1,"a\nb"\n2,c,d\n', "line 4: 3 fields, but the header has 2"),
        ('id,text\n1,a\n2,"b\n3,c\n', "line 3: badly quoted"),
        ("id,type,body\n1,text,a\n", "line 1: no field 'text'; the fields are 'id', 'type'"),
        (",type,body\n0,text,a\n", "line 1: no field 'text'"),
        ("type,body\n0,text,a\n", "line 1: no field 'text'"),
        ("body\ntext\na\n", "line 1: no field 'text'"),
        ("Reviews\n\nid;body\n1;a\n", "line 3: no field 'text'; the fields are 'id', 'body'"),
        ('id,text\n1,"a\n2,b",c\n', "line 2: 3 fields.*run on to line 3"),
        ("id,text\n\udcff,a\n", "line 2: not valid utf-8"),
    ],
)
def test_faults_name_the_line(table, message):
    with pytest.raises(InputError, match=message):
        convert(table)


def test_rejects():
    assert convert('id,text\n1\n2,"a"b\n3,c\n', rejects="bad") == "id,text,tokens\n3,c,c\n"
    assert [line.split("\t")[1] for line in Path("bad").read_text().splitlines()] == ["1", '2,"a"b']


def test_files_are_joined_under_one_header():
    for name, table in {"a": "id,text\n1,x\n", "b": '"id",text\n2,y\n', "c": "text,id\n"}.items():
        Path(f"{name}.csv").write_text(table)
    convert_files(["a.csv", "b.csv"], "out.csv", SPLIT)
    assert Path("out.csv").read_text() == "id,text,tokens\n1,x,x\n2,y,y\n"
    with pytest.raises(InputError, match=r"c\.csv has another header"):
        convert_files(["a.csv", "c.csv"], "out.csv", SPLIT)


@pytest.mark.parametrize(
    "above",
    ["Reviews\n", "评论,\n,\n", '"Reviews, 2024"\n\n', "# a,b\n", "sep=,\n", "sep=,\nReviews\n"],
)
def test_rows_above_the_header_stay(above):
    assert convert(f"{above}id,text\n1,a\n") == f"{above}id,text,tokens\n1,a,a\n"
    with pytest.raises(InputError, match=f"line {above.count(chr(10)) + 2}: 1 fields"):
        convert(f"{above}id,text\n1\n")


def test_a_declared_separator():
    assert convert("sep=^\r\nid^text\r\n1^a,b\r\n") == "sep=^\nid^text^tokens\n1^a,b^a,b\n"


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize(("saved", "named"), [("gb18030", "gb18030"), ("utf-16", "utf-8")])
def test_other_encodings(separator, saved, named):
    Path("in.csv").write_bytes(f"号{separator}text\r\n1{separator}你 好\r\n".encode(saved))
    convert_files("in.csv", "out.csv", Job(None, encoding=named))
    expected = "号,text,tokens\n1,你 好,你 好\n".replace(",", separator)
    assert Path("out.csv").read_text("utf-8") == expected


@pytest.mark.parametrize("later", ["b", '"b"', '"b\nc"', '""', 'b "c" d'])
def test_an_unclosed_quote_costs_only_its_row(small_blocks, later):
    good = [f"{number},{later}" for number in range(150)]
    expected = convert("\n".join(["id,text", *good, *good]))
    assert convert("\n".join(["id,text", *good, '7,"a', *good]), rejects="bad") == expected
    line = 2 + 150 * (1 + later.count("\n"))
    [report] = Path("bad").read_text("utf-8").splitlines()
    assert report.startswith(f"in.csv, line {line}: badly quoted")
    assert report.endswith('\t7,"a')


def test_a_quote_that_never_closes_is_not_followed_for_ever(small_blocks, monkeypatch):
    monkeypatch.setattr(delimited, "MAX_LINE_SIZE", 1000)
    with pytest.raises(InputError, match="line 3: a quote is not closed"):
        convert('id,text\n1,a\n2,"b\n' + "3,c\n" * 1000, rejects="bad")


def test_several_fields_and_sentences():
    job = Job(None, field=["body", "title"], sentences=True, offsets=True)
    assert convert('Title,body\n题,"好 啊。 ""是"""\n', job) == (
        "Title,body,body_tokens,body_offsets,title_tokens,title_offsets\n"
        '题,"好 啊。 ""是""","好 啊。\n""是""","0..1 2..4\n5..8",题,0..1\n'
    )
