"""Files behind fsspec URLs, such as those in object storage or on a web server."""

import errno
import io
import os
import posixpath
import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any, BinaryIO, cast

from hmmfast._support.atomic import partial_name
from hmmfast._support.extras import require
from hmmfast.corpus.io.local import Listing, LocalPath
from hmmfast.corpus.io.locations import CACHES, URL, WEB_URL, split_suffix, without_secrets
from hmmfast.errors import HmmfastError, InputError

url_to_fs = require("fsspec.core", "cloud").url_to_fs

# What the back ends call a file's checksum or time of change, in lower case and without - or _.
VERSION_KEYS = {
    *("etag", "contentmd5", "digest", "generation", "versionid", "blobid", "sha", "hex", "crc"),
    *("lastmodified", "mtime", "modify", "modificationtime", "updated", "created"),
}
# These can finish an upload or abandon it. Many others accept `autocommit` and ignore it.
UPLOADS_IN_ONE_STEP = {"s3", "gs", "gcs"}
SILENT_SECONDS = 300  # after which a web server is given up
ZIP = "zip://"

_zips_in_use: dict[str, Any] = {}  # each entry belongs to the `in_use` block that added it


class RemotePath(LocalPath):
    """Only reading goes through a cache: a stale listing would hide a changed input."""

    def __init__(self, location: str) -> None:
        super().__init__(location)
        self._url = re.sub(f"^{CACHES}", "", location)
        self._is_web = bool(WEB_URL.match(location))
        with self._as_os_error():
            self._system, self._path = _connect(self._url)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        # Opening a zip archive lists all its files. Unlike a tar archive, threads can share it.
        archive = split_suffix(self._url)[1]
        if not self._url.startswith(ZIP) or archive in _zips_in_use:
            yield
            return
        _zips_in_use[archive] = self._system
        try:
            yield
        finally:
            _zips_in_use.pop(archive, None)

    def is_folder(self) -> bool:
        if self._is_web and split_suffix(self._url)[1]:
            return False
        with self._as_os_error():
            return bool(self._system.isdir(self._path))

    def exists(self) -> bool:
        with self._as_os_error():
            return bool(self._system.exists(self._path))

    def may_block(self) -> bool:
        return True

    def size(self) -> int | None:
        with self._as_os_error():
            return cast("int | None", self._system.size(self._path))

    def files_under(self) -> Listing:
        with self._as_os_error():
            return self._as_listing(self._system.find(self._path, detail=True))

    def matches(self) -> Listing:
        with self._as_os_error():
            return self._as_listing(self._system.glob(self._path, detail=True))

    def _as_listing(self, found: dict[str, dict[str, Any]]) -> Listing:
        """Spelled as the user spelled the location, with the host and all that fsspec drops."""
        head, suffix = split_suffix(self.location)
        inner = self._path.strip("/")
        prefix = head.rstrip("/").removesuffix(inner) if inner else head
        listing = {}
        for name, info in found.items():
            if self._is_web and split_suffix(name)[1]:  # a link that sorts the index page
                continue
            is_folder = info["type"] == "directory" or name.endswith("/")
            listing[prefix + name.strip("/") + ("/" if is_folder else suffix)] = info["size"]
        return listing

    def identity(self, *, is_output: bool = False) -> object:
        return self._system.unstrip_protocol(self._path), split_suffix(self._url)[1]

    def version(self) -> str | None:
        with self._as_os_error():
            info = self._system.info(self._path)
            is_cached = self._url != self.location
            if is_cached and "cache_storage" in _connect(self.location)[0].storage_options:
                return None  # what is read may be an old copy
        if "Last-Modified" in info and "ETag" not in info and _is_recent(info["Last-Modified"]):
            return None
        marks = sorted(
            f"{key}={value}"
            for key, value in info.items()
            if value and re.sub("[-_]", "", key.lower()) in VERSION_KEYS
        )
        return f"{info['size']} {marks}" if marks else None

    def output_version(self) -> tuple[str | None, int]:
        return self.version(), 0

    def set_time(self, time_ns: int) -> None:
        pass

    def sync(self, locations: Collection[str]) -> None:
        pass

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with self._as_os_error():
            system, path = _connect(self.location)  # which must outlive the file

        def open_file(*, may_seek: bool) -> Any:
            # One request for all of it, since many web servers can't send a part.
            is_streamed = self._is_web and self._url == self.location and not may_seek
            return system.open(path, "rb", **({"block_size": 0} if is_streamed else {}))

        with self._as_os_error():
            reader: Any = _Reader(open_file, self.size(), self._as_os_error)
        with io.BufferedReader(reader) as file:
            yield file

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        if self._is_web:
            raise InputError(f"{without_secrets(self.location)}: a web address can't be written")
        protocols = self._system.protocol
        protocols = [protocols] if isinstance(protocols, str) else protocols
        upload = self._upload if UPLOADS_IN_ONE_STEP.intersection(protocols) else self._write_beside
        with self._as_os_error(), upload() as file:
            yield file

    @contextmanager
    def _upload(self) -> Iterator[BinaryIO]:
        file = self._system.open(self._path, "wb", autocommit=False)
        try:
            with file:
                yield file
        except BaseException:
            file.discard()
            raise
        file.commit()

    @contextmanager
    def _write_beside(self) -> Iterator[BinaryIO]:
        """Write under a hidden name, and then rename."""
        system, (folder, name) = self._system, posixpath.split(self._path)
        partial, aside = (posixpath.join(folder, partial_name(name)) for _ in range(2))
        try:
            with system.open(partial, "wb") as file:
                yield file
            with suppress(FileExistsError):
                system.mv(partial, self._path)
            if system.exists(partial):  # as in HDFS, which won't rename onto a file
                system.mv(self._path, aside)
                system.mv(partial, self._path)
                system.rm_file(aside)
        except BaseException:
            with suppress(Exception):
                system.rm_file(partial)
            raise

    def make_folder(self) -> None:
        # Object stores have no folders, and asking for one would create a mistyped bucket.
        if not self._system.async_impl:
            with self._as_os_error():
                self._system.makedirs(self._path, exist_ok=True)

    def tidy(self, locations: Iterable[str]) -> None:
        pass  # Without locks, a killed run's partial file looks like a live one's.

    @contextmanager
    def _as_os_error(self) -> Iterator[None]:
        """Each back end has errors of its own."""
        try:
            yield
        except Exception as error:
            if isinstance(error, HmmfastError) or getattr(error, "filename", None):
                raise
            name = without_secrets(self.location)
            # The web's back end reports every failure as a missing file.
            cause = error.__cause__ if self._is_web and error.__cause__ else error
            if isinstance(cause, FileNotFoundError) or getattr(cause, "status", None) == 404:
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name) from error
            any_url = URL.pattern + r"[^\s'\"]*"
            words = re.sub(any_url, lambda url: without_secrets(url[0]), str(cause) or repr(cause))
            if "support range requests" in words:  # fsspec's own advice isn't for our users
                words = "the server can't send part of a file; put simplecache:: before its URL"
            raise OSError(errno.EIO, " ".join(words.split()), name) from error


