"""Array functions.

Everyone starts from the same random dense model and log emission scores, and hmmfast is timed
through its public calls, with all their checking and layout. The peers are given every advantage:
hmmlearn and librosa run as their bare compiled kernels, and dynamax is compiled beforehand (jit,
vmap, float64) for just the output asked for. A slow peer runs on the first part of the input.

"BLAS product" is one matrix product with a multiply-add for every arc of every pass. That is the
limit for forward and backward, and for a Viterbi step that adds and compares every arc. Emission
probabilities are uniform, which leaves Viterbi few states to skip, unless a row says otherwise.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from harness import Call, Command, optional, sizes
from harness.contenders import same

import hmmfast
from hmmfast._kernels.builds import load_build
from hmmfast.arrays._chain import use_kernels

hmmc, librosa, jax = optional("hmmlearn._hmmc"), optional("librosa.sequence"), optional("jax")
dynamax = optional("dynamax.hidden_markov_model.inference")
torch, torchcrf = optional("torch"), optional("torchcrf")

SHORT = 30
SHAPES = {"long": "one long sequence", "short": f"sequences of {SHORT} steps"}
STEPS = {4: 300_000, 17: 60_000, 45: 15_000, 128: 3_840, 512: 1_920}


@dataclass
class Problem:
    start: np.ndarray
    trans: np.ndarray
    log_emit: np.ndarray  # (n_sequences, n_steps, n_states)

    @classmethod
    def random(cls, n_states, n_steps, shape="long"):
        rng = np.random.default_rng(n_states)
        rows = rng.dirichlet(np.ones(n_states), n_states + 1)
        log_emit = np.log(rng.random((n_steps, n_states)))
        length = n_steps if shape == "long" else SHORT
        return cls(rows[0], rows[1:], log_emit.reshape(-1, length, n_states))

    @property
    def n_steps(self):
        return self.log_emit[..., 0].size

    def head(self, n_arcs):
        """The first steps, with about this many arcs."""
        n_steps = max(SHORT, int(n_arcs / self.trans.size))
        return replace(self, log_emit=self.log_emit[: n_steps // SHORT, :n_steps])

    def ours(self, function, field=None, **options):
        with np.errstate(divide="ignore"):
            arguments = np.log(self.start), np.log(self.trans), self.log_emit
        call = partial(function, *arguments, **{"threads": 1, **options})
        return call if field is None else lambda: getattr(call(), field)

    def each(self, decode, ours, n_arcs=2e7):
        """A peer that takes one sequence a call. `ours(problem)` gives the call to check it by."""
        part = self.head(n_arcs)
        return Call(
            lambda: [decode(part, sequence) for sequence in part.log_emit],
            work=part.n_steps,
            agree=lambda _, theirs: same(ours(part)(), np.array(theirs)),
        )

    def compiled(self, function, ours, n_arcs=3e8):
        """dynamax's `function(start, trans, log_emit)`, over the whole batch."""
        part = self.head(n_arcs)

        def prepare():
            jax.config.update("jax_enable_x64", True)
            is_batch = len(part.log_emit) > 1
            call = jax.jit(jax.vmap(function, (None, None, 0)) if is_batch else function)
            log_emit = part.log_emit if is_batch else part.log_emit[0]
            arguments = jax.device_put((part.start, part.trans, log_emit))
            return lambda: call(*arguments).block_until_ready()

        def agree(_, theirs):
            return same(ours(part)().ravel(), np.ravel(theirs))

        return Call(prepare=prepare, work=part.n_steps, agree=agree)

    def references(self, ours, n_passes=1):
        """The other builds, and the limit."""
        builds = set(hmmfast.build_info().available) - {hmmfast.build_info().kernel}
        references = {f"{name} build": partial(on_build, name, ours) for name in sorted(builds)}
        if len(self.trans) >= 45:
            rows = np.ones((n_passes * self.n_steps, len(self.trans)))
            references["BLAS product"] = partial(np.matmul, rows, self.trans, out=rows.copy())
        return references


def on_build(name, call):
    use_kernels(load_build("dense", name))
    call()
    use_kernels()


def our_paths(problem):
    return problem.ours(hmmfast.viterbi, "path")


def hmmlearn_path(problem, log_emit):
    return hmmc.viterbi(problem.start, problem.trans, log_emit)[1]


