"""Drop-ins for hmmlearn, nltk, librosa and pytorch-crf.

The same program runs on both sides, with one import changed. hmmlearn runs with
`implementation="log"` and `"scaling"`, and the faster counts. Fits run 10 iterations from given
parameters. Sizes are sequences × rows.
"""

import contextlib
import copy
import io
import random
from importlib import import_module
from unittest import mock

import numpy as np
import pytest
from harness import same

from hmmfast.text.labelled import read_tagged

tiny, large = pytest.mark.tiny, pytest.mark.large
N_ITERATIONS = 10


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
    model.transmat_ = (distributions(rng, n_states, n_states) + np.eye(n_states)) / 2
    if family == "CategoricalHMM":
        model.emissionprob_ = distributions(rng, n_states, 20)
    elif family == "PoissonHMM":
        model.lambdas_ = rng.uniform(1, 9, (n_states, 3))
    elif family == "GMMHMM":
        model.weights_ = distributions(rng, n_states, model.n_mix)
        model.means_ = rng.normal(0, 2, (n_states, model.n_mix, 3))
        model.covars_ = np.ones_like(model.means_)
    else:
        model.means_ = rng.normal(0, 2, (n_states, 3))
        full = model.covariance_type == "full"
        model.covars_ = np.array([np.eye(3) if full else np.ones(3)] * n_states)
    return model


def samples(family, n_states, n_rows):
    rng = np.random.default_rng(1)
    states = rng.integers(n_states, size=n_rows).repeat(5)[:n_rows]
    if family == "CategoricalHMM":
        return (2 * states + rng.integers(8, size=n_rows))[:, np.newaxis] % 20
    if family == "PoissonHMM":
        return rng.poisson(rng.uniform(1, 9, (n_states, 3))[states])
    return rng.normal(0, 2, (n_states, 3))[states] + rng.normal(size=(n_rows, 3))


def race_hmmlearn(race, call, n_states, count, length, options=(), **settings):
    ours, theirs = sides("hmmlearn.hmm", "hmmlearn.hmm")
    family, method = call.split(".")
    X, lengths, options = samples(family, n_states, count * length), [length] * count, dict(options)

    def job(module, implementation="log"):
        model = build(module, family, n_states, implementation=implementation, **options)
        if method == "fit":
            return lambda: copy.deepcopy(model).fit(X, lengths).transmat_
        return lambda: getattr(model, method)(X, lengths)

    kinds = ["log"] if method == "predict" else ["log", "scaling"]
    shape = options.get("covariance_type")
    race(
        f"`{call}`, {f'{shape}, ' if shape else ''}{n_states} states, {count:,} × {length:,}",
        job(ours),
        {f"hmmlearn ({kind})": job(theirs, kind) for kind in kinds},
        agree=close,
        **settings,
    )


@pytest.mark.parametrize("kind", ["full", "diag"])
@pytest.mark.parametrize("length", [20_000, pytest.param(200_000, marks=large)])
def test_gaussian_fit(race, kind, length):
    options = {"covariance_type": kind}
    headline = (kind, length) == ("full", 20_000)
    race_hmmlearn(race, "GaussianHMM.fit", 4, 1, length, options, target=8, headline=headline)


@pytest.mark.parametrize(
    ("call", "n_states", "count", "length", "target"),
    [
        ("PoissonHMM.predict", 4, 1, 50_000, 5),
        ("GaussianHMM.fit", 4, 200, 10, 8),
        ("CategoricalHMM.fit", 8, 1, 20_000, None),
        ("GaussianHMM.predict", 45, 1, 20_000, 6),
        ("GMMHMM.fit", 4, 20, 100, None),
        pytest.param("CategoricalHMM.predict_proba", 8, 1, 500_000, None, marks=large),
        pytest.param("CategoricalHMM.predict", 45, 2000, 10, 6, marks=large),
        pytest.param("PoissonHMM.predict", 16, 1, 500_000, 5, marks=large),
        pytest.param("PoissonHMM.fit", 4, 100, 100, None, marks=large),
    ],
)
def test_hmmlearn(race, call, n_states, count, length, target):
    options = {"n_mix": 3} if "GMM" in call else {}
    race_hmmlearn(race, call, n_states, count, length, options, target=target)


