"""The table on one sheet of a workbook."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from python_calamine import CellError

from costeval.data.model.line_count import LineCount
from costeval.data.read import header, second_header
from costeval.data.read.files import File
from costeval.data.read.objects import column_of
from costeval.data.read.opendocument import Place
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError, printable


class Span(NamedTuple):
    """A cell that is merged down several rows."""

    first_row: int
    last_row: int
    column: int


class Grid(NamedTuple):
    """A sheet from its first row, so that an index is a row number, and from its first column that holds anything."""

    rows: list[list[object]]
    spans: list[Span]
    uncalculated: list[Place]
    """The formulas that were never calculated."""


class Sheet(Reader):
    points_are_decimal = False

    def __init__(
        self, file: File, name: str, label: str, grid: Grid, skip_footer: int, wanted: Collection[str]
    ) -> None:
        self.file, self.sheet, self.label = file, name, label
        rows = grid.rows
        if not rows:
            raise DataError(f"{self.label}: the sheet is empty: it has no header and no rows.")
        head = [texts_of(row) for row in rows[: header.SEARCHED_ROWS]]
        top = header.choose(head, wanted).row
        if (above := second_header.first_row_above(head, top, wanted)) is not None:
            raise second_header.two_tables(self.label, self.unit, top + 1, above + 1)
        self.header = header.names_of(head[top])
        _fill_down(grid, top)

        filled = [index for index in range(top + 1, len(rows)) if not _is_blank_row(rows[index])]
        notes: dict[int, str] = {}
        while filled and (len(notes) < skip_footer or self._is_note(rows, filled[-1])):
            index = filled.pop()
            notes[index] = " ".join(texts_of(rows[index])).strip()
        self.ignored = tuple(reversed(notes.values()))
        self.rows = [rows[index] for index in filled]
        self.lines = np.array(filled, np.int64) + 1
        self.estimate = len(filled)
        self.repeated_headers = self._repeated_headers()

        footer_start = min(notes) if skip_footer and notes else np.inf
        self.uncalculated = [(row, column) for row, column in grid.uncalculated if top < row < footer_start]
        titles = sum(not _is_blank_row(row) for row in rows[:top])
        blanks = sum(map(_is_blank_row, rows[:top] + rows[top + 1 :]))
        self.line_count = LineCount(titles, 1, len(filled), blanks, len(notes))

    def _is_note(self, rows: list[list[object]], index: int) -> bool:
        """Return whether a row is one cell of words. A lone word straight under the table is more likely a row."""
        first, *others = [cell for cell in rows[index] if not _is_blank(cell)]
        if len(self.header) < 2 or others or not isinstance(first, str) or re.search(r"\d", first):
            return False
        return len(first.split()) > 2 or _is_blank_row(rows[index - 1]) or first.endswith((".", ":"))

    def _repeated_headers(self) -> list[int]:
        """Return the rows that repeat the header, and raise at one that names other columns."""
        names = set(map(header.normalised, self.header))
        repeats = []
        for index, row in enumerate(self.rows):
            has_heading = any(isinstance(cell, str) and cell.strip().casefold() in names for cell in row)
            if has_heading and second_header.is_header(texts := texts_of(row), names):
                if not second_header.is_repeat(texts, self.header):
                    raise second_header.two_tables(self.label, self.unit, self.lines[index], self.lines[0])
                repeats.append(index)
        return repeats

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        self._refuse_uncalculated(set(request.used))
        errors = second_header.repeat_errors(self.repeated_headers, len(self.rows))
        for start in range(0, max(len(self.rows), 1), request.rows):
            part = slice(start, start + request.rows)
            columns = {at: column_of([_plain(row[at]) for row in self.rows[part]]) for at in request.positions}
            cells = Cells(columns, self.lines[part], errors=None if errors is None else errors[part])
            is_last = part.stop >= len(self.rows)
            yield in_hand(cells._replace(ignored=self.ignored, line_count=self.line_count) if is_last else cells)

    def _refuse_uncalculated(self, used: Collection[int]) -> None:
        if found := sorted((row, column) for row, column in self.uncalculated if column in used):
            row, column = found[0]
            raise DataError(
                f'{self.label}: column "{printable(self.header[column])}" has a formula that was never calculated, '
                f"first on row {row + 1}.\n"
                "Open the workbook in a spreadsheet program, recalculate it and save it, or write values in place of "
                "the formulas. If the row is not data, leave it out with `skip_footer`."
            )


def _fill_down(grid: Grid, top: int) -> None:
    """Copy each merged cell of the table into all its rows. It is shown in each, but stored only in the first."""
    for first, last, column in grid.spans:
        if first > top and 0 <= column < len(grid.rows[top]):
            for row in grid.rows[first + 1 : last + 1]:
                if not _is_blank_row(row):
                    row[column] = grid.rows[first][column]


def _plain(cell: object) -> object:
    return cell.value or "#ERROR" if type(cell) is CellError else cell


def _is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _is_blank_row(row: Sequence[object]) -> bool:
    return all(map(_is_blank, row))


def texts_of(row: Sequence[object]) -> list[str]:
    """Return a row's cells as text, as they would be in a CSV file."""

    def text(cell: object) -> str:
        if isinstance(cell, float):
            return str(cell).removesuffix(".0")
        return "" if cell is None else str(_plain(cell))

    return [text(cell) for cell in row]
