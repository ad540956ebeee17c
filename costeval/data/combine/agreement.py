"""What the long layout and `sum_by` share: rows that become one must agree."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.model.column_id import MAIN_PLACE, ColumnId
from costeval.data.model.keys import levels_of
from costeval.data.model.violations import Places


def first_where(broken: Any, codes: Integers, count: int) -> tuple[Any, Integers]:
    """Which groups have a broken row, and the first such row of each of them."""
    first = np.full(count, -1)
    rows = np.flatnonzero(broken)[::-1]
    first[codes[rows]] = rows
    return first >= 0, first[first >= 0]


def disagreements(
    table: pa.Table,
    column_ids: Iterable[ColumnId],
    codes: Integers,
    leaders: Integers,
    counted: Any,
    error: CellError,
    places: Places,
) -> Iterator[pa.Array]:
    """A cell error for each group in which a counted row differs from the group's leading row."""
    leader = leaders[codes]
    for column_id in column_ids:
        column = columns.values(table, column_id)
        if isinstance(column, np.ndarray):
            differs = column != (led := column[leader])
            differs = differs & ~(np.isnan(column) & np.isnan(led)) if differs.any() else differs
        else:
            differs = (labels := levels_of(column)[0]) != labels[leader]
        if (differs := differs & counted).any():
            groups, rows = first_where(differs, codes, len(leaders))
            source = column_id.place
            place = pc.coalesce(whole(table[source]), whole(table[MAIN_PLACE])).to_numpy()
            pairs = zip(
                columns.shown(table, column_id, leader[rows]), columns.shown(table, column_id, rows), rows, strict=True
            )
            texts = [
                f"{a}, but {b} on {places.words(place[row], places.label(place[leader[row]]))}" for a, b, row in pairs
            ]
            yield error.at(column_id.name, groups, texts)
