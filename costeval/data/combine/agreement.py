"""Checking that rows agree before the long layout or `sum_by` makes one row of them."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Integers, Mask, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError
from costeval.data.model.column_id import MAIN_PLACE, ColumnId
from costeval.data.model.keys import levels_of
from costeval.data.model.violations import Places
from costeval.expressions.evaluation import Values


def first_where(broken: Mask, codes: Integers, count: int) -> tuple[Mask, Integers]:
    """Return which of `count` groups have a broken row, and the first such row of each of those."""
    first = np.full(count, -1)
    rows = np.flatnonzero(broken)[::-1]  # backwards, so that a group's first row is written last
    first[codes[rows]] = rows
    return first >= 0, first[first >= 0]


def disagreements(
    table: pa.Table,
    column_ids: Iterable[ColumnId],
    codes: Integers,
    leaders: Integers,
    counted: Mask,
    error: CellError,
    places: Places,
) -> Iterator[pa.Array]:
    """Yield, column by column, a cell error for each group in which a counted row differs from the leading row.

    `codes` gives each row's group, and `leaders` each group's leading row.
    """
    leader_of = leaders[codes]
    for column_id in column_ids:
        differs = _differs_from_leader(columns.values(table, column_id), leader_of) & counted
        if not differs.any():
            continue
        groups, rows = first_where(differs, codes, len(leaders))
        place_of = pc.coalesce(whole(table[column_id.place]), whole(table[MAIN_PLACE])).to_numpy()
        expected = columns.shown(table, column_id, leader_of[rows])
        found = columns.shown(table, column_id, rows)
        texts = []
        for row, leading_value, value in zip(rows, expected, found, strict=True):
            leading_file = places.label(place_of[leader_of[row]])
            texts.append(f"{leading_value}, but {value} on {places.words(place_of[row], leading_file)}")
        yield error.at(column_id.name, groups, texts)


def _differs_from_leader(column: Values, leader_of: Integers) -> Mask:
    """Return which rows hold another value than their leading row does. Two missing values agree."""
    if not isinstance(column, np.ndarray):
        level_codes = levels_of(column)[0]
        return level_codes != level_codes[leader_of]
    leading = column[leader_of]
    differs = column != leading
    if differs.any():
        differs &= ~(np.isnan(column) & np.isnan(leading))
    return differs
