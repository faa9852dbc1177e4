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
    "underscores": "我_r 爱_v 北京_ns\n你好_l 。_w\n",
    "hashes": "我#r 爱#v 北京#ns\n你好#l 。#w\n",
    "a pair a line": "我/r\n爱/v\n北京/ns\n\n你好/l\n。/w\n",
    "readings": "我{wo3}/r 爱/v 北京/ns\n你好/l 。/w\n",
    "header": "id\tWord\tPOS\n1\t我\tr\n2\t爱\tv\n3\t北京\tns\n\n1\t你好\tl\n2\t。\tw",
    "csv": 'word,tag\n我,r\n爱,v\n"北京",ns\n,\n你好,l\n。,w',
    "semicolons": "我;r\n爱;v\n北京;ns\n\n你好;l\n。;w",
    "json lines": '{"text": "", "tokens": ["我", "爱", " ", "北京"],'
    ' "tags": ["r", "v", "x", "ns"]}\n'
    '{"tokens": null, "tags": null}\n\n{"words": ["你好", "。"], "labels": ["l", "w"]}',
    "json array": '[\n {"tokens": [["我", "爱", "北京"], ["你好", "。"]],\n'
    '  "tags": [["r", "v", "ns"], ["l", "w"]]}\n]',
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
        "我/爱/北京\n你好/。\n",
        "我 / 爱 / 北京\n你好 / 。\n",
        "我/ 爱/ 北京/\n\n你好/ 。\n",
        "我|爱|北京\n你好|。\n",
        "我\n爱\n北京\n\n你好\n。\n",
        "我/代词 爱/动词 北京/地名\n你好/习语 。/标点\n",
        '["我", "爱", "北京"]\n{"tokens": ["你好", "。"], "label": 1}\n',
        "我 S-CWS\n爱 S-CWS\n北 B-CWS\n京 E-CWS\n\n你 B-CWS\n好 E-CWS\n。 S-CWS\n",
        "我_S 爱_S 北_B 京_E\n你_B 好_E 。_S\n",
        "我/r-B 爱/v-B 北/ns-B 京/ns-I\n你/l-B 好/l-I 。/w-B\n",
        "我 O S\n爱 O S\n北 B-LOC B\n京 I-LOC B2\n\n你 O B\n好 O E\n。 O S\n",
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
        ("小明/是/中国人\n", {}, "has no tags"),
        ("a_X b_Y\nc_X d\n", {}, "line 2: expected word_TAG"),
        ('{"tokens": ["a"]}', {}, "line 1: this JSON record has no list of 'tags'"),
        ('{"tokens": ["a"], "tags": []}', {}, "line 1: there are 1 tokens"),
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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("北 B-LOC\n京 I-LOC\n很 O\n", "characters with entity tags"),
        ("北0\tB-LOC\n京1\tI-LOC\n很0\tO\n", "characters with entity tags"),
        ("北/B-LOC 京/I-LOC 很/O\n", "characters with entity tags"),
        ('{"tokens": ["北", "京"], "ner_tags": ["B-LOC", "O"]}', "characters with entity tags"),
        (" ".join(map(chr, range(0x4E00, 0x4E80))), "every token is one character"),
        ("北 京 很 好\tB-LOC I-LOC O O\n好\tO\n", "'B-LOC' is a tag"),
        ("小明是中国人，他住在北京。\n", "is not one word"),
        ("小明,是,中国人\n他,来\n", "is not one word"),
        ("我/r爱/v北京/ns\n", "doesn't read as words"),
        ("我 爱 北京/LOC\n", "'北京/LOC' holds a tag"),
        ("我/r/O 北京/ns/B-LOC\n", "'我/r' holds a tag"),
        ("我(Nh) 愛(VL)\n", "holds a tag"),
        ('{"text": "小明 是"}', "line 1: this JSON record has no list of 'tokens', only text"),
        ('{"tokens": "小明 是"}', "line 1: the JSON tokens must be a list"),
        ('{"tokens": ["好"]}\n{"tokens": [3]}', "line 2: each of the JSON tokens"),
        ('// note\n{"tokens": ["好"]}', "line 1: not valid JSON"),
        ("r 我\nv 爱\nns 北京\n\nw 。", "each tag before its word"),
        ("['小明', '是']", "line 1: not valid JSON"),
        ("( (IP (NP (NR 北京)) (VP (VA 好))))", "a treebank's brackets"),
        ('<s><w pos="ns">北京</w></s>', "XML"),
        ("id,text,tokens\n1,我来,我 来\n", "a table of texts"),
    ],
)
def test_what_is_not_words_is_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        list(read_words(write(text)))


@pytest.mark.parametrize("read", [read_words, read_tagged])
@pytest.mark.parametrize(
    "line", ["我 爱 北京\tr v ns", "北京很\tB E S", "北\x02京\x02很\tB-LOC\x02I-LOC\x02O"]
)
def test_tags_after_the_whole_sentence_are_refused(write, read, line):
    with pytest.raises(InputError, match="each sentence followed by its tags"):
        read(write("text_a\tlabel\n" + f"{line}\n" * 3))


@pytest.mark.parametrize("line", ["1\t小明 是 中国人", "房间很脏，服务很差\t0", "我:r 爱:v"])
def test_a_table_of_texts_is_no_column_file(write, line):
    with pytest.raises(InputError, match="doesn't read as words"):
        read_tagged(write(f"{line}\n" * 3))


def test_a_named_format_is_read_as_it_is(write):
    assert list(read_words(write("小明/是/中国人"), format="words")) == [["小明/是/中国人"]]


def test_words_with_entity_tags_are_words(write):
    assert list(read_words(write("北京\tB-LOC\n很\tO\n"))) == [["北京", "很"]]
    assert list(read_words(write("中国\tB-NP\n人民\tI-NP\n"))) == [["中国", "人民"]]


def test_a_tagger_gets_characters_without_their_numbers(write):
    path = write("北0\tB-LOC\n京1\tI-LOC\n20\tO\n")
    assert list(read_tagged(path)) == [[("北", "B-LOC"), ("京", "I-LOC"), ("2", "O")]]


def test_choice_of_tags_by_name(write):
    for text in '{"tokens": ["好"], "tags": ["a"], "ner": [0]}', "word\ttag\tner\n好\ta\t0":
        assert list(read_tagged(write(text), column="ner")) == [[("好", "0")]]


def test_an_empty_file_has_no_sentences(write):
    assert list(read_words(write("\n"))) == list(read_tagged(write(""))) == []
