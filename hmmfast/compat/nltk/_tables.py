"""A tagger's probability distributions, read into arrays of base-2 logs as nltk gives them."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from math import inf, log
from typing import Any

import numpy as np
from nltk import probability
from nltk.tag import hmm

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats
from hmmfast.errors import ImpossibleSequenceError

NltkTagger = Any
"""nltk's tagger or ours: nltk ships no types."""

LN_2 = log(2)
NLTK_LOG_ZERO = -1e300
# The cost of a zero, in bits, where no tagging avoids them all. No positive double comes near it.
_ZERO_PENALTY = -1e4
_UNSEEN = object()

# For these, a sample's probability depends only on its count.
_COUNTED = frozenset(
    {
        probability.MLEProbDist,
        probability.LidstoneProbDist,
        probability.LaplaceProbDist,
        probability.ELEProbDist,
        probability.WittenBellProbDist,
        probability.SimpleGoodTuringProbDist,
    }
)


def _exact_zeros(logs: list[float]) -> Floats:
    return np.array([-inf if score <= NLTK_LOG_ZERO else score for score in logs], dtype=np.float64)


def read_chain(tagger: NltkTagger) -> tuple[Floats, Floats]:
    """The start (N,) and transition (N, N) scores."""
    states = tagger._states
    sources = [tagger._priors, *(tagger._transitions[state] for state in states)]
    logs = _exact_zeros([source.logprob(state) for source in sources for state in states])
    return logs[: len(states)], logs[len(states) :].reshape(len(states), len(states))


def read_outputs(tagger: NltkTagger, symbols: Iterable[Hashable]) -> Floats:
    """The output scores, one row for each symbol."""
    states, score = tagger._states, tagger._output_logprob
    logs = _exact_zeros([score(state, symbol) for symbol in symbols for state in states])
    return logs.reshape(-1, len(states))


def has_own_outputs(tagger: NltkTagger) -> bool:
    """Whether a subclass scores outputs in its own way."""
    stock = hmm.HiddenMarkovModelTagger._output_logprob
    return getattr(tagger._output_logprob, "__func__", None) is not stock


def ignore_unseen(log_outputs: Floats) -> Floats:
    """A symbol that no state emits says nothing about the state, so its neighbours decide."""
    log_outputs[log_outputs.max(axis=1) == -inf] = 0
    return log_outputs


def penalise_zeros(*tables: Floats) -> list[Floats]:
    """Scores under which the best path crosses as few zeros as it can."""
    return [np.maximum(table, _ZERO_PENALTY) for table in tables]


def best_path(log_start: Floats, log_trans: Floats, log_frames: Floats) -> Array:
    """The likeliest path or, if unsmoothed counts rule out every path, the least impossible."""
    try:
        return _viterbi(log_start, log_trans, log_frames)
    except ImpossibleSequenceError:
        if (log_frames.max(axis=1) == -inf).any():
            return best_path(log_start, log_trans, ignore_unseen(log_frames))
        return _viterbi(*penalise_zeros(log_start, log_trans, log_frames))


def _viterbi(log_start: Floats, log_trans: Floats, log_frames: Floats) -> Array:
    return engine.viterbi(engine.Chain(log_start, log_trans), engine.Emissions(log_frames)).path


class TaggingTables:
    """All that tagging needs, read once. It lives in the tagger's `_cache`.

    It is false and pickles as None, so that nltk's own code takes it for an empty cache.
    """

    def __init__(self, tagger: NltkTagger) -> None:
        self._log_start, self._log_trans = read_chain(tagger)
        self._chain = engine.Chain(self._log_start, self._log_trans)
        outputs = [] if has_own_outputs(tagger) else [tagger._outputs[s] for s in tagger._states]
        self._unseen_row: int | None = None
        if outputs and all(type(output) in _COUNTED for output in outputs):
            self._rows = _numbered(chain.from_iterable(map(_counts, outputs)))
            self._unseen_row = len(self._rows)
            log_outputs = _read_counted(outputs, self._rows)
        else:
            self._rows = _numbered(tagger._symbols)
            log_outputs = read_outputs(tagger, self._rows)
        self._log_outputs = ignore_unseen(log_outputs)
        self._table = engine.EmissionTable(self._log_outputs)

    def __bool__(self) -> bool:
        return False

    def __reduce__(self) -> tuple[type[None], tuple[()]]:
        return type(None), ()

    def best_path(self, tagger: NltkTagger, symbols: Sequence[Hashable]) -> Array:
        row_of, unseen = self._rows.get, self._unseen_row
        rows = [row_of(symbol, unseen) for symbol in symbols]
        if unseen is None and None in rows:
            log_frames = np.array(
                [
                    read_outputs(tagger, [symbol])[0] if row is None else self._log_outputs[row]
                    for symbol, row in zip(symbols, rows, strict=True)
                ]
            )
            return best_path(self._log_start, self._log_trans, log_frames)
        steps = np.array(rows, dtype=np.intp)
        try:
            return engine.viterbi(self._chain, engine.Emissions(self._table, steps)).path
        except ImpossibleSequenceError:
            return best_path(self._log_start, self._log_trans, self._log_outputs[steps])


def _numbered(symbols: Iterable[Hashable]) -> dict[Hashable, int]:
    return {symbol: row for row, symbol in enumerate(dict.fromkeys(symbols))}


def _counts(distribution: Any) -> dict[Hashable, int]:
    """A plain dict, because iterating over a FreqDist sorts it."""
    return dict(distribution.freqdist().items())


def _read_counted(outputs: list[Any], rows: dict[Hashable, int]) -> Floats:
    """Like `read_outputs`, with a last row for unseen symbols, asking once per distinct count."""
    logs = np.empty((len(rows) + 1, len(outputs)))
    for state, output in enumerate(outputs):
        counts = _counts(output)
        examples = dict(zip(counts.values(), counts, strict=True))
        by_count = {count: output.logprob(symbol) for count, symbol in examples.items()}
        logs[:, state] = output.logprob(_UNSEEN)
        logs[[rows[symbol] for symbol in counts], state] = [by_count[n] for n in counts.values()]
    logs[logs <= NLTK_LOG_ZERO] = -inf
    return logs
