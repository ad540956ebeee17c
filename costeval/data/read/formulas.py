"""Finding the formulas of an xlsx sheet that were never calculated.

A program that writes formulas cannot work them out. It stores no result, as openpyxl does, or a zero, as XlsxWriter
does, and marks the workbook to be calculated when it is opened. A spreadsheet program removes that mark as it saves.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from xml.etree import ElementTree

from costeval.data.read.opendocument import Place

WORKBOOK = "xl/workbook.xml"
_FORMULA_END = rb"(?:</(?:\w+:)?f>|<(?:\w+:)?f\b[^>]*/>)"
_WITHOUT_RESULT = _FORMULA_END + rb"(?!\s*<(?:\w+:)?v>[^<])"


def uncalculated(archive: zipfile.ZipFile, sheet: str) -> list[Place]:
    """Return the place of each formula that has no result, or only a stand-in for one."""
    book = ElementTree.fromstring(archive.read(WORKBOOK))
    awaits_calculation = any(
        settings.get("fullCalcOnLoad") in ("1", "true") or settings.get("calcOnSave") in ("0", "false")
        for settings in book.iterfind("{*}calcPr")
    )
    content = archive.read(_path_of(archive, book, sheet))
    if not re.search(_FORMULA_END if awaits_calculation else _WITHOUT_RESULT, content):
        return []
    empty: list[Place] = []
    zeros: list[Place] = []
    columns_with_results: set[int] = set()
    for places, cell in _formulas(content):
        result = cell.findtext("{*}v") or cell.findtext("{*}is/{*}t")
        if not result and cell.get("t") not in ("str", "inlineStr"):
            empty += places
        elif result == "0" and awaits_calculation:
            zeros += places
        else:
            columns_with_results.add(places[0][1])
    # A program that supplied the results in a column supplied its zeros too.
    return empty + [(row, column) for row, column in zeros if column not in columns_with_results]


def _path_of(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    entry = next(entry for entry in book.iterfind(".//{*}sheet") if entry.get("name") == sheet)
    relation = next(value for name, value in entry.items() if name.endswith("}id"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(entry.get("Target", "") for entry in relations if entry.get("Id") == relation)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _formulas(content: bytes) -> Iterator[tuple[list[Place], ElementTree.Element]]:
    """Yield each cell with a formula, and the places that it fills: several, for an array formula."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if element.tag.rpartition("}")[2] == "row":
            row, column = int(element.get("r", row + 2)) - 1, -1
            for cell in element.iterfind("{*}c"):
                column = _place(name)[1] if (name := cell.get("r")) else column + 1
                if (formula := cell.find("{*}f")) is not None:
                    spread = formula.get("ref", "") if formula.get("t") == "array" else ""
                    last_row, last_column = _place(spread.rpartition(":")[2]) if spread else (row, column)
                    yield list(product(range(row, last_row + 1), range(column, last_column + 1))), cell
            element.clear()


def _place(name: str) -> Place:
    """Return the row and column of a name such as B7."""
    letters = name.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(name[len(letters) :]) - 1, column - 1
