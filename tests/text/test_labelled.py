import gzip

import pytest

from hmmfast.errors import InputError
from hmmfast.text.labelled import read_tagged, read_words

TAGGED = [[("我", "r"), ("爱", "v"), ("北京", "ns")], [("你好", "l"), ("。", "w")]]
WORDS = [[word for word, _ in sentence] for sentence in TAGGED]


def conllu(*rows):
    return "".join(
        "\t".join([*row.split(), *"_" * 10][:10]) + "\n" if row else "\n" for row in rows
    )


FILES = {
    "slashes": "我/r  爱/v  北京/ns\n\n你好/l 。/w\n",
    "slashes and tabs": "我/r\t爱/v\u3000北京/ns \n 你好/l 。/w",
    "tab columns": "我\tr\n爱\tv\n北京\tns\n\n\n你好\tl\n。\tw",
    "quoted": '"我"\t"r"\n"爱"\t"v"\n"北京"\t"ns"\n\n"你好"\t"l"\n"。"\t"w"',
    "space columns": "-DOCSTART- -X-\n\n我 r\n爱  v\n北京 ns \n \n你好 l\n。 w\n",
    "numbered": "# id = 1\n1\t我\tr\t-\n2\t爱\tv\t-\n3\t北京\tns\t-\n\n"
    "# note\n1\t你好\tl\t-\n2\t。\tw\t-",
    "conllu": "# text = 我爱北京\n"
    + conllu("1-2 我爱", "1 我 _ r", "2 爱 _ v", "2.1 去 _ v", "3 北京 _ ns", "")
    + conllu("1 你好 _ l", "2 。 _ w"),
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="corpus.txt", encoding="utf-8"):
        data = text.encode(encoding)
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
@pytest.mark.parametrize("name", ["corpus.txt", "corpus.gz"])
@pytest.mark.parametrize("from_windows", [False, True])
def test_each_format_is_told_from_its_contents(write, text, name, from_windows):
    path = write("\ufeff" + text.replace("\n", "\r\n") if from_windows else text, name)
    assert list(read_tagged(path)) == TAGGED
    assert list(read_words(path)) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "我 爱 北京\n\n你好\u3000。\n",
        "我\t爱\t北京\n你好\t。\n",
        "我 S\n爱 S\n北 B\n京 E\n\n你 B\n好 E\n。 S\n",
        "我/b 爱/b 北/b 京/i\n你/b 好/i 。/b\n",
    ],
)
def test_segmented_text(write, text):
    assert list(read_words(write(text))) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        "我 爱\n\n你 好\n",
        "1/2 的 人\n约 3/4 吧\n",
        "the cat sat\na dog ran\n",
        "# 话题 # 很 热\n好\n",
        "他 来 了 .\n\n我 走 了 .\n\n你 去 吧 .\n",
    ],
)
def test_plain_words_are_not_mistaken_for_another_format(write, text):
    assert list(read_words(write(text))) == [line.split() for line in text.split("\n") if line]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("1/2/m //w km/h/q", [("1/2", "m"), ("/", "w"), ("km/h", "q")]),
        ("a/DT /// b/NN", [("a", "DT"), ("/", "/"), ("b", "NN")]),
        (
            "19980101-01-001-002/m  [中央/n 电台/n]nt 说/v",
            [("中央", "n"), ("电台", "n"), ("说", "v")],
        ),
        ("[香港/ns 特区/n]/ns [北京/ns]ns", [("香港", "ns"), ("特区", "n"), ("北京", "ns")]),
        ("[/w 注/v ]/w [1]/m", [("[", "w"), ("注", "v"), ("]", "w"), ("[1]", "m")]),
    ],
)
def test_slashes_and_brackets_in_words(write, line, expected):
    assert list(read_tagged(write(line))) == [expected]


def test_hashes_and_wide_spaces_are_words_in_columns(write):
    path = write("#\tSYM\n#tag\tX\n\u3000\tO\nNew York\tPROPN\n")
    expected = [("#", "SYM"), ("#tag", "X"), ("\u3000", "O"), ("New York", "PROPN")]
    assert list(read_tagged(path)) == [expected]


@pytest.mark.parametrize("column", ["xpos", "XPOS", 5, "5"])
def test_choice_of_conllu_column(write, column):
    path = write(conllu("1 cats cat NOUN NNS"), "a.conllu")
    assert list(read_tagged(path, column=column)) == [[("cats", "NNS")]]


def test_choice_of_columns(write):
    path = write("EU NNP B-NP B-ORG\nrejects VBZ B-VP O\n", "a.conll")
    assert list(read_tagged(path, column=4)) == [[("EU", "B-ORG"), ("rejects", "O")]]
    assert list(read_tagged(path, word_column=2)) == [[("NNP", "B-NP"), ("VBZ", "B-VP")]]


def test_other_encodings(write):
    path = write(FILES["slashes"], encoding="gb18030")
    assert list(read_tagged(path, encoding="gb18030")) == TAGGED
    with pytest.raises(InputError, match=r"line 1.*--encoding"):
        list(read_tagged(path))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a/X b/Y\nc/X d\n", {}, r"corpus.txt, line 2: expected word/TAG, found 'd'"),
        ("a/X b/Y\nc/X d/\n", {}, "line 2"),
        ("a/X b/Y\nc/X /Y\n", {}, "line 2"),
        ("no tags here\nnor here\n", {}, "line 1: expected word/TAG"),
        ("a\tX\nb\tY\n\nc\nd\tX\n", {}, "line 4: expected 2 columns, found 1"),
        ("a\tX\nb\tY\tZ\nc\tX\n", {}, "line 2: expected 2 columns, found 3"),
        ("a\tX\n\tY\n", {}, "line 2: the word or its tag is empty"),
        ("a\tX\n", {"column": 3}, "line 1: expected 3 columns"),
        ("a\tX\n", {"column": "xpos"}, "a number from 1"),
        ("a\tX\n", {"column": 1}, "the same column"),
        ("a/X\n", {"column": 2}, "no columns"),
        ("a/X\n", {"format": "xml"}, "format must be one of"),
        (conllu("1 a _ X") + "2\tb\n", {}, "line 2: CoNLL-U has 10 tab-separated fields, found 2"),
        (conllu("1 a _ X", "x b _ X"), {}, "line 2: 'x' is not a CoNLL-U ID"),
        (conllu("1 a _ X"), {"column": "xpos"}, "line 1: 'a' has no XPOS tag"),
        (conllu("1 a _ X"), {"column": "pos"}, "one of id, form"),
    ],
)
def test_faults_name_their_place(write, text, options, message):
    with pytest.raises(InputError, match=message):
        list(read_tagged(write(text), **options))


def test_an_empty_file_has_no_sentences(write):
    assert list(read_words(write("\n"))) == list(read_tagged(write(""))) == []
