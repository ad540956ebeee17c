"""What calamine does not report of an OpenDocument sheet: its merged cells, and formulas without a result."""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_RESULTS = [_OFFICE + name for name in ("value", "string-value", "date-value", "time-value", "boolean-value")]

Place = tuple[int, int]
"""A cell's row and column, from 0."""


def merged_ranges(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[Place, Place]]:
    """Yield the first and last place of each cell that spans several rows."""
    for (row, column), cell in _cells(archive, sheet, rb"""number-rows-spanned=["'](?!1["'])"""):
        if (rows := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
            yield (row, column), (row + rows - 1, column)


def uncalculated(archive: zipfile.ZipFile, sheet: str) -> Iterator[Place]:
    """Yield the place of each formula that has no result."""
    for place, cell in _cells(archive, sheet, rb":formula="):
        if cell.get(f"{_TABLE}formula") and not len(cell) and all(cell.get(result) is None for result in _RESULTS):
            yield place


def _cells(archive: zipfile.ZipFile, sheet: str, sign: bytes) -> Iterator[tuple[Place, ElementTree.Element]]:
    """Yield the sheet's cells, unless the document nowhere matches `sign`, which spares most a slow walk."""
    content = archive.read("content.xml")
    if not re.search(sign, content):
        return
    name, row, column = None, 0, 0
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        tag = event, element.tag.removeprefix(_TABLE)
        if tag == ("start", "table"):
            name, row = element.get(f"{_TABLE}name"), 0
        elif tag == ("end", "table-row"):
            row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            element.clear()
        elif tag in (("end", "table-cell"), ("end", "covered-table-cell")):
            if name == sheet:
                yield (row, column), element
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
