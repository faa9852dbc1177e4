"""The HMM class.

Random models over 32 symbols, on integer arrays. hmmlearn's `CategoricalHMM` gets its own input
form ready-made, and the faster of its two implementations counts. Baum-Welch runs 5 iterations.
"""

import numpy as np
import pytest
from harness import Call, Command, optional, same

from hmmfast import HMM, MarkovChain

hmmlearn, nltk = optional("hmmlearn.hmm"), optional("nltk.tag.hmm")

N_SYMBOLS, ITERATIONS = 32, 5
SHAPES = [
    pytest.param(1, 10, id="tiny", marks=pytest.mark.tiny),
    pytest.param(1, 300_000, id="long"),
    pytest.param(2_000, 30, id="short"),
    pytest.param(1, 3_000_000, id="long-large", marks=pytest.mark.large),
    pytest.param(20_000, 30, id="short-large", marks=pytest.mark.large),
]
shapes = pytest.mark.parametrize(("count", "length"), SHAPES)


def random_model(n_states):
    random = np.random.default_rng(n_states)
    rows = random.dirichlet(np.ones(n_states), n_states + 1)
    return HMM(rows[0], rows[1:], random.dirichlet(np.ones(N_SYMBOLS), n_states))


def twin(hmm, **options):
    peer = hmmlearn.CategoricalHMM(len(hmm.states), init_params="", **options)
    peer.startprob_, peer.transmat_ = hmm.start.copy(), hmm.transition.copy()
    peer.emissionprob_, peer.n_features = hmm.emission.copy(), N_SYMBOLS
    return peer


class Data:
    """The same symbols in each side's own form."""

    def __init__(self, count, length):
        self.column = np.random.default_rng(0).integers(0, N_SYMBOLS, (count * length, 1))
        self.lengths = [length] * count
        self.arrays = [row.copy() for row in self.column.reshape(count, length)]
        self.n_steps = count * length
        self.name = f"{count:,} × {length:,} steps"

    def peer(self, hmm, method, **options):
        def prepare():
            call = getattr(twin(hmm, **options), method)
            return lambda: call(self.column, self.lengths)

        return Call(prepare=prepare)

    def peers(self, hmm, method):
        return {
            f"hmmlearn ({kind})": self.peer(hmm, method, implementation=kind)
            for kind in ("log", "scaling")
        }


def is_as_likely(hmm, data):
    """Repeated symbols make exact ties, which hmmlearn breaks the other way."""

    def agree(ours, theirs):
        paths = np.split(theirs[1], len(data.arrays))
        checked = list(zip(data.arrays, paths, ours, strict=True))[:100]
        return same(float(ours.score.sum()), theirs[0]) and all(
            same(hmm.log_joint(sequence, path), hmm.log_joint(sequence, decoding.path))
            for sequence, path, decoding in checked
        )

    return agree


@shapes
def test_decode_batch(race, count, length):
    hmm, data = random_model(4), Data(count, length)
    race(
        f"`HMM.decode_batch`, 4 states, {data.name}",
        lambda: hmm.decode_batch(data.arrays),
        {"hmmlearn": data.peer(hmm, "decode")},
        work=data.n_steps,
        unit="steps",
        target=20 if length > 10 else 1,
        agree=is_as_likely(hmm, data),
        headline=count == 2_000,
    )


def test_decode_batch_of_labels(race):
    hmm, data = random_model(4), Data(2_000, 30)
    words = [f"symbol {index}" for index in range(N_SYMBOLS)]
    labelled = HMM(hmm.start, hmm.transition, hmm.emission, "BMES", words)
    sequences = [[words[index] for index in array] for array in data.arrays]
    race(
        f"`HMM.decode_batch`, lists of strings, {data.name}",
        lambda: labelled.decode_batch(sequences),
        {"hmmlearn": data.peer(hmm, "decode")},
        work=data.n_steps,
        unit="steps",
        agree=lambda ours, theirs: same(float(ours.score.sum()), theirs[0]),
    )


@shapes
def test_log_likelihood(race, count, length):
    hmm, data = random_model(8), Data(count, length)
    race(
        f"`HMM.log_likelihood_batch`, 8 states, {data.name}",
        lambda: float(hmm.log_likelihood_batch(data.arrays).sum()),
        data.peers(hmm, "score"),
        work=data.n_steps,
        unit="steps",
    )


@pytest.mark.parametrize(("count", "length"), [shape for shape in SHAPES if shape.values[0] == 1])
def test_posteriors(race, count, length):
    hmm, data = random_model(8), Data(count, length)
    race(
        f"`HMM.posteriors`, 8 states, {data.name}",
        lambda: hmm.posteriors(data.arrays[0]).probabilities,
        data.peers(hmm, "predict_proba"),
        work=data.n_steps,
        unit="steps",
    )