@tiny
@pytest.mark.parametrize("method", ["fit", "score", "predict", "predict_proba"])
def test_tiny_hmmlearn(race, method):
    race_hmmlearn(race, f"GaussianHMM.{method}", 2, 1, 50 if method == "fit" else 3, target=1)


@large
def test_variational(race):
    X = samples("GaussianHMM", 3, 10_000)

    def fit(module, **options):
        model = module.VariationalGaussianHMM(3, n_iter=20, tol=-np.inf, random_state=0, **options)
        return lambda: copy.deepcopy(model).fit(X).transmat_

    ours, theirs = sides("hmmlearn.vhmm", "hmmlearn.vhmm")
    peers = {f"hmmlearn ({kind})": fit(theirs, implementation=kind) for kind in ("log", "scaling")}
    race("`VariationalGaussianHMM.fit`, with k-means, 10,000 rows", fit(ours), peers, agree=close)


# pytorch-crf


@pytest.mark.parametrize(
    ("job", "count", "length", "target"),
    [
        ("loss and backward", 64, 128, 20),
        ("decode", 64, 128, None),
        pytest.param("loss and backward", 1, 5, 1, marks=tiny),
    ],
)
def test_crf(race, job, count, length, target):
    torch = pytest.importorskip("torch")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    emissions = torch.randn(count, length, 17, requires_grad=True)
    tags = torch.randint(17, (count, length))
    mask = torch.arange(length) < torch.randint(length // 2, length + 1, (count, 1))

    def call(module):
        torch.manual_seed(1)
        crf = module.CRF(17, batch_first=True)
        if job == "decode":
            return torch.no_grad()(lambda: crf.decode(emissions, mask))
        inputs = [emissions, *crf.parameters()]
        return lambda: torch.autograd.grad(-crf(emissions, tags, mask, "mean"), inputs)

    def gradients_agree(ours, theirs):
        return all(torch.allclose(a, b, atol=1e-3) for a, b in zip(ours, theirs, strict=True))

    ours, theirs = map(call, sides("torchcrf", "torchcrf"))
    race(
        f"CRF {job}, {count} × {length} steps, 17 tags",
        ours,
        {"pytorch-crf": theirs},
        agree=same if job == "decode" else gradients_agree,
        target=target,
        headline=target == 20,
    )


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


@pytest.mark.parametrize("first_use", [False, pytest.param(True, marks=large)])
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


@large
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
    "best_path_simple": lambda module, tagger: tagger.best_path_simple(WORDS),
    "probability": lambda module, tagger: round(tagger.probability(UNLABELLED), 9),
    "train": lambda module, tagger: module.HiddenMarkovModelTagger.train(PETS)._symbols,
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
        *[(60, 10_000), (8, 20_000)],
        *(pytest.param(*size, marks=large) for size in [(4, 200_000), (24, 100_000), (512, 1000)]),
    ],
)
def test_librosa_viterbi(race, n_states, n_steps):
    title = f"librosa's `viterbi`, {n_states} states, {n_steps:,} frames"
    race_librosa(race, title, "viterbi", n_states, n_steps, target=8)


@large
@pytest.mark.parametrize("decoder", ["viterbi_discriminative", "viterbi_binary"])
def test_librosa_other_decoders(race, decoder):
    race_librosa(race, f"librosa's `{decoder}`, 24 rows, 10,000 frames", decoder, 24, 10_000)


@tiny
@pytest.mark.parametrize("decoder", ["viterbi", "viterbi_binary"])
def test_tiny_librosa(race, decoder):
    race_librosa(race, f"librosa's `{decoder}`, 2 rows, 3 frames", decoder, 2, 3, target=1)


@large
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
