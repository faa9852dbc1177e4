"""A location is a local path with "/" between its parts, an fsspec URL, or "-"."""

import os
import posixpath
import re
from pathlib import Path

from hmmfast._native.system import with_slashes
from hmmfast._support.compression import compression_by_name

STANDARD_STREAM = "-"
# fsspec chains file systems, as in simplecache::s3://bucket/key or zip://name::s3://bucket/a.zip.
URL = re.compile(r"(\w+::)*[A-Za-z][\w+.-]+://")
LINK = r"::(?![\w:]*\])"  # but not in the brackets of an IPv6 host
CACHES = r"(?:(?:simplecache|filecache|blockcache|cached)(?:://)?::)*"
WEB_URL = re.compile(CACHES + "https?://", re.IGNORECASE)

PathLike = str | os.PathLike[str]


def as_location(path: PathLike) -> str:
    location = os.fspath(path)
    target = re.sub(f"^{CACHES}(file://|local://)?", "", location)
    if URL.match(target):
        return location
    # A shell leaves the tilde of a quoted glob, and Windows' shells leave every one.
    if target.startswith("~") and not os.path.lexists(with_slashes(target).partition("/")[0]):
        target = os.path.expanduser(target)  # noqa: PTH111
    return with_slashes(target)


def absolute(location: str) -> str:
    """The same place from any working directory."""
    if location == STANDARD_STREAM or URL.match(location):
        return location
    return with_slashes(str(Path(location).absolute()))


def split_suffix(location: str) -> tuple[str, str]:
    """The part that ends with the file's name, and the rest: a query, or the archive it is in."""
    if not (scheme := URL.match(location)):
        return location, ""
    ends = r"[?#]" if WEB_URL.match(location) else rf"\?versionId=|{LINK}"
    end = re.compile(ends).search(location, scheme.end())
    return (location[: end.start()], location[end.start() :]) if end else (location, "")


def child(folder: str, name: str) -> str:
    path, suffix = split_suffix(folder)
    return f"{path.removesuffix('/')}/{name}{suffix}"


def parent(location: str) -> str:
    path, suffix = split_suffix(location)
    # A scheme stays whole, and a drive keeps its slash: C: alone is a working directory.
    start = root.end() if (root := URL.match(path) or re.match("[A-Za-z]:/", path)) else 0
    return path[:start] + posixpath.dirname(path[start:]) + suffix


def split_compression(location: str) -> tuple[str, str | None]:
    """The location without a compression's extension, and that compression."""
    path = split_suffix(location)[0]
    compression = compression_by_name(path)
    return (posixpath.splitext(path)[0] if compression else path), compression


def extension_of(location: str) -> str:
    """In lower case, and under any compression: ".csv" for `A.CSV.gz`."""
    return posixpath.splitext(split_compression(location)[0])[1].lower()


def without_secrets(location: str) -> str:
    """For messages and receipts: without a password, or a query, which may hold a signature."""
    if not URL.match(location):
        return location
    return re.sub(r"(https?://[^?]*)\?.*", r"\1", re.sub(r"://[^/:]*:[^/]*@", "://", location))


def as_rooted_path(location: str) -> str:
    """An absolute location as a path from an imagined root of all drives, hosts and archives."""
    if URL.match(location):
        from urllib.parse import unquote  # slow to import

        links = re.split(LINK, re.sub(rf"(^|(?<=::)){CACHES}", "", without_secrets(location)))
        path = "/".join(split_suffix(link)[0].split("://")[-1] for link in reversed(links))
        location = with_slashes(unquote(path) if WEB_URL.match(location) else path)
    top, _, rest = location.lstrip("/").partition("/")
    return posixpath.normpath(f"/{top.rstrip(':').replace(':', '_')}/{rest}".replace("//", "/"))
