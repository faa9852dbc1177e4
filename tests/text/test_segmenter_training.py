"""Training, saving, and the lattice behind n-best and confidence."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hmmfast import InputError, InputTypeError, ModelFileError, Segmenter
from hmmfast._support import model_file

CORPUS = [
    line.split()
    for line in [
        "小明 是 中国人 。",
        "他 在 中国 学习 中文 。",
        "人民 是 国家 的 主人 。",
        "明天 小明 在 家 学习 。",
    ]
]
KINDS = ["bigram", "classic"]
MODELS = [Segmenter.train(CORPUS, kind) for kind in [*KINDS, "crf"]]
texts = st.text("小明是中国人学习在家丄", min_size=1, max_size=7)


@pytest.mark.parametrize("segmenter", MODELS)
def test_a_model_cuts_its_own_corpus(segmenter):
    assert segmenter.cut("小明在家学习。") == ["小明", "在", "家", "学习", "。"]
    assert segmenter.vocabulary == {word for sentence in CORPUS for word in sentence}


@pytest.mark.parametrize("kind", [*KINDS, "crf"])
@pytest.mark.parametrize(
    ("corpus", "expected"),
    [
        ("增长 7.5% 。|增长 12.25% 。", "增长 83.1% 。"),
        ("增长 7 . 5 % 。|增长 12 . 5 % 。", "增长 8 . 1 % 。"),
        ("共 1 2 3 个 … …", "共 9 8 个 … …"),
        ("共 123 个 ……", "共 ９８７ 个 ……"),
        ("ab cd e|cd ab e", "ab e cd"),
        ("用 iPhone 打 电话", "用 Android 打 电话"),
        ("学习 国语 。", "學習 國語 ！"),
        ("學習 國語 。", "学习 国语 。"),
    ],
)
def test_a_model_follows_its_corpus(kind, corpus, expected):
    segmenter = Segmenter.train([line.split() for line in corpus.split("|")] * 20, kind)
    assert segmenter.cut(expected.replace(" ", "")) == expected.split()


def test_rules_override_the_corpus_when_asked():
    segmenter = Segmenter.train([list("用abc吧")] * 20, rules=True)
    assert pickle.loads(pickle.dumps(segmenter)).cut("用xyz吧") == ["用", "xyz", "吧"]


@pytest.mark.parametrize("kind", KINDS)
def test_counts_of_shards_add_up_to_the_same_model(kind):
    shards = [
        pickle.loads(pickle.dumps(Segmenter.count(part))) for part in (CORPUS[:1], CORPUS[1:])
    ]
    merged = Segmenter.from_counts(shards[0] + Segmenter.count([]) + shards[1], kind)
    assert merged.to_bytes() == Segmenter.train(iter(CORPUS), kind).to_bytes()


@pytest.mark.parametrize(
    ("sentences", "error", "message"),
    [
        (["小明 是"], InputTypeError, "sentence 0 must be a list of words"),
        ([["好"], [("好", "a")]], InputTypeError, "sentence 1 must hold only words"),
        (None, InputTypeError, "lists of words"),
        ([], InputError, "no words"),
        ([[], [" ", ""]], InputError, "no words"),
    ],
)
def test_a_bad_corpus_is_refused(sentences, error, message):
    with pytest.raises(error, match=message):
        Segmenter.train(sentences)


def test_an_unknown_kind_is_refused():
    with pytest.raises(InputError, match="'bigram', 'classic' or 'crf'"):
        Segmenter.train(CORPUS, "trigram")


@given(texts)
def test_a_classic_model_is_its_textbook_hmm(text):
    classic = MODELS[1]
    best = classic.hmm.decode(text)
    assert classic.hmm.log_joint(text, classic.tags(text)) == pytest.approx(best.score, abs=1e-5)
    assert classic.explain(text).score == pytest.approx(best.score, abs=1e-5)


@given(st.sampled_from([*MODELS, Segmenter.load("zh")]), texts)
def test_nbest_lists_every_cut_and_confidence_sums_them(segmenter, text):
    cuts = segmenter.nbest(text, 100)
    assert len({tuple(cut.words) for cut in cuts}) == len(cuts) == 2 ** (len(text) - 1)
    assert sum(cut.probability for cut in cuts) == pytest.approx(1)
    ours = next(cut for cut in cuts if cut.words == segmenter.cut(text))
    assert ours.probability == cuts[0].probability

    def spans(cut):
        return set(itertools.pairwise([0, *itertools.accumulate(map(len, cut.words))]))

    expected = [
        sum(cut.probability for cut in cuts if span in spans(cut)) for span in segmenter.spans(text)
    ]
    assert segmenter.confidence(text) == pytest.approx(expected)
    assert "".join(segmenter.explain(text).path) == segmenter.tags(text)
    assert cuts[0].words == segmenter.cut(text)


@pytest.mark.parametrize(("length", "n"), [(3, 10**9), (4500, 10**5)])
def test_too_many_cuts_are_refused(length, n):
    with pytest.raises(InputError, match="000,000"):
        MODELS[0].nbest("好" * length, n)


def test_the_lattice_respects_whitespace_and_user_words():
    segmenter = MODELS[0].with_words(["San Jose"])
    cuts = segmenter.nbest(" 在家 San Jose ", 5)
    assert [cut.words for cut in cuts] == [["在", "家", "San Jose"], ["在家", "San Jose"]]
    assert segmenter.confidence(" 在家 San Jose ")[-1] == pytest.approx(1)
    assert segmenter.nbest("") == [([], 1.0)]
    assert segmenter.confidence("") == []


@pytest.mark.parametrize("segmenter", MODELS)
def test_a_saved_model_loads_whole(segmenter, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    segmenter = segmenter.with_words(["在家"])
    segmenter.save("zh")
    assert Segmenter.load(tmp_path / "zh").to_bytes() == segmenter.to_bytes()
    assert Segmenter.load("zh").rules  # the bare name is still the bundled model


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("range_values", lambda values: values | np.uint32(0xFFF)),
        ("range_values", lambda values: values[1:]),
        ("range_starts", lambda starts: starts[::-1]),
        ("range_starts", lambda starts: starts + np.uint32(1)),
        ("range_starts", lambda starts: starts + np.uint32(0x110000)),
        ("arc_scores", lambda scores: scores[:, :7]),
        ("arc_scores", lambda scores: scores[:3]),
        ("arc_scores", lambda scores: scores.astype(float)),
        ("pairs", lambda pairs: np.full_like(pairs, pairs[0])),
        ("textbook_counts", lambda counts: counts[1:]),
        ("user_words", lambda _: b"\xff"),
    ],
)
def test_hostile_tables_with_a_valid_checksum_are_refused(name, damage):
    settings, arrays = MODELS[0]._to_stored()
    data = model_file.pack("segmenter", settings, {**arrays, name: damage(np.array(arrays[name]))})
    with pytest.raises(ModelFileError, match="damaged"):
        Segmenter.from_bytes(data)


def test_the_first_cut_prints_nothing_and_needs_no_numpy():
    code = "import hmmfast, sys; hmmfast.cut('你好'); assert 'numpy' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
