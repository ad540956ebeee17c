"""CSV and other delimited text."""

import codecs
import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from costeval.arrays import whole
from costeval.config.sources import Source
from costeval.data.read import header
from costeval.data.read.files import File
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask
from costeval.data.read.records import Block, Dialect
from costeval.errors import DataError, printable

_HEAD_BYTES = 1 << 18
_MOST_BLOCK_BYTES = 8 << 20


class Delimited(Reader):
    unit = "line"
    file: File

    def __init__(self, file: File, size: int, source: Source, wanted: Collection[str]) -> None:
        self.file, self.label, self.encoding = file, file.label, source.encoding
        with self._utf8() as stream:
            head = stream.read(_HEAD_BYTES)
            while len(head) >= _HEAD_BYTES and head.count(b"\n") + head.count(b"\r") < 4 and len(head) < 1 << 24:
                head += (more := stream.read(len(head)))
                if not more:
                    break
        skipped = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
        lines = head[skipped:].splitlines(keepends=True)[: header.SEARCHED_ROWS]
        if not b"".join(lines).strip():
            raise DataError(f"{self.label}: is empty: it has no header and no rows.")
        if head.startswith((b"PAR1", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
            raise DataError(f"{self.label}: is not text. Give the file its proper ending, or set `format`.")

        text = [line.decode(errors="replace") for line in lines]
        delimiters = source.delimiter or ("\t" if source.format == "tsv" else ",;\t|")
        tables = {delimiter: _rows(text, delimiter) for delimiter in delimiters}
        choices = {delimiter: header.choose([row for row, _ in tables[delimiter]], wanted) for delimiter in delimiters}
        delimiter = max(choices, key=lambda delimiter: choices[delimiter][1])
        cells, header_end = tables[delimiter][choices[delimiter][0]]
        if re.search("\ufffd", "".join(cells)) or (b"\0" in head and not choices[delimiter][1][0]):
            raise _not_in_encoding(self.label, self.encoding, f"line {header_end}")

        self.header = header.names_of(cells)
        # Rows with a trailing delimiter are longer than the header, and the parser is slow to find that out.
        self.width = max(len(row) for row, _ in tables[delimiter][choices[delimiter][0] :])
        self.points_are_decimal = delimiter == "," or len(self.header) == 1
        self.dialect = Dialect(self.label, delimiter, source.skip_footer, has_notes=len(self.header) > 1)
        self.first_line = header_end + 1
        self.start = skipped + sum(map(len, lines[:header_end]))
        body = head[self.start :]
        self.row_bytes = max(len(body) / max(body.count(b"\n"), body.count(b"\r"), 1), len(cells))
        self.estimate = int(
            (len(head) if len(head) < _HEAD_BYTES else size * (5 if file.packing else 1)) / self.row_bytes
        )

    @contextmanager
    def _utf8(self) -> Iterator[Any]:
        with self.file.unpacked() as stream:
            try:
                yield stream if self.encoding == "utf-8" else _Recoded(stream, self.encoding)
            except UnicodeError:
                raise _not_in_encoding(self.label, self.encoding, "it") from None

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        size = min(int(request.rows * self.row_bytes) + 1, _MOST_BLOCK_BYTES)
        with self._utf8() as stream:
            stream.read(self.start)
            for block in self.dialect.blocks(stream.readinto, size, self.first_line):
                yield partial(_parse, block, self.dialect, len(self.header), self.width, request)


class _Recoded:
    """A stream in another encoding, read as UTF-8."""

    def __init__(self, stream: Any, encoding: str) -> None:
        self.text = io.TextIOWrapper(stream, encoding, newline="")
        self.spare = b""

    def read(self, size: int) -> bytes:
        data = self.spare + self.text.read(max(size - len(self.spare), 0)).encode()
        self.spare = data[size:]
        return data[:size]

    def readinto(self, free: memoryview) -> int:
        data = self.read(len(free))
        free[: len(data)] = data
        return len(data)


def _rows(lines: list[str], delimiter: str) -> list[tuple[list[str], int]]:
    """Each row, with the number of its last line. A quote may run over a few lines, as in a wrapped heading."""
    rows, start = [], 0
    while start < len(lines):
        try:
            reader = csv.reader(lines[start : start + 20], delimiter=delimiter, skipinitialspace=True, strict=True)
            row, used = next(reader), reader.line_num
        except csv.Error:
            row, used = lines[start].rstrip("\r\n").split(delimiter), 1
            with suppress(csv.Error):
                row = next(csv.reader([lines[start].rstrip("\r\n")], delimiter=delimiter, skipinitialspace=True))
        start += used
        rows.append((row, start))
    return rows


def _not_in_encoding(label: str, encoding: str, what: str) -> DataError:
    return DataError(
        f"{label}: {what} is not {encoding.upper()} text.\n"
        "Name the file's encoding in the source, such as `encoding: cp1252` (Excel's plain CSV in western Europe and "
        "the Americas) or `encoding: utf-16` (its Unicode text), or save the file as UTF-8."
    )


def _parse(block: Block, dialect: Dialect, named: int, width: int, request: ReadRequest) -> Iterator[Cells]:
    _check_utf8(block, dialect)
    if not block.text:
        yield Cells(
            {position: pa.array([], pa.string()) for position in request.positions}, np.empty(0, int), block.ignored
        )
        return
    table = _table(block, dialect, named, width, request)
    one_line_each = len(table) == block.line_count
    lines = np.arange(len(table)) + block.first_line if one_line_each else dialect.records(block)[1]
    if len(lines) != len(table):
        raise DataError(f"{dialect.label}: the quotes after line {block.first_line} do not pair up into fields.")

    stray = np.zeros(len(table), bool)
    for name in table.column_names[len(request.positions) :]:
        stray |= ~_blank(table[name])
    columns = {position: whole(table.column(index)) for index, position in enumerate(request.positions)}
    empty = np.ones(len(table), bool)
    for column in sorted(columns.values(), key=lambda column: column.type != pa.float64()):
        empty = empty & _blank(column) if empty.any() else empty
    if stray.any():
        raise _too_many_fields(block, dialect, named, int(stray.argmax()))
    if empty.any():  # the columns in use are blank, but the others may not be
        starts = dialect.records(block)[0]
        rows = np.flatnonzero(empty)
        empty[rows] = [dialect.is_blank(block.text[starts[row] : starts[row + 1]]) for row in rows]
        columns, lines = {position: column.filter(~empty) for position, column in columns.items()}, lines[~empty]
    yield Cells(columns, lines, block.ignored)


def _table(block: Block, dialect: Dialect, named: int, width: int, request: ReadRequest) -> pa.Table:
    """The wanted columns, then those beyond the header. Numbers come parsed if every one of them is plain."""
    names = [str(position) for position in range(width)]
    longest = [width]

    def note_length(row: Any) -> str:
        longest.append(row.actual_columns)
        return "skip"

    def read(types: dict[str, pa.DataType]) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.py_buffer(block.text),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block.text) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                pad_short_rows=True,
                invalid_row_handler=note_length,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                default_column_type=pa.string(),
                include_columns=[*map(str, request.positions), *names[named:]],
                null_values=["", "NA"],
                decimal_point=request.decimal,
                check_utf8=False,
            ),
        )

    try:
        table = read({str(position): pa.float64() for position in request.numbers})
    except pa.ArrowInvalid:
        table = read({})
    return table if len(longest) == 1 else _table(block, dialect, named, max(longest), request)


