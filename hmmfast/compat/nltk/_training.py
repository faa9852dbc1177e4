"""Counting labelled sequences, and Baum-Welch on a tagger's own distributions."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import filterfalse
from typing import Any, NamedTuple

import numpy as np
from nltk.probability import ConditionalFreqDist, FreqDist, LidstoneProbDist

from hmmfast.arrays import engine
from hmmfast.compat._arrays import FAINT, Floats, how_many
from hmmfast.compat.nltk._tables import (
    LN_2,
    NltkTagger,
    has_own_outputs,
    ignore_unseen,
    read_chain,
    read_outputs,
)
from hmmfast.errors import InputTypeError

TaggedSymbol = tuple[Hashable, Hashable]
"""A symbol and its state, or None for the state."""


def lidstone(counts: FreqDist, bins: int) -> LidstoneProbDist:
    """The default estimator of `HiddenMarkovModelTagger.train`. Pickled taggers name it."""
    return LidstoneProbDist(counts, 0.1, bins)


def as_tokens(sequence: Iterable[Any]) -> list[TaggedSymbol]:
    """nltk would read a bare word as (first letter, second letter); here it is unlabelled."""
    return [(token, None) if isinstance(token, str) else (token[0], token[1]) for token in sequence]


class LabelledCounts(NamedTuple):
    """Everything is in order of first appearance."""

    starts: FreqDist
    transitions: ConditionalFreqDist
    outputs: ConditionalFreqDist
    symbols: Iterable[Hashable]


def count_labelled(sequences: Iterable[Iterable[Any]]) -> LabelledCounts:
    # Plain dicts count about twice as fast as FreqDists. The starts are the moves from None.
    moves: defaultdict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    outputs: defaultdict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    symbols: dict[Hashable, None] = {}
    for number, sequence in enumerate(sequences):
        previous = None
        for token in sequence:
            if isinstance(token, str) or (state := token[1]) is None:
                raise InputTypeError(
                    f"{token!r} in sequence {number} has no tag;"
                    " supervised training takes sequences of (symbol, tag)"
                )
            symbol, emitted, arrivals = token[0], outputs[state], moves[previous]
            arrivals[state] = arrivals.get(state, 0) + 1
            emitted[symbol] = emitted.get(symbol, 0) + 1
            symbols[symbol], previous = None, state
    transitions = _conditional(moves)
    starts = transitions.pop(None) if moves else FreqDist()
    return LabelledCounts(starts, transitions, _conditional(outputs), symbols)


def _conditional(counts: dict[Hashable, dict[Hashable, int]]) -> ConditionalFreqDist:
    table = ConditionalFreqDist()
    for condition, row in counts.items():
        dict.update(table[condition], row)
    return table


def extended(known: Collection[Hashable], distinct: Iterable[Hashable]) -> Collection[Hashable]:
    """`known` itself, which may be a set or a string, unless there is something to add."""
    new = list(filterfalse(set(known).__contains__, distinct))
    return [*known, *new] if new else known


class BaumWelch:
    """Re-estimates a tagger in place. What it updates must be `MutableProbDist`s of logs."""

    def __init__(self, tagger: NltkTagger, sequences: list[list[Hashable]]) -> None:
        self._tagger = tagger
        self._row_of = {symbol: row for row, symbol in enumerate(tagger._symbols)}
        self._rows = np.array(
            [
                self._row_of.setdefault(symbol, len(self._row_of))
                for sequence in sequences
                for symbol in sequence
            ],
            dtype=np.intp,
        )
        self._lengths = np.array([len(sequence) for sequence in sequences], dtype=np.intp)
        self._occurs = np.bincount(self._rows, minlength=len(self._row_of))[:, np.newaxis] > 0
        self._log_start, self._log_trans = read_chain(tagger)
        self._log_outputs = read_outputs(tagger, self._row_of)

    def step(self, update_outputs: bool, update_priors: bool) -> float:
        """One iteration. Returns the base-2 log probability of the sequences before it."""
        tagger = self._tagger
        (start, moves, emitted), log_likelihood = self._log_counts(update_outputs, update_priors)
        if update_priors:
            _reestimate(self._log_start[np.newaxis], start[np.newaxis], [tagger._priors])
        _reestimate(
            self._log_trans, moves, [tagger._transitions[state] for state in tagger._states]
        )
        if update_outputs:
            outputs = [tagger._outputs[state] for state in tagger._states]
            _reestimate(self._log_outputs.T, emitted.T, outputs)
            if has_own_outputs(tagger):
                self._log_outputs = read_outputs(tagger, self._row_of)
        return log_likelihood / LN_2

    def _log_counts(self, update_outputs: bool, update_priors: bool) -> tuple[list[Floats], float]:
        """Natural logs of the expected starts, moves and outputs, and the log-likelihood."""
        log_trans, table = self._log_trans * LN_2, ignore_unseen(self._log_outputs * LN_2)
        chain = engine.Chain(self._log_start * LN_2, log_trans)
        emissions = engine.Emissions(table, self._rows, self._lengths)
        counts = engine.expected_counts(chain, emissions)
        log_likelihood = float(np.sum(counts.log_likelihood))
        tables = counts.start, counts.transition, counts.emission
        are_possible = (
            (self._log_start > -np.inf) & update_priors,
            log_trans > -np.inf,
            (table > -np.inf) & self._occurs & update_outputs,
        )
        if not len(self._rows) or not any(
            how_many((c < FAINT) & p) for c, p in zip(tables, are_possible, strict=True)
        ):
            with np.errstate(divide="ignore"):
                return list(map(np.log, tables)), log_likelihood

        # nltk counts in logs, where a probability can shrink without ever reaching 0.
        log_alpha, log_beta = engine.forward(chain, emissions)[0], engine.backward(chain, emissions)
        log_alpha -= np.repeat(counts.log_likelihood, self._lengths)[:, np.newaxis]
        firsts = (self._lengths.cumsum() - self._lengths)[self._lengths > 0]
        log_posteriors, log_ahead = log_alpha + log_beta, table[self._rows] + log_beta
        log_ahead[firsts] = -np.inf  # No move leads into a first step.
        moves = [_log_sum(np.roll(column, 1)[:, np.newaxis] + log_ahead) for column in log_alpha.T]
        emitted = np.full_like(table, -np.inf)
        with np.errstate(under="ignore"):
            np.logaddexp.at(emitted, self._rows, log_posteriors)
        return [_log_sum(log_posteriors[firsts]), log_trans + moves, emitted], log_likelihood


def _log_sum(logs: Floats) -> Floats:
    """The log of the sum of exp(logs) down the first axis."""
    largest = logs.max(axis=0, initial=np.finfo(np.float64).min)
    with np.errstate(divide="ignore", under="ignore"):
        return np.asarray(largest + np.log(np.exp(logs - largest).sum(axis=0)))


def _reestimate(logs: Floats, log_counts: Floats, distributions: list[Any]) -> None:
    """Normalise each row of counts into `logs` and its distribution. Empty rows are skipped."""
    for row, log_total in enumerate(_log_sum(log_counts.T)):
        if log_total > -np.inf:
            logs[row] = (log_counts[row] - log_total) / LN_2
            distributions[row]._data = array("d", logs[row].tobytes())
