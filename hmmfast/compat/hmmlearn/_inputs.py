"""Checks of `X` and `lengths`."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import check_array

from hmmfast.compat._arrays import Array, describe_first
from hmmfast.errors import InputError


def checked_samples(X: Any) -> Array:
    """scikit-learn's `check_array`, but a masked array stays one if any of its rows is masked."""
    if isinstance(X, np.ma.MaskedArray) and (mask := np.ma.getmaskarray(X)).any():
        samples = checked_samples(X.filled(0))
        if (is_partial := mask.any(axis=1) != mask.all(axis=1)).any():
            raise InputError(
                f"row {is_partial.argmax()} of X is partly masked; mask the whole row to make it a"
                " missing observation, as np.ma.mask_rows(X) does, or fill in its values"
            )
        return np.ma.array(samples, mask=mask)
    # This is quicker than asking scikit-learn, which would return such an array unchanged.
    if type(X) is np.ndarray and X.ndim == 2 and X.size:
        kind = X.dtype.kind
        if kind in "iu" or (kind == "f" and np.isfinite(X).all()):
            return X
    return np.asarray(check_array(X))


def without_missing(X: Array, lengths: Array | None) -> tuple[Array, Array | None, Array | None]:
    """The observed rows, their number in each sequence, and which they are (None for all)."""
    if not isinstance(X, np.ma.MaskedArray):
        return X, lengths, None
    is_observed = ~np.ma.getmaskarray(X)[:, 0]
    if lengths is not None:
        n_before = np.r_[0, is_observed.cumsum()]
        lengths = np.diff(n_before[np.r_[0, lengths.cumsum()]])
    return X.data.compress(is_observed, axis=0), lengths, is_observed


def refuse_missing(X: Array) -> None:
    """For the calls that hand a subclass over to hmmlearn's own code, which ignores masks."""
    if isinstance(X, np.ma.MaskedArray):
        raise InputError(
            "X has masked rows, which this subclass can't skip: it overrides one of hmmlearn's"
            " private steps, or gathers its own statistics under implementation='scaling'"
        )


def checked_lengths(lengths: Any, n_samples: int) -> Array | None:
    """The lengths of the sequences; None stands for a single one."""
    if lengths is None:
        return None
    lengths = np.asarray(lengths).ravel()
    if len(lengths) == 1 and lengths[0] == n_samples:
        return None
    if lengths.size and lengths.dtype.kind not in "iu":
        raise InputError(f"lengths must be integers, not {lengths.dtype}")
    if lengths.min(initial=0) < 0:
        raise InputError(f"{describe_first('lengths', lengths, lengths < 0)}, which is negative")
    if lengths.sum() != n_samples or lengths.max() > n_samples:
        raise InputError(f"lengths array {lengths} doesn't sum to {n_samples} samples")
    return np.asarray(lengths, dtype=np.int64)


def spans(lengths: Array | None, n_samples: int) -> list[slice]:
    """The rows of each sequence that has any."""
    if lengths is None:
        return [slice(0, n_samples)] if n_samples else []
    ends = np.cumsum(lengths[lengths > 0]).tolist()
    return list(map(slice, [0, *ends], ends))


def checked_symbols(X: Array, n_symbols: int) -> Array:
    """The one column of a categorical model's `X`."""
    if X.shape[1] != 1:
        if len(X) != 1:
            raise InputError(
                f"X has shape {X.shape}, but symbols go in one column:"
                " pass X.reshape(-1, 1), with lengths if it holds several sequences"
            )
        warnings.warn(
            "pass symbols as a column of shape (n_samples, 1)", DeprecationWarning, stacklevel=2
        )
    if X.dtype.kind not in "iu":
        raise InputError(f"symbols must be integers, not {X.dtype}")
    if X.min() < 0 or X.max() >= n_symbols:
        wrong = describe_first("X", X, (X < 0) | (n_symbols <= X))
        raise InputError(f"{wrong}, but the model emits symbols 0 to {n_symbols - 1}")
    return X.ravel()
