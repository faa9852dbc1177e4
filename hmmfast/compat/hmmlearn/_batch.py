"""A model and all its sequences, in the form that the engine takes."""

from typing import NamedTuple

import numpy as np
from hmmlearn import _emissions, base
from scipy.special import xlogy

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, as_floats
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._inputs import check_width, checked_symbols, spans
from hmmfast.compat.hmmlearn._peer import Estimator, overrides
from hmmfast.errors import InputError


class ScoreNames(NamedTuple):
    """The names of the attributes and methods from which a model's scores are read."""

    start: str
    transitions: str
    log_hook: str
    plain_hook: str


FITTED = ScoreNames("startprob_", "transmat_", "_compute_log_likelihood", "_compute_likelihood")
# Variational training runs on expected logs, whose exponentials sum to less than 1.
SUBNORMALISED = ScoreNames(
    "startprob_subnorm_",
    "transmat_subnorm_",
    "_compute_subnorm_log_likelihood",
    "_compute_subnorm_likelihood",
)
# These only exponentiate the log hook.
_DERIVED_HOOKS = (
    _peer.AbstractHMM._compute_likelihood,
    _peer.VariationalBaseHMM._compute_subnorm_likelihood,
)


def training_names(model: Estimator) -> ScoreNames:
    return SUBNORMALISED if isinstance(model, base.VariationalBaseHMM) else FITTED


class ScoredBatch:
    """Step t has the log emissions `table[rows[t]]`, or `table[t]` if there are no `rows`."""

    def __init__(
        self,
        model: Estimator,
        X: Array,
        lengths: Array | None,
        implementation: str,
        names: ScoreNames = FITTED,
    ) -> None:
        if implementation not in ("log", "scaling"):
            raise InputError(f"implementation must be 'log' or 'scaling', not {implementation!r}")
        self.X, self.lengths = X, lengths
        self.rows: Array | None = None
        if overrides(model, names.log_hook, names.plain_hook):
            self.table = self._score_each_sequence(model, names, implementation)
        else:
            self.table = self._score_all_rows(model, names)
        self.emissions = engine.Emissions(self.table, self.rows, lengths)
        self.transmat = as_floats(getattr(model, names.transitions))
        # xlogy takes the C library's logarithm, like hmmlearn's kernels; NumPy's can differ by a
        # bit, which would break ties differently.
        self.log_start: Floats = xlogy(1, as_floats(getattr(model, names.start)))
        self.log_trans: Floats = xlogy(1, self.transmat)
        self.transitions = engine.Transitions(
            self.log_start, self.log_trans, highest_predecessor=True
        )

    def spans(self) -> list[slice]:
        return spans(self.lengths, self.emissions.n_steps)

    def log_joint(self, path: Array) -> float:
        """log P(X, path), summed over the sequences."""
        rows = np.arange(len(path)) if self.rows is None else self.rows
        arrivals = self.log_trans[np.roll(path, 1), path]
        firsts = [span.start for span in self.spans()]
        arrivals[firsts] = self.log_start[path[firsts]]
        return float(arrivals.sum() + self.table[rows, path].sum())

    def _score_all_rows(self, model: Estimator, names: ScoreNames) -> Floats:
        """hmmlearn's own families score each row alone, so one call serves all sequences."""
        asked = self.X
        if isinstance(model, _emissions.BaseCategoricalHMM):
            symbols = checked_symbols(self.X, model.n_features)
            asked = self.X = symbols[:, np.newaxis]
            if model.n_features <= len(symbols):
                asked, self.rows = np.arange(model.n_features)[:, np.newaxis], symbols
        elif hasattr(model, "n_features"):
            check_width(self.X, model.n_features)
        return as_floats(getattr(model, names.log_hook)(asked))

    def _score_each_sequence(
        self, model: Estimator, names: ScoreNames, implementation: str
    ) -> Floats:
        """A user's hook may look at neighbouring rows, so it sees one sequence at a time."""
        plain_hook = getattr(model, names.plain_hook)
        plain = (
            implementation == "scaling"
            and getattr(plain_hook, "__func__", None) not in _DERIVED_HOOKS
        )
        hook = plain_hook if plain else getattr(model, names.log_hook)
        # Copied at once, in case the hook reuses its buffer.
        tables = [
            np.array(hook(self.X[span]), dtype=np.float64, order="C")
            for span in spans(self.lengths, len(self.X))
        ]
        if self.lengths is not None:
            # A hook may return fewer rows than it was given, as autoregressive models do.
            self.lengths = self.lengths.copy()
            self.lengths[self.lengths > 0] = [len(table) for table in tables]
        table = tables[0] if len(tables) == 1 else np.concatenate(tables)
        return as_floats(xlogy(1, table)) if plain else table


def total(scores: float | Floats) -> float:
    """One sequence's score, or the sum of a batch's."""
    return scores if isinstance(scores, float) else float(scores.sum())