def viterbi_peers(problem):
    log_start, log_trans = np.log(problem.start), np.log(problem.trans)
    return {
        "hmmlearn": problem.each(hmmlearn_path, our_paths),
        "librosa": problem.each(
            lambda _, x: librosa._viterbi(x, log_trans, log_start)[0], our_paths
        ),
        "dynamax": problem.compiled(lambda *a: dynamax.hmm_posterior_mode(*a), our_paths, 3e7),
    }


def python_viterbi(problem, log_emit):
    columns, states = np.log(problem.trans).T.tolist(), range(len(problem.start))
    scores, pointers = (np.log(problem.start) + log_emit[0]).tolist(), []
    for emission in log_emit[1:].tolist():
        best = [max((scores[i] + column[i], i) for i in states) for column in columns]
        scores = [score + extra for (score, _), extra in zip(best, emission, strict=True)]
        pointers.append([source for _, source in best])
    return trace_back(scores, pointers)


def numpy_viterbi(problem, log_emit):
    log_trans, scores, pointers = np.log(problem.trans), np.log(problem.start) + log_emit[0], []
    for emission in log_emit[1:]:
        arcs = scores[:, None] + log_trans
        pointers.append(arcs.argmax(0))
        scores = arcs.max(0) + emission
    return trace_back(scores, pointers)


def trace_back(last_scores, pointers):
    path = [np.argmax(last_scores)]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return path[::-1]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "target"), [(4, 2.5), (17, 4), (45, 8), (128, 10), (512, 10)])
def test_viterbi(race, n, target, shape):
    problem = Problem.random(n, STEPS[n], shape)
    references = problem.references(our_paths(problem))
    if shape == "long" and n <= 45:
        references["NumPy"] = problem.each(numpy_viterbi, our_paths, 2000 * n * n)
        references["pure Python"] = problem.each(python_viterbi, our_paths, 1e5)
    race(
        f"`viterbi`, {n} states, {SHAPES[shape]}",
        our_paths(problem),
        viterbi_peers(problem),
        references=references,
        work=problem.n_steps,
        unit="step",
        target=target,
        headline=shape == "long" and n in (4, 45),
    )


@pytest.mark.parametrize("n", [2, 7, 9, 31, 100, 257])
def test_viterbi_at_other_state_counts(race, n):
    problem = Problem.random(n, int(2e7 / (n * n + 20 * n)) + 500)
    peers = viterbi_peers(problem)
    del peers["dynamax"]
    title = f"`viterbi`, {n} states, one long sequence"
    race(title, our_paths(problem), peers, work=problem.n_steps, unit="step")


@pytest.mark.parametrize("n", [128, 512])
def test_viterbi_with_sharper_emissions(race, n):
    problem = Problem.random(n, STEPS[n])
    problem.log_emit = np.random.default_rng(0).normal(size=problem.log_emit.shape)
    title = f"`viterbi`, {n} states, one long sequence of standard normal scores"
    peers = viterbi_peers(problem)
    race(title, our_paths(problem), peers, work=problem.n_steps, unit="step", target=10)


@pytest.mark.parametrize("layout", ["float32", "Fortran order"])
def test_viterbi_on_other_layouts(race, layout):
    problem = Problem.random(17, STEPS[17])
    log_emit = problem.log_emit[0]
    log_emit = log_emit.astype(np.float32) if layout == "float32" else np.asfortranarray(log_emit)
    log_start, log_trans = np.log(problem.start), np.log(problem.trans)
    race(
        f"`viterbi`, 17 states, {layout}",
        lambda: hmmfast.viterbi(log_start, log_trans, log_emit).path,
        {"hmmlearn": lambda: hmmc.viterbi(problem.start, problem.trans, log_emit)[1]},
        work=problem.n_steps,
        unit="step",
    )


@pytest.mark.tiny
def test_one_small_call(race):
    problem = Problem.random(4, 10)
    start, trans, log_emit = problem.start, problem.trans, problem.log_emit[0]
    log_start, log_trans = np.log(start), np.log(trans)
    viterbi, bare_kernel = hmmfast.viterbi, hmmc.viterbi
    race(
        "`viterbi`, 4 states, one call of 10 steps",
        lambda: viterbi(log_start, log_trans, log_emit).path,
        {"hmmlearn": lambda: bare_kernel(start, trans, log_emit)[1]},
        target=0.25,
    )


