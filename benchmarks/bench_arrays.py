"""Array functions.

Random dense models in float64. hmmfast is timed through its public calls, checks included, against
bare compiled kernels: hmmlearn's (scaling), librosa's, dynamax's (jit) and plain numba loops. Flat
emissions are log(uniform); peaked ones are standard normal, where Viterbi can skip more.

A slow peer runs on the first part of the input.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pytest
from harness import Call, Command, optional
from harness.contenders import same

import hmmfast
from hmmfast._kernels.builds import load_build
from hmmfast.arrays._transitions import use_kernels

hmmc, librosa, jax = optional("hmmlearn._hmmc"), optional("librosa.sequence"), optional("jax")
dynamax, loops = optional("dynamax.hidden_markov_model.inference"), optional("plain_loops")
sparse = optional("scipy.sparse")

SHORT = 30
STEPS = {2: 600_000, 4: 300_000, 6: 300_000, 17: 60_000, 50: 15_000, 128: 6_000, 512: 1_920}


def large(*values):
    return pytest.param(*values, marks=pytest.mark.large)


@dataclass
class Problem:
    start: np.ndarray
    trans: np.ndarray
    log_emit: np.ndarray  # (n_sequences, n_steps, n_states)

    @classmethod
    def random(cls, n_states, n_steps, shape="long", emissions="flat"):
        rng = np.random.default_rng(n_states)
        rows, size = rng.dirichlet(np.ones(n_states), n_states + 1), (n_steps, n_states)
        log_emit = rng.normal(size=size) if emissions == "peaked" else rng.random(size)
        if emissions == "flat":
            np.log(log_emit, out=log_emit)
        length = n_steps if shape == "long" else SHORT
        return cls(rows[0], rows[1:], log_emit.reshape(-1, length, n_states))

    @property
    def size(self):
        n_sequences, n_steps, n_states = self.log_emit.shape
        batch = f"{n_sequences:,} × " if n_sequences > 1 else ""
        return f"{n_states} states, {batch}{n_steps:,} steps"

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

    def other_builds(self, ours):
        builds = set(hmmfast.build_info().available) - {hmmfast.build_info().kernel}
        return {f"{name} build": partial(on_build, name, ours) for name in sorted(builds)}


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
    peers = {
        "hmmlearn": problem.each(hmmlearn_path, our_paths),
        "librosa": problem.each(
            lambda _, x: librosa._viterbi(x, log_trans, log_start)[0], our_paths
        ),
        "dynamax": problem.compiled(lambda *a: dynamax.hmm_posterior_mode(*a), our_paths, 3e7),
    }
    if len(log_start) <= 256:  # its back-pointers are bytes
        peers["numba loop"] = problem.each(
            lambda _, x: loops.viterbi(log_start, log_trans[None], x), our_paths
        )
    return peers


@pytest.mark.parametrize(
    ("n", "shape", "emissions", "target"),
    [
        (4, "long", "flat", 2.5),
        (17, "short", "flat", 4),
        (50, "long", "flat", 8),
        (128, "long", "flat", 10),
        (512, "long", "flat", 10),
        (512, "long", "peaked", 10),
        large(128, "long", "peaked", 10),
        large(17, "long", "flat", 4),
        *(large(n, "short", "flat", None) for n in (4, 50, 128, 512)),
    ],
)
def test_viterbi(race, n, shape, emissions, target):
    problem = Problem.random(n, STEPS[n], shape, emissions)
    race(
        f"`viterbi`, {problem.size}, {emissions}",
        our_paths(problem),
        viterbi_peers(problem),
        references=problem.other_builds(our_paths(problem)),
        work=problem.n_steps,
        unit="step",
        target=target,
        headline=n == 50 and shape == "long",
    )


def scaled_log_likelihood(start, trans, log_emit):
    return hmmc.forward_scaling(start, trans, np.exp(log_emit))[0]


def scaled_posteriors(start, trans, log_emit):
    emit = np.exp(log_emit)
    _, alpha, scales = hmmc.forward_scaling(start, trans, emit)
    alpha *= hmmc.backward_scaling(start, trans, emit, scales)
    return alpha / scales[:, None]


# For each function: the field of its result to compare, hmmlearn's way to it, and dynamax's.
SUMS = {
    "log_likelihood": (
        None,
        scaled_log_likelihood,
        lambda *arguments: dynamax.hmm_filter(*arguments).marginal_loglik,
    ),
    "posteriors": (
        "probabilities",
        scaled_posteriors,
        lambda *arguments: dynamax.hmm_smoother(*arguments).smoothed_probs,
    ),
}


@pytest.mark.parametrize("name", SUMS)
@pytest.mark.parametrize(
    ("n", "shape", "target"),
    [
        (2, "long", 5),
        (6, "long", 5),
        (17, "long", 4),
        (128, "short", 1.2),
        large(4, "long", 5),
        *(large(n, "long", None) for n in (50, 128, 512)),
        *(large(n, "short", None) for n in (4, 17, 50, 512)),
    ],
)
def test_sums(race, name, n, shape, target):
    field, by_hmmlearn, by_dynamax = SUMS[name]

    def ours(problem):
        return problem.ours(getattr(hmmfast, name), field)

    problem = Problem.random(n, STEPS[n], shape)
    race(
        f"`{name}`, {problem.size}",
        ours(problem),
        {
            "hmmlearn, scaling": problem.each(lambda p, x: by_hmmlearn(p.start, p.trans, x), ours),
            "numba loop": problem.each(
                lambda p, x: getattr(loops, name)(p.start, p.trans, x), ours
            ),
            "dynamax": problem.compiled(by_dynamax, ours),
        },
        references=problem.other_builds(ours(problem)),
        work=problem.n_steps,
        unit="step",
        target=target,
        headline=(name, n, shape) == ("posteriors", 17, "long"),
    )


@pytest.mark.parametrize("n_steps", [20_000_000, large(100_000_000)])
def test_two_states(race, n_steps):
    problem = Problem.random(2, n_steps)
    arguments = np.log(problem.start), np.log(problem.trans)[None], problem.log_emit[0]
    race(
        f"`viterbi`, {problem.size}",
        our_paths(problem),
        {"numba loop": lambda: loops.viterbi(*arguments)[None]},
        work=n_steps,
        unit="step",
        target=1.5,
        agree=np.array_equal,
    )


@pytest.mark.parametrize(("n_matrices", "target"), [(None, 1), (4, 2)])
def test_changing_transitions(race, n_matrices, target):
    n_steps, rng = 200_000, np.random.default_rng(0)
    problem = Problem.random(8, n_steps)
    log_start, log_emit = np.log(problem.start), problem.log_emit[0]
    stack = rng.dirichlet(np.ones(8), (n_matrices or n_steps, 8))
    log_stack = np.log(stack)
    index = rng.integers(0, n_matrices, n_steps) if n_matrices else np.arange(n_steps)

    def prepare_dynamax():
        jax.config.update("jax_enable_x64", True)
        # Its entry t leads out of step t.
        arguments = jax.device_put((problem.start, stack[index[1:]], log_emit))
        decode = jax.jit(dynamax.hmm_posterior_mode)
        return lambda: np.asarray(decode(*arguments))

    given_index = index if n_matrices else None
    race(
        f"`viterbi`, {problem.size}, "
        + (f"{n_matrices} matrices" if n_matrices else "a matrix each"),
        lambda: hmmfast.viterbi(log_start, log_stack, log_emit, trans_index=given_index).path,
        {
            "numba loop": lambda: loops.viterbi(log_start, log_stack, log_emit, index),
            "dynamax": Call(prepare=prepare_dynamax),
        },
        work=n_steps,
        unit="step",
        target=target,
    )


def ctc_problem(n_steps, n_tokens, n_classes=32):
    """A network's noisy output for a text that is spoken at an uneven pace."""
    rng = np.random.default_rng(0)
    labels = np.zeros(2 * n_tokens + 1, np.int64)
    labels[1::2] = rng.integers(1, n_classes, n_tokens)
    spoken = np.zeros(n_steps, np.int64)
    spoken[np.sort(rng.choice(n_steps, n_tokens, replace=False))] = labels[1::2]
    log_probs = rng.standard_normal((n_steps, n_classes), np.float32)
    log_probs[np.arange(n_steps), spoken] += 4
    return log_probs, labels, np.r_[False, False, labels[2:] != labels[:-2]]


