"""The two ways to use a drop-in, for tests that must hold under both."""

from contextlib import contextmanager

MODES = ["import", "install"]


@contextmanager
def installed(drop_in):
    drop_in.install()
    try:
        yield
    finally:
        drop_in.uninstall()


@contextmanager
def using(mode, drop_in, peer, ours):
    """Yields `ours`, or `peer` with the drop-in installed behind it."""
    if mode == "import":
        yield ours
    else:
        with installed(drop_in):
            yield peer
