"""From the files, globs and folders that users name to a list of files to read."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from hmmfast.corpus.formats import format_of, named_format
from hmmfast.corpus.io.local import Listing
from hmmfast.corpus.io.locations import (
    STANDARD_STREAM,
    URL,
    PathLike,
    absolute,
    as_location,
    as_rooted_path,
    extension_of,
    parent,
    split_suffix,
    without_secrets,
)
from hmmfast.corpus.io.storage import storage_at
from hmmfast.corpus.job import Job
from hmmfast.errors import InputError

# What tools and people leave beside their data. Letter case doesn't matter.
NOT_DATA_FOLDERS = (
    r"_(temporary|tmp|spark_metadata|delta_log|logs|impala_insert_staging)"
    r"|__macosx|__pycache__"
)
NOT_DATA_FILES = (
    r"(readme|licen[sc]e|copying|changelog|citation)([._-](?!json|csv|tsv|pq)[a-z_-]{2,5})?"
    r"(\.(md|txt|rst|cff))?|dataset_(infos?|dict)\.json|_manifest\.json|thumbs\.db|desktop\.ini"
    r"|(md5|sha\d+)sums?(\.txt)?|.*\.(crc|md5|sha1|sha256|_copying_|crdownload)"
    r"|.*_\$folder\$|~\$.*|.*~"
)
# The logs in which Delta Lake and Databricks list files that are no longer part of a table.
TABLE_LOG = r"/(_delta_log/\d+\.json|_committed_\d+)$"
REMOVAL = rb'"remove": *\{|"removed": *\[ *"'
# Programs that go by these extensions couldn't open what we would write.
NEVER_WRITTEN = {
    *(".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".lzma", ".br", ".snappy"),
    *(".xls", ".ods", ".doc", ".docx", ".pdf", ".arrow", ".feather", ".orc", ".avro"),
}
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Source(NamedTuple):
    """One input file."""

    path: str
    size: int | None
    format: str
    base: str  # the folder that was named or searched, or else the file's own
    is_named: bool  # as opposed to found
    partition: tuple[tuple[str, str | int | None], ...] = ()  # see `with_partitions`

    @property
    def label(self) -> str:
        return "standard input" if self.path == STANDARD_STREAM else without_secrets(self.path)

    @property
    def may_block(self) -> bool:
        """Whether reading can wait for good, as on a pipe or a network."""
        return self.size is None or bool(URL.match(self.path))

    def absolute(self) -> "Source":
        return self._replace(path=absolute(self.path), base=absolute(self.base))


@contextmanager
def find_sources(
    inputs: PathLike | Iterable[PathLike], job: Job
) -> Iterator[tuple[list[Source], tuple[str, ...]]]:
    """The files to read within the block, and the names of those left out as not data.

    Files come in the order named; those of one folder or glob are sorted by path.
    """
    paths = inputs if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    sources: list[Source] = []
    left_out: list[str] = []
    with ExitStack() as in_use:
        for location in map(as_location, paths):
            if not location:
                raise InputError("an input's name is empty")
            in_use.enter_context(storage_at(location).in_use())
            sources += _expand(location, job, left_out)
        _check_formats(sources, job)
        yield sources, tuple(dict.fromkeys(map(without_secrets, left_out)))


def _check_formats(sources: Sequence[Source], job: Job) -> None:
    if not sources:
        raise InputError("there are no inputs")
    for source in sources:
        if job.format is None and extension_of(source.path) in (".conllu", ".conll", ".conllx"):
            raise InputError(
                f"{source.label} is CoNLL-U or CoNLL, with a labelled token on each line, and not"
                " raw text; `hmmfast train` and `hmmfast evaluate` read such files"
            )
    if job.field is not None and all(source.format == "text" for source in sources):
        raise InputError(
            f"{sources[0].label} is read as plain text, which has no field {job.text_fields[0]!r};"
            " name its format with --format"
        )


def relative_paths(sources: Sequence[Source]) -> list[str]:
    """Each file's path below the deepest folder that the sources' bases share."""
    bases = {as_rooted_path(absolute(base)) for base in {source.base for source in sources}}
    root = posixpath.commonpath(bases).rstrip("/") + "/"
    paths = [as_rooted_path(absolute(source.path)) for source in sources]
    for source, path in zip(sources, paths, strict=True):
        if not path.startswith(root) and source.path != STANDARD_STREAM:
            raise InputError(f"{source.label} lies outside {without_secrets(source.base)}")
    return [path.removeprefix(root) for path in paths]


def with_partitions(sources: Sequence[Source]) -> list[Source]:
    """Spark and pyarrow keep a column in folder names such as day=1, which joining would lose."""
    if not any("=" in source.path for source in sources):
        return list(sources)
    from urllib.parse import unquote  # slow to import

    rows = [
        {unquote(key): unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]*)/", path)}
        for path in relative_paths(sources)
    ]
    columns: dict[str, list[Any]] = {}
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [None if row.get(key) == HIVE_NULL else row.get(key) for row in rows]
        is_integer = all(v and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", v) for v in values)
        columns[key] = [int(v) if v and is_integer else v for v in values]
    return [
        source._replace(partition=tuple((key, values[i]) for key, values in columns.items()))
        for i, source in enumerate(sources)
    ]


def check_outputs(outputs: Iterable[str | None], sources: Sequence[Source]) -> None:
    """Stop if writing `outputs` would destroy an input, or one another, or belie its name."""
    belied = NEVER_WRITTEN - {extension_of(source.path) for source in sources}
    inputs = {storage_at(source.path).identity() for source in sources}
    written = set()
    for path in filter(None, outputs):
        if (extension := extension_of(path)) in belied:
            raise InputError(
                f"{without_secrets(path)}: hmmfast writes no {extension} files; end the name in"
                " .txt, .jsonl, .csv or the like, and then in .gz or .zst to compress it"
            )
        identity = storage_at(path).identity(is_output=True)
        if identity is None:
            continue
        label = "standard output" if path == STANDARD_STREAM else without_secrets(path)
        if identity in inputs:
            raise InputError(f"{label} is also an input; choose another output")
        if identity in written:
            raise InputError(f"{label} would be written twice")
        written.add(identity)


def _expand(location: str, job: Job, left_out: list[str]) -> list[Source]:
    storage, (pattern, suffix) = storage_at(location), split_suffix(location)
    wildcard = re.search(r"[*?]|\[(?![\w:]*:[\w:]*\])", pattern)  # not an IPv6 host's bracket
    if storage.is_folder():
        base, listing = location, storage.files_under()
    elif wildcard and not storage.exists():
        base, listing = parent(pattern[: wildcard.start()] + suffix), storage.matches()
        if all(path.endswith("/") for path in listing):  # such as day=*
            folders = [storage_at(folder + suffix).files_under() for folder in listing]
            listing = {path: size for files in folders for path, size in files.items()}
    else:
        format_ = job.format or format_of(location)
        return [Source(location, storage.size(), format_, parent(location), is_named=True)]

    n_left_out = len(left_out)
    sources = [
        Source(path, listing[path], job.format or format_of(path), base, is_named=False)
        for path in _data_files(listing, split_suffix(base)[0], pattern, left_out)
    ]
    if not sources:
        others = left_out[n_left_out:]
        hint = f" but ones like {without_secrets(others[0])}, which must be named" if others else ""
        raise InputError(f"{without_secrets(location)}: no files found{hint}")
    return sources


def _data_files(listing: Listing, base: str, pattern: str, left_out: list[str]) -> list[str]:
    """The files to read, sorted. The others, unless hidden, are added to `left_out`."""
    # A glob gets what it spells out, as `**/README*` does.
    spelled = [part for part in pattern.removeprefix(base).split("/") if re.match(r"[^*?]", part)]
    kept, folders = [], []
    for path in sorted(listing):
        name = split_suffix(path)[0]
        parts = name.removeprefix(base).lstrip("/").split("/")
        for depth, part in enumerate(parts, 1):
            is_file = depth == len(parts)
            if not (part.startswith(".") or _is_not_data(part, is_file)):
                continue
            if any(fnmatchcase(part, wanted) for wanted in spelled):
                continue
            if not part.startswith("."):
                left_out.append(name.removesuffix("/".join(parts[depth:])))
                _refuse_table_with_history(path)
            break
        else:
            if path.endswith("/"):
                folders.append(path)
            elif listing[path] is None and not URL.match(path):  # a pipe or a socket
                left_out.append(path)
            else:
                kept.append(path)
    if "**" not in pattern:
        left_out += folders
    return kept


def _is_not_data(name: str, is_file: bool) -> bool:
    # Hadoop's markers begin with an underscore, as in _SUCCESS and _committed_1.
    if is_file and name.startswith("_") and not named_format(name):
        return True
    return bool(re.fullmatch(NOT_DATA_FILES if is_file else NOT_DATA_FOLDERS, name.lower()))


def _refuse_table_with_history(path: str) -> None:
    if re.search(TABLE_LOG, path):
        with storage_at(path).open() as file:
            if re.search(REMOVAL, file.read()):
                raise InputError(
                    f"{without_secrets(path)} lists files that are no longer part of the table,"
                    " whose rows would be read again; export the table, or name its live files"
                )