def ctc_align(log_probs, labels, may_skip):
    n = len(labels)
    jumps = [np.zeros(n), np.zeros(n), np.where(may_skip, 0, -np.inf)]
    log_trans = sparse.dia_array((jumps, [0, 1, 2]), shape=(n, n))
    log_start = np.where(np.arange(n) < 2, 0, -np.inf)
    return hmmfast.viterbi(
        log_start, log_trans, log_probs, log_end=log_start[::-1], emit_columns=labels
    ).path


@pytest.mark.parametrize(("n_steps", "n_tokens"), [(15_000, 2_000), large(1_500, 300)])
def test_ctc_alignment(race, n_steps, n_tokens):
    arguments = ctc_problem(n_steps, n_tokens)
    race(
        f"CTC alignment, {n_tokens:,} tokens, {n_steps:,} frames",
        partial(ctc_align, *arguments),
        {"numba loop": lambda: loops.ctc_align(*arguments)},
        work=n_steps,
        unit="step",
        target=1.5,
    )


def test_few_possible_states(race):
    """As in an input method, where a few dozen characters match each syllable."""
    rng = np.random.default_rng(0)
    log_start, log_trans = -rng.random(6000), -rng.random((6000, 6000))
    log_emit = np.where(rng.random((10, 6000)) < 40 / 6000, -rng.random((10, 6000)), -np.inf)
    prepared = hmmfast.Transitions(log_trans)
    race(
        "`viterbi`, 40 of 6,000 states possible, 10 steps, prepared",
        lambda: hmmfast.viterbi(log_start, prepared, log_emit).path,
        {"hmmfast, unprepared": lambda: hmmfast.viterbi(log_start, log_trans, log_emit).path},
        target=500,
    )