def scaled_log_likelihood(problem, log_emit):
    return hmmc.forward_scaling(problem.start, problem.trans, np.exp(log_emit))[0]


def scaled_posteriors(problem, log_emit):
    emit = np.exp(log_emit)
    _, alpha, scales = hmmc.forward_scaling(problem.start, problem.trans, emit)
    alpha *= hmmc.backward_scaling(problem.start, problem.trans, emit, scales)
    return alpha / scales[:, None]


def sum_product_target(n, shape):
    if shape == "long":
        return 4 if n <= 45 else 8
    return 4 if n < 45 else 3 if n == 45 else 1.2


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", STEPS)
def test_log_likelihood(race, n, shape):
    def ours(problem):
        return problem.ours(hmmfast.log_likelihood)

    problem = Problem.random(n, STEPS[n], shape)
    race(
        f"`log_likelihood`, {n} states, {SHAPES[shape]}",
        ours(problem),
        {
            "hmmlearn, scaling": problem.each(scaled_log_likelihood, ours),
            "hmmlearn, log": problem.each(
                lambda p, x: hmmc.forward_log(p.start, p.trans, x)[0], ours, 2e6
            ),
            "dynamax": problem.compiled(lambda *a: dynamax.hmm_filter(*a).marginal_loglik, ours),
        },
        references=problem.references(ours(problem)),
        work=problem.n_steps,
        unit="step",
        target=sum_product_target(n, shape),
    )


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", STEPS)
def test_posteriors(race, n, shape):
    def ours(problem):
        return problem.ours(hmmfast.posteriors, "probabilities")

    def smooth(*arguments):
        return dynamax.hmm_smoother(*arguments).smoothed_probs

    problem = Problem.random(n, STEPS[n], shape)
    race(
        f"`posteriors`, {n} states, {SHAPES[shape]}",
        ours(problem),
        {
            "hmmlearn, scaling": problem.each(scaled_posteriors, ours),
            "dynamax": problem.compiled(smooth, ours),
        },
        references=problem.references(ours(problem), n_passes=2),
        work=problem.n_steps,
        unit="step",
        target=sum_product_target(n, shape),
        headline=shape == "long" and n == 17,
    )


def scaled_log_alpha(problem, log_emit):
    _, alpha, scales = hmmc.forward_scaling(problem.start, problem.trans, np.exp(log_emit))
    return np.log(alpha) - np.cumsum(np.log(scales))[:, None]


def scaled_log_beta(problem, log_emit):
    emit = np.exp(log_emit)
    scales = hmmc.forward_scaling(problem.start, problem.trans, emit)[2]
    beta = hmmc.backward_scaling(problem.start, problem.trans, emit, scales)
    return np.log(beta) - np.cumsum(np.log(scales[::-1]))[::-1, None]


# For each function: the field of its result to compare, and hmmlearn's fastest way to it.
RECURSIONS = {
    "viterbi": ("path", hmmlearn_path),
    "log_likelihood": (None, scaled_log_likelihood),
    "forward": ("log_alpha", scaled_log_alpha),
    "backward": (None, scaled_log_beta),
    "posteriors": ("probabilities", scaled_posteriors),
}


@sizes(10, 50_000)
@pytest.mark.parametrize("name", RECURSIONS)
def test_every_size(race, name, size):
    (field, peer), problem = RECURSIONS[name], Problem.random(21, size)

    def ours(problem):
        return problem.ours(getattr(hmmfast, name), field)

    peers = {"hmmlearn": problem.each(peer, ours)}
    race(f"`{name}`, 21 states, {size:,} steps", ours(problem), peers, work=size, unit="step")


def decode_online(problem):
    decoder = hmmfast.OnlineViterbi(np.log(problem.start), np.log(problem.trans))
    pushed = [
        decoder.push(problem.log_emit[0, first : first + 1000])
        for first in range(0, problem.n_steps, 1000)
    ]
    return np.concatenate([*pushed, decoder.finish()])


DECODERS = {
    "`nbest`, 5 paths": lambda problem: problem.ours(hmmfast.nbest, n=5),
    "`beam_search`, width 8": lambda problem: problem.ours(hmmfast.beam_search, width=8),
    "`OnlineViterbi`, 1,000 steps a push": lambda problem: partial(decode_online, problem),
}


