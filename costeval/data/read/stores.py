"""Web servers and object stores, reached through fsspec."""

import hashlib
import io
import os
import shutil
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from costeval.data.model.scratch import Scratch
from costeval.errors import DataError, RunError
from costeval.redaction import mask_url

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer
    from fsspec import AbstractFileSystem

BLOCK_BYTES = 8 << 20
_EXTRAS = {"s3": '".[s3]"', "s3a": '".[s3]"', "http": '".[http]"', "https": '".[http]"'}
_PACKAGES = {"gs": "gcsfs", "gcs": "gcsfs", "abfs": "adlfs", "az": "adlfs", "sftp": "paramiko", "ssh": "paramiko"}
_SECONDS = 10


def is_web(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def file_system(url: str) -> tuple["AbstractFileSystem", str]:
    """Return the file system that a URL is on, and the URL's path there."""
    import fsspec

    protocol = url.partition("://")[0]
    try:
        system, path = fsspec.url_to_fs(url, **_options(protocol))
    except ImportError as error:
        package = _EXTRAS.get(protocol) or _PACKAGES.get(protocol)
        how = f"Install it with: pip install {package}" if package else str(error)
        raise RunError(f"Reading {protocol}:// needs a package that is not installed. {how}") from None
    except ValueError as error:
        raise DataError(f"{mask_url(url)}: {error}.") from None
    if protocol in ("s3", "s3a"):
        system.retries = 2
    # A remembered listing would hide a file that is new, or one that changed during the run.
    system.dircache.use_listings_cache = False
    system.dircache.clear()
    return system, path


def _options(protocol: str) -> dict[str, dict[str, object]]:
    """Return limits on waiting, under the user's own fsspec options. By default a dead server is tried for minutes."""
    import fsspec

    limits: dict[str, object]
    if protocol in ("s3", "s3a"):
        key, limits = "config_kwargs", {"connect_timeout": _SECONDS, "read_timeout": 2 * _SECONDS}
        if "AWS_MAX_ATTEMPTS" not in os.environ:
            limits["retries"] = {"total_max_attempts": 3}
    elif protocol in ("http", "https"):
        fsspec.get_filesystem_class(protocol)
        from aiohttp import ClientTimeout

        key, limits = "client_kwargs", {"timeout": ClientTimeout(sock_connect=_SECONDS, sock_read=2 * _SECONDS)}
    else:
        return {}
    configured = fsspec.config.apply_config(fsspec.get_filesystem_class(protocol), {})
    return {key: limits | configured.get(key, {})}


def download(url: str, sink: "Sink") -> None:
    """Send a URL's bytes to the sink. A web server is asked once, and need not serve ranges."""
    system, path = file_system(url)
    if is_web(url):
        system.get_file(path, sink, chunk_size=BLOCK_BYTES)
    else:
        with system.open(path, "rb", block_size=BLOCK_BYTES) as stream:
            shutil.copyfileobj(stream, sink, BLOCK_BYTES)


@dataclass(frozen=True)
class Copy:
    """A file's bytes, kept in the run's scratch file."""

    scratch: Scratch
    start: int
    size: int
    sha256: str

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_CopyStream(self))


class Sink(io.RawIOBase):
    """Takes the digest of what is written to it and, given a scratch file, keeps it there in one stretch."""

    def __init__(self, scratch: Scratch | None = None) -> None:
        self.scratch, self.digest, self.size = scratch, hashlib.sha256(), 0
        self.start = scratch.put(pa.py_buffer(b""))[0] if scratch else 0

    def write(self, data: "ReadableBuffer") -> int:
        buffer = pa.py_buffer(data)
        self.digest.update(data)
        if self.scratch:
            self.scratch.put(buffer)
        self.size += buffer.size
        return buffer.size

    def copy(self) -> Copy:
        assert self.scratch is not None
        return Copy(self.scratch, self.start, self.size, self.digest.hexdigest())


class _CopyStream(io.RawIOBase):
    def __init__(self, copy: Copy) -> None:
        self.copy, self.position = copy, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self.position, io.SEEK_END: self.copy.size}[whence]
        self.position = max(position, 0)
        return self.position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        free = memoryview(buffer).cast("B")
        size = max(min(len(free), self.copy.size - self.position), 0)
        free[:size] = memoryview(self.copy.scratch.read((self.copy.start + self.position, size))).cast("B")
        self.position += size
        return size
