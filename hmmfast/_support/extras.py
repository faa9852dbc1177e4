"""Optional packages, imported on first use."""

from importlib import import_module
from typing import Any

from hmmfast.errors import MissingExtraError


def missing_extra(package: str, extra: str) -> MissingExtraError:
    """The error that tells how to install `package`."""
    return MissingExtraError(
        f"{package} is not installed; in hmmfast's source folder, run: pip install '.[{extra}]'"
    )


def require(module: str, extra: str) -> Any:
    """Import `module`, or say which extra of hmmfast provides it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise missing_extra(error.name or module, extra) from error
