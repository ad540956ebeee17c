"""The merged cells of an OpenDocument sheet, which calamine does not report."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_ranges(stream: IO[bytes], sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """The first and last (row, column) of each cell that spans several rows."""
    with zipfile.ZipFile(stream) as archive:
        content = archive.read("content.xml")
    if not re.search(rb"""number-rows-spanned=["'](?!1["'])""", content):
        return
    name, row, column = None, 0, 0
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        tag = event, element.tag.removeprefix(_TABLE)
        if tag == ("start", "table"):
            name, row = element.get(f"{_TABLE}name"), 0
        elif tag == ("end", "table-row"):
            row, column = row + int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            element.clear()
        elif tag in (("start", "table-cell"), ("start", "covered-table-cell")):
            if name == sheet and (rows := int(element.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                yield (row, column), (row + rows - 1, column)
            column += int(element.get(f"{_TABLE}number-columns-repeated", 1))
