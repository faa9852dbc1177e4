"""From the files, globs and folders that users name to a list of files to read."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hmmfast.corpus.formats import format_of
from hmmfast.corpus.job import Job
from hmmfast.corpus.storage import STANDARD_STREAM, PathLike, absolute, as_location, storage_of
from hmmfast.errors import InputError

WILDCARD = re.compile(r"[*?[]")
# What Spark and Dask leave beside their data.
MARKER_FILES = {"_SUCCESS", "_metadata", "_common_metadata"}


@dataclass(frozen=True)
class Source:
    """One input file."""

    path: str
    size: int | None
    format: str
    base: str  # the folder that was named or searched, or else the file's own
    is_named: bool  # as opposed to found

    @property
    def label(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else self.path

    def absolute(self) -> "Source":
        return replace(self, path=absolute(self.path), base=absolute(self.base))


def as_locations(inputs: PathLike | Iterable[PathLike]) -> list[str]:
    paths = inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    return [as_location(path) for path in paths]


def find_sources(locations: Iterable[str], job: Job) -> list[Source]:
    """The files in the order named; those of one folder or glob are sorted by path."""
    sources = [source for location in locations for source in _expand(location, job)]
    if not sources:
        raise InputError("there are no inputs")
    if job.field is not None and all(source.format == "text" for source in sources):
        raise InputError(
            f"{sources[0].label} is read as plain text, which has no field {job.field!r};"
            " name its format with --format"
        )
    return sources


def _expand(location: str, job: Job) -> list[Source]:
    storage = storage_of(location)
    wildcard = WILDCARD.search(location)
    if storage.is_folder(location):
        base, sizes = location, storage.files_under(location)
    elif wildcard and not storage.exists(location):
        base = posixpath.dirname(location[: wildcard.start()])
        sizes = storage.files_matching(location)
    else:
        format_, base = job.format or format_of(location), posixpath.dirname(location)
        return [Source(location, storage.size(location), format_, base, is_named=True)]

    sources = [
        Source(path, sizes[path], job.format or format_of(path), base, is_named=False)
        for path in sorted(sizes)
        if not _is_hidden(path.removeprefix(base))
    ]
    if not sources:
        raise InputError(f"{location}: no files found")
    return sources


def _is_hidden(relative_path: str) -> bool:
    parts = relative_path.split("/")
    return parts[-1] in MARKER_FILES or any(part.startswith(".") for part in parts)


def check_outputs(outputs: Iterable[str | None], sources: Sequence[Source]) -> None:
    """Stop if writing `outputs` would destroy an input, or one another."""
    inputs = {storage_of(source.path).identity(source.path) for source in sources}
    written = set()
    for path in filter(None, outputs):
        identity = storage_of(path).identity(path, is_output=True)
        if identity is None:
            continue
        label = "standard output" if path == STANDARD_STREAM else path
        if identity in inputs:
            raise InputError(f"{label} is also an input; choose another output")
        if identity in written:
            raise InputError(f"{label} would be written twice")
        written.add(identity)
