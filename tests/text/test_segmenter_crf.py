"""The `crf` kind: its scores, its training and adapting, and its accuracy on public corpora."""

import os
import pickle
import subprocess
import sys
from itertools import chain, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError, InputTypeError, ModelFileError, Segmenter, build_info, reference
from hmmfast._support import model_file
from hmmfast.text.labelled import read_words
from hmmfast.text.metrics import score_segmenter
from hmmfast.text.segmenter.arcs import ARC_FROM, ARC_TO, STATES, S

ZH = Segmenter.load("zh")
CORPUS = [
    line.split()
    for line in [
        "小明 是 中国人 。",
        "他 在 中华人民共和国 学习 中文 。",
        "人民 是 国家 的 主人 。",
        "中国人 在 图书馆 学习 。",
        "图书馆 是 人民 的 。",
    ]
]
SMALL = Segmenter.train(CORPUS * 3, "crf", words={"共和国": 50, "华人": 5}, rules=True)


def stored_scores(segmenter, text):
    """Each step's arcs, added up as docs/model-format.md says."""
    tables = {name: np.asarray(array) for name, array in segmenter._to_stored()[1].items()}
    ranges = np.searchsorted(tables["range_starts"], [*map(ord, f" {text} ")], "right") - 1
    symbols = (tables["range_values"][ranges] & 0xFFFF).tolist()
    n_symbols, pairs = len(tables["previous_scores"]), tables["pairs"].tolist()
    scores = np.zeros((len(text) + 1, 8))
    for step, (before, symbol) in enumerate(pairwise(symbols)):
        pair = before << 16 | symbol
        row = n_symbols + pairs.index(pair) if pair in pairs else symbol
        scores[step] += tables["arc_scores"][row] + tables["previous_scores"][before]
    words = tables["vocabulary"].tobytes().decode().splitlines()
    for word, word_class in zip(words, tables["word_classes"], strict=True):
        first, inner, last = tables["word_scores"][3 * word_class :][:3]
        for start in range(len(text)):
            if len(word) > 2 and text.startswith(word, start):
                scores[start + 1 : start + len(word)] += [first, *[inner] * (len(word) - 3), last]
    return scores / 256


@settings(max_examples=150)
@given(st.lists(st.sampled_from(["中华人民共和国", "图书馆", *"中国人是的学习丄"]), min_size=1))
def test_the_cut_is_the_best_path_under_the_stored_scores(pieces):
    text = "".join(pieces)
    # With the eight arcs as its states, this is a plain HMM.
    path, score = reference.viterbi(
        np.where(ARC_FROM == S, 0, -np.inf),
        np.where(ARC_TO[:, None] == ARC_FROM, 0, -np.inf),
        stored_scores(SMALL, text),
        log_end=np.where(ARC_TO == S, 0, -np.inf),
    )
    explanation = SMALL.explain(text)
    assert explanation.score == score
    assert "".join(explanation.path) == SMALL.tags(text)
    if len({cut.probability for cut in SMALL.nbest(text, 2)}) == 2:
        assert SMALL.tags(text) == "".join(STATES[state] for state in ARC_TO[path[:-1]])


@pytest.mark.parametrize("kind", ["classic", "bigram", "crf"])
@given(st.lists(st.text("中华人民共和国图书馆是的学习。", min_size=1, max_size=60), max_size=150))
def test_a_long_text_is_cut_as_its_parts_are(kind, parts):
    """It is decoded in blocks, each as two halves."""
    segmenter = Segmenter.train(CORPUS, kind)
    assert segmenter.cut(" ".join(parts * 9)) == [*chain(*map(segmenter.cut, parts))] * 9


def test_a_listed_word_that_the_corpus_lacks_is_kept():
    corpus = ZH.cut_batch(["他在图书馆学习中文。", "我们的老师在北京大学工作。", "她是学生。"])
    assert "蓝莓酥" in Segmenter.train(corpus, "crf", words=["蓝莓酥"]).cut("他是蓝莓酥的学生。")


def test_training_repeats_in_another_process_and_on_every_build(tmp_path):
    code = (
        "import hmmfast, sys;"
        f"hmmfast.Segmenter.train({CORPUS!a}, 'crf', words={{*{CORPUS[1]!a}}}).save(sys.argv[1])"
    )
    for seed, build in ("1", "baseline"), ("2", ""):
        variables = {**os.environ, "PYTHONHASHSEED": seed, "HMMFAST_KERNEL": build}
        subprocess.run([sys.executable, "-c", code, tmp_path / seed], env=variables, check=True)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