@pytest.mark.parametrize(
    ("count", "length", "target"),
    [
        pytest.param(1, 50, 1, marks=pytest.mark.tiny),
        (1, 60_000, 5),
        (500, 30, 20),
        pytest.param(1, 600_000, 5, marks=pytest.mark.large),
        pytest.param(5_000, 30, 20, marks=pytest.mark.large),
    ],
)
def test_baum_welch(race, count, length, target):
    hmm, data = random_model(8), Data(count, length)

    def fit(kind):
        peer = twin(hmm, implementation=kind, n_iter=ITERATIONS, tol=-np.inf)
        return peer.fit(data.column, data.lengths)

    race(
        f"Baum-Welch, 8 states, {data.name}",
        lambda: hmm.refine(data.arrays, max_iterations=ITERATIONS, tolerance=0, progress=False),
        {"hmmlearn (log)": lambda: fit("log"), "hmmlearn (scaling)": lambda: fit("scaling")},
        work=data.n_steps * ITERATIONS,
        unit="steps",
        target=target,
        agree=lambda ours, theirs: same(
            (ours.start, ours.transition, ours.emission),
            (theirs.startprob_, theirs.transmat_, theirs.emissionprob_),
        ),
        headline=length == 60_000,
    )


@pytest.mark.parametrize(("n_states", "count"), [(4, 3), (16, 2)])
def test_refine_on_two_threads(race, n_states, count):
    hmm, data = random_model(n_states), Data(count, 1_200_000)

    def refine(threads):
        return hmm.refine(
            data.arrays, max_iterations=ITERATIONS, threads=threads, tolerance=0
        ).emission

    race(
        f"`HMM.refine`, {n_states} states, {data.name}, 2 threads",
        lambda: refine(2),
        {"hmmfast, 1 thread": lambda: refine(1)},
        work=ITERATIONS * data.n_steps,
        unit="steps",
        target=1.7,
        threads=2,
    )


def test_from_labelled(race, peoples_daily):
    sentences = peoples_daily[:3000]
    race(
        "`HMM.from_labelled`, tagged words of People's Daily",
        lambda: HMM.from_labelled(sentences, smoothing=0),
        {"nltk": lambda: nltk.HiddenMarkovModelTrainer().train_supervised(sentences)},
        work=sum(map(len, sentences)),
        unit="steps",
        agree=lambda ours, theirs: same(
            ours.emission[ours.states.index("u"), ours.symbols.index("的")],
            theirs._outputs["u"].prob("的"),
        ),
    )


@pytest.mark.large
def test_sample(race):
    hmm = random_model(8)
    race(
        "`HMM.sample`, 8 states",
        lambda: hmm.sample(100_000, seed=0),
        {"hmmlearn": Call(lambda: twin(hmm).sample(5_000, random_state=0), work=5_000)},
        work=100_000,
        unit="steps",
        agree=None,
    )


@pytest.mark.large
@pytest.mark.parametrize("size", [10, 100_000])
@pytest.mark.parametrize("method", ["filter", "forecast", "nbest", "log_joint"])
def test_methods_without_a_peer(race, method, size):
    hmm, sequence = random_model(8), Data(1, size).arrays[0]
    arguments = [sequence, hmm.decode(sequence).path] if method == "log_joint" else [sequence]
    race(
        f"`HMM.{method}`, 8 states, {size:,} steps",
        lambda: getattr(hmm, method)(*arguments),
        references={"`HMM.decode`": lambda: hmm.decode(sequence)},
        work=size,
        unit="steps",
    )


@pytest.mark.large
@pytest.mark.parametrize("size", [3, 50])
def test_markov_chain(race, size):
    hmm = random_model(size)
    chain = MarkovChain(hmm.start, hmm.transition)
    race(
        f"`MarkovChain.stationary`, {size} states",
        chain.stationary,
        {"hmmlearn": Call(prepare=lambda: twin(hmm).get_stationary_distribution)},
    )
    race(
        f"`MarkovChain.after`, {size} states, 1,000 steps",
        lambda: chain.after(1000),
        references={"NumPy": lambda: hmm.start @ np.linalg.matrix_power(hmm.transition, 1000)},
    )


DECODE_MEMORY = """
import resource, sys
import numpy as np
from hmmfast import HMM
sticky = np.eye(4) * 0.6 + 0.1
hmm = HMM([0.25] * 4, sticky, sticky, states="BMES", symbols=[3, 5, 7, 9])
sequence = np.resize(np.random.default_rng(0).choice(hmm.symbols, 1000), 100_000_000)
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
path = hmm.decode(sequence).path
growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
print(growth * (1 if sys.platform == "darwin" else 1024) - path.nbytes)
"""


@pytest.mark.large
def test_memory_of_a_long_decode(race):
    extra_bytes = int(Command.python(DECODE_MEMORY).warm_up())
    race.note(
        "`HMM.decode`, 4 states, 100,000,000 steps",
        {"MB beyond input and output (target: under 1,500):": round(extra_bytes / 1e6)},
    )
