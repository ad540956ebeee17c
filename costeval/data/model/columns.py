"""Working with the tables that pass between the steps.

Besides the columns that the plan asks for, each row carries two things for each source: its place, which is a file and
a line, and perhaps a cell error.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, whole
from costeval.data.model.column_id import ColumnId
from costeval.expressions import calendar
from costeval.expressions.evaluation import Values, evaluate
from costeval.expressions.spelling import as_text
from costeval.expressions.syntax import Node
from costeval.figures import exact

BLANK = "(blank)"
"""What messages and reports show for a missing value."""
LINE_BITS = 43
"""A place is one integer. Its line is in this many low bits, and its file's number is in those above."""
_NO_ROW = cast(Mask, np.False_)
"""A mask of no rows that costs nothing to make. It broadcasts like a full one, but cannot be indexed."""

Place = TypeVar("Place", int, Integers)


def file_and_line(place: Place) -> tuple[Place, Place]:
    """Return the file's number and the line, for one place or for an array of them."""
    return place >> LINE_BITS, place & ((1 << LINE_BITS) - 1)


def used_by(*nodes: Node | None) -> list[ColumnId]:
    """Return the columns that these bound expressions read, each once."""
    leaves = (leaf for node in nodes if node for leaf in node.walk())
    return list(dict.fromkeys(leaf.value for leaf in leaves if leaf.op == "bound column"))


def numbers(table: pa.Table, name: str) -> Array:
    """Return a column of doubles that a step has added for its own use, with NaN for what is missing."""
    return whole(table[name]).to_numpy(zero_copy_only=False)


def values(table: pa.Table, column_id: ColumnId) -> Values:
    """Return a column: doubles as NumPy's, with NaN for what is missing, and labels as Arrow's.

    A column that the table does not have yet is missing in every row.
    """
    if table.schema.get_field_index(column_id) < 0:
        return pa.nulls(len(table), pa.string()) if column_id.is_label else np.full(len(table), np.nan)
    column = whole(table[column_id])
    return column.to_numpy(zero_copy_only=False) if column.type == pa.float64() else column


def work_out(node: Node, table: pa.Table) -> Array:
    """Return a bound expression's value for each row."""
    return np.broadcast_to(evaluate(node, lambda leaf: values(table, leaf.value)), len(table))


def absent(column: Values) -> Mask:
    """Return which rows have no value, or a single False if every row has one."""
    if isinstance(column, np.ndarray):
        return np.isnan(column) if column.size and np.isnan(column.min()) else _NO_ROW
    return column.is_null().to_numpy(zero_copy_only=False) if column.null_count else _NO_ROW


def any_absent(columns: Iterable[Values]) -> Mask:
    """Return which rows have no value in one or more of the columns, or a single False if there are none."""
    found = _NO_ROW
    for column in columns:
        found = found | absent(column)
    return found


def sum_present(column: Array) -> float:
    """Return the sum of the numbers that are not missing."""
    total = column.sum()  # quicker than nansum, and right unless something is missing
    return total if np.isfinite(total) else np.nansum(column)


def shown(table: pa.Table, column_id: ColumnId, rows: Integers) -> list[str]:
    """Return a column's values in these rows, as a message prints them."""
    column = values(table, column_id)
    if not isinstance(column, np.ndarray):
        return [BLANK if text is None else text for text in as_text(column.take(rows)).to_pylist()]
    write = calendar.to_text if column_id.kind == "date" else exact
    return [BLANK if np.isnan(number) else write(number) for number in column[rows]]


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """Return the tables end to end, in one piece. A column that only some have, such as cell errors, is padded."""
    if len(tables) == 1:
        return tables[0]
    if any(not table.schema.equals(tables[0].schema) for table in tables):
        tables = [without_dictionaries(table) for table in tables]
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def without_dictionaries(table: pa.Table, keep_up_to: int = -1) -> pa.Table:
    """Return the table with its dictionary columns as plain text, except those of at most `keep_up_to` levels."""

    def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        labels = whole(column)
        return labels if len(labels.dictionary) <= keep_up_to else as_text(labels)

    return pa.table([decoded(column) for column in table.columns], table.column_names)
