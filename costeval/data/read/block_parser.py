"""Parsing a block of delimited text into cells, with every line of it accounted for."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from costeval.arrays import Integers, Mask, floats, mask, whole
from costeval.data.model.line_count import LineCount
from costeval.data.read import second_header, short_rows
from costeval.data.read.fields import Fields
from costeval.data.read.header import normalised
from costeval.data.read.reader import Cells, ReadRequest
from costeval.data.read.records import Block, Dialect, Text
from costeval.data.read.split_lines import split_lines
from costeval.data.read.text import not_in_encoding
from costeval.errors import DataError, printable

COMPILED_FROM_BYTES = 400 << 20
"""The size of file from which the compiled parser pays for loading Numba. Less will do if that is loaded already."""
_PROBED_COLUMNS = 4
Columns = dict[int, pa.Array]
ColumnKinds = Callable[[], Sequence[int]]
"""Gives the kinds of cell in each column of the whole file. It is called only if a row is short."""


@dataclass(frozen=True)
class BlockParser:
    dialect: Dialect
    header: list[str]
    width: int
    """How many fields most rows have: more than the header names, if they end in a delimiter."""
    first_line: int
    """The line after the header."""
    request: ReadRequest
    file_bytes: float
    """About how much text the whole file has."""

    def parse(self, block: Block, kinds: ColumnKinds) -> Iterator[Cells]:
        self._check_utf8(block)
        if not block.text:
            columns = {position: pa.array([], pa.string()) for position in self.request.positions}
            cells = Cells(columns, np.empty(0, np.int64), line_count=LineCount(blanks=block.lines))
        else:
            cells = self._even_rows(block) or self._uneven_rows(block, kinds)
        if repeats := self._repeated_headers(block, cells):
            errors = [second_header.repeat_errors(repeats, len(cells.lines)), cells.errors]
            cells = cells._replace(errors=pc.coalesce(*(column for column in errors if column is not None)))
        yield cells._replace(ignored=block.notes, text=block.text, line_count=cells.line_count + block.around)

    def _even_rows(self, block: Block) -> Cells | None:
        """Return the cells of a block whose records all have the usual fields, none blank; or None for any other."""
        beyond = range(len(self.header), self.width)
        if block.lines * self.width > 4 * len(block.text):  # mostly blank lines, which would each fill a whole row
            return None
        positions, numbers = [*self.request.positions, *beyond], self.request.numbers
        try:
            columns = self._read_compiled(block, positions) or self._read(block.text, self.width, positions, numbers)
        except pa.ArrowInvalid:
            return None
        if not all(_blank(columns.pop(position)).all() for position in beyond) or _has_blank_row(columns.values()):
            return None
        count = len(next(iter(columns.values())))
        lines = np.arange(count) + block.first_line if count == block.lines else self.dialect.records(block).lines
        if len(lines) != count:
            raise self._unpaired_quotes(block)
        return Cells(columns, lines, line_count=LineCount(rows=block.lines))

    def _uneven_rows(self, block: Block, kinds: ColumnKinds) -> Cells:
        fields, named = Fields(block, self.dialect), len(self.header)
        if (too_long := ~fields.are_blank(fields.end_of_field(named), fields.ends)).any():
            raise self._too_many_fields(fields, int(too_long.argmax()))
        kept = ~fields.are_blank(fields.starts, fields.ends)
        columns = self._read_evened(fields, kept, self.request.positions, self.request.numbers)
        counts, errors = self._field_counts(fields), None
        if self.request.used and (short := kept & (counts < named)).any():
            texts = self._read_evened(fields, short, range(counts[short].max()), ())
            short[short] = short_rows.may_have_moved(texts, counts[short], max(self.request.used), kinds())
            errors = short_rows.short_row_errors(short[kept], counts[short], named)
        spans = np.diff(fields.lines, append=block.first_line + block.lines)
        line_count = LineCount(rows=int(spans[kept].sum()), blanks=int(spans[~kept].sum()))
        return Cells(columns, fields.lines[kept], errors=errors, line_count=line_count)

    def has_short_rows(self, fields: Fields) -> bool:
        short = self._field_counts(fields) < len(self.header)
        return bool(short.any() and not fields.are_blank(fields.starts[short], fields.ends[short]).all())

    def _field_counts(self, fields: Fields) -> Integers:
        """Return the number of fields in each record, less the empty last one that a trailing delimiter makes."""
        if self.width == len(self.header):
            return fields.counts
        last_starts = np.where(fields.counts > 1, fields.end_of_field(fields.counts - 1), fields.ends)
        return fields.counts - (fields.are_blank(last_starts, fields.ends) & (fields.counts > 1))

    def _read_evened(self, fields: Fields, kept: Mask, positions: Sequence[int], numbers: Collection[int]) -> Columns:
        if not kept.any():
            return {position: pa.array([], pa.string()) for position in positions}
        width = max(positions) + 1
        try:
            columns = self._read(fields.evened(kept, width), width + 1, positions, numbers)
        except pa.ArrowInvalid:
            raise self._unpaired_quotes(fields.block) from None
        if len(columns[positions[0]]) != kept.sum():
            raise self._unpaired_quotes(fields.block)
        return columns

    def _read_compiled(self, block: Block, positions: Sequence[int]) -> Columns | None:
        least = COMPILED_FROM_BYTES / 8 if "numba" in sys.modules else COMPILED_FROM_BYTES
        if self.file_bytes < least or not self.request.numbers or not find_spec("numba"):
            return None
        from costeval.data.read.plain_rows import read_plain_rows

        request = self.request
        return read_plain_rows(block, self.dialect.delimiter, self.width, positions, request.numbers, request.decimal)

    def _read(self, text: Text, width: int, positions: Sequence[int], numbers: Collection[int]) -> Columns:
        """Return some columns of records that each have `width` fields. Numbers come parsed if all are plain."""
        types = {str(position): pa.float64() if position in numbers else pa.string() for position in positions}
        names = [str(position) for position in range(width)]
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.dialect.delimiter, newlines_in_values=True, ignore_empty_lines=False
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=["", "NA"],
                    decimal_point=self.request.decimal,
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            if not numbers:
                raise
            return self._read(text, width, positions, ())
        return dict(zip(positions, map(whole, table.columns), strict=True))

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(map(normalised, self.header))

    def _repeated_headers(self, block: Block, cells: Cells) -> list[int]:
        """Return the rows that repeat the header, and raise at one that names other columns."""
        suspects = np.flatnonzero(self._hold_headings(cells)).tolist()
        if not suspects:
            return []
        starts, lines = self.dialect.records(block)
        repeats = []
        for row, record in zip(suspects, np.searchsorted(lines, cells.lines[suspects]), strict=True):
            texts = self._split(block.text[starts[record] : starts[record + 1]].decode())
            if second_header.is_header(texts, self._names):
                if not second_header.is_repeat(texts, self.header):
                    raise second_header.two_tables(self.dialect.label, "line", lines[record], self.first_line)
                repeats.append(row)
        return repeats

    def _hold_headings(self, cells: Cells) -> Mask:
        """Return the rows that may be headers. Where a header stands, columns of numbers have come as text."""
        columns = {at: cells.columns[at] for at in sorted(self.request.numbers) or self.request.positions[:2]}
        if all(column.type == pa.float64() for column in columns.values()):
            if all(self.header[position].isdecimal() for position in columns):  # as when years head the columns
                return np.logical_and.reduce([floats(columns[at]) == float(self.header[at]) for at in columns])
            return np.zeros(len(cells.lines), bool)
        probed = list(columns.values())[:_PROBED_COLUMNS]
        words = [name.lower() for at, name in enumerate(self.header) if not name.isdecimal() or at == min(columns)]
        lowered = (pc.utf8_lower(pc.utf8_trim_whitespace(column)) for column in probed)
        return np.logical_or.reduce([mask(pc.is_in(column, pa.array(words, pa.string()))) for column in lowered])

    def _split(self, record: str) -> list[str]:
        return split_lines(record.splitlines(keepends=True), self.dialect.delimiter)[0].cells

    def _check_utf8(self, block: Block) -> None:
        try:
            if np.frombuffer(block.text, np.uint8).max(initial=0) > 127:
                block.text.decode()
        except UnicodeDecodeError as error:
            line = block.first_line + len((block.text[: error.start] + b".").splitlines()) - 1
            raise not_in_encoding(self.dialect.label, "utf-8", f"line {line}") from None

    def _unpaired_quotes(self, block: Block) -> DataError:
        return DataError(f"{self.dialect.label}: the quotes after line {block.first_line} do not pair up into fields.")

    def _too_many_fields(self, fields: Fields, record: int) -> DataError:
        """Return the error for a long record. Its first line, which is kept after the run, holds none of the row."""
        label, line, text = self.dialect.label, fields.lines[record], fields.text_of(record).strip()
        if second_header.is_header(self._split(text), self._names):
            return second_header.two_tables(label, "line", line, self.first_line)
        return DataError(
            f"{label}: line {line} has more fields than the {len(self.header)} that the header names\n"
            f"  line {line}   {printable(text, 100)}\n"
            "Put quotes round any text or number that holds the delimiter, or give the extra column a name."
        )


def _has_blank_row(columns: Collection[pa.Array]) -> bool:
    """Return whether some row is blank in all these columns. Numbers are looked at first, which mostly settles it."""
    blank = np.ones(1, bool)
    for column in sorted(columns, key=lambda column: column.type != pa.float64()):
        blank = blank & _blank(column)
        if not blank.any():
            return False
    return True


def _blank(column: pa.Array) -> Mask:
    if column.type == pa.string():
        return mask(pc.equal(pc.utf8_trim(column, " \t\xa0\x1a\0"), ""))
    return mask(column.is_null()) if column.null_count else np.zeros(len(column), bool)
