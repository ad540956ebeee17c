"""Opening and fingerprinting one file, on disk or behind an fsspec URL."""

import hashlib
import io
import lzma
import shutil
import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path
from typing import IO, NamedTuple, cast

import pyarrow as pa

from costeval.data.model.scratch import Scratch
from costeval.data.read import packing, stores
from costeval.data.read.stores import Copy, Sink
from costeval.errors import CostevalError, DataError, RunError, suggest
from costeval.redaction import scrub

_DAMAGE = (pa.ArrowException, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
_VERSION_KEYS = ("ETag", "etag", "LastModified", "Last-Modified", "mtime", "updated")


def is_url(location: str) -> bool:
    return "://" in location


class Stamp(NamedTuple):
    """What shows whether a file has changed."""

    size: int
    version: str
    """Something that changes whenever the file is written."""
    fetched: Copy | None = None


@dataclass(frozen=True)
class File:
    location: str = field(repr=False)
    """An absolute path, or a URL that may hold secrets."""
    label: str
    """What messages and outputs call it."""
    hidden: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The values of the variables in its path, each with the `${NAME}` that is shown for it."""
    fetched: Copy | None = field(default=None, repr=False, compare=False)
    """A URL's bytes, which are then read in its place."""
    contents: Copy | None = field(default=None, repr=False, compare=False)
    """What a packed file holds, for a format that cannot be read from start to end."""

    @property
    def suffixes(self) -> list[str]:
        path = self.location.partition("?")[0] if is_url(self.location) else self.location
        return Path(path.lower()).suffixes

    @property
    def packing(self) -> str | None:
        return next((suffix for suffix in self.suffixes[-1:] if suffix in packing.ENDINGS), None)

    @property
    def is_copied(self) -> bool:
        """Return whether it is read from the scratch file, which no other process can open."""
        return (self.fetched or self.contents) is not None

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn what goes wrong in reading into an error that names this file."""
        try:
            yield
        except (CostevalError, MemoryError):
            raise
        except FileNotFoundError as error:
            if is_url(self.location) and isinstance(error.__cause__, OSError):  # how fsspec reports a dead web server
                raise RunError(f"{self.label}: cannot be reached: {scrub(str(error.__cause__), self.hidden)}") from None
            raise self._refused_by_server(error.__cause__) or self._absent() from None
        except Exception as error:
            if refusal := self._refused_by_server(error):
                raise refusal from None
            cause = scrub(str(getattr(error, "strerror", None) or error) or type(error).__name__, self.hidden)
            is_remote = is_url(self.location) and not self.fetched
            if isinstance(error, _DAMAGE) or (type(error) is OSError and error.errno is None and not is_remote):
                raise DataError(f"{self.label}: is damaged, or not what its name says: {cause}") from None
            if is_remote or isinstance(error, OSError):
                raise RunError(f"{self.label}: cannot be read: {cause}") from None
            raise

    def _refused_by_server(self, error: BaseException | None) -> CostevalError | None:
        """Return the error for an HTTP status. Those that may pass by themselves are no fault of the data."""
        status = getattr(error, "status", None)
        if not isinstance(status, int) or status < 400:
            return None
        phrase = next((f" ({known.phrase})" for known in HTTPStatus if known == status), "")
        kind = RunError if status in (408, 429) or status >= 500 else DataError
        return kind(f"{self.label}: the server answered HTTP {status}{phrase}.")

    def _absent(self) -> DataError:
        if stores.is_web(self.location):
            return DataError(f"{self.label}: no such file: the server answered HTTP 404 (Not Found).")
        path, hint = Path(self.location), ""
        if not is_url(self.location) and not self.hidden and path.parent.is_dir():
            neighbours = (neighbour.name for neighbour in path.parent.iterdir())
            hint = " It is a link that leads nowhere." if path.is_symlink() else suggest(path.name, neighbours)
        return DataError(f"{self.label}: no such file.{hint}")

    def open(self) -> IO[bytes]:
        """Return a stream that can be read in any order."""
        return self.contents.open() if self.contents else self._open_as_stored()

    def open_for_arrow(self) -> "IO[bytes] | pa.NativeFile":
        """Return a stream that Arrow can read, where possible without Python's lock."""
        return self.open() if is_url(self.location) or self.is_copied else pa.OSFile(self.location)

    def _open_as_stored(self) -> IO[bytes]:
        if self.fetched:
            return self.fetched.open()
        if not is_url(self.location):
            return Path(self.location).open("rb")
        system, path = stores.file_system(self.location)
        return system.open(path, "rb", block_size=stores.BLOCK_BYTES)

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """Give what the file holds, to be read from start to end."""
        with self.explained(), self._open_as_stored() as stored, packing.unpack(stored, self.packing, self.label) as it:
            yield it

    def fetch(self, scratch: Scratch) -> "File":
        """Return this URL with a copy of its bytes, so that the digest is of the very bytes that are scored."""
        sink = Sink(scratch)
        with self.explained():
            stores.download(self.location, sink)
        return replace(self, fetched=sink.copy())

    def unpack(self, scratch: Scratch) -> "File":
        """Return this packed file with a copy of what it holds."""
        sink = Sink(scratch)
        with self.unpacked() as stream:
            shutil.copyfileobj(stream, sink, stores.BLOCK_BYTES)
        return replace(self, contents=sink.copy())

    def stamp(self) -> Stamp:
        if self.fetched:
            return Stamp(self.fetched.size, self.fetched.sha256, self.fetched)
        if stores.is_web(self.location):  # only its bytes tell, and asking twice may give two answers
            return Stamp(0, "")
        with self.explained():
            if is_url(self.location):
                system, path = stores.file_system(self.location)
                info = system.info(path)
                return Stamp(info.get("size") or 0, repr([info.get(key) for key in _VERSION_KEYS]))
            status = Path(self.location).stat()
            if not Path(self.location).is_file():
                raise DataError(f"{self.label}: is not a file. Save the data in one, and name that.")
            return Stamp(status.st_size, repr((status.st_ino, status.st_mtime_ns, status.st_ctime_ns)))

    def sha256(self, stop: threading.Event | None = None) -> str:
        """Return the digest of the file as it is stored. If `stop` is set meanwhile, the answer means nothing."""
        if self.fetched:
            return self.fetched.sha256
        if stores.is_web(self.location):
            sink = Sink()
            with self.explained():
                stores.download(self.location, sink)
            return sink.digest.hexdigest()
        digest = hashlib.sha256()
        with self.explained(), self._open_as_stored() as stream:
            # The blocks are large, since each waits twice for Python's lock while other threads start up.
            block = memoryview(pa.allocate_buffer(stores.BLOCK_BYTES)).cast("B")
            while (size := cast(io.BufferedIOBase, stream).readinto(block)) and not (stop and stop.is_set()):
                digest.update(block[:size])
        return digest.hexdigest()
