"""Decoding against enumeration of the model that docs/tagging.md describes, and its file."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load

from hmmfast import Tagger
from hmmfast._support import model_file
from hmmfast.errors import ModelFileError

WORDS = "abcdef"


@pytest.fixture(scope="module")
def tagger():
    random = np.random.default_rng(1)
    tags_of = dict(zip(WORDS, ["W", "WX", "XYZ", "WXYZ", "Z", "YZ"], strict=True))
    return Tagger.train(
        [(word, random.choice(list(tags_of[word]))) for word in random.choice(list(WORDS), 6)]
        for _ in range(150)
    )


def enumerate_taggings(tagger, words):
    """The score of every tagging of known one-letter words, from the saved arrays alone."""
    arrays = {name: array.astype(int) for name, array in load(tagger.to_bytes()).items()}
    boundary = len(tagger.tags)
    sizes = [1, *arrays["word_candidates"]]
    firsts = np.cumsum([0, *sizes])
    tags = [boundary, *arrays["candidate_tags"]]
    rows = [boundary, *arrays["candidate_rows"]]
    emits = [0, *arrays["candidate_scores"] / 16]
    boosts, at = {}, 0
    for left, right in arrays["pair_words"].reshape(-1, 2):
        for word, side in (left, 0), (right, 1):
            for entry in range(firsts[word], firsts[word + 1]):
                boosts[left, right, side, entry] = arrays["pair_boosts"][at]
                at += 1

    numbers = [0, *(list(arrays["words"]).index(ord(word)) + 1 for word in words), 0]
    scores = {}
    for path in product(*(range(firsts[word], firsts[word + 1]) for word in numbers)):
        score = 0
        for pair, (i, j) in zip(pairwise(numbers), pairwise(path), strict=True):
            score += arrays["transitions"][tags[i], tags[j]] / 16 + emits[j]
            score += arrays["adjustments"][rows[i], tags[j], 0] / 16
            score += arrays["adjustments"][rows[j], tags[i], 1] / 16
            score += (boosts.get((*pair, 0, i), 0) + boosts.get((*pair, 1, j), 0)) / 16
        scores[tuple(tagger.tags[tags[entry]] for entry in path[1:-1])] = score
    return scores


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORDS), max_size=5))
def test_every_call_agrees_with_enumeration(tagger, words):
    scores = enumerate_taggings(tagger, words)
    log_total = np.logaddexp.reduce(list(scores.values()))
    best = tagger.tag(words)
    assert scores[tuple(best)] == max(scores.values())

    for n in (3, len(scores) + 1):
        found = tagger.nbest(words, n)
        assert found[0].tags == best
        assert len({tuple(tags) for tags, _ in found}) == len(found)
        expected = sorted(scores.values(), reverse=True)[:n]
        assert [scores[tuple(tags)] for tags, _ in found] == expected
        assert [log_p + log_total for _, log_p in found] == pytest.approx(expected)

    for at, shares in enumerate(tagger.posteriors(words)):
        for tag, share in shares.items():
            through = [score for tags, score in scores.items() if tags[at] == tag]
            assert share == pytest.approx(np.exp(np.logaddexp.reduce(through) - log_total))
        assert tagger.confidence(words)[at] == shares[best[at]]


@pytest.mark.parametrize("words", [WORDS + "?!", "bcd?"])
def test_a_long_sentence_is_decoded_as_one(tagger, words):
    sentence = np.random.default_rng(2).choice(list(words), 3000).tolist()
    assert tagger.tag(sentence) == tagger.nbest(sentence, 1)[0].tags
    totals = [sum(shares.values()) for shares in tagger.posteriors(sentence)]
    assert totals == pytest.approx([1] * 3000)


@pytest.mark.parametrize("kind", ["hmm", "crf"])
def test_blocks_leave_no_seams(kind):
    random = np.random.default_rng(3)
    tags_of = dict(zip("abcde", ["W", "WX", "XY", "WXYZ", "YZ"], strict=True))
    corpus = random.choice(list(tags_of), (200, 8)).tolist()
    tagger = Tagger.train(([(w, random.choice(list(tags_of[w]))) for w in s] for s in corpus), kind)
    sentence = random.choice([*tags_of, "?"], 20_000).tolist()
    assert tagger.tag(sentence) == tagger.nbest(sentence, 1)[0].tags
    batch = [sentence[:size] for size in (5, 0, 2040, 1, 3, 5000, 0, 2)]
    assert tagger.tag_batch(batch) == [tagger.nbest(words, 1)[0].tags for words in batch]


def test_save_and_load(tagger, tmp_path):
    tagger.save(tmp_path / "model.hmm")
    copy = Tagger.load(tmp_path / "model.hmm")
    assert copy.to_bytes() == tagger.to_bytes()
    assert copy.nbest(list("abcz"), 9) == tagger.nbest(list("abcz"), 9)


def repacked(tagger, changed_settings=(), **changed_arrays):
    arrays = load(tagger.to_bytes())
    del arrays["header"], arrays["checksum"]
    arrays |= {name: change(arrays[name]) for name, change in changed_arrays.items()}
    stored = model_file.unpack(tagger.to_bytes(), "tagger")
    return model_file.pack("tagger", stored.settings | dict(changed_settings), arrays)


def test_arrays_of_the_wrong_size_are_refused(tagger):
    names = set(load(tagger.to_bytes())) - {"header", "checksum", "folding", "adjustments"}
    names.remove("context_weights")
    for name in names:
        with pytest.raises(ModelFileError, match="damaged"):
            Tagger.from_bytes(repacked(tagger, **{name: lambda array: array[:-1]}))


@pytest.mark.parametrize(
    "change",
    [
        {"candidate_tags": lambda array: array + 4},
        {"candidate_rows": lambda array: array + 999},
        {"word_candidates": lambda array: array * 0},
        {"word_lengths": lambda array: array + 1},
        {"pair_words": lambda array: array + 7},
        {"adjustments": lambda array: array[:3]},
        {"adjustments": lambda array: array[:, :, :1]},
        {"context_weights": lambda array: np.zeros(4 + 6, np.int8)},
        {"words": lambda array: array | 0x80},
        {"changed_settings": {"tags": ["W", "X"]}},
        {"changed_settings": {"tags": ["W", "W", "Y", "Z"]}},
        {"changed_settings": {"tags": [[], "X", "Y", "Z"]}},
        {"changed_settings": {"free_tag": 4}},
        {"changed_settings": {"guess_margin": -1}},
    ],
)
def test_values_out_of_range_are_refused(tagger, change):
    with pytest.raises(ModelFileError, match="damaged"):
        Tagger.from_bytes(repacked(tagger, **change))