@pytest.mark.parametrize("shape", ["short", large("long")])
def test_penalties_for_what_is_forbidden(race, shape):
    problem = Problem.random(19, 60_000, shape, "peaked")
    tags = ["<s>", "</s>", "O", *(f"{role}-{kind}" for role in "BI" for kind in range(8))]
    legal = hmmfast.tag_constraints(tags)
    scores = np.log(problem.start), np.log(problem.trans)
    penalised = [np.where(mask == 0, x, -1e4) for mask, x in zip(legal[:2], scores, strict=True)]
    race(
        f"`posteriors` with -1e4, {problem.size}",
        partial(hmmfast.posteriors, *penalised, problem.log_emit, threads=1),
        {"hmmfast, without": problem.ours(hmmfast.posteriors)},
        work=problem.n_steps,
        unit="step",
        target=1 / 1.5,
        agree=None,
    )


@pytest.mark.parametrize(
    ("name", "n", "shape"), [("viterbi", 50, "short"), ("expected_counts", 4, "long")]
)
def test_two_threads(race, name, n, shape):
    problem, function = Problem.random(n, 10 * STEPS[n], shape), getattr(hmmfast, name)
    race(
        f"`{name}`, {problem.size}, 2 threads",
        problem.ours(function, threads=2),
        {"hmmfast, one thread": problem.ours(function)},
        work=problem.n_steps,
        unit="step",
        target=1.7,
        threads=2,
    )


@pytest.mark.tiny
def test_one_small_call(race):
    problem = Problem.random(4, 10)
    start, trans, log_emit = problem.start, problem.trans, problem.log_emit[0]
    log_start, log_trans = np.log(start), np.log(trans)
    viterbi, bare_kernel = hmmfast.viterbi, hmmc.viterbi
    race(
        f"`viterbi`, {problem.size}",
        lambda: viterbi(log_start, log_trans, log_emit).path,
        {"hmmlearn": lambda: bare_kernel(start, trans, log_emit)[1]},
        target=0.25,
    )


def push_in_chunks(stream_class, problem):
    stream = stream_class(np.log(problem.start), np.log(problem.trans))
    for first in range(0, problem.n_steps, 1000):
        stream.push(problem.log_emit[0, first : first + 1000])


OTHER_CALLS = {
    "`nbest`, 5 paths": lambda problem: problem.ours(hmmfast.nbest, n=5),
    "`sample_paths`, 5 paths": lambda problem: problem.ours(hmmfast.sample_paths, n=5),
    "`beam_search`, width 8": lambda problem: problem.ours(hmmfast.beam_search, width=8),
    "`OnlineViterbi`": lambda problem: partial(push_in_chunks, hmmfast.OnlineViterbi, problem),
    "`OnlineFilter`": lambda problem: partial(push_in_chunks, hmmfast.OnlineFilter, problem),
}


@pytest.mark.parametrize("name", OTHER_CALLS)
def test_other_calls(race, name):
    problem = Problem.random(128, 3_000)
    race(
        f"{name}, {problem.size}",
        OTHER_CALLS[name](problem),
        references={"`viterbi`": our_paths(problem)},
        work=problem.n_steps,
        unit="step",
    )


def test_states_that_trail_far_behind(race):
    """With sharp emissions, scaling alone would lose the states left behind."""
    problem = Problem.random(8, 20_000)
    trans = 0.999 * np.eye(8) + 0.001 * np.eye(8, k=1)
    problem = replace(problem, trans=trans, log_emit=100 * problem.log_emit)
    race(
        f"`log_likelihood`, {problem.size}, left to right",
        problem.ours(hmmfast.log_likelihood),
        {"hmmlearn, log": lambda: [hmmc.forward_log(problem.start, trans, problem.log_emit[0])[0]]},
        work=problem.n_steps,
        unit="step",
    )


@pytest.mark.large
@pytest.mark.parametrize("name", ["viterbi", "log_likelihood", "posteriors"])
def test_banded(race, name):
    dense = Problem.random(600, 6000)
    in_band = abs(np.subtract.outer(range(600), range(600))) <= 12
    banded, part = replace(dense, trans=dense.trans * in_band), dense.head(1500 * 600**2)
    function = getattr(hmmfast, name)
    race(
        f"`{name}`, {dense.size}, a band of 25",
        banded.ours(function),
        {"hmmfast, dense": Call(part.ours(function), work=part.n_steps)},
        work=dense.n_steps,
        unit="step",
        agree=None,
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


@pytest.mark.large
def test_working_memory(race):
    figures = {}
    for name, n in [("log_likelihood", 4), ("viterbi", 4), ("viterbi", 17), ("posteriors", 4)]:
        grown = int(Command.python(MEMORY_PROBE, name, n, 10_000_000).warm_up())
        figures[f"`{name}`, {n} states"] = f"{grown / 1e6:.0f} MB"
    race.note("Memory beyond the input and the output, 10 million steps", figures)
