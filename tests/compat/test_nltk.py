import copy
import pickle
import random

import numpy as np
import pytest
from drop_in_modes import MODES, installed, using
from numpy.testing import assert_allclose

pytest.importorskip("nltk")
from nltk import probability
from nltk.tag import hmm

from hmmfast.compat import nltk as drop_in


def tagged(text):
    return [[tuple(token.split("/")) for token in line.split()] for line in text.split(";")]


def random_sentences(seed, n_sentences, n_words):
    rng = random.Random(seed)
    lines = [rng.choices(range(n_words), k=rng.randint(1, 9)) for _ in range(n_sentences)]
    return [[(f"w{w}", "ABCDE"[(w + rng.randint(0, 2)) % 5]) for w in line] for line in lines]


def words(sentence):
    return [word for word, _ in sentence]


def unlabelled(sentence):
    return [(word, None) for word, _ in sentence]


PETS = tagged("the/D dog/N runs/V; the/D cat/N sleeps/V; a/D dog/N sleeps/V")
TRAIN, TEST = random_sentences(0, 150, 30), random_sentences(1, 20, 34)
ESTIMATORS = [
    None,
    probability.LaplaceProbDist,
    lambda counts, bins: probability.WittenBellProbDist(counts, bins + 1),
    # Not a function of counts alone, so far as the tagger can tell.
    type("Own", (probability.ELEProbDist,), {}),
]


@pytest.fixture(params=MODES)
def mode(request):
    return request.param


@pytest.fixture
def library(mode):
    with using(mode, drop_in, hmm, drop_in) as library:
        yield library


@pytest.fixture
def on_both(mode):
    """Runs a program on nltk, then on ours."""

    def run(program):
        theirs = program(hmm)
        with using(mode, drop_in, hmm, drop_in) as library:
            return program(library), theirs

    return run


def tables(tagger):
    states, symbols = tagger._states, tagger._symbols
    rows = [[tagger._priors.prob(state) for state in states]]
    rows += [[tagger._transitions[a].prob(b) for b in states] for a in states]
    rows += [[tagger._outputs[state].prob(symbol) for state in states] for symbol in symbols]
    return np.array(rows)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_tags_and_scores_agree(on_both, estimator):
    def program(library):
        tagger = library.HiddenMarkovModelTagger.train(TRAIN, estimator=estimator)
        model = list(tagger._states), list(tagger._symbols), tables(tagger).tolist()
        paths = [tagger.best_path_simple(words(sentence)) for sentence in TEST]
        assert [tagger.best_path(words(sentence)) for sentence in TEST] == paths
        scores = [
            [tagger.log_probability(s), tagger.log_probability(unlabelled(s))] for s in TEST
        ] + [[tagger.entropy(s), tagger.point_entropy(s).sum()] for s in TEST[:4]]
        return (model, paths, tagger.tag_sents(map(words, TEST)), tagger.accuracy(TEST)), scores

    (exact, scores), (peer_exact, peer_scores) = on_both(program)
    assert exact == peer_exact
    assert_allclose(scores, peer_scores, rtol=1e-9)


def test_states_and_symbols_may_be_any_collection(on_both):
    def program(library):
        trainer = library.HiddenMarkovModelTrainer("VND", {w for line in PETS for w in words(line)})
        return tables(trainer.train(PETS)).tolist()

    ours, theirs = on_both(program)
    assert ours == theirs


def test_ties_go_to_the_first_state(on_both):
    def program(library):
        even = probability.UniformProbDist("XYZ")
        rows = probability.DictionaryConditionalProbDist(dict.fromkeys("XYZ", even))
        return library.HiddenMarkovModelTagger("XYZ", "XYZ", rows, rows, even).best_path("ZYX")

    assert on_both(program) == (["X", "X", "X"],) * 2


@pytest.mark.parametrize("update_outputs", [True, False])
@pytest.mark.parametrize("from_counts", [True, False])
def test_baum_welch_agrees(on_both, capsys, update_outputs, from_counts):
    def program(library):
        random.seed(0)
        trainer = library.HiddenMarkovModelTrainer([0, 1, 2], [f"w{w}" for w in range(30)])
        model = library.HiddenMarkovModelTagger.train(TRAIN) if from_counts else None
        sequences = [[], *map(unlabelled, TRAIN[:15])]
        tagger = trainer.train_unsupervised(
            sequences, update_outputs, model=model, max_iterations=3
        )
        assert type(tagger) is library.HiddenMarkovModelTagger
        assert model in (None, tagger)
        lines = [line.split() for line in capsys.readouterr().out.splitlines()]
        return tables(tagger), [line[:3] for line in lines], [float(line[3]) for line in lines]

    ours, theirs = on_both(program)
    assert_allclose(ours[0], theirs[0], atol=1e-9)
    assert ours[1] == theirs[1]
    assert_allclose(ours[2], theirs[2], rtol=1e-9)


def test_vanishing_probabilities_keep_nltks_logs(on_both):
    def program(library):
        sentences = [unlabelled(sentence) for sentence in PETS]
        tagger = library.HiddenMarkovModelTagger.train(PETS)
        library.HiddenMarkovModelTrainer().train_unsupervised(
            sentences, model=tagger, max_iterations=12, convergence_logprob=0
        )
        backwards = [tagger.log_probability(sentence[::-1]) for sentence in sentences]
        return [
            *backwards,
            tagger._transitions["N"].logprob("D"),
            tagger._outputs["D"].logprob("cat"),
        ]

    ours, theirs = on_both(program)
    assert min(theirs) < -1100  # beyond the range of a float64
    assert_allclose(ours, theirs, rtol=1e-6)


