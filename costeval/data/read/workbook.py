"""Excel and OpenDocument workbooks: choosing the sheets, and loading each whole, since they cannot be streamed."""

import zipfile
from collections.abc import Collection, Sequence
from typing import IO
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from costeval.data.read import formulas, header, opendocument
from costeval.data.read.files import File
from costeval.data.read.opendocument import Place
from costeval.data.read.reader import Reader
from costeval.data.read.sheet import Grid, Sheet, Span, texts_of
from costeval.errors import DataError, listing, suggest


def open_sheets(file: File, names: Sequence[str], skip_footer: int, wanted: Collection[str]) -> list[Reader]:
    """Return a reader for each of the named sheets or, if none is named, for the one that has the wanted columns."""
    with file.explained(), file.open() as stream:
        try:
            book = CalamineWorkbook.from_filelike(stream)
            chosen = [_named_sheet(book, name, file.label) for name in names] or [_fitting(book, wanted, file.label)]
            grids = {name: _grid(book, name, stream) for name in chosen}
        except (CalamineError, ElementTree.ParseError) as error:
            raise DataError(
                f"{file.label}: cannot be read as a workbook ({error}).\n"
                "If it is empty, damaged or has a password, save it again. If it is really text, set `format: csv`."
            ) from None
    if len(grids) < len(chosen):
        raise DataError(f"{file.label}: `sheet` names one sheet twice, in {listing(names)}.")
    return [
        Sheet(file, name, f"{file.label} (sheet {name})" if len(grids) > 1 else file.label, grid, skip_footer, wanted)
        for name, grid in grids.items()
    ]


def _sheet_names(book: CalamineWorkbook) -> list[str]:
    return [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


def _named_sheet(book: CalamineWorkbook, name: str, label: str) -> str:
    names = _sheet_names(book)
    if (found := header.position([header.tidy(sheet) for sheet in names], name, label)) is None:
        raise DataError(f'{label}: has no sheet "{name}", only {listing(names)}.{suggest(name, names)}')
    return names[found]


def _fitting(book: CalamineWorkbook, wanted: Collection[str], label: str) -> str:
    """Return the one visible sheet that has the most of the wanted names."""
    names = _sheet_names(book)
    hidden = {sheet.name for sheet in book.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible}
    if len(names) == 1 and not hidden:
        return names[0]
    choices = {name: _header_of(book, name, wanted) for name in names if name not in hidden}
    most = max((choice.matched for choice in choices.values()), default=0)
    fitting = [name for name, choice in choices.items() if (choice.matched == most if most else choice.width > 1)]
    if len(fitting) == 1 and (most or not wanted or not hidden):
        return fitting[0]
    if fitting and (most or not wanted):
        problem = f"the sheets {listing(fitting)} all fit"
    else:
        problem = f"no {'visible ' if hidden else ''}sheet has the config's columns"
    described = (f"{name} (hidden)" if name in hidden else name for name in names)
    raise DataError(
        f"{label}: {problem}.\nName one with `sheet`, or list several to stack; it has {listing(described)}."
    )


def _header_of(book: CalamineWorkbook, name: str, wanted: Collection[str]) -> header.Choice:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.to_python(skip_empty_area=False, nrows=header.SEARCHED_ROWS, preserve_errors=True, empty_as_none=True)
    left = sheet.start[1] if sheet.start else 0
    return header.choose([texts_of(row[left:]) for row in rows], wanted)


def _grid(book: CalamineWorkbook, name: str, stream: IO[bytes]) -> Grid:
    archive = zipfile.ZipFile(stream) if zipfile.is_zipfile(stream) else None
    uncalculated: list[Place] = []
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
        if archive and formulas.WORKBOOK in archive.namelist():
            uncalculated = formulas.uncalculated(archive, name)
    except MergedCellsNotSupported:  # OpenDocument
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged = list(opendocument.merged_ranges(archive, name)) if archive else []
        uncalculated = list(opendocument.uncalculated(archive, name)) if archive else []
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    left = sheet.start[1] if sheet.start else 0
    return Grid(
        [list(row[left:]) for row in rows],
        [Span(first, last, column - left) for (first, column), (last, _) in merged if last > first],
        [(row, column - left) for row, column in uncalculated],
    )
