"""One function per parser, from arbitrary bytes. Each may refuse them, but only with our errors.

Every module in this folder is imported, and registers its targets with a decorator from `_tools`.
"""

import pkgutil
from importlib import import_module

from ._tools import TARGETS

__all__ = ["TARGETS"]

for module in pkgutil.iter_modules(__path__):
    import_module(f".{module.name}", __name__)