def test_a_subclass_scores_its_own_outputs(on_both):
    def program(library):
        class Caseless(library.HiddenMarkovModelTagger):
            def _output_logprob(self, state, symbol):
                return super()._output_logprob(state, symbol.lower())

        tagger = Caseless.train(TRAIN)
        return [tagger.tag([word.upper() for word in words(sentence)]) for sentence in TEST]

    ours, theirs = on_both(program)
    assert ours == theirs


def test_an_unseen_word_spoils_nothing(library):
    tagger = library.HiddenMarkovModelTrainer().train_supervised(PETS)
    sentence = ["the", "fox", "runs"]
    assert tagger.best_path(sentence) == tagger.best_path_simple(sentence) == ["D", "N", "V"]
    assert "fox" not in tagger._symbols
    assert tagger.probability([(word, None) for word in sentence]) == 0
    assert tagger.log_probability(list(zip(sentence, "DNV", strict=True))) == -np.inf
    assert tagger.entropy(sentence) == pytest.approx(0)


def test_an_unseen_transition_spoils_nothing(library):
    tagger = library.HiddenMarkovModelTrainer().train_supervised(PETS)
    sentence = ["the", "dog", "runs", "a", "cat", "sleeps"]
    assert tagger.best_path(sentence) == tagger.best_path_simple(sentence) == list("DNVDNV")
    assert tagger.log_probability(sentence) == -np.inf
    assert_allclose(tagger.point_entropy(sentence), 0, atol=1e-9)


def test_a_long_input_keeps_its_optimum(library):
    """The states differ by less than float32 can add to the running score."""
    dist, rows = probability.DictionaryProbDist, probability.DictionaryConditionalProbDist
    even = dist({"X": 0.5, "Y": 0.5})
    outputs = rows({"X": dist({"a": 0.5, "b": 0.5}), "Y": dist({"a": 0.50001, "b": 0.49999})})
    tagger = library.HiddenMarkovModelTagger(
        "ab", "XY", rows({"X": even, "Y": even}), outputs, even
    )
    assert tagger.best_path("ab" * 5000) == list("YX" * 5000)


def test_empty_input(library):
    tagger = library.HiddenMarkovModelTagger.train(PETS)
    assert tagger.tag([]) == tagger.best_path_simple([]) == []
    assert (tagger.probability([]), tagger.entropy([])) == (1, 0)


def test_default_models_pickle_after_use(library):
    for tagger in (
        library.HiddenMarkovModelTagger.train(PETS),
        library.HiddenMarkovModelTrainer().train(PETS),
    ):
        expected = tagger.tag(["a", "cat", "runs"])
        for twin in (pickle.loads(pickle.dumps(tagger)), copy.deepcopy(tagger)):
            assert twin.tag(["a", "cat", "runs"]) == expected


def test_tokens_are_read_as_meant(library):
    tagger = library.HiddenMarkovModelTrainer().train([[("up", 0), ("go", 1)], [("up", 1)]])
    assert tagger.probability([("up", 0)]) == pytest.approx(0.5)
    for token in [("up", None), ("up", ""), "up"]:
        assert tagger.probability([token]) == pytest.approx(0.75)
    with pytest.raises(ValueError, match="token 1 has none"):
        tagger.probability([("up", 0), ("go", None)])
    with pytest.raises(TypeError, match="'the' in sequence 0 has no tag"):
        library.HiddenMarkovModelTrainer().train([["the", "dog"]])


def test_the_transform_runs_once(library):
    tagger = library.HiddenMarkovModelTagger.train(PETS, transform=lambda tokens: tokens[::-1])
    assert tagger.probability(PETS[0]) == pytest.approx(2 ** tagger.log_probability(PETS[0]))


def test_reset_cache_shows_changed_distributions(library):
    tagger = library.HiddenMarkovModelTrainer().train(PETS)
    assert tagger.best_path(["fox"]) == ["D"]
    tagger._priors = probability.DictionaryProbDist({"N": 1.0})
    tagger.reset_cache()
    assert tagger.best_path(["fox"]) == ["N"]


def test_baum_welch_learns_new_words_and_leaves_no_empty_row(library):
    sequences = [[("the", None), ("fox", None)]]
    tagger = library.HiddenMarkovModelTrainer().train(PETS, sequences, max_iterations=2)
    assert tagger._outputs["N"].prob("fox") == pytest.approx(1)
    assert tagger._transitions["N"].prob("V") == 1
    assert not np.isnan(tables(tagger)).any()
    with pytest.raises(ValueError, match="sequence 0"):
        library.HiddenMarkovModelTrainer().train(PETS, [[("runs", None), ("the", None)]])


def test_priors_are_learnt_on_request(library):
    tagger = library.HiddenMarkovModelTagger.train(PETS)
    library.HiddenMarkovModelTrainer().train_unsupervised(
        [["dog", "runs"]] * 3, False, model=tagger, max_iterations=20, update_priors=True
    )
    assert tagger._priors.prob("N") == pytest.approx(1, abs=1e-3)


def test_a_tagger_works_before_during_and_after_install():
    tagger = hmm.HiddenMarkovModelTrainer().train(PETS)
    sentence = ["the", "fox", "runs"]
    assert tagger.best_path(sentence) == ["D", "D", "D"]
    with installed(drop_in):
        assert tagger.best_path(sentence) == ["D", "N", "V"]
    assert tagger.best_path(sentence) == ["D", "D", "D"]