class _Reader(io.RawIOBase):
    """Any back end's file as a raw stream, which can't end before its size without an error."""

    def __init__(
        self, open_file: Callable[..., Any], size: int | None, naming: Callable[[], Any]
    ) -> None:
        self._file: Any = None
        self._open_file, self._size, self._naming = open_file, size, naming
        self._position, self._may_seek = 0, False
        self._file = open_file(may_seek=False)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._naming():
            if not self._may_seek:
                self._file.close()
                self._file, self._may_seek = self._open_file(may_seek=True), True
                self._file.seek(self._position)
            self._file.seek(offset, whence)
            self._position = int(self._file.tell())
        return self._position

    def readinto(self, buffer: Any) -> int:
        with self._naming():
            data = self._file.read(len(buffer))
            if not data and len(buffer) and self._position < (self._size or 0):
                raise OSError(f"it ended after {self._position:,} of its {self._size:,} bytes")
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if self._file is not None and not self.closed:
            self._file.close()
        super().close()


def _connect(url: str) -> tuple[Any, str]:
    """The file system and the path within it."""
    member, archive = split_suffix(url)
    if url.startswith(ZIP) and (system := _zips_in_use.get(archive)) is not None:
        return system, member.removeprefix(ZIP).strip("/")
    options: dict[str, Any] = {"use_listings_cache": False}
    if "::" in url:
        options["skip_instance_cache"] = True  # or a cache would serve an earlier call's copy
    elif WEB_URL.match(url):
        options["get_client"] = _web_session
    system, path = url_to_fs(url, **options)
    return system, str(path)


async def _web_session(**options: Any) -> Any:
    """By default aiohttp ends any download after five minutes."""
    aiohttp = require("aiohttp", "cloud")
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=30, sock_read=SILENT_SECONDS)
    return aiohttp.ClientSession(**{"timeout": timeout, **options})


def _is_recent(http_date: str) -> bool:
    """The date counts whole seconds, so a file could change again without changing it."""
    try:
        return parsedate_to_datetime(http_date).timestamp() > time.time() - 2
    except ValueError:
        return True