@pytest.mark.parametrize("build", build_info().available)
def test_every_build_gives_the_same_tokens(tmp_path, build):
    text = "用支付宝付款3.5元，買個iPhone充電器👍🏽 é\n" * 500 + "北京大学生" * 3000 + "\n"
    (tmp_path / "in.txt").write_text(text, "utf-8")
    command = [sys.executable, "-m", "hmmfast", "segment", "--search", tmp_path / "in.txt"]
    variables = {**os.environ, "HMMFAST_KERNEL": build}
    lines = subprocess.run(command, env=variables, capture_output=True, check=True).stdout.decode()
    assert [line.split() for line in lines.splitlines()] == [
        *map(ZH.cut_for_search, text.splitlines())
    ]


@pytest.mark.parametrize(
    ("kind", "words", "error", "message"),
    [
        ("bigram", ["好"], InputError, "use the kind 'crf'"),
        ("crf", "好", InputTypeError, "list of str"),
        ("crf", {"好": "3"}, InputTypeError, "count of '好'"),
        ("crf", {"好": float("nan")}, InputError, "count of '好'"),
    ],
)
def test_a_bad_word_list_is_refused(kind, words, error, message):
    with pytest.raises(error, match=message):
        Segmenter.train(CORPUS, kind, words=words)


@pytest.mark.parametrize("sentences", [[], [[" "]]])
def test_an_empty_corpus_is_refused(sentences):
    for train in ZH.adapt, lambda corpus: Segmenter.train(corpus, "crf"):
        with pytest.raises(InputError, match="no words"):
            train(sentences)


@pytest.mark.parametrize("corpus", [[["好"]], [["ab"]], [["好", "", "的 吧"]], [["长" * 500]]])
def test_the_oddest_corpora_train(corpus):
    text = " ".join(corpus[0])
    assert Segmenter.train(corpus, "crf").cut(text) == text.split()


@pytest.mark.parametrize("base", [ZH, *(Segmenter.train(CORPUS, k) for k in ("bigram", "classic"))])
def test_adapting_learns_a_style_and_new_characters_and_keeps_the_rest(base):
    style = [["他", "买了", "𩽾𩾌鱼", "。"], ["𩽾𩾌鱼", "很", "好吃", "。"]] * 10
    adapted = pickle.loads(pickle.dumps(base.with_words(["云鲸"]).adapt(iter(style))))
    assert adapted.cut("他买了𩽾𩾌鱼。") == style[0]
    assert adapted.cut("人民是国家的主人") == base.cut("人民是国家的主人")
    assert (adapted.kind, adapted.rules, adapted.user_words) == ("crf", base.rules, ("云鲸",))
    assert adapted.vocabulary == base.vocabulary | {*style[0], *style[1]}
    assert "𩽾" in adapted.hmm.symbols


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("word_classes", lambda classes: classes + 1000),
        ("word_classes", lambda classes: -classes - 1),
        ("word_classes", lambda classes: classes[1:]),
        ("word_scores", lambda scores: scores[:, :7]),
        ("previous_scores", lambda scores: scores[1:]),
        ("rule_moves", lambda moves: moves + np.uint16(1)),
        ("rule_moves", lambda moves: moves[1:]),
        ("rule_acceptances", lambda accepted: accepted + np.uint16(999)),
        ("forced", lambda _: b"\1"),
    ],
)
def test_hostile_tables_with_a_valid_checksum_are_refused(name, damage):
    stored, arrays = SMALL._to_stored()
    data = model_file.pack("segmenter", stored, {**arrays, name: damage(np.array(arrays[name]))})
    with pytest.raises(ModelFileError, match="damaged"):
        Segmenter.from_bytes(data)


def score(segmenter, path):
    return score_segmenter(segmenter.cut_batch, read_words(path, format="words"), bool)


@pytest.mark.parametrize(
    ("name", "least_f1", "most_crossings"),
    [
        ("sighan2005/pku_test_gold", 0.935, 1.65),
        ("sighan2005/as_test_gold", 0.905, 2.9),
        ("zh-domains/weibo-train", 0.9, 2.55),
    ],
)
def test_the_bundled_model_keeps_its_accuracy(corpora, name, least_f1, most_crossings):
    scores = score(ZH, corpora / f"{name}.txt.gz")
    assert scores.f1 >= least_f1
    assert scores.crossings_per_1000 <= most_crossings


def test_adapting_to_medical_text(corpora):
    train, dev = (corpora / f"zh-domains/medical-{split}.txt.gz" for split in ("train", "dev"))
    adapted = ZH.adapt([*read_words(train, format="words")][:200])
    assert score(adapted, dev).f1 >= score(ZH, dev).f1 + 0.03
