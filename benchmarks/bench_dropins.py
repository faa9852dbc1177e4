"""Drop-ins for hmmlearn, nltk and librosa.

The same program runs on both sides, with one import changed. hmmlearn has its default settings;
its `implementation="scaling"` is shown beside it. Fits run 3 iterations from given parameters.
"""

import contextlib
import copy
import io
import random
from importlib import import_module
from unittest import mock

import numpy as np
import pytest

from hmmfast.text.labelled import read_tagged

tiny = pytest.mark.tiny
N_ITERATIONS = 3
LAYOUTS = {"one long sequence": (50_000, None), "2,000 sequences of 10": (20_000, [10] * 2000)}


def sides(peer, ours):
    """The peer's module and ours, in the order (ours, theirs)."""
    theirs = pytest.importorskip(peer)
    return import_module(f"hmmfast.compat.{ours}"), theirs


def close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-6, atol=1e-9)


def distributions(rng, *shape):
    return rng.dirichlet(np.full(shape[-1], 2.0), shape[:-1])


# hmmlearn


def build(module, family, n_states, **options):
    """A model with given parameters: 20 symbols, or 3 features."""
    rng = np.random.default_rng(0)
    model = getattr(module, family)(
        n_states, n_iter=N_ITERATIONS, tol=-np.inf, init_params="", random_state=0, **options
    )
    model.startprob_ = distributions(rng, n_states)
    model.transmat_ = distributions(rng, n_states, n_states)
    if family == "CategoricalHMM":
        model.emissionprob_ = distributions(rng, n_states, 20)
    elif family == "PoissonHMM":
        model.lambdas_ = rng.uniform(1, 9, (n_states, 3))
    elif family == "GMMHMM":
        model.weights_ = distributions(rng, n_states, model.n_mix)
        model.means_ = rng.normal(size=(n_states, model.n_mix, 3))
        model.covars_ = np.ones_like(model.means_)
    else:
        model.means_ = rng.normal(size=(n_states, 3))
        full = model.covariance_type == "full"
        model.covars_ = np.array([np.eye(3) if full else np.ones(3)] * n_states)
    return model


def samples(family, n_rows):
    rng = np.random.default_rng(1)
    if family == "CategoricalHMM":
        return rng.integers(20, size=(n_rows, 1))
    if family == "PoissonHMM":
        return rng.poisson(4, (n_rows, 3))
    return rng.normal(size=(n_rows, 3)) + rng.integers(-1, 2, (n_rows, 1))


def hmmlearn_call(model, method, X, lengths):
    if method == "fit":
        return lambda: copy.deepcopy(model).fit(X, lengths).transmat_
    if method == "sample":
        return lambda: model.sample(len(X))[0]
    if method in ("decode", "score_samples"):
        return lambda: getattr(model, method)(X, lengths)[1]
    return lambda: getattr(model, method)(X, lengths)


def race_hmmlearn(race, title, family, n_states, method, layout, options=(), **settings):
    ours, theirs = sides("hmmlearn.hmm", "hmmlearn.hmm")
    n_rows, lengths = layout
    X = samples(family, n_rows)

    def call(module, **implementation):
        model = build(module, family, n_states, **dict(options), **implementation)
        return hmmlearn_call(model, method, X, lengths)

    uses_implementation = method not in ("predict", "decode", "sample")
    scaling = {"hmmlearn, scaling": call(theirs, implementation="scaling")}
    race(
        title,
        call(ours),
        {"hmmlearn": call(theirs)},
        references=scaling if uses_implementation else None,
        agree=close,
        **settings,
    )


@pytest.mark.parametrize("method", ["fit", "predict_proba"])
@pytest.mark.parametrize(("layout", "target"), list(zip(LAYOUTS, [10, 50], strict=True)))
def test_categorical(race, method, layout, target):
    title = f"`CategoricalHMM.{method}`, 8 states, {layout}"
    race_hmmlearn(race, title, "CategoricalHMM", 8, method, LAYOUTS[layout], target=target)


@pytest.mark.large
@pytest.mark.parametrize("family", ["CategoricalHMM", "GaussianHMM"])
@pytest.mark.parametrize("method", ["fit", "predict"])
def test_large_hmmlearn(race, family, method):
    title = f"`{family}.{method}`, 8 states, one sequence of 500,000"
    race_hmmlearn(race, title, family, 8, method, (500_000, None))


