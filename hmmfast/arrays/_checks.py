"""Converting arguments to arrays, and saying what is wrong with them.

The compiled classes take well-formed arrays directly and come here for everything else.
"""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError, InputTypeError

SCORE_LIMIT = 1e290  # as in interface.pxd


def as_array(value: Any, name: str) -> NDArray[Any]:
    parts = value if isinstance(value, list | tuple) else [value]
    if any(
        issubclass(kind, np.ndarray) and hasattr(kind, "mask") for kind in set(map(type, parts))
    ):
        raise InputTypeError(
            f"{name} is a masked array, and its mask could mean several things. Pass"
            f" {name}.filled(-np.inf) for what is impossible, {name}.filled(0) for missing"
            " observations, or mask= for steps to skip"
        )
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
        hint = ". Pass a mask as mask=" if array.dtype == bool else ""
        raise InputTypeError(f"{name} must hold integers, not {array.dtype.name}{hint}")
    if array.ndim != 1:
        raise InputError(f"{name} must have one dimension, but its shape is {array.shape}")
    return array.astype(array.dtype.newbyteorder("="), "C", copy=not array.flags.aligned)


def as_mask(value: object, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    array = as_array(value, "mask")
    if array.shape != shape:
        raise InputError(
            f"mask must have shape {shape}, a value for each step of log_emit,"
            f" but its shape is {array.shape}"
        )
    if array.dtype.kind not in "biuf":
        raise InputTypeError(f"mask must hold True and False, not {array.dtype.name}")
    mask = array.astype(bool, "C")
    if array.dtype != bool and (strays := np.argwhere(mask != array)).size:
        place = tuple(strays[0])
        raise InputError(f"{cell_name('mask', place)} is {array[place]}, but must be 1 or 0")
    return mask


def cell_name(name: str, place: Iterable[object]) -> str:
    return f"{name}[{', '.join(map(str, place))}]"


def refuse_scores(scores: NDArray[Any], name: str, is_read: Any = True) -> NoReturn:
    """Raise an error that names the first invalid score among those that are read."""
    invalid = is_read & ~(scores < np.float64(SCORE_LIMIT if scores.itemsize == 8 else np.inf))
    place = np.unravel_index(invalid.argmax(), invalid.shape)
    refuse_score(name, place, scores[place])


def refuse_score(name: str, place: Iterable[object], score: object) -> NoReturn:
    raise InputError(
        f"{cell_name(name, place)} is {score}. A score must be a number"
        f" below {SCORE_LIMIT:g}, or minus infinity for what is impossible"
    )
