"""Training, the interfaces, and span tag sets."""

import gc
import pickle
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import Tagger
from hmmfast.errors import InputError, InputTypeError


def parse(*lines):
    return [[tuple(token.split("/")) for token in line.split()] for line in lines]


SENTENCES = parse(
    "the/D can/N rusts/V",
    "we/P can/M swim/V",
    "they/P can/M open/V the/D can/N",
    "the/D dog/N barks/V",
)


@pytest.fixture(scope="module", params=["hmm", "crf"])
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def tagger(kind):
    return Tagger.train(SENTENCES, kind)


def test_context_settles_an_ambiguous_word(tagger):
    assert tagger.tag(["we", "can", "open", "the", "can"]) == ["P", "M", "V", "D", "N"]


@pytest.mark.parametrize(
    ("seen", "unseen"),
    [
        ({"V": "running eating singing", "A": "slowly badly oddly"}, {"V": "going", "A": "madly"}),
        ({"N": "Anna Boris Carl", "n": "tree dog house"}, {"N": "Zoë", "n": "zeal"}),
        ({"N": "Анна Борис Глеб", "n": "дом кот лес"}, {"N": "Юрий", "n": "мир"}),
        ({"9": "12 345 6", "w": "ab cde f", ".": "! ? ;"}, {"9": "٧٨", "w": "xy", ".": "¡"}),
        ({"地": "北京市 上海市 广州市", "人": "王明 王芳 王强"}, {"地": "𠮷田市", "人": "王刚"}),
    ],
)
def test_unknown_words_are_guessed_in_any_script(seen, unseen):
    tagger = Tagger.train([(word, tag)] for tag, words in seen.items() for word in words.split())
    assert {tagger.tag([word])[0]: word for word in unseen.values()} == unseen
    assert not any(map(tagger.knows, unseen.values()))


def test_any_strings_and_integers_are_words_and_tags(kind):
    sentence = [("", ""), ("\0", 0), ("\ud800", "0"), ("a b", "B-X"), ("𠮷" * 99, -1)]
    tagger = pickle.loads(pickle.dumps(Tagger.train([sentence], kind)))
    assert tagger.tag(word for word, _ in sentence) == [tag for _, tag in sentence]


def test_one_tag(kind):
    assert Tagger.train([[("a", "X")]], kind).tag(["b", "a"]) == ["X", "X"]


def test_a_large_tag_set_gives_no_word_many_candidates(kind):
    sentences = [[(f"w{i}", f"t{i}"), (f"w{i + 1}", f"t{i + 1}")] for i in range(300)]
    tagger = Tagger.train(sentences, kind)
    assert tagger.tag(["w7", "w8"]) == ["t7", "t8"]
    assert all(1 <= len(row) <= 64 for row in tagger.posteriors(["w7", "unseen", "猫", "w999"]))


def test_a_crf_sees_two_words_away():
    sentences = parse("a/O -/O x/A", "b/O -/O x/B", "x/A -/O a/O", "x/B -/O b/O") * 30
    tagger = pickle.loads(pickle.dumps(Tagger.train(sentences, kind="crf")))
    assert tagger.kind == "crf"
    for sentence in sentences[:4]:
        words, tags = map(list, zip(*sentence, strict=True))
        assert tagger.tag(words) == tagger.nbest(words)[0].tags == tags
        assert min(tagger.confidence(words)) > 0.8


@pytest.mark.posix
@pytest.mark.parametrize("call", ["tag", "tag_batch", "nbest"])
def test_a_signal_ends_a_long_call(call):
    tagger = Tagger.train([(f"w{i}", i)] for i in range(200))
    arguments = {
        "tag": [["?"] * 500_000],
        "tag_batch": [[["?"] * 1000] * 5000],
        "nbest": [["?"] * 300, 100_000],
    }
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    started = time.process_time()
    gc.disable()  # hypothesis's callback would swallow the interrupt
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            getattr(tagger, call)(*arguments[call])
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
        gc.enable()
    assert time.process_time() - started < 1.5


def test_other_containers_train_the_same_model(tagger):
    lists = (iter([list(token) for token in sentence]) for sentence in [[], *SENTENCES, []])
    assert Tagger.train(lists, tagger.kind).to_bytes() == tagger.to_bytes()
    assert Tagger.train(map(np.array, SENTENCES), tagger.kind).to_bytes() == tagger.to_bytes()


@pytest.mark.parametrize("cut", range(len(SENTENCES) + 1))
def test_counts_add_up(cut):
    first = pickle.loads(pickle.dumps(Tagger.count(SENTENCES[:cut])))
    counts = first + Tagger.count(SENTENCES[cut:])
    assert (counts.n_sentences, counts.n_words) == (4, 14)
    assert Tagger.from_counts(counts).to_bytes() == Tagger.train(SENTENCES).to_bytes()


def test_batch_equals_single_on_any_number_of_threads(tagger):
    random = np.random.default_rng(0)
    words = ["the", "can", "we", "open", "Zebra", "é", "猫", "😀"]
    batch = [random.choice(words, random.integers(40)).tolist() for _ in range(5000)]
    expected = [tagger.tag(sentence) for sentence in batch]
    assert tagger.tag_batch(batch, threads=1) == expected
    assert tagger.tag_batch(map(iter, batch), threads=2) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(tagger.tag_batch, [batch] * 3)) == [expected] * 3


