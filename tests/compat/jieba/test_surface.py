"""jieba's interface, and the places where the drop-in departs from it."""

import copy
import gzip
import inspect
import io
import pickle
import re
import subprocess
import sys
import threading

import pytest

from hmmfast.errors import InputError, InputTypeError

TEXT = "他来到了网易杭研大厦"
WORDS = ["他", "来到", "了", "网易", "杭研", "大厦"]
MODE_NAMES = ["words", "search", "full"]


@pytest.fixture
def small_dictionary(tmp_path):
    path = tmp_path / "small.txt"
    path.write_text("他来 50 a\n到了 40 b\n网易 30\n", "utf-8")
    return path


def test_cut_is_a_lazy_generator(ours):
    for function in ours.cut, ours.cut_for_search, ours.posseg.cut, ours.finalseg.cut, ours.dt.cut:
        tokens = function(None)
        assert inspect.isgenerator(tokens)
        with pytest.raises(InputTypeError, match="NoneType") as caught:
            next(tokens)
        assert isinstance(caught.value, AttributeError)
    with pytest.raises(ValueError, match="unicode"):
        next(ours.tokenize(TEXT.encode()))


def test_bytes_must_be_utf8(ours):
    assert ours.lcut(TEXT.encode()) == WORDS
    for data in TEXT.encode()[:-1], TEXT.encode("gbk"):
        with pytest.raises(InputError, match="UTF-8 at byte"):
            ours.lcut(data)


def test_str_subclasses(ours):
    class Label(str):
        pass

    ours.add_word(Label("杭研大厦"), tag="ns")
    assert ours.lcut(Label(TEXT))[-1] == next(ours.tokenize(Label("杭研大厦")))[0] == "杭研大厦"
    assert ours.get_FREQ(Label("杭研大厦")) == 1


def test_stock_figures(ours):
    assert ours.suggest_freq("台中") == 69
    assert ours.suggest_freq(("中", "将")) == 494
    assert ours.dt.total == 60_101_967
    assert [ours.get_FREQ(key, "no") for key in ("大厦", "中华人民共", "杭研", 3)] == [
        777,
        0,
        "no",
        "no",
    ]


def test_batch_equals_single(ours):
    texts = [TEXT[: n % 11] + "a b" for n in range(30_000)]
    for options in {}, {"cut_all": True}, {"HMM": False}:
        expected = [ours.lcut(text, **options) for text in texts]
        assert ours.lcut_batch(texts, threads=2, **options) == expected
    with pytest.raises(InputTypeError, match="row 1"):
        ours.lcut_batch([TEXT, None])


def test_cut_arrow(ours):
    pa = pytest.importorskip("pyarrow")
    texts = [TEXT, None, "", "a b\r\n"]
    for options in {}, {"cut_all": True}, {"HMM": False}:
        expected = [None if text is None else ours.lcut(text, **options) for text in texts]
        assert ours.dt.cut_arrow(pa.array(texts), **options).to_pylist() == expected


@pytest.mark.parametrize("pattern", [None, "(.+)", "(.+?[，c])"])
def test_cutters_without_whitespace(ours, monkeypatch, pattern):
    if pattern:
        monkeypatch.setattr(ours, "re_han_default", re.compile(pattern))
    text = f" 杭 研\r\n{TEXT}\u3000a  b\x1c" * 40
    for tokenizer, mode in (ours.posseg.dt, "words"), *((ours.dt, m) for m in MODE_NAMES):
        expected = [word for word in tokenizer.cutter(mode).words(text) if word.strip()]
        assert tokenizer.cutter(mode, whitespace=False).words(text) == expected
    for tokenizer, mode in (ours.posseg.dt, "search"), (ours.dt, "all"):
        with pytest.raises(InputError, match=mode):
            tokenizer.cutter(mode)


def test_a_cutter_keeps_the_words_it_was_made_with(ours):
    ours.add_word("他来")
    cutter = ours.dt.cutter()
    before = cutter.words(TEXT)
    for n in range(2000):
        ours.add_word(f"词{n}", 5)
    ours.add_word("网易杭研")
    assert cutter.words(TEXT) == before != ours.lcut(TEXT)


def test_adding_words_while_other_threads_cut(ours):
    text, results = f"{TEXT}，" * 2000, []
    threads = [
        threading.Thread(target=lambda: results.extend(ours.lcut(text) for _ in range(20)))
        for _ in range(2)
    ]
    for thread in threads:
        thread.start()
    for n in range(20_000):
        ours.add_word(f"网{n}", 1)
    for thread in threads:
        thread.join()
    assert results == [[*WORDS, "，"] * 2000] * 40


