"""Converting arguments to arrays, and saying what is wrong with them.

The compiled classes take well-formed arrays directly and come here for everything else.
"""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError, InputTypeError

SCORE_LIMIT = 1e290  # as in interface.pxd


def as_array(value: Any, name: str) -> NDArray[Any]:
    try:
        if hasattr(value, "detach"):  # a PyTorch tensor, which may have a gradient
            value = value.detach()
            if value.is_floating_point() and value.element_size() < 4:
                value = value.float()  # NumPy has no bfloat16
        return np.asarray(value)
    except ValueError as error:
        raise InputError(
            f"{name} is not a rectangular array. To pass sequences of different lengths,"
            " concatenate or pad them and give `lengths`"
        ) from error
    except TypeError as error:
        raise InputTypeError(f"{name} can't be read as an array: {error}") from error


def as_scores(value: object, name: str) -> NDArray[Any]:
    """An aligned float32 or float64 array in native byte order, with any strides."""
    array = as_array(value, name)
    if array.dtype.kind not in "fiu":
        raise InputTypeError(f"{name} must hold real numbers, not {array.dtype.name}")
    dtype = np.float32 if array.dtype == np.float32 else np.float64
    return array.astype(dtype, copy=not array.flags.aligned)


def as_integers(value: object, name: str) -> NDArray[Any]:
    """A contiguous one-dimensional integer array, as narrow as it came."""
    array = as_array(value, name)
    if array.size == 0:
        array = array.astype(np.int64)
    if array.dtype.kind not in "iu":
        hint = ". For a mask, pass mask.sum(1)" if array.ndim == 2 else ""
        raise InputTypeError(f"{name} must hold integers, not {array.dtype.name}{hint}")
    if array.ndim != 1:
        raise InputError(f"{name} must have one dimension, but its shape is {array.shape}")
    return array.astype(array.dtype.newbyteorder("="), "C", copy=not array.flags.aligned)


def refuse_scores(scores: NDArray[Any], name: str, lengths: NDArray[Any] | None = None) -> NoReturn:
    """Raise an error that names the first invalid score. `lengths` marks off padding."""
    invalid = ~(scores < np.float64(SCORE_LIMIT if scores.itemsize == 8 else np.inf))
    if lengths is not None:
        invalid[np.arange(scores.shape[1]) >= lengths[:, None]] = False
    place = np.unravel_index(invalid.argmax(), invalid.shape)
    raise InputError(
        f"{name}[{', '.join(map(str, place))}] is {scores[place]}. A score must be a number"
        f" below {SCORE_LIMIT:g}, or minus infinity for what is impossible"
    )