def test_empty_input(tagger):
    assert tagger.tag([]) == tagger.tag_batch([]) == tagger.confidence([]) == []
    assert tagger.tag_batch([[], ["we"], []]) == [[], ["P"], []]
    assert tagger.nbest([]) == [([], 0)]


def test_very_long_input(tagger):
    assert len(tagger.tag(["unseen"] * 200_000 + ["x" * 1_000_000])) == 200_001


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: t.tag("we can"), InputTypeError, "split it into words"),
        (lambda t: t.tag(None), InputTypeError, "not NoneType"),
        (lambda t: t.confidence("we"), InputTypeError, "split it into words"),
        (lambda t: t.tag(["we", 3]), InputTypeError, "word 1 of the sentence"),
        (lambda t: t.tag_batch(["we", "can"]), InputTypeError, "sentence 0 must be a list"),
        (lambda t: t.tag_batch([["a"]] * 9000 + [[None]]), InputTypeError, "of sentence 9000"),
        (lambda t: t.tag_batch(3), InputTypeError, "a list of sentences"),
        (lambda t: t.nbest(["we"], 0), InputError, "n must be at least 1"),
        (lambda t: t.nbest(["we"], 1.5), InputTypeError, "n must be an integer"),
        (lambda t: t.entities(["we"]), InputError, "span tags"),
        (lambda t: t.train([[]], t.kind), InputError, "no tagged words"),
        (lambda t: t.train(SENTENCES, "svm"), InputError, "kind must be"),
        (lambda t: t.train([[("a", "X")], ["ab"]]), InputTypeError, "sentence 1.*pair"),
        (lambda t: t.train([("ab", "XY")]), InputTypeError, "sentence 0.*pair"),
        (lambda t: t.train([[("a", "X", "Y")]]), InputTypeError, "pair"),
        (lambda t: t.train([[("a", None)]]), InputTypeError, "the tag of 'a'"),
        (lambda t: t.train([[("a", ["X"])]]), InputTypeError, "sentence 0"),
        (lambda t: t.train([[("a", "\ud800")]]), InputError, "surrogate"),
        (lambda t: t.train([[(1, "X")]]), InputTypeError, "a word must be a str"),
        (lambda t: t.train([[("a" * 70_000, "X")]]), InputError, "over the limit"),
        (lambda t: t.train([[("a", i) for i in range(5000)]]), InputError, "swapped"),
    ],
)
def test_bad_input(tagger, call, error, message):
    with pytest.raises(error, match=message):
        call(tagger)


WELL_FORMED = {
    "O B-x I-x B-y I-y": r"(O |B-(.) (I-\2 )*)*",
    "B I": r"(B (I )*)*",
    "O B-x I-x E-x S-x B-y E-y": r"(O |S-. |B-(.) (I-\2 )*E-\2 )*",
    "O B-x I-x L-x U-x": r"(O |U-. |B-(.) (I-\2 )*L-\2 )*",
    "b i o": r"(o |b (i )*)*",
    "B M E S": r"(S |B (M )*E )*",
    "B M E": r"(S |B (M )*E )*",
    "B-x M-x E-x B-y E-y": r"(S-. |B-(.) (M-\2 )*E-\2 )*",
}


@pytest.mark.parametrize("tag_set", WELL_FORMED)
@settings(max_examples=8)
@given(data=st.data())
def test_output_is_well_formed_even_if_the_corpus_is_not(tag_set, kind, data):
    tags = tag_set.split()
    token = st.tuples(st.sampled_from("abcd"), st.sampled_from(tags))
    noise = data.draw(st.lists(st.lists(token, max_size=8), max_size=5))
    tagger = Tagger.train([[(tag, tag)] for tag in tags] * 20 + noise, kind)
    words = data.draw(st.lists(st.sampled_from([*"abcdz", *tags]), max_size=12))
    for found in [tagger.tag(words), *(tagging.tags for tagging in tagger.nbest(words, 10))]:
        assert re.fullmatch(WELL_FORMED[tag_set], "".join(f"{tag} " for tag in found))


def test_spans_need_no_closing_tag_if_the_corpus_has_none():
    assert Tagger.train(parse("北/B 京/I 的/S")).entities(list("的北京")) == [
        (0, 1, ""),
        (1, 3, ""),
    ]


def test_entities():
    tagger = Tagger.train(parse("王/B-PER 明/I-PER 在/O 北/B-LOC 京/I-LOC"))
    assert tagger.entities(list("王明在北京")) == [(0, 2, "PER"), (3, 5, "LOC")]


def test_a_corpus_whose_spans_open_with_i_keeps_its_convention():
    tagger = Tagger.train(parse("Ann/I-PER Lee/I-PER in/O Rome/I-LOC Italy/B-LOC"))
    assert tagger.tag(["Ann", "in", "Rome", "Italy"]) == ["I-PER", "O", "I-LOC", "B-LOC"]
    assert tagger.entities(["Ann", "Lee"]) == [(0, 2, "PER")]
