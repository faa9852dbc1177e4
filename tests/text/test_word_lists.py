import gzip
import itertools
import os
import threading

import pytest

from hmmfast import InputError, Segmenter
from hmmfast.text.cutting.word_grammar import parse_line
from hmmfast.text.cutting.word_lists import read_word_list

# Each entry, with lines that give it.
LINES = {
    ("蓝莓酥", None, None): [
        *(
            "蓝莓酥",
            "  蓝莓酥\u3000",
            "\t蓝莓酥",
            "\u200b蓝莓酥",
            "蓝莓酥,",
            "蓝莓酥，",
            "蓝莓酥;;",
        ),
        *('"蓝莓酥"', '"蓝莓酥",', "'蓝莓酥',", "“蓝莓酥”", "- 蓝莓酥", "1. 蓝莓酥", "12、蓝莓酥"),
        *(
            "蓝莓酥 # 点心",
            "0,蓝莓酥",
            "蓝莓酥 0.35",
            "蓝莓酥 -1",
            "蓝莓酥\t13.900677",
            "蓝莓酥 2.5",
        ),
        *("蓝莓酥 lan mei su", "蓝莓酥 lán méi sū", "蓝莓酥 lanmeisu", "蓝莓酥 [lan2 mei2 su1]"),
        *("'lan'mei'su 蓝莓酥", "蓝莓酥,lan mei su", "蓝莓酥\t藍莓酥\tlan2 mei2 su1"),
    ],
    ("蓝莓酥", 3, None): [
        *("蓝莓酥 3", "蓝莓酥\u30003", "蓝莓酥\xa03", "蓝莓酥 \t 3", "蓝莓酥 ３", "蓝莓酥 3.0"),
        *("蓝莓酥,3", "蓝莓酥, 3", "蓝莓酥，3", "蓝莓酥;3", "蓝莓酥|3", "蓝莓酥:3", "蓝莓酥： 3"),
        *('"蓝莓酥",3', '"蓝莓酥","3"', '"蓝莓酥" 3', '"蓝莓酥"\t3', "| 蓝莓酥 | 3 |", "蓝莓酥,3,"),
        *("3 蓝莓酥", "      3 蓝莓酥", "3\t蓝莓酥", "3,蓝莓酥", "7,蓝莓酥,3", "0\t蓝莓酥\t3"),
        *("蓝莓酥 lan mei su 3", "蓝莓酥\tlan mei su\t3", "蓝莓酥 3 lan'mei'su", "蓝莓酥 3 0.25"),
    ],
    ("蓝莓酥", 12, "nz"): [
        *("蓝莓酥 12 nz", "蓝莓酥  nz  12", "蓝莓酥,nz,12", "蓝莓酥\tnz\t12", "蓝莓酥，12，nz"),
        *(
            "12 蓝莓酥 nz",
            "蓝莓酥 nz 12 v 3",
            "蓝莓酥 lan mei su 12 nz",
            "蓝莓酥/nz/12",
            "nz\t蓝莓酥\t12",
            "nz,12,蓝莓酥",
            "蓝莓酥,NaN,12,nz",
        ),
    ],
    ("蓝莓酥", 1000, "food"): ["蓝莓酥 food 1000", "蓝莓酥 1,000 food", '蓝莓酥,"1,000",food'],
    ("蓝莓酥", 9, "SNACK"): ["蓝莓酥 9 SNACK", "蓝莓酥 SNACK 9", "蓝莓酥,SNACK,9"],
    ("蓝莓酥", 9, "点心"): ["蓝莓酥 9 点心", "蓝莓酥,点心,9", "蓝莓酥\t点心\t9"],
    ("蓝莓酥", 0, None): ["蓝莓酥 0", "蓝莓酥,0", "蓝莓酥\t0.0", "蓝莓酥 00"],
    ("云鲸", None, "key_nt"): ["云鲸 key_nt", "云鲸,key_nt", "云鲸/key_nt"],
    ("San Jose", None, "nsf"): ["[San Jose] nsf", "San Jose nsf", "San Jose, nsf"],
    ("San Jose", 3, None): ["San Jose 3", "San\xa0Jose;3", "      3 San Jose", "3\tSan Jose"],
    ("San Jose", 3, "LOC"): ["San Jose 3 LOC", "San Jose LOC 3"],
    ("双11", 500, None): ["双11,500", "双11 500"],
    ("小米", 14, None): ["小米 14"],
    ("iPhone", 15, None): ["iPhone 15"],
    ("小米 14", None, None): ["小米 14\t", '"小米 14"'],
    ("小米 14", 20, None): ["小米 14 20", "小米 14,20", "小米 14\t20"],
    ("12306", 900, None): ["12306 900", "12306,900", "12306\t900"],
    ("一不做，二不休", 7, None): ["一不做，二不休 7", "一不做，二不休,7"],
    (",", 5, None): [", 5", ",\t5", '",",5'],
    ('"', 5, None): ['" 5', '"\t5', '"""",5'],
    ("#", 5, "w"): ["# 5 w", "#\t5\tw"],
    ("[偷笑]", 5, "x"): ["[偷笑] 5 x"],
}
WHOLE = [
    *("San Jose", "machine learning", "小米 14 Pro", "维生素 C", "Web 2.0", "GTA V", "iPhone 手机"),
    *("1,250", "1,250,000元", "12:30", "TCP/IP", "km/h", "C#", "#话题#", "&nbsp;", "a's", "2046"),
    *(
        "一不做，二不休",
        "Hello, world",
        "玛丽·居里",
        "https://example.org/a",
        "[偷笑]",
        "word",
        "1.5倍",
    ),
    *(",", "，", '"', "#", "...", "---", "》），", "://", "|", "０：２", "1.", "//"),
]
UNCLEAR = [
    *("云鲸 蓝莓酥", "云鲸,蓝莓酥", "云鲸、蓝莓酥", "云鲸，蓝莓酥，充电宝", "apple,banana,cherry"),
    *("云鲸,3,蓝莓酥,5", "华为 GPU", "云鲸 900 Food", "7 Eleven", "360 安全卫士 10", "nz 蓝莓酥"),
    *(
        "小米 14,900",
        "云鲸,900 nz",
        "云鲸(900)",
        "云鲸 3 n 食品",
        "云鲸 n food",
        "云鲸 => 鲸",
        "蓝莓酥 lan mei 3",
        "('云鲸', 900)",
        '"云鲸","小米"',
    ),
]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        return read_word_list(tmp_path / "words.txt")

    return read


