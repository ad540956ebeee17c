"""Files that are compressed, or zipped."""

import io
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from costeval.errors import DataError, listing

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_ARROW_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
ENDINGS = (*_ARROW_CODECS, ".xz", ".zip")


@contextmanager
def unpack(stream: IO[bytes], ending: str | None, label: str) -> Iterator[IO[bytes]]:
    """Give the bytes that a stream holds, packed as its file's ending says."""
    if ending is None:
        yield stream
    elif ending == ".zip":
        with zipfile.ZipFile(stream) as archive:
            members = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
            if len(members) != 1:
                raise DataError(f"{label}: holds {listing(members) or 'no file'}. Zip one table alone.")
            try:
                member = archive.open(members[0])
            except RuntimeError:  # which is also what an unknown method of compression raises
                raise DataError(f"{label}: has a password, or an unusual compression. Unzip it first.") from None
            with member:
                yield member
    elif ending == ".xz":
        yield io.BufferedReader(_XzStreams(stream))
    else:
        with pa.input_stream(stream, _ARROW_CODECS[ending]) as unpacked:
            yield unpacked


class _XzStreams(io.RawIOBase):
    """The streams of an xz file, end to end. `lzma.open` takes a damaged later stream for the end of the file."""

    def __init__(self, packed: IO[bytes]) -> None:
        self.packed, self.decompressor = packed, lzma.LZMADecompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        free, data = memoryview(buffer), b""
        while not data:
            packed = b""
            if self.decompressor.eof:
                packed = self.decompressor.unused_data.lstrip(b"\0")  # zeros may pad a stream
                while not packed and (more := self.packed.read(1 << 16)):
                    packed = more.lstrip(b"\0")
                if not packed:
                    return 0
                self.decompressor = lzma.LZMADecompressor()
            elif self.decompressor.needs_input and not (packed := self.packed.read(1 << 16)):
                raise EOFError("it ends in the middle of a stream")
            data = self.decompressor.decompress(packed, len(free))
        free[: len(data)] = data
        return len(data)
