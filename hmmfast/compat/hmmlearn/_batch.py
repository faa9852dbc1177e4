"""A model and all its sequences, in the form that the engine takes."""

from typing import NamedTuple

import numpy as np
from hmmlearn import _emissions, base
from scipy.special import xlogy

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, as_floats
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._inputs import checked_symbols, spans, without_missing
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
    """Step t has the log emissions `table[rows[t]]`, or `table[t]` if there are no `rows`.

    `table` has a row for each of `symbols` in a categorical model, and otherwise for each row of
    `X`. Masked rows are left out of `X` and `observed_lengths`, and read a last row of zeros.
    """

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
        self.lengths = lengths
        self.X, self.observed_lengths, self.is_observed = without_missing(X, lengths)
        self.rows: Array | None = None
        self.symbols: Array | None = None
        if not len(self.X):
            self.table = np.empty((0, model.n_components))
        elif overrides(model, names.log_hook, names.plain_hook):
            self.table = self._score_each_sequence(model, names, implementation)
        else:
            self.table = self._score_all_rows(model, names)
        if self.is_observed is not None:
            rows = np.full(len(X), len(self.table))
            rows[self.is_observed] = np.arange(len(self.X)) if self.rows is None else self.rows
            self.rows, self.table = rows, np.pad(self.table, [(0, 1), (0, 0)])
        self.emissions = engine.Emissions(self.table, self.rows, self.lengths)
        self.transmat = as_floats(getattr(model, names.transitions))
        # xlogy takes the C library's logarithm, like hmmlearn's kernels; NumPy's can differ by a
        # bit, which would break ties differently.
        self.log_start: Floats = xlogy(1, as_floats(getattr(model, names.start)))
        self.log_trans: Floats = xlogy(1, self.transmat)
        self.chain = engine.Chain(self.log_start, self.log_trans, highest_predecessor=True)

    def nonempty_lengths(self) -> Array:
        if self.lengths is None:
            return np.array([self.emissions.n_steps], np.int64)
        return self.lengths[self.lengths > 0]

    def first_steps(self) -> Array:
        lengths = self.nonempty_lengths()
        return np.asarray(lengths.cumsum() - lengths)

    def log_emissions(self, steps: Array | slice = slice(None)) -> Floats:
        return self.table[steps] if self.rows is None else self.table.take(self.rows[steps], axis=0)

    def observed(self, by_step: Floats) -> Floats:
        """The part of a lattice that goes with `X`."""
        return by_step if self.is_observed is None else by_step[self.is_observed]

    def log_joint(self, path: Array) -> float:
        """log P(X, path), summed over the sequences."""
        rows = np.arange(len(path)) if self.rows is None else self.rows
        arrivals = self.log_trans[np.roll(path, 1), path]
        firsts = self.first_steps()
        arrivals[firsts] = self.log_start[path[firsts]]
        return float(arrivals.sum() + self.table[rows, path].sum())

    def _score_all_rows(self, model: Estimator, names: ScoreNames) -> Floats:
        """hmmlearn's own families score each row alone, so one call serves all sequences."""
        asked = self.X
        if isinstance(model, _emissions.BaseCategoricalHMM):
            self.rows = checked_symbols(self.X, model.n_features)
            self.X = self.rows[:, np.newaxis]
            if model.n_features <= 1000 + len(self.X):
                self.symbols = np.arange(model.n_features)
            else:  # Most of a large alphabet doesn't occur.
                self.symbols, self.rows = np.unique(self.rows, return_inverse=True)
            asked = self.symbols[:, np.newaxis]
        elif (width := asked.shape[1]) != getattr(model, "n_features", width):
            raise InputError(
                f"X has {width} columns, but the model has {model.n_features} features"
            )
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
            for span in spans(self.observed_lengths, len(self.X))
        ]
        if self.is_observed is not None:
            if sum(map(len, tables)) != len(self.X):
                raise InputError(f"with masked rows, {hook.__name__} must score every row it gets")
        elif self.lengths is not None:
            # A hook may return fewer rows than it was given, as autoregressive models do.
            self.lengths = self.lengths.copy()
            self.lengths[self.lengths > 0] = [len(table) for table in tables]
        table = tables[0] if len(tables) == 1 else np.concatenate(tables)
        return as_floats(xlogy(1, table)) if plain else table


def total(scores: float | Floats) -> float:
    """One sequence's score, or the sum of a batch's."""
    return scores if isinstance(scores, float) else float(scores.sum())
