"""The array functions on inputs that were checked and laid out beforehand.

Models and drop-ins build on this layer: they keep a `Chain` and a `EmissionTable`, and describe
each call's sequences with an `Emissions`. `functions.py` documents the results.
"""

from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import NDArray

from hmmfast._support.checks import check_integer
from hmmfast.arrays import _call
from hmmfast.arrays._emissions import Emissions, EmissionTable
from hmmfast.arrays._call import Call
from hmmfast.arrays._nbest import best_paths
from hmmfast.arrays._shares import add_up, run
from hmmfast.arrays._chain import Chain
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
    "Emissions",
    "OnImpossible",
    "EmissionTable",
    "Chain",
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

Table, Transitions = EmissionTable, Chain  # until their users have switched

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
    run(call, threads, call.forward, _call.NOTHING, None)
    return call.result


def forward(chain: Chain, emissions: Emissions, threads: int | None = None) -> Forward:
    call = Call(chain, emissions)
    log_alpha = _new_rows(call, -np.inf)
    run(call, threads, call.forward, _call.LOG_ALPHA, log_alpha)
    return Forward(_with_holes(call, log_alpha, -np.inf), call.result)


def backward(chain: Chain, emissions: Emissions, threads: int | None = None) -> Floats:
    call = Call(chain, emissions)
    log_beta = _new_rows(call, -np.inf)
    run(call, threads, call.forward, _call.LOG_BETA, log_beta)
    return _with_holes(call, log_beta, -np.inf)


def filtered(
    chain: Chain,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    """The probability of each state given the steps so far. End scores play no part."""
    call = Call(chain, emissions)
    probabilities = _new_rows(call, 0)
    run(call, threads, call.forward, _call.FILTERED, probabilities)
    _settle_impossible(call, on_impossible, probabilities, 0)
    return Posteriors(_with_holes(call, probabilities, 0), call.result)


def last_filtered(chain: Chain, emissions: Emissions) -> Floats:
    """The last row of `filtered` for one sequence that isn't empty, without the others' memory."""
    call = Call(chain, emissions)
    probabilities = np.zeros(chain.n_states)
    run(call, 1, call.forward, _call.LAST_FILTERED, probabilities)
    _settle_impossible(call, "raise", None, 0)
    return probabilities


def posteriors(
    chain: Chain,
    emissions: Emissions,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    call = Call(chain, emissions)
    probabilities = _new_rows(call, 0)
    run(call, threads, call.posteriors, probabilities, None)
    _settle_impossible(call, on_impossible, probabilities, 0)
    return Posteriors(_with_holes(call, probabilities, 0), call.result)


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
    probabilities = _new_rows(call, 0) if keep_posteriors or not has_table else None
    n_rows = 2 + n + (emissions.n_rows if has_table else 0)

    def count(first: int, stop: int) -> Floats:
        counts = np.zeros((n_rows, call.stride))
        call.posteriors(probabilities, counts, first, stop)
        return counts

    total = add_up(call, threads, count, min_steps=8 * n_rows)
    _settle_impossible(call, on_impossible, probabilities, 0)
    if probabilities is not None:
        probabilities = _with_holes(call, probabilities, 0)
    return Counts(
        start=total[0, :n].copy(),
        transition=total[2 : 2 + n, :n].T.copy(),
        end=total[1, :n].copy(),
        emission=total[2 + n :, :n].copy() if has_table or probabilities is None else probabilities,
        posteriors=probabilities if keep_posteriors else None,
        log_likelihood=call.result,
    )


def trellis(chain: Chain, emissions: Emissions) -> Trellis:
    """Every cell of one sequence's Viterbi recursion. End scores play no part."""
    if emissions.is_batch:
        raise InputError("a trellis shows one sequence, but a batch was given")
    call = Call(chain, emissions)
    scores = _new_rows(call, -np.inf)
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
    n = check_integer(n, "n")
    check_on_impossible(on_impossible)
    call = Call(chain, emissions)
    lengths = emissions.lengths.tolist()
    ranked: list[list[Decoding]] = [[] for _ in lengths]

    def rank(first: int, stop: int) -> None:
        for index in range(first, stop):
            scores = np.empty((lengths[index], chain.n_states))
            back_pointers = np.empty(scores.shape, np.int16)
            call.trellis(index, scores=scores, back_pointers=back_pointers)
            paths = best_paths(chain, emissions, index, scores, back_pointers, n)
            ranked[index] = [Decoding(_unmasked(emissions, index, path), s) for path, s in paths]

    run(call, threads, rank)
    if on_impossible == "raise" and [] in ranked:
        _refuse_impossible(call, ranked.index([]), 0)
    return ranked if emissions.is_batch else ranked[0]


def check_on_impossible(on_impossible: OnImpossible) -> None:
    if on_impossible not in ("raise", "mark"):
        raise InputError(f"on_impossible must be 'raise' or 'mark', not {on_impossible!r}")


def _decode(
    call: Call, beam_width: int, on_impossible: OnImpossible, threads: int | None
) -> Decoding:
    path = _new_output(call, (), -1, np.int64)
    run(call, threads, call.viterbi, path, beam_width)
    if call.any_impossible or on_impossible != "raise":
        _settle_impossible(call, on_impossible, path, -1, beam_width)
    return Decoding(_with_holes(call, path, -1), call.result)


def _output_shape(emissions: Emissions) -> tuple[int, ...]:
    return emissions.shape if emissions.kept is None else emissions.kept.shape


def _new_output(call: Call, item: tuple[int, ...], padding: float, dtype: type) -> NDArray[Any]:
    """Room for an array of shape `item` at each position."""
    output: NDArray[Any] = np.empty(_output_shape(call.emissions) + item, dtype)
    if call.emissions.has_padding:
        output.fill(padding)
    return output


def _new_rows(call: Call, padding: float) -> Floats:
    return _new_output(call, (call.chain.n_states,), padding, np.float64)


def _with_holes(call: Call, output: NDArray[Any], padding: float) -> NDArray[Any]:
    """`output`, with padding put back where the mask left steps out."""
    emissions = call.emissions
    if emissions.kept is None:
        return output
    whole = np.full(emissions.shape + output.shape[1:], padding, output.dtype)
    whole[emissions.mask] = output
    return whole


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
        by_position = output.reshape(-1, *output.shape[len(_output_shape(call.emissions)) :])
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
