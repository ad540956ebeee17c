"""Rows with fewer fields than the header names.

Such a row has either left off empty fields at its end, which is harmless, or lost one from its middle, which moves the
later ones into the wrong columns. It is safe only if its last fields could not have come from the next columns along.
"""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, Mask
from costeval.data.model.cell_errors import CellError
from costeval.data.read.cell_kinds import CellKind, kinds_of
from costeval.data.read.reader import Cells

_REMARKS = re.compile(r"remark|comment|(?<![a-z])notes?(?![a-z])|memo|bemerk|kommentar|opmerking", re.IGNORECASE)


def column_kinds(header: Sequence[str], all_cells: Iterable[Cells]) -> list[int]:
    """Return the kinds of cell in each column of a whole file. One that is always empty might hold anything."""
    kinds = [0] * len(header)
    for cells in all_cells:
        for position, column in cells.columns.items():
            kinds[position] |= int(np.bitwise_or.reduce(kinds_of(column)))
    unknown = [CellKind.TEXT if _REMARKS.search(name) else CellKind.ANY for name in header]
    return [seen or int(default) for seen, default in zip(kinds, unknown, strict=True)]


def may_have_moved(columns: Mapping[int, pa.Array], counts: Integers, last_used: int, kinds: Sequence[int]) -> Mask:
    """Return which short rows also read well with a field lost at or before the last value that is used.

    `columns` holds the text of all but the header's last column, and `counts` the number of fields in each row.
    """
    fits = np.ones(len(counts), bool)
    decided = np.zeros(len(counts), bool)
    for position in reversed(range(counts.max())):
        found = kinds_of(columns[position])
        is_filled = (found != CellKind.BLANK) & (position < counts) & ~decided
        fits &= ~is_filled | (found & kinds[position + 1] > 0)
        if position <= last_used:
            decided |= is_filled
        if (decided | ~fits).all():
            break
    return fits & decided


def short_row_errors(rows: Mask, counts: Integers, named: int) -> pa.Array | None:
    """Return the errors of the masked rows, which have these numbers of fields."""
    if not rows.any():
        return None
    details = [f"{count} of {named} fields" for count in counts.tolist()]
    return CellError.SHORT_ROW.at(f"rows must have all {named} fields that the header names", rows, details)