def test_long_runs(ours):
    for char in "哈丄a ":
        text = char * 200_000
        assert "".join(ours.lcut(text)) == text
        assert "".join(pair.word for pair in ours.posseg.cut(text[:50_000])) == text[:50_000]


def test_del_word_stays_in_its_tokenizer(ours):
    other = ours.Tokenizer()
    other.del_word("杭研")
    assert other.lcut(TEXT)[4:6] == ["杭", "研"]
    assert ours.lcut(TEXT) == WORDS
    ours.finalseg.add_force_split("杭研")
    assert list(ours.finalseg.cut("杭研")) == ["杭", "研"]


def test_full_mode_joins_only_what_touches(ours):
    ours.load_userdict(["ab 5", "abc 5"])
    assert ours.lcut("xabcy", cut_all=True) == ["ab", "abc", "x", "y"]  # jieba ends with "xy"


def test_a_negative_frequency_is_refused_at_once(ours):
    with pytest.raises(InputError, match="杭研"):
        ours.add_word("杭研", -1)
    with pytest.raises(InputError, match="total"):
        ours.dt.total = float("inf")
    assert (ours.dt.total, ours.lcut(TEXT)) == (60_101_967, WORDS)


def test_a_pattern_without_a_group_loses_nothing(ours, monkeypatch):
    monkeypatch.setattr(ours, "re_han_default", re.compile(".+"))
    ours.add_word("San Jose")
    assert ours.lcut("在San Jose") == ["在", "San Jose"]
    monkeypatch.setattr(ours, "re_han_default", "(.+)")
    with pytest.raises(InputTypeError, match="re_han_default"):
        ours.lcut(TEXT)


def test_an_interrupt_inside_a_reassigned_pattern(ours, monkeypatch):
    class Interrupted:
        pattern, flags = "(.+?)", re.UNICODE

        def finditer(self, text):
            raise KeyboardInterrupt

    monkeypatch.setattr(ours, "re_han_default", Interrupted())
    for text in TEXT, TEXT * 1000:
        with pytest.raises(KeyboardInterrupt):
            ours.lcut(text)


