"""The array functions on inputs that were checked and laid out beforehand.

Models and drop-ins build on this layer: they keep a `Chain` and an `EmissionTable`, and
describe each call's sequences with an `Emissions`. `functions.py` documents the results.
"""

import math
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from hmmfast._support.checks import check_integer
from hmmfast.arrays import _call
from hmmfast.arrays._call import Call
from hmmfast.arrays._chain import Chain
from hmmfast.arrays._emissions import Emissions, EmissionTable
from hmmfast.arrays._paths import ChainLattice
from hmmfast.arrays._pieces import sum_in_pieces
from hmmfast.arrays._shares import add_up, run
from hmmfast.arrays.results import (
    Counts,
    Decoding,
    Floats,
    Forward,
    Integers,
    Posteriors,
    Score,
    Trellis,
)
from hmmfast.errors import ImpossibleSequenceError, InputError

__all__ = [
    "Chain",
    "EmissionTable",
    "Emissions",
    "OnImpossible",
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
    "sample_paths",
    "trellis",
    "viterbi",
]

MAX_PATHS = 1_000_000
MAX_PATH_STEPS = 1_000_000_000  # in all the paths of one call: 8 GB
RANDOM_CHUNK = 1 << 20

OnImpossible = Literal["raise", "mark"]


def viterbi(
    chain: Chain,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    return _decode(Call(chain, emissions), 0, on_impossible, threads)


def beam_search(
    chain: Chain,
    emissions: Emissions,
    width: int,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    width = check_integer(width, "width")
    beam_width = width if width < chain.n_states else 0
    return _decode(Call(chain, emissions), beam_width, on_impossible, threads)


def log_likelihood(chain: Chain, emissions: Emissions, threads: int | None = None) -> Score:
    call = Call(chain, emissions)
    sum_in_pieces(call, threads, None)
    run(call, threads, call.forward, _call.NOTHING, None, None)
    return call.result


def forward(chain: Chain, emissions: Emissions, threads: int | None = None) -> Forward:
    call = Call(chain, emissions)
    log_alpha = emissions.new_rows(chain.n_states, -np.inf)
    run(call, threads, call.forward, _call.LOG_ALPHA, log_alpha, None)
    return Forward(emissions.with_holes(log_alpha, -np.inf), call.result)


def backward(chain: Chain, emissions: Emissions, threads: int | None = None) -> Floats:
    call = Call(chain, emissions)
    log_beta = emissions.new_rows(chain.n_states, -np.inf)
    run(call, threads, call.forward, _call.LOG_BETA, log_beta, None)
    return emissions.with_holes(log_beta, -np.inf)


def filtered(
    chain: Chain,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    """The probability of each state given the steps so far. End scores play no part."""
    call = Call(chain, emissions)
    probabilities = emissions.new_rows(chain.n_states, 0)
    run(call, threads, call.forward, _call.FILTERED, probabilities, None)
    _settle_impossible(call, on_impossible, probabilities, 0)
    return Posteriors(emissions.with_holes(probabilities, 0), call.result)


def last_filtered(chain: Chain, emissions: Emissions) -> Floats:
    """The last row of `filtered` for one sequence that isn't empty, without the others' memory."""
    call = Call(chain, emissions)
    log_alpha = np.empty(chain.n_states)
    call.forward(_call.FILTERED, None, log_alpha, 0, 1)
    _settle_impossible(call, "raise", None, 0)
    weights: Floats = np.exp(log_alpha - log_alpha.max())
    weights /= weights.sum()
    return weights


def posteriors(
    chain: Chain,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    call = Call(chain, emissions)
    probabilities = emissions.new_rows(chain.n_states, 0)
    sum_in_pieces(call, threads, probabilities)
    run(call, threads, call.posteriors, probabilities, None)
    _settle_impossible(call, on_impossible, probabilities, 0)
    return Posteriors(emissions.with_holes(probabilities, 0), call.result)


def expected_counts(
    chain: Chain,
    emissions: Emissions,
    keep_posteriors: bool = False,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Counts:
    """The E-step of Baum-Welch. Without a table, the emission counts are the posteriors."""
    call = Call(chain, emissions)
    n = chain.n_states
    has_table = emissions.table is not None
    probabilities = emissions.new_rows(n, 0) if keep_posteriors or not has_table else None
    n_matrices = 1 if chain.stack is None else len(chain.stack)
    if chain.is_per_step:
        call.step_counts, n_matrices = np.zeros((n_matrices * n, chain.stride)), 0
    arcs_stop = 2 + n_matrices * n
    n_rows = arcs_stop + (emissions.n_rows if has_table else 0)

    def count(first: int, stop: int) -> Floats:
        counts = np.zeros((n_rows, chain.stride))
        call.posteriors(probabilities, counts, first, stop)
        return counts

    from_pieces = sum_in_pieces(call, threads, probabilities, n_rows)
    total = add_up(call, threads, count, min_steps=8 * n_rows)
    if from_pieces is not None:
        total += from_pieces
    arcs = total[2:arcs_stop, :n] if call.step_counts is None else call.step_counts[:, :n]
    if chain.stack is not None:
        arcs = arcs[: math.prod(chain.stack_shape[:-1])].reshape(chain.stack_shape)
    _settle_impossible(call, on_impossible, probabilities, 0)
    if probabilities is not None:
        probabilities = emissions.with_holes(probabilities, 0)
    return Counts(
        start=total[0, :n].copy(),
        transition=np.ascontiguousarray(arcs),
        end=total[1, :n].copy(),
        emission=total[arcs_stop:, :n].copy()
        if has_table or probabilities is None
        else probabilities,
        posteriors=probabilities if keep_posteriors else None,
        log_likelihood=call.result,
    )


def trellis(chain: Chain, emissions: Emissions) -> Trellis:
    """Every cell of one sequence's Viterbi recursion. End scores play no part."""
    if emissions.is_batch:
        raise InputError("a trellis shows one sequence, but a batch was given")
    call = Call(chain, emissions)
    scores = emissions.new_rows(chain.n_states, -np.inf)
    back_pointers = np.empty(scores.shape, np.int16)
    call.trellis(0, scores=scores, back_pointers=back_pointers)
    return Trellis(scores, back_pointers.astype(np.int64))


def nbest(
    chain: Chain,
    emissions: Emissions,
    n: int,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> list[Any]:
    """A list of `Decoding`, or for a batch a list of such lists."""
    n = check_integer(n, "n", most=MAX_PATHS)
    check_on_impossible(on_impossible)
    call = Call(chain, emissions)
    lengths = emissions.lengths.tolist()
    # There are no more paths than n_states ** length.
    _check_size(n, sum(min(n, chain.n_states ** min(size, 20)) * size for size in lengths))
    lattice = ChainLattice(chain, emissions)
    ranked: list[list[Decoding]] = [[] for _ in lengths]

    def rank(first: int, stop: int) -> None:
        for index in range(first, stop):
            scores = np.empty((lengths[index], chain.n_states))
            back_pointers = np.empty(scores.shape, np.int16)
            call.trellis(index, scores=scores, back_pointers=back_pointers)
            paths = lattice.best_paths(index, scores, back_pointers, n)
            ranked[index] = [Decoding(_unmasked(emissions, index, path), s) for path, s in paths]

    run(call, threads, rank)
    if on_impossible == "raise" and [] in ranked:
        _refuse_impossible(call, ranked.index([]), 0)
    return ranked if emissions.is_batch else ranked[0]


def sample_paths(
    chain: Chain,
    emissions: Emissions,
    n: int,
    seed: Any = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Integers:
    n = check_integer(n, "n", most=MAX_PATH_STEPS)
    _check_size(n, n * math.prod(emissions.shape))
    try:
        generator = np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed is {seed!r}, but {error}") from None
    call = Call(chain, emissions)
    log_alpha = emissions.new_rows(chain.n_states, -np.inf)
    run(call, threads, call.forward, _call.LOG_ALPHA, log_alpha, None)
    _settle_impossible(call, on_impossible, None, 0)

    # Each step of each path gets its random bits first, so that threads can't change the draws.
    paths = np.empty((n, emissions.n_positions), np.int64)
    for first in range(0, paths.size, RANDOM_CHUNK):
        chunk = paths.reshape(-1)[first : first + RANDOM_CHUNK]
        chunk[:] = generator.integers(-(2**63), 2**63, len(chunk), np.int64)
    run(call, threads, ChainLattice(chain, emissions).draw_paths, log_alpha, call.scores, paths)
    _settle_impossible(call, on_impossible, paths.T, -1)
    if emissions.kept is None and not emissions.has_padding:
        return paths.reshape(n, *emissions.shape)
    is_read = emissions.is_read()
    whole = np.full((n, *emissions.shape), -1, np.int64)
    whole[:, is_read] = paths[:, is_read.ravel()] if emissions.kept is None else paths
    return whole


def _check_size(n: int, n_steps: int) -> None:
    if n > 1 and n_steps > MAX_PATH_STEPS:
        raise InputError(
            f"n={n:,} paths would have {n_steps:,} steps in all, and the limit is"
            f" {MAX_PATH_STEPS:,}. Ask for fewer, or pass fewer sequences at a time"
        )


def check_on_impossible(on_impossible: OnImpossible) -> None:
    if on_impossible not in ("raise", "mark"):
        raise InputError(f"on_impossible must be 'raise' or 'mark', not {on_impossible!r}")


def _decode(
    call: Call, beam_width: int, on_impossible: OnImpossible, threads: int | None
) -> Decoding:
    emissions = call.emissions
    path = emissions.new_path()
    run(call, threads, call.viterbi, path, beam_width)
    if call.any_impossible or on_impossible != "raise":
        _settle_impossible(call, on_impossible, path, -1, beam_width)
    return Decoding(emissions.with_holes(path, -1), call.result)


def _unmasked(emissions: Emissions, index: int, path: Integers) -> Integers:
    """The same for one sequence's path."""
    if emissions.mask is None:
        return path
    is_kept = emissions.given_steps(index)
    whole = np.full(len(is_kept), -1, np.int64)
    whole[is_kept] = path
    return whole


def _settle_impossible(
    call: Call,
    on_impossible: OnImpossible,
    output: NDArray[Any] | None,
    mark: int,
    beam_width: int = 0,
) -> None:
    """Raise for the first impossible sequence, or mark each one's part of `output`."""
    check_on_impossible(on_impossible)
    if not call.any_impossible:
        return
    impossible = np.flatnonzero(call.scores == -np.inf).tolist()
    if on_impossible == "raise":
        _refuse_impossible(call, impossible[0], beam_width)
    if output is not None:
        by_position = output.reshape(call.emissions.n_positions, -1)
        for index in impossible:
            by_position[call.emissions.span(index)] = mark


def _refuse_impossible(call: Call, index: int, beam_width: int) -> NoReturn:
    step = call.trellis(index, beam_width=beam_width)
    sequence = f"sequence {index}" if call.emissions.is_batch else "the sequence"
    numbers = np.flatnonzero(call.emissions.given_steps(index))
    if step is None:
        last = numbers[-1]
        cause = f"none of the states that are possible at its last step, {last}, may end it"
    else:
        cause = f"no state is possible at step {numbers[step]}"
    if beam_width:
        raise ImpossibleSequenceError(
            f"a beam of width {beam_width} finds no path through {sequence}: {cause}."
            " A wider beam may find one"
        )
    raise ImpossibleSequenceError(f"{sequence} is impossible: {cause}")
