"""Excel and OpenDocument workbooks. A sheet is read whole: these formats cannot be streamed, and end at 1M rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import IO, Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, MergedCellsNotSupported, SheetTypeEnum

from costeval.config.sources import Source
from costeval.data.read import header
from costeval.data.read.files import File
from costeval.data.read.objects import column_of
from costeval.data.read.opendocument import merged_ranges
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError, listing, suggest

Span = tuple[int, int, int]
"""Merged cells: the first row, the last row and the column."""


class Workbook(Reader):
    points_are_decimal = False

    def __init__(self, file: File, source: Source, sheet: str | None, wanted: Collection[str]) -> None:
        self.file, self.label = file, file.label
        with file.explained(), file.open() as stream:
            try:
                book = CalamineWorkbook.from_filelike(stream)
                rows, spans = _cells(book, self._sheet(book, sheet, wanted), None, stream)
            except CalamineError as error:
                raise DataError(
                    f"{self.label}: cannot be read as a workbook ({error}).\n"
                    "If it is empty, damaged or has a password, save it again. If it is really text, set `format: csv`."
                ) from None
        if not rows:
            raise DataError(f"{self.label}: the sheet is empty: it has no header and no rows.")
        top = header.choose(_texts(rows[: header.SEARCHED_ROWS]), wanted)[0]
        self.header = header.names_of(_texts(rows[top : top + 1])[0])
        _fill_down(rows, spans, top)
        filled = [index for index in range(top + 1, len(rows)) if not all(map(_is_blank, rows[index]))]
        ignored: list[str] = []
        while filled and (len(ignored) < source.skip_footer or self._is_note(rows, filled)):
            ignored.insert(0, " ".join(_texts([rows[filled.pop()]])[0]).strip())
        self.ignored = tuple(ignored)
        self.rows = [rows[index] for index in filled]
        self.lines = np.array(filled, np.int64) + 1
        self.estimate = len(filled)

    def _sheet(self, book: CalamineWorkbook, name: str | None, wanted: Collection[str]) -> str:
        names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if name is not None:
            if (found := header.position([header.tidy(sheet) for sheet in names], name, self.label)) is None:
                raise DataError(f'{self.label}: has no sheet "{name}", only {listing(names)}.{suggest(name, names)}')
            return names[found]
        if len(names) == 1:
            return names[0]
        heads = {name: _texts(_cells(book, name, header.SEARCHED_ROWS)[0]) for name in names}
        fits = {name: header.choose(rows, wanted)[1] for name, rows in heads.items()}
        most = max((fit[0] for fit in fits.values()), default=0)
        fitting = [name for name, (matched, width) in fits.items() if (matched == most if most else width > 1)]
        if len(fitting) != 1:
            problem = (
                f"the sheets {listing(fitting)} all fit" if most or not wanted else "no sheet has the config's columns"
            )
            raise DataError(f"{self.label}: {problem}.\nName one with `sheet`; it has {listing(names)}.")
        return fitting[0]

    def _is_note(self, rows: list[list[Any]], filled: list[int]) -> bool:
        """One cell of words. A lone word straight under the table is more likely a row that lacks its figures."""
        cells = [cell for cell in rows[filled[-1]] if not _is_blank(cell)]
        if len(self.header) < 2 or len(cells) > 1 or not isinstance(cells[0], str) or re.search(r"\d", cells[0]):
            return False
        return len(cells[0].split()) > 2 or all(map(_is_blank, rows[filled[-1] - 1])) or cells[0].endswith((".", ":"))

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        for start in range(0, max(len(self.rows), 1), request.rows):
            rows = self.rows[start : start + request.rows]
            columns = {at: column_of([_plain(row[at]) for row in rows]) for at in request.positions}
            last = start + request.rows >= len(self.rows)
            yield in_hand(Cells(columns, self.lines[start : start + request.rows], self.ignored if last else ()))


def _cells(
    book: CalamineWorkbook, name: str, most: int | None, stream: IO[bytes] | None = None
) -> tuple[list[list[Any]], list[Span]]:
    """From the sheet's first row, so that an index is a row number, and from its first column that holds anything."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = list(merged_ranges(stream, name)) if stream else []
    rows = sheet.to_python(skip_empty_area=False, nrows=most, preserve_errors=True, empty_as_none=True)
    left = sheet.start[1] if sheet.start else 0
    spans = [(first, last, column - left) for (first, column), (last, _) in merged if last > first]
    return [row[left:] for row in rows] if left else rows, spans


def _fill_down(rows: list[list[Any]], spans: list[Span], top: int) -> None:
    """A cell that is merged down several rows of the table is shown for each of them, but stored in the first."""
    for first, last, column in spans:
        for row in rows[first + 1 : last + 1] if first > top and 0 <= column < len(rows[top]) else ():
            if not all(map(_is_blank, row)):
                row[column] = rows[first][column]


def _plain(cell: Any) -> Any:
    return cell.value or "#ERROR" if type(cell) is CellError else cell


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _texts(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    def text(cell: Any) -> str:
        return "" if cell is None else str(cell).removesuffix(".0") if isinstance(cell, float) else str(_plain(cell))

    return [[text(cell) for cell in row] for row in rows]
