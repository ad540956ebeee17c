"""Refusing a file that holds two tables, whose rows would be lost as titles or read under the wrong names."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa

from costeval.data.model.cell_errors import CellError
from costeval.data.read.cell_kinds import CellKind, kind_of
from costeval.data.read.header import names_of, normalised
from costeval.errors import DataError

_SUMMARY = re.compile(r"\b((sub)?totals?|sum\w*|gesamt\w*|average|avg|mean|count|min|max)\b", re.IGNORECASE)


def first_row_above(rows: Sequence[Sequence[str]], top: int, wanted: Collection[str]) -> int | None:
    """Return the first of the rows above the header, at `top`, that hold data and so cannot be titles."""
    above = rows[:top]
    for index, row in enumerate(above):  # an earlier header, with figures under a name that the config uses
        below = [later for later in range(index + 1, top) if any(cell.strip() for cell in above[later])][:2]
        positions = [at for at, cell in enumerate(row) if normalised(cell) in wanted]
        figures = [later for later in below if any(_is_number(above[later], at) for at in positions)]
        if figures and (len(figures) > 1 or len(names_of(row)) > 1):
            return figures[0]
    data = [index for index, row in enumerate(above) if _looks_like_data(row)]
    touches_header = data == [top - 1] and len(names_of(above[-1])) == len(names_of(rows[top]))
    return data[0] if len(data) > 1 or touches_header else None


def _is_number(row: Sequence[str], position: int) -> bool:
    return position < len(row) and kind_of(row[position]) == CellKind.NUMBER


def _looks_like_data(row: Sequence[str]) -> bool:
    """Return whether a row has two figures, or a date and a figure, and is no summary or upper tier of headings."""
    numbers = [cell.strip() for cell in row if kind_of(cell) == CellKind.NUMBER]
    starts_with_date = bool(row) and kind_of(row[0]) == CellKind.DATE
    if len(numbers) < (1 if starts_with_date else 2) or any(map(_SUMMARY.search, row)):
        return False
    are_years = all(re.fullmatch(r"(19|20)\d\d", number) for number in numbers)
    counts_columns = any(numbers == [str(first + step) for step in range(len(numbers))] for first in (0, 1))
    return not are_years and not (counts_columns and len(numbers) > 2)


def is_header(cells: Sequence[str], names: Collection[str]) -> bool:
    """Return whether a row inside the table is a header. `names` are the first header's, normalised."""
    filled = [name for name in map(normalised, cells) if name]
    known = {name for name in filled if name in names}
    has_figures = any(kind_of(name) == CellKind.NUMBER for name in filled if name not in names)
    has_words = any(kind_of(name) != CellKind.NUMBER for name in known)
    return len(known) >= min(len(names), 2) and has_words and not has_figures


def is_repeat(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Return whether a second header names the same columns as the first, in the same order."""
    return list(map(normalised, names_of(cells))) == list(map(normalised, header))


def repeat_errors(rows: Sequence[int], count: int) -> pa.Array | None:
    """Return the errors of the rows that repeat the header. They move no column, so `where` may leave them out."""
    if not rows:
        return None
    problem = "a second header stands among the rows"
    return CellError.SECOND_HEADER.at(problem, np.isin(np.arange(count), rows), [""] * len(rows))


def two_tables(label: str, unit: str, header_at: int, rows_at: int) -> DataError:
    return DataError(
        f"{label}: {unit} {header_at} is a second header, with rows of data above it from {unit} {rows_at}.\n"
        "Keep one table in each file or sheet, with one header above all its rows. "
        "A glob such as data/*.csv, or a list of sheets, stacks them by their columns' names."
    )
