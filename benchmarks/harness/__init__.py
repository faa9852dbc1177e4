"""What a bench file imports. The `race` fixture and the text fixtures are in conftest.py."""

from harness.contenders import Call, Command, optional, pkuseg, same
from harness.race import sizes
from harness.texts import KINDS, head, package_folder, utf8_size

__all__ = [
    "KINDS",
    "Call",
    "Command",
    "head",
    "optional",
    "package_folder",
    "pkuseg",
    "same",
    "sizes",
    "utf8_size",
]