@pytest.mark.parametrize("kind", ["diag", "full"])
@pytest.mark.parametrize(("layout", "target"), list(zip(LAYOUTS, [5, 30], strict=True)))
def test_gaussian(race, kind, layout, target):
    title = f"`GaussianHMM.fit`, {kind}, 4 states, 3 features, {layout}"
    options, headline = {"covariance_type": kind}, kind == "full" and target == 5
    race_hmmlearn(
        race,
        title,
        "GaussianHMM",
        4,
        "fit",
        LAYOUTS[layout],
        options,
        target=target,
        headline=headline,
    )


@pytest.mark.parametrize("family", ["CategoricalHMM", "GaussianHMM"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_predict(race, family, layout):
    title = f"`{family}.predict`, 45 states, {layout}"
    race_hmmlearn(race, title, family, 45, "predict", LAYOUTS[layout], target=6)


@pytest.mark.parametrize(("family", "options"), [("GMMHMM", {"n_mix": 3}), ("PoissonHMM", {})])
def test_other_families(race, family, options):
    title = f"`{family}.fit`, 4 states, 3 features, 100 sequences of 100"
    race_hmmlearn(race, title, family, 4, "fit", (10_000, [100] * 100), options)


@tiny
@pytest.mark.parametrize("family", ["CategoricalHMM", "GaussianHMM"])
@pytest.mark.parametrize(
    "method", ["fit", "score", "decode", "predict", "predict_proba", "score_samples", "sample"]
)
def test_tiny_hmmlearn(race, family, method):
    n_rows = 50 if method == "fit" else 3
    title = f"`{family}.{method}`, 2 states, {n_rows} rows"
    race_hmmlearn(race, title, family, 2, method, (n_rows, None), target=1)


@pytest.mark.parametrize("family", ["VariationalCategoricalHMM", "VariationalGaussianHMM"])
@pytest.mark.parametrize("n_rows", [pytest.param(50, marks=tiny), 10_000])
def test_variational(race, family, n_rows):
    X = samples(family.removeprefix("Variational"), n_rows)

    def fit(module):
        model = getattr(module, family)(3, n_iter=20, tol=-np.inf, random_state=0)
        return lambda: copy.deepcopy(model).fit(X).transmat_

    ours, theirs = map(fit, sides("hmmlearn.vhmm", "hmmlearn.vhmm"))
    title = f"`{family}.fit`, 3 states, {n_rows:,} rows, 20 iterations from a random start"
    race(title, ours, {"hmmlearn": theirs}, agree=close, target=1 if n_rows == 50 else None)


# nltk


@pytest.fixture(scope="module")
def ewt(corpora):
    """The training and test sentences, as lists of (word, UPOS tag)."""
    return [list(read_tagged(corpora / f"en-ewt/{part}.conllu.gz")) for part in ("train", "test")]


def baum_welch(module, tagger, sequences):
    with contextlib.redirect_stdout(io.StringIO()):
        trained = module.HiddenMarkovModelTrainer().train_unsupervised(
            sequences, model=copy.copy(tagger), max_iterations=2
        )
    return [[trained._transitions[a].prob(b) for b in trained._states] for a in trained._states]


@pytest.mark.parametrize("first_use", [False, pytest.param(True, marks=pytest.mark.large)])
def test_nltk_tag(race, ewt, first_use):
    sentences = [[word for word, _ in sentence] for sentence in ewt[1]]

    def tag_all(module):
        trained = module.HiddenMarkovModelTagger.train(ewt[0])

        def run():
            if first_use:
                trained.reset_cache()
            return [trained.tag(sentence) for sentence in sentences]

        return run

    def nearly_all_equal(ours, theirs):
        """nltk's float32 sums lose the best path now and then."""
        return sum(a != b for a, b in zip(ours, theirs, strict=True)) <= 2

    ours, theirs = map(tag_all, sides("nltk.tag.hmm", "nltk"))
    race(
        "nltk's `tag`, EWT test set" + (", with building the tables" if first_use else ""),
        ours,
        {"nltk": theirs},
        work=sum(map(len, sentences)),
        unit="words",
        agree=nearly_all_equal,
        target=None if first_use else 100,
        headline=not first_use,
    )


def test_nltk_training(race, ewt):
    modules = sides("nltk.tag.hmm", "nltk")
    ours, theirs = (
        lambda module=module: module.HiddenMarkovModelTagger.train(ewt[0])._symbols
        for module in modules
    )
    race("nltk's supervised training, EWT", ours, {"nltk": theirs})
    few = ewt[0][:100]
    ours, theirs = (
        lambda module=module, tagger=tagger: baum_welch(module, tagger, few)
        for module in modules
        for tagger in [module.HiddenMarkovModelTagger.train(few)]
    )
    race("nltk's Baum-Welch, 100 EWT sentences, 2 iterations", ours, {"nltk": theirs}, agree=close)


PETS = [[("the", "D"), ("dog", "N"), ("runs", "V")], [("a", "D"), ("cat", "N")]]
WORDS = ["a", "dog", "runs"]
UNLABELLED = [(word, None) for word in WORDS]
NLTK_CALLS = {
    "tag": lambda module, tagger: tagger.tag(WORDS),
    "tag_sents": lambda module, tagger: tagger.tag_sents([WORDS]),
    "best_path": lambda module, tagger: tagger.best_path(WORDS),
    "best_path_simple": lambda module, tagger: tagger.best_path_simple(WORDS),
    "probability": lambda module, tagger: round(tagger.probability(UNLABELLED), 9),
    "log_probability": lambda module, tagger: tagger.log_probability(PETS[0]),
    "entropy": lambda module, tagger: round(tagger.entropy(UNLABELLED), 9),
    "point_entropy": lambda module, tagger: tagger.point_entropy(UNLABELLED).round(9).tolist(),
    "train": lambda module, tagger: module.HiddenMarkovModelTagger.train(PETS)._symbols,
    "train_supervised": lambda module, tagger: (
        module.HiddenMarkovModelTrainer().train_supervised(PETS)._symbols
    ),
    "train_unsupervised": lambda module, tagger: np.round(
        baum_welch(module, tagger, [UNLABELLED]), 9
    ).tolist(),
}


@tiny
@pytest.mark.parametrize("method", NLTK_CALLS)
def test_tiny_nltk(race, method):
    def call(module):
        tagger = module.HiddenMarkovModelTagger.train(PETS)
        return lambda: NLTK_CALLS[method](module, tagger)

    ours, theirs = map(call, sides("nltk.tag.hmm", "nltk"))
    race(f"nltk's `{method}`, 3 states, 3 words", ours, {"nltk": theirs}, target=1)


# librosa


def race_librosa(race, title, decoder, n_states, n_steps, **settings):
    rng = np.random.default_rng(0)
    prob = np.ascontiguousarray(distributions(rng, n_steps, n_states).T)
    transition = distributions(rng, *[2 if decoder == "viterbi_binary" else n_states] * 2)
    ours, theirs = (
        lambda module=module: getattr(module, decoder)(prob, transition)
        for module in sides("librosa.sequence", "librosa.sequence")
    )
    race(title, ours, {"librosa": theirs}, **settings)


@pytest.mark.parametrize(
    ("n_states", "n_steps"),
    [
        *[(4, 20_000), (8, 20_000), (24, 10_000), (128, 2000), (512, 1000)],
        pytest.param(24, 100_000, marks=pytest.mark.large),
    ],
)
def test_librosa_viterbi(race, n_states, n_steps):
    title = f"librosa's `viterbi`, {n_states} states, {n_steps:,} frames"
    race_librosa(race, title, "viterbi", n_states, n_steps, target=8)


@pytest.mark.parametrize("decoder", ["viterbi_discriminative", "viterbi_binary"])
def test_librosa_other_decoders(race, decoder):
    race_librosa(race, f"librosa's `{decoder}`, 24 rows, 10,000 frames", decoder, 24, 10_000)


@tiny
@pytest.mark.parametrize("decoder", ["viterbi", "viterbi_discriminative", "viterbi_binary"])
def test_tiny_librosa(race, decoder):
    race_librosa(race, f"librosa's `{decoder}`, 2 rows, 3 frames", decoder, 2, 3, target=1)


def test_pyin(race):
    drop_in, librosa = sides("librosa", "librosa")
    notes = np.repeat(librosa.midi_to_hz(random.Random(0).choices(range(50, 70), k=20)), 5512)
    audio = np.sin(2 * np.pi * np.cumsum(notes) / 22050)
    audio += np.random.default_rng(0).normal(0, 0.05, len(audio))
    pitch = import_module("librosa.core.pitch")

    def pyin():
        return np.nan_to_num(librosa.pyin(audio, fmin=65.4, fmax=2093)[0])

    def installed(job):
        drop_in.install()
        try:
            return job()
        finally:
            drop_in.uninstall()

    with mock.patch.object(pitch.sequence, "viterbi", wraps=pitch.sequence.viterbi) as spy:
        pyin()

    def decoding():
        return pitch.sequence.viterbi(*spy.call_args.args, **spy.call_args.kwargs)

    title = "the decoding inside `librosa.pyin`, 5 s of audio, C2 to C7"
    race(title, lambda: installed(decoding), {"librosa": decoding}, target=10)
    race("`librosa.pyin` as a whole", lambda: installed(pyin), {"librosa": pyin})
