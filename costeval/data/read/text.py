"""A text file in any encoding, read as UTF-8."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from costeval.data.read.files import File
from costeval.errors import DataError

MOST_ROW_BYTES = 16 << 20


@contextmanager
def as_utf8(file: File, encoding: str) -> Iterator[io.BufferedIOBase]:
    """Give the file's text, unpacked."""
    with file.unpacked() as stream:
        try:
            yield cast(io.BufferedIOBase, stream) if encoding == "utf-8" else _Recoded(stream, encoding)
        except UnicodeError:
            raise not_in_encoding(file.label, encoding, "it") from None


class _Recoded(io.BufferedIOBase):
    def __init__(self, stream: IO[bytes], encoding: str) -> None:
        self.text = io.TextIOWrapper(stream, encoding, newline="")
        self.spare = b""

    def readable(self) -> bool:
        return True

    def read(self, size: int | None = -1) -> bytes:
        assert size is not None
        data = self.spare + self.text.read(max(size - len(self.spare), 0)).encode()
        self.spare = data[size:]
        return data[:size]


def not_in_encoding(label: str, encoding: str, what: str) -> DataError:
    return DataError(
        f"{label}: {what} is not {encoding.upper()} text.\n"
        "Name the file's encoding in the source, such as `encoding: cp1252` (Excel's plain CSV in western Europe and "
        "the Americas) or `encoding: utf-16` (its Unicode text), or save the file as UTF-8."
    )


def row_too_long(label: str, line: int) -> DataError:
    return DataError(
        f"{label}: the row on line {line} is longer than {MOST_ROW_BYTES >> 20} MB, the limit.\n"
        "Check that the file is a table, with a line for each row."
    )
