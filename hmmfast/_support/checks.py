"""Checks of arguments that every layer makes."""

import operator
from typing import Any

from hmmfast.errors import InputError, InputTypeError


def check_integer(value: Any, name: str, *, least: int = 1, most: int | None = None) -> int:
    """`value` as an int, or an error that calls it `name`. NumPy's integers will do."""
    try:
        number = operator.index(value)
    except TypeError:
        raise InputTypeError(f"{name} must be an integer, not {value!r}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least:,}, not {number:,}")
    if most is not None and number > most:
        raise InputError(f"{name} must be at most {most:,}, not {number:,}")
    return number
