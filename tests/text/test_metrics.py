import pytest

from hmmfast.text.entities import find_entities
from hmmfast.text.metrics import score_segmenter, score_tagger


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-PER I-PER O B-LOC B-LOC", [(0, 2, "PER"), (3, 4, "LOC"), (4, 5, "LOC")]),
        ("S-X B-X I-X E-X O", [(0, 1, "X"), (1, 4, "X")]),
        ("U-X B-A-B L-A-B", [(0, 1, "X"), (1, 3, "A-B")]),
        ("B E S B M E", [(0, 2, ""), (2, 3, ""), (3, 6, "")]),
        ("O I-PER I-PER I-LOC B-LOC", [(1, 3, "PER"), (3, 4, "LOC"), (4, 5, "LOC")]),
        ("", []),
    ],
)
def test_find_entities(tags, expected):
    assert find_entities(tags.split()) == expected


def test_words_are_matched_by_both_ends():
    # 人 is in both, but in different places: 1 of 4 found, 1 of 3 gold, 1 of the 2 OOV words.
    gold = [["人", "中国人", "来了"]]
    scores = score_segmenter(lambda _: [["人中", "国", "人", "来了"]], gold, {"人"}.__contains__)
    assert (scores.precision, scores.recall, scores.f1) == (1 / 4, 1 / 3, 2 / 7)
    assert (scores.oov_rate, scores.oov_recall) == (2 / 3, 1 / 2)


def test_whitespace_in_a_gold_word_shifts_nothing():
    scores = score_segmenter(lambda texts: [["a", "b", "去"]], [["a b", "\u3000", "去"]], bool)
    assert (scores.n_correct, scores.n_gold, scores.oov_recall) == (1, 2, None)


def test_tagging_scores():
    gold = [list(zip("abcd", ["B-X", "I-X", "O", "B-Y"], strict=True))]
    scores = score_tagger(lambda _: [["B-X", "O", "O", "B-Y"]], gold, "ac".__contains__)
    assert (scores.accuracy, scores.unknown_accuracy) == (3 / 4, 1 / 2)
    assert scores.confusions == {("I-X", "O"): 1}
    assert (scores.entities["X"].f1, scores.entities["Y"].f1) == (0, 1)
    assert scores.all_entities.f1 == 1 / 2


def test_parts_of_speech_have_no_entities():
    gold = [[("a", "S")], [("b", "NN")]]
    assert score_tagger(lambda _: [["S"], ["NN"]], gold, bool).entities == {}
