"""The array functions on inputs that were checked and laid out beforehand.

Models and drop-ins build on this layer: they keep a `Transitions` and a `Table`, and describe
each call's sequences with an `Emissions`. `functions.py` documents the results.
"""

from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays import _job
from hmmfast.arrays._checks import positive_integer
from hmmfast.arrays._emissions import Emissions, Table
from hmmfast.arrays._job import Job
from hmmfast.arrays._nbest import best_paths
from hmmfast.arrays._shares import run, run_fixed_shares
from hmmfast.arrays._transitions import Transitions
from hmmfast.arrays.results import Counts, Decoding, Floats, Forward, Posteriors, Score, Trellis
from hmmfast.errors import ImpossibleSequenceError, InputError

__all__ = [
    "Emissions",
    "OnImpossible",
    "Table",
    "Transitions",
    "backward",
    "beam_search",
    "check_on_impossible",
    "expected_counts",
    "filtered",
    "forward",
    "last_filtered",
    "log_likelihood",
    "nbest",
    "posteriors",
    "trellis",
    "viterbi",
]

OnImpossible = Literal["raise", "mark"]


def viterbi(
    transitions: Transitions,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    return _decode(Job(transitions, emissions), 0, on_impossible, threads)


def beam_search(
    transitions: Transitions,
    emissions: Emissions,
    width: int,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    width = positive_integer(width, "width")
    beam_width = width if width < transitions.n_states else 0
    return _decode(Job(transitions, emissions), beam_width, on_impossible, threads)


def log_likelihood(
    transitions: Transitions, emissions: Emissions, threads: int | None = None
) -> Score:
    job = Job(transitions, emissions)
    run(job, threads, job.forward, _job.NOTHING, None)
    return job.result


def forward(transitions: Transitions, emissions: Emissions, threads: int | None = None) -> Forward:
    job = Job(transitions, emissions)
    log_alpha = _new_lattice(job, -np.inf)
    run(job, threads, job.forward, _job.LOG_ALPHA, log_alpha)
    return Forward(log_alpha, job.result)


def backward(transitions: Transitions, emissions: Emissions, threads: int | None = None) -> Floats:
    job = Job(transitions, emissions)
    log_beta = _new_lattice(job, -np.inf)
    run(job, threads, job.forward, _job.LOG_BETA, log_beta)
    return log_beta


def filtered(
    transitions: Transitions,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    """The probability of each state given the steps so far. End scores play no part."""
    job = Job(transitions, emissions)
    probabilities = _new_lattice(job, 0)
    run(job, threads, job.forward, _job.FILTERED, probabilities)
    _settle_impossible(job, on_impossible, probabilities, 0)
    return Posteriors(probabilities, job.result)


def last_filtered(transitions: Transitions, emissions: Emissions) -> Floats:
    """The last row of `filtered` for one sequence that isn't empty, without the others' memory."""
    job = Job(transitions, emissions)
    probabilities = np.zeros(transitions.n_states)
    run(job, 1, job.forward, _job.LAST_FILTERED, probabilities)
    _settle_impossible(job, "raise", None, 0)
    return probabilities


def posteriors(
    transitions: Transitions,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    job = Job(transitions, emissions)
    probabilities = _new_lattice(job, 0)
    run(job, threads, job.posteriors, probabilities, None)
    _settle_impossible(job, on_impossible, probabilities, 0)
    return Posteriors(probabilities, job.result)


def expected_counts(
    transitions: Transitions,
    emissions: Emissions,
    keep_posteriors: bool = False,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Counts:
    """The E-step of Baum-Welch. Without row indices, the emission counts are the posteriors."""
    job = Job(transitions, emissions)
    n = transitions.n_states
    has_rows = emissions.rows is not None
    probabilities = _new_lattice(job, 0) if keep_posteriors or not has_rows else None
    n_rows = 2 + n + (emissions.n_rows if has_rows else 0)

    def count(first: int, stop: int) -> Floats:
        counts = np.zeros((n_rows, job.stride))
        job.posteriors(probabilities, counts, first, stop)
        return counts

    # Adding the same shares in the same order gives the same bytes on any number of threads.
    shares = run_fixed_shares(job, threads, count, min_steps=8 * n_rows)
    total = next(shares)
    for counts in shares:
        total += counts
    _settle_impossible(job, on_impossible, probabilities, 0)
    return Counts(
        start=total[0, :n].copy(),
        transition=total[2 : 2 + n, :n].T.copy(),
        end=total[1, :n].copy(),
        emission=total[2 + n :, :n].copy() if has_rows or probabilities is None else probabilities,
        posteriors=probabilities if keep_posteriors else None,
        log_likelihood=job.result,
    )


def trellis(transitions: Transitions, emissions: Emissions) -> Trellis:
    """Every cell of one sequence's Viterbi recursion. End scores play no part."""
    if emissions.is_batch:
        raise InputError("a trellis shows one sequence, but a batch was given")
    job = Job(transitions, emissions)
    scores = _new_lattice(job, -np.inf)
    back_pointers = np.empty(scores.shape, np.int16)
    job.trellis(0, scores=scores, back_pointers=back_pointers)
    return Trellis(scores, back_pointers.astype(np.int64))


def nbest(
    transitions: Transitions,
    emissions: Emissions,
    n: int,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> list[Any]:
    """A list of `Decoding`, or for a batch a list of such lists."""
    n = positive_integer(n, "n")
    check_on_impossible(on_impossible)
    job = Job(transitions, emissions)
    lengths = emissions.lengths.tolist()
    ranked: list[list[Decoding]] = [[] for _ in lengths]

    def rank(first: int, stop: int) -> None:
        for index in range(first, stop):
            scores = np.empty((lengths[index], transitions.n_states))
            back_pointers = np.empty(scores.shape, np.int16)
            job.trellis(index, scores=scores, back_pointers=back_pointers)
            paths = best_paths(transitions, emissions, index, scores, back_pointers, n)
            ranked[index] = [Decoding(path, score) for path, score in paths]

    run(job, threads, rank)
    if on_impossible == "raise" and [] in ranked:
        _refuse_impossible(job, ranked.index([]), 0)
    return ranked if emissions.is_batch else ranked[0]


def check_on_impossible(on_impossible: OnImpossible) -> None:
    if on_impossible not in ("raise", "mark"):
        raise InputError(f"on_impossible must be 'raise' or 'mark', not {on_impossible!r}")


def _decode(
    job: Job, beam_width: int, on_impossible: OnImpossible, threads: int | None
) -> Decoding:
    emissions = job.emissions
    path = np.empty(emissions.shape, np.int64)
    if emissions.has_padding:
        path.fill(-1)
    run(job, threads, job.viterbi, path, beam_width)
    if job.any_impossible or on_impossible != "raise":
        _settle_impossible(job, on_impossible, path, -1, beam_width)
    return Decoding(path, job.result)


def _new_lattice(job: Job, padding: float) -> Floats:
    lattice = np.empty((*job.emissions.shape, job.transitions.n_states))
    if job.emissions.has_padding:
        lattice.fill(padding)
    return lattice


def _settle_impossible(
    job: Job,
    on_impossible: OnImpossible,
    output: NDArray[Any] | None,
    mark: int,
    beam_width: int = 0,
) -> None:
    """Raise for the first impossible sequence, or mark each one's part of `output`."""
    check_on_impossible(on_impossible)
    if not job.any_impossible:
        return
    impossible = np.flatnonzero(job.scores == -np.inf).tolist()
    if on_impossible == "raise":
        _refuse_impossible(job, impossible[0], beam_width)
    if output is not None:
        by_position = output.reshape(np.prod(job.emissions.shape), -1)
        for index in impossible:
            by_position[job.emissions.span(index)] = mark


def _refuse_impossible(job: Job, index: int, beam_width: int) -> NoReturn:
    # A new job, since one that has run on threads has been told to stop.
    step = Job(job.transitions, job.emissions).trellis(index, beam_width=beam_width)
    sequence = f"sequence {index}" if job.emissions.is_batch else "the sequence"
    if step is None:
        last = job.emissions.lengths[index] - 1
        cause = f"none of the states that are possible at its last step, {last}, may end it"
    else:
        cause = f"no state is possible at step {step}"
    if beam_width:
        raise ImpossibleSequenceError(
            f"a beam of width {beam_width} finds no path through {sequence}: {cause}."
            " A wider beam may find one"
        )
    raise ImpossibleSequenceError(f"{sequence} is impossible: {cause}")