@pytest.mark.parametrize(
    ("line", "word", "count", "tag"),
    [
        ("云鲸 900 nz", "云鲸", 900, "nz"),
        ("\ufeff云鲸\t900\tnz\r\n", "云鲸", 900, "nz"),
        (" 云鲸  900\u3000nz ", "云鲸", 900, "nz"),
        ("云鲸 900 FOOD", "云鲸", 900, "FOOD"),
        ("云鲸\t品牌", "云鲸", 1, "品牌"),
        ("云鲸 nz", "云鲸", 1, "nz"),
        ("Edu Trust 20", "Edu Trust", 20, None),
        ("小米 14 Pro", "小米 14 Pro", 1, None),
        ("2046", "2046", 1, None),
    ],
)
def test_user_dictionary_lines(line, word, count, tag, ours, tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes(f"{line}\n\n".encode())
    (tmp_path / "words.gz").write_bytes(gzip.compress(path.read_bytes()))
    for source in path, str(path), tmp_path / "words.gz", [line], io.BytesIO(path.read_bytes()):
        tokenizer = ours.Tokenizer()
        tokenizer.load_userdict(source)
        assert (tokenizer.FREQ[word], tokenizer.user_word_tag_tab.get(word)) == (count, tag)


def test_a_bad_user_dictionary_adds_nothing(ours, tmp_path):
    path = tmp_path / "words.txt"
    path.write_bytes("ok 5\n云鲸 5\n".encode("gbk"))
    for source in path, io.BytesIO(path.read_bytes()):
        with pytest.raises(InputError, match="line 2: not valid utf-8"):
            ours.load_userdict(source)
    assert "ok" not in ours.dt.FREQ
    ours.load_userdict(path, encoding="gbk")
    assert ours.get_FREQ("云鲸") == 5


def test_a_reassigned_user_dictionary_pattern(ours, monkeypatch):
    monkeypatch.setattr(ours, "re_userdict", re.compile("(.+),([0-9]+),(.+)"))
    ours.load_userdict(["云鲸,7,N"])
    assert (ours.get_FREQ("云鲸"), ours.user_word_tag_tab["云鲸"]) == (7, "N")
    with pytest.raises(InputError, match="line 1"):
        ours.load_userdict(["云鲸"])


def test_another_main_dictionary(ours, peer, small_dictionary, tmp_path):
    theirs = peer.Tokenizer(str(small_dictionary))
    theirs.tmp_dir = str(tmp_path)
    ours.add_word("杭研大厦")
    ours.set_dictionary(small_dictionary)
    assert not ours.dt.initialized
    assert ours.lcut(TEXT) == theirs.lcut(TEXT)
    assert (dict(ours.dt.FREQ), ours.dt.total) == (theirs.FREQ, theirs.total)
    assert ours.dt.gen_pfdict(ours.get_dict_file()) == (theirs.FREQ, theirs.total)
    assert [pair.flag for pair in ours.posseg.cut("他来到了网易")] == ["a", "b", "x"]

    small_dictionary.write_bytes("\ufeff他来\t50\ta\r\n\r\n到了  40 b\r\n网易 30".encode())
    assert ours.Tokenizer(small_dictionary).FREQ == theirs.FREQ
    with pytest.raises(FileNotFoundError, match="does not exist"):
        ours.set_dictionary(tmp_path / "absent.txt")


@pytest.mark.parametrize("line", [b"word", b"word -1", b"word x", "词 3".encode("gbk")])
def test_a_bad_main_dictionary(line, ours, small_dictionary):
    small_dictionary.write_bytes(b"a 1\n" + line)
    with pytest.raises(InputError, match=r"small\.txt.* [Ll]ine 2"):
        ours.Tokenizer(small_dictionary).initialize()


def test_an_empty_main_dictionary(ours, small_dictionary):
    small_dictionary.write_text("")
    tokenizer = ours.Tokenizer(small_dictionary)
    tokenizer.add_word("他来")
    assert tokenizer.lcut("他来到", HMM=False) == ["他来", "到"]


def test_writing_to_freq_and_the_tags(ours, small_dictionary):
    tagger = ours.posseg.POSTokenizer(ours.Tokenizer(small_dictionary))
    tagger.FREQ["来到"] = 100_000
    del tagger.FREQ["网易"]
    tagger.word_tag_tab["来到"] = "v"
    assert [str(pair) for pair in tagger.cut("来到网易", False)] == ["来到/v", "网/x", "易/x"]
    assert dict(tagger.word_tag_tab) == {"他来": "a", "到了": "b", "来到": "v"}
    tagger.tokenizer.FREQ, tagger.tokenizer.total = {"网": 0, "网易": 2}, 2
    assert (len(tagger.FREQ), tagger.total) == (2, 2)
    assert tagger.tokenizer.lcut("他来网易", HMM=False) == ["他", "来", "网易"]


def test_pickles_hold_the_words_and_a_custom_dictionary(ours, small_dictionary):
    taggers = [ours.posseg.POSTokenizer(ours.Tokenizer(d)) for d in (None, None, small_dictionary)]
    for tagger in taggers:
        tagger.add_word("大厦里", tag="s")
        tagger.del_word("杭研")
    small_dictionary.unlink()
    taggers[0].lcut(TEXT)
    assert pickle.dumps(taggers[0]) == pickle.dumps(taggers[1])
    for tagger in taggers:
        for twin in pickle.loads(pickle.dumps(tagger)), copy.deepcopy(tagger):
            assert twin.lcut(f"{TEXT}里") == tagger.lcut(f"{TEXT}里")
            assert (twin.total, twin.tokenizer.lcut(TEXT)) == (
                tagger.total,
                tagger.tokenizer.lcut(TEXT),
            )


def test_pair(ours, peer):
    pair, theirs = ours.posseg.pair("网易", "n"), peer.posseg.pair("网易", "n")
    for view in str, repr, tuple, hash, lambda p: p.encode("gbk"):
        assert view(pair) == view(theirs)
    assert pair == theirs == peer.posseg.pair(*pickle.loads(pickle.dumps(pair)))
    assert pair != ("网易", "n")
    assert sorted([pair, ours.posseg.pair("a", "z")])[0].word == "a"


def test_command_line(small_dictionary, tmp_path):
    def run(*arguments, **options):
        command = [sys.executable, "-m", "hmmfast.compat.jieba", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", **options)

    path = tmp_path / "text.txt"
    path.write_bytes(f"{TEXT}\r\n\n".encode())
    assert run(path, "-q").stdout == " / ".join(WORDS) + "\n\n"
    assert run("-d", "-p", "-n", "-D", small_dictionary, input="他来了").stdout == "他来_a 了_x\n"
    assert run("-a", "-d", "|", "-u", small_dictionary, input="他来到").stdout == "他来|来到\n"
    assert run("-V").stdout == "Jieba 0.42.1\n"
    missing = run(tmp_path / "absent.txt")
    assert (missing.returncode, missing.stderr[:6]) == (1, "Error:")
