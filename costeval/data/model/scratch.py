"""Tables put aside on disk during a run."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import pyarrow as pa

from costeval.errors import RunError

Extent = tuple[int, int]
"""The offset and the size of something in the scratch file."""


def pack(table: pa.Table) -> pa.Buffer:
    """Return a table as the bytes that `Scratch.get` reads back."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema, options=pa.ipc.IpcWriteOptions(use_threads=False)) as writer:
        writer.write_table(table)
    return sink.getvalue()


class Scratch:
    """One file that only grows. It has no name, so it goes with the process, however that ends."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(1 << 24)  # noqa: SIM115 (closed by __exit__)
        self._lock = threading.Lock()
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._file.close()

    @contextmanager
    def _at(self, offset: int) -> Iterator[tempfile.SpooledTemporaryFile[bytes]]:
        try:
            self._file.seek(offset)
            yield self._file
        except OSError as error:
            raise RunError(
                f"The scratch file in {tempfile.gettempdir()} cannot be used: {error.strerror}.\n"
                "Free some space there, or set TMPDIR to a larger disk."
            ) from None

    def put(self, data: pa.Buffer) -> Extent:
        with self._lock, self._at(self._size) as file:
            file.write(data)
            self._size += data.size
            return self._size - data.size, data.size

    def read(self, extent: Extent) -> pa.Buffer:
        data = pa.allocate_buffer(int(extent[1]))
        with self._lock, self._at(int(extent[0])) as file:
            file.readinto(data)
        return data

    def get(self, extent: Extent) -> pa.Table:
        return pa.ipc.open_stream(self.read(extent), options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()
