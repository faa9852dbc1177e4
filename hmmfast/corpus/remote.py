"""Files behind fsspec URLs, such as those in object storage."""

import errno
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

from hmmfast._support.extras import require
from hmmfast.corpus.storage import URL, Storage
from hmmfast.errors import HmmfastError

url_to_fs = require("fsspec.core", "cloud").url_to_fs


class RemoteStorage(Storage):
    """Listings are never cached, since a stale one would hide a changed input."""

    def __init__(self, url: str) -> None:
        with _as_os_error(url):
            self.system = url_to_fs(url, use_listings_cache=False)[0]

    def _inner(self, url: str) -> str:
        """The path within the file system."""
        return str(url_to_fs(url, use_listings_cache=False)[1])

    def is_folder(self, path: str) -> bool:
        with _as_os_error(path):
            return bool(self.system.isdir(self._inner(path)))

    def exists(self, path: str) -> bool:
        with _as_os_error(path):
            return bool(self.system.exists(self._inner(path)))

    def size(self, path: str) -> int | None:
        with _as_os_error(path):
            return cast("int | None", self.system.size(self._inner(path)))

    def files_under(self, folder: str) -> dict[str, int | None]:
        with _as_os_error(folder):
            return self._sizes(folder, self.system.find(self._inner(folder), detail=True))

    def files_matching(self, pattern: str) -> dict[str, int | None]:
        with _as_os_error(pattern):
            return self._sizes(pattern, self.system.glob(self._inner(pattern), detail=True))

    def _sizes(self, url: str, listing: dict[str, dict[str, object]]) -> dict[str, int | None]:
        # Spelled as the user spelled `url`, with any host name that fsspec leaves out.
        prefix = url.rstrip("/").removesuffix(self._inner(url).strip("/"))
        return {
            name if URL.match(name) else prefix + name.lstrip("/"): cast("int | None", info["size"])
            for name, info in listing.items()
            if info["type"] == "file" and not name.endswith("/")
        }

    def identity(self, path: str, *, is_output: bool = False) -> object:
        return self.system.unstrip_protocol(self._inner(path))

    def stamp(self, path: str) -> str:
        with _as_os_error(path):
            return str(self.system.ukey(self._inner(path)))

    def output_stamp(self, path: str, receipt: str | None = None) -> str:
        return self.stamp(path)

    @contextmanager
    def open(self, path: str) -> Iterator[io.BufferedReader]:
        with _as_os_error(path):
            file = self.system.open(self._inner(path), "rb")
        with io.BufferedReader(file) as buffered:
            yield buffered

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        with _as_os_error(path):
            file = self.system.open(self._inner(path), "wb", autocommit=False)
            try:
                with file:
                    yield file
            except BaseException:
                file.discard()
                raise
            file.commit()

    def make_folder(self, path: str) -> None:
        # Object stores have no folders, and asking for one would create a mistyped bucket.
        if not self.system.async_impl:
            with _as_os_error(path):
                self.system.makedirs(self._inner(path), exist_ok=True)

    def tidy(self, paths: Iterable[str]) -> None:
        pass


@contextmanager
def _as_os_error(url: str) -> Iterator[None]:
    """Each back end has errors of its own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, HmmfastError) or getattr(error, "filename", None):
            raise
        if isinstance(error, FileNotFoundError):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url) from error
        raise OSError(errno.EIO, " ".join(str(error).split()), url) from error