def _check_utf8(block: Block, dialect: Dialect) -> None:
    try:
        if np.frombuffer(block.text, np.uint8).max(initial=0) > 127:
            block.text.decode()
    except UnicodeDecodeError as error:
        line = block.first_line + len((block.text[: error.start] + b".").splitlines()) - 1
        raise _not_in_encoding(dialect.label, "utf-8", f"line {line}") from None


def _blank(column: Any) -> Any:
    if column.null_count == len(column) or (column.type != pa.string() and not column.null_count):
        return np.full(len(column), column.null_count > 0)
    if column.type == pa.string():
        column = pc.equal(pc.utf8_trim(column, " \t\xa0\x1a\0"), "").fill_null(True)
        return whole(column).to_numpy(zero_copy_only=False)
    return whole(column).is_null().to_numpy(zero_copy_only=False)


def _too_many_fields(block: Block, dialect: Dialect, named: int, row: int) -> DataError:
    starts, lines = dialect.records(block)
    record = block.text[starts[row] : starts[row + 1]].decode(errors="replace").strip()
    return DataError(
        f"{dialect.label}: line {lines[row]} has more fields than the {named} that the header names\n"
        f"  line {lines[row]}   {printable(record, 100)}\n"
        "Put quotes round any text or number that holds the delimiter, or give the extra column a name."
    )
