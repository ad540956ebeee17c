"""Finding, opening and fingerprinting files, on disk or behind an fsspec URL."""

import glob
import hashlib
import lzma
import os
import re
import threading
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from costeval.data.read.environment import Environment, scrub
from costeval.errors import CostevalError, DataError, RunError, listing, suggest
from costeval.redaction import mask_url

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
_PACKED = (*_CODECS, ".xz", ".zip")
_EXTRAS = {"s3": '".[s3]"', "s3a": '".[s3]"', "http": '".[http]"', "https": '".[http]"'}
_PACKAGES = {"gs": "gcsfs", "gcs": "gcsfs", "abfs": "adlfs", "az": "adlfs", "sftp": "paramiko", "ssh": "paramiko"}
_SECONDS = 10


def is_url(location: str) -> bool:
    return "://" in location


def _file_system(url: str) -> tuple[Any, str]:
    import fsspec

    protocol = url.partition("://")[0]
    options: dict[str, Any] = {}
    if protocol in ("s3", "s3a"):  # by default a store that is down is retried for minutes
        patience = {"connect_timeout": _SECONDS, "read_timeout": 2 * _SECONDS, "retries": {"total_max_attempts": 1}}
        options = {"config_kwargs": patience, "use_listings_cache": False}
    try:
        if protocol in ("http", "https"):
            fsspec.get_filesystem_class(protocol)
            from aiohttp import ClientTimeout

            options = {"client_kwargs": {"timeout": ClientTimeout(sock_connect=_SECONDS, sock_read=2 * _SECONDS)}}
        system, path = fsspec.url_to_fs(url, **options)
    except ImportError as error:
        package = _EXTRAS.get(protocol) or _PACKAGES.get(protocol)
        how = f"Install it with: pip install {package}" if package else str(error)
        raise RunError(f"Reading {protocol}:// needs a package that is not installed. {how}") from None
    except ValueError as error:
        raise DataError(f"{mask_url(url)}: {error}.") from None
    if protocol in ("s3", "s3a"):
        system.retries = 2
    return system, path


@dataclass(frozen=True)
class File:
    location: str = field(repr=False)
    """An absolute path, or a URL that may hold secrets."""
    label: str
    """What messages and outputs call it."""
    hidden: dict[str, str] = field(default_factory=dict, repr=False, compare=False)

    @property
    def suffixes(self) -> list[str]:
        return Path(
            self.location.partition("?")[0].lower() if is_url(self.location) else self.location.lower()
        ).suffixes

    @property
    def packing(self) -> str | None:
        return next((suffix for suffix in self.suffixes[-1:] if suffix in _PACKED), None)

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turns what goes wrong in reading into an error that names this file."""
        try:
            yield
        except (CostevalError, MemoryError):
            raise
        except FileNotFoundError as error:
            if is_url(self.location) and isinstance(error.__cause__, OSError):  # how fsspec reports a dead web server
                raise RunError(f"{self.label}: cannot be reached: {scrub(str(error.__cause__), self.hidden)}") from None
            raise DataError(f"{self.label}: no such file.{self._near()}") from None
        except Exception as error:
            cause = scrub(str(getattr(error, "strerror", None) or error) or type(error).__name__, self.hidden)
            damage = (pa.ArrowException, EOFError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)
            if isinstance(error, damage) or (
                type(error) is OSError and error.errno is None and not is_url(self.location)
            ):
                raise DataError(f"{self.label}: is damaged, or not what its name says: {cause}") from None
            if is_url(self.location) or isinstance(error, OSError):
                raise RunError(f"{self.label}: cannot be read: {cause}") from None
            raise

    def _near(self) -> str:
        if is_url(self.location) or self.hidden or not (folder := Path(self.location).parent).is_dir():
            return ""
        return suggest(Path(self.location).name, (path.name for path in folder.iterdir()))

    def open(self) -> IO[bytes]:
        if not is_url(self.location):
            return Path(self.location).open("rb")
        system, path = _file_system(self.location)
        return system.open(path, "rb", block_size=8 << 20)

    @contextmanager
    def unpacked(self) -> Iterator[Any]:
        with self.explained(), ExitStack() as stack:
            stream: Any = stack.enter_context(self.open())
            if self.packing == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(stream))
                members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
                if len(members) != 1:
                    raise DataError(f"{self.label}: holds {listing(members) or 'no file'}. Zip one table alone.")
                stream = stack.enter_context(archive.open(members[0]))
            elif self.packing == ".xz":
                stream = stack.enter_context(lzma.open(stream))
            elif self.packing:
                stream = stack.enter_context(pa.input_stream(stream, _CODECS[self.packing]))
            yield stream

    def stamp(self) -> tuple[int, str]:
        """Its size, and something that changes whenever it is written."""
        with self.explained():
            if is_url(self.location):
                system, path = _file_system(self.location)
                info = system.info(path)
                marks = [info.get(key) for key in ("ETag", "etag", "LastModified", "Last-Modified", "mtime", "updated")]
                return info.get("size") or 0, repr(marks)
            status = Path(self.location).stat()
            if not Path(self.location).is_file():
                raise DataError(
                    f"{self.label}: is not a file. For the files in a folder, write a glob such as data/*.csv."
                )
            return status.st_size, repr((status.st_ino, status.st_mtime_ns, status.st_ctime_ns))

    def sha256(self, stop: threading.Event | None = None) -> str:
        digest = hashlib.sha256()
        with self.explained(), self.open() as stream:
            # Large blocks, since each waits twice for Python's lock while other threads start up.
            block = memoryview(pa.allocate_buffer(8 << 20)).cast("B")
            while (size := stream.readinto(block)) and not (stop and stop.is_set()):  # type: ignore[attr-defined]
                digest.update(block[:size])
        return digest.hexdigest()


def find(written: str, folder: Path, environment: Environment) -> list[File]:
    """The files that a path, glob or URL names, in the order of their names."""
    location = environment.expand(written)
    hidden = environment.given
    if "\0" in location:
        raise environment.error("has a NUL character in its path.")
    if is_url(location):
        whole = File(location, mask_url(written), hidden)
        if not re.search(r"[*\[]", location.partition("?")[0]):
            return [whole]
        with whole.explained():
            system, path = _file_system(location)
            system.invalidate_cache()
            start = re.match(r"[^*\[]*/", location)[0]  # type: ignore[index]
            known = len(re.match(r"(?:[^*\[]*/)?", path)[0])  # type: ignore[index]
            urls = [start + match[known:] for match in sorted(system.glob(path))]
            files = [File(url, mask_url(scrub(url, hidden)), hidden) for url in urls]
    else:
        location = os.path.expanduser(location)  # noqa: PTH111 (leaves an unknown ~name alone)
        if os.path.lexists(folder / location) or not re.search(r"[*?\[]", location):
            return [File(str(folder / location), written, hidden)]
        matches = sorted(glob.glob(location, root_dir=folder, recursive=True))  # noqa: PTH207 (absolute patterns)
        # Excel leaves ~$book.xlsx beside an open workbook.
        matches = [match for match in matches if (folder / match).is_file() and not Path(match).name.startswith("~$")]
        files = [File(str(folder / match), scrub(match, hidden), hidden) for match in matches]
    if not files:
        raise DataError(f"{mask_url(written)}: no file matches.")
    return files