@pytest.mark.parametrize("entry", LINES, ids=str)
def test_each_line_gives_its_entry(read, entry):
    for line in LINES[entry]:
        assert read(line).entries == [entry], line


def test_lines_that_are_one_word(read):
    assert read("\n".join(WHOLE)).entries == [(word, None, None) for word in WHOLE]


def test_a_line_reads_the_same_among_any_others(read):
    text = "\n".join(line for lines in LINES.values() for line in lines)
    assert read(text).entries == [entry for entry, lines in LINES.items() for _ in lines]


@pytest.mark.parametrize("line", [*UNCLEAR, "云鲸 nz,900", "云鲸 3 nz;900", "云鲸 3次"])
def test_an_unclear_line_is_refused(read, line):
    with pytest.raises(InputError, match=r"words\.txt, line 3: can't tell .* a tab after"):
        read(f"好\n\n{line}\n")


def test_plain_lines_are_read_as_the_grammar_would(read):
    words = ["云鲸", "好", "a", "iPhone", "双11", "word", "词", "n", "_", "Ⅳ期", "十"]
    columns = ["", " 0", " 12", " n", " nz", " 5 nz", " nz 5", " 5 hao", " 5 name"]
    for separator in " ", ",", "\t", " \t ":
        lines = [w + c.replace(" ", separator) for w, c in itertools.product(words, columns)]
        assert read("\n".join(lines)).entries == [parse_line(line) for line in lines]


@pytest.mark.parametrize(
    "head",
    [
        "word,count",
        '"Word","Freq","POS"',
        ",word,count,Remarks",
        "```csv",
        "sep=;\n词语;词频\n;;",
        "序号\t关键词\t出现次数",
        "| word | count |\n|---|---|",
        "# 我的词典\n// 新词",
        "# Rime dictionary\n\n---\nname: mine\nimport_tables:\n  - base\n...\n#旧\tjiu",
    ],
)
def test_headers_and_comments_hold_no_words(read, head):
    assert read(f"{head}\n云鲸\t9\n").entries == [("云鲸", 9, None)]


def test_the_keys_of_a_rime_dictionary_are_not_tags(read):
    words = read("---\nname: wubi\n...\n工\ta\t90\n小米 14\txoy\n好\t\t3")
    assert words.entries == [("工", 90, None), ("小米 14", None, None), ("好", 3, None)]


def test_a_count_of_zero_leaves_a_word_out(read):
    words = read("云鲸 9 nz\n没有 0 v\n小米\n")
    assert (words.words, words.left_out, words.tags) == (["云鲸", "小米"], ["没有"], {"云鲸": "nz"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\n \n", "\u2028"])
def test_a_list_reads_the_same_however_it_was_saved(read, encoding, line_end):
    assert read(line_end.join(["云鲸 9", "San Jose", ""]), encoding).words == ["云鲸", "San Jose"]


def test_a_list_may_be_compressed_and_in_another_encoding(tmp_path):
    path = tmp_path / "words.txt.gz"
    path.write_bytes(gzip.compress("abc\n云鲸 9\n".encode("gbk")))
    assert set(Segmenter.load("zh").with_dictionary(path, "gbk").user_words) == {"abc", "云鲸"}
    with pytest.raises(InputError, match=r"words\.txt\.gz, line 2: .*--words-encoding"):
        read_word_list(path)


@pytest.mark.posix
def test_a_list_may_come_through_a_pipe(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    threading.Thread(target=path.write_bytes, args=["蓝莓酥\n".encode()], daemon=True).start()
    assert read_word_list(path).words == ["蓝莓酥"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("好\n" + "长" * 2000, "line 2 is over"),
        ('[\n  "云鲸"\n]', "JSON"),
        ('{"云鲸": 3}', "JSON"),
        ("tag,count,word", "line 1: .* later column"),
        ('"云鲸\n酥",3', "isn't closed"),
        ("a\0b\0", "control character"),
    ],
)
def test_what_is_no_word_list_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