@sizes(10, 3_000)
@pytest.mark.parametrize("name", DECODERS, ids=["nbest", "beam", "online"])
def test_other_decoders(race, name, size):
    problem = Problem.random(200, size)
    references = {
        "`viterbi`": our_paths(problem),
        "hmmlearn's Viterbi": viterbi_peers(problem)["hmmlearn"],
    }
    title = f"{name}, 200 states, {size:,} steps"
    race(title, DECODERS[name](problem), references=references, work=size, unit="step")


def test_states_that_trail_far_behind(race):
    """Left to right, with sharp emissions: scaling alone would lose the states left behind."""
    problem = Problem.random(8, 20_000)
    trans = 0.999 * np.eye(8) + 0.001 * np.eye(8, k=1)
    problem = replace(problem, trans=trans, log_emit=100 * problem.log_emit)
    race(
        "`log_likelihood`, 8 states left to right, some thousands of nats behind",
        problem.ours(hmmfast.log_likelihood),
        {"hmmlearn, log": lambda: [hmmc.forward_log(problem.start, trans, problem.log_emit[0])[0]]},
        work=problem.n_steps,
        unit="step",
    )


@pytest.mark.parametrize("name", ["viterbi", "log_likelihood", "posteriors"])
def test_banded(race, name):
    dense = Problem.random(600, 6000)
    in_band = abs(np.subtract.outer(range(600), range(600))) <= 12
    banded, part = replace(dense, trans=dense.trans * in_band), dense.head(1500 * 600**2)
    function = getattr(hmmfast, name)
    race(
        f"`{name}`, 600 states with 25 neighbours each",
        banded.ours(function),
        {"hmmfast, dense": Call(part.ours(function), work=part.n_steps)},
        work=dense.n_steps,
        unit="step",
        target=10,
        agree=None,
    )


@pytest.mark.parametrize("name", ["viterbi", "posteriors"])
def test_two_threads(race, name):
    problem, function = Problem.random(45, 150_000, "short"), getattr(hmmfast, name)
    race(
        f"`{name}`, 45 states, {SHAPES['short']}, two threads",
        problem.ours(function, threads=2),
        {"hmmfast, one thread": problem.ours(function)},
        work=problem.n_steps,
        unit="step",
        target=1.8,
        threads=2,
    )


@pytest.mark.full
def test_crf(race):
    pytest.importorskip("torchcrf", reason="pip install torch==2.13.0 pytorch-crf")
    torch.manual_seed(0)
    crf, scores = torchcrf.CRF(17, batch_first=True), torch.randn(64, 128, 17)
    lengths = torch.randint(64, 129, (64,))
    mask = torch.arange(128) < lengths[:, None]
    parameters = crf.start_transitions, crf.transitions

    def decode():
        return hmmfast.viterbi(*parameters, scores, lengths, log_end=crf.end_transitions, threads=1)

    race(
        "`viterbi` on a padded CRF batch of tensors, 64 × 128 × 17",
        decode,
        {"pytorch-crf": torch.no_grad()(lambda: crf.decode(scores, mask))},
        target=20,
        agree=lambda ours, theirs: [path[path >= 0].tolist() for path in ours.path] == theirs,
    )


MEMORY_PROBE = """
import resource, sys, numpy as np, hmmfast
function, n, n_steps = getattr(hmmfast, sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
log_emit = np.random.default_rng(0).random((n_steps, n), np.float32)
function(np.zeros(n), -np.eye(n), log_emit[:10])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
result = function(np.zeros(n), -np.eye(n), log_emit)
grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
output = result[0].nbytes if isinstance(result, tuple) else 0
print(max(0, grown * (1 if sys.platform == "darwin" else 1024) - output))
"""


def test_working_memory(race):
    figures = {}
    for name, n in [("log_likelihood", 4), ("viterbi", 4), ("viterbi", 17), ("posteriors", 4)]:
        grown = int(Command.python(MEMORY_PROBE, name, n, 10_000_000).warm_up())
        figures[f"`{name}`, {n} states"] = f"{grown / 1e6:.0f} MB"
    race.note("Memory beyond the input and the output, 10 million steps", figures)
