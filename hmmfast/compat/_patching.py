"""Replacing attributes of a peer library in a way that can be undone."""

from collections.abc import Callable, Iterable, Iterator
from threading import Lock
from types import SimpleNamespace
from typing import Any

from hmmfast._support.extras import require
from hmmfast.errors import HmmfastError

Replacement = tuple[Any, str, Any]
"""A module, class or instance; the name of an attribute; and its new value."""

_ABSENT = object()


class UnsupportedVersionError(HmmfastError, ImportError):
    """The installed peer is a release whose internals hmmfast doesn't fit."""


class Patch:
    """The replacements that put one drop-in behind its peer.

    `peer` is the module, and `package` its name for pip if that differs. `versions` are the release
    series whose internals we fit: "0.3" covers 0.3 and 0.3.2, but not 0.30.
    """

    def __init__(
        self,
        peer: str,
        versions: Iterable[str],
        replacements: Callable[[], Iterable[Replacement]],
        package: str = "",
    ) -> None:
        self._peer, self._package = peer, package or peer
        self._versions = tuple(versions)
        self._replacements = replacements
        self._originals: list[Replacement] = []
        self._lock = Lock()

    @property
    def installed(self) -> bool:
        return bool(self._originals)

    def install(self) -> None:
        """Make the peer itself run on hmmfast. A second call changes nothing."""
        with self._lock:
            if self.installed:
                return
            self._check_version()
            # Listed in full first, so that a failed import leaves the peer untouched.
            for owner, name, value in list(self._replacements()):
                self._originals.append((owner, name, vars(owner).get(name, _ABSENT)))
                setattr(owner, name, value)

    def uninstall(self) -> None:
        """Give the peer its own code back. Without `install()`, this does nothing."""
        with self._lock:
            while self._originals:
                owner, name, original = self._originals.pop()
                if original is _ABSENT:
                    delattr(owner, name)
                else:
                    setattr(owner, name, original)

    def _check_version(self) -> None:
        found = require(self._peer, self._peer).__version__
        if not any(f"{found}.".startswith(f"{series}.") for series in self._versions):
            raise UnsupportedVersionError(
                f"hmmfast fits {self._peer} {', '.join(self._versions)}, but {found} is installed;"
                f" run: pip install '{self._package}=={self._versions[-1]}.*'"
            )


def original_methods(peer_class: type) -> SimpleNamespace:
    """A class's methods as they are now, to be called even after `install()` replaces them."""
    members: dict[str, Any] = {}
    for ancestor in reversed(peer_class.__mro__):
        members.update(vars(ancestor))
    return SimpleNamespace(**members)


def method_replacements(*our_classes: type) -> Iterator[Replacement]:
    """Replacements that give each peer class the methods of our subclass of it.

    Mixins listed before the peer's class count as part of ours. Changing the class itself, and
    not its name in a module, reaches earlier imports, instances and subclasses too.
    """
    for ours in our_classes:
        depth = [_is_ours(ancestor) for ancestor in ours.__mro__].index(False)
        for source in reversed(ours.__mro__[:depth]):
            for name, member in vars(source).items():
                # Python and the peer add members of their own to each subclass.
                if _is_ours(member.fget if isinstance(member, property) else member):
                    yield ours.__mro__[depth], name, member


def _is_ours(definition: object) -> bool:
    return str(getattr(definition, "__module__", "")).startswith("hmmfast.")
