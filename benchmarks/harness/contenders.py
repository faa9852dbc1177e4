"""The things that can run in a race: a call in this process, or a whole process."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from harness import machine

Agree = Callable[[Any, Any], bool]

# A child's peak memory starts at its parent's, so a small process has to be the parent.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(kw_only=True)
class Contender:
    """`work` is given when this one runs on a slice; rates are compared, not times.

    `agree(ours, theirs)` replaces the race's own check. `figures` stand beside the speed: plain
    values, or a function from the output to them.
    """

    work: float | None = None
    agree: Agree | None = None
    figures: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] = field(default_factory=dict)


@dataclass
class Call(Contender):
    """A function of no arguments, or `prepare`, which sets up untimed and returns one."""

    run: Callable[[], Any] | None = None
    prepare: Callable[[], Callable[[], Any]] | None = None

    def warm_up(self) -> Any:
        if self.prepare:
            self.run = self.prepare()
        return self.run()

    def watch_memory(self) -> Callable[[], int | None]:
        return machine.watch_memory()


@dataclass
class Command(Contender):
    """A process, timed from start to exit. Its result is `output`'s path, or else its stdout.

    `needs` names the packages without which it counts as missing. One that runs on a slice
    gives `startup`, the same command on next to no input, so that it pays for starting only once.
    """

    argv: Sequence[Any]
    output: Path | None = None
    needs: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    startup: "Command | None" = None

    @classmethod
    def python(cls, code: str, *arguments: Any, **options: Any) -> "Command":
        return cls([sys.executable, "-c", code, *arguments], **options)

    @classmethod
    def hmmfast(cls, *arguments: Any, **options: Any) -> "Command":
        return cls([sys.executable, "-m", "hmmfast", *arguments], **options)

    def run(self, launcher: Sequence[str] = ()) -> subprocess.CompletedProcess[bytes]:
        argv = [*launcher, *map(str, self.argv)]
        done = subprocess.run(argv, capture_output=True, env={**os.environ, **self.env})
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done

    def remove_output(self) -> None:
        """Replacing a file would time the disk: ext4 then starts writing the new one out."""
        if self.output is not None and self.output.is_file():
            self.output.unlink()

    def warm_up(self) -> Any:
        for package in self.needs:
            if find_spec(package) is None:
                raise ModuleNotFoundError(name=package)
        done = self.run([sys.executable, "-I", "-S", "-c", LAUNCHER])
        self._peak = int(done.stderr.split()[-1])
        return self.output or done.stdout

    def watch_memory(self) -> Callable[[], int | None]:
        return lambda: self._peak


class optional:
    """A peer's module, imported on first use, so that its absence shows as "missing"."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name.startswith("_pytest"):
            raise AttributeError(name)  # Collection probes every global of a bench file.
        value = getattr(import_module(self._module), name)
        setattr(self, name, value)
        return value


@cache
def pkuseg() -> Callable[[str], list[str]]:
    """pkuseg's `cut`, with its default model from the folder that PKUSEG_MODEL names."""
    if not (folder := os.environ.get("PKUSEG_MODEL")):
        raise ModuleNotFoundError("set PKUSEG_MODEL to the folder of pkuseg's default model")
    return import_module("spacy_pkuseg").pkuseg(folder).cut


def same(ours: Any, theirs: Any) -> bool:
    """Equal files, equal nested lists, or arrays and floats equal to a relative 1e-7."""
    import filecmp

    import numpy as np

    if isinstance(ours, Path):
        return filecmp.cmp(ours, theirs, shallow=False)
    if isinstance(ours, np.ndarray | float):
        return np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs, 1e-7, 1e-9)
    if isinstance(ours, tuple) or (isinstance(ours, list) and ours and hasattr(ours[0], "shape")):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return ours == theirs
