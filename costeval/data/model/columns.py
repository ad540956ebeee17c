"""Working with the tables that pass between the steps.

Besides the columns that the plan asks for, each row carries two things for each source: its place, which is a file and
a line, and perhaps a cell error.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, whole
from costeval.data.model.column_id import ColumnId
from costeval.expressions import calendar
from costeval.expressions.evaluation import evaluate
from costeval.expressions.spelling import as_text
from costeval.expressions.syntax import Node
from costeval.figures import exact

LINE_BITS = 43


def file_and_line(place: Any) -> Any:
    return place >> LINE_BITS, place & ((1 << LINE_BITS) - 1)


def used_by(*nodes: Node | None) -> list[ColumnId]:
    return list(
        dict.fromkeys(leaf.value for node in nodes if node for leaf in node.walk() if leaf.op == "bound column")
    )


def numbers(table: pa.Table, name: str) -> Array:
    """Return a column of doubles that a step has added for its own use, with NaN for what is missing."""
    return whole(table[name]).to_numpy(zero_copy_only=False)


def values(table: pa.Table, column_id: ColumnId) -> Any:
    """Floats as NumPy, with NaN for missing; labels as Arrow. A column that is not there yet is all missing."""
    if table.schema.get_field_index(column_id) < 0:
        return pa.nulls(len(table), pa.string()) if column_id.is_label else np.full(len(table), np.nan)
    column = whole(table[column_id])
    return column.to_numpy(zero_copy_only=False) if column.type == pa.float64() else column


def work_out(node: Node, table: pa.Table) -> Any:
    return np.broadcast_to(evaluate(node, lambda leaf: values(table, leaf.value)), len(table))


def absent(column: Any) -> Any:
    """True where a value is missing, or just False if none is."""
    if isinstance(column, np.ndarray):
        return np.isnan(column) if column.size and np.isnan(column.min()) else np.False_
    return column.is_null().to_numpy(zero_copy_only=False) if column.null_count else np.False_


def sum_present(numbers: Any) -> Any:
    """The plain sum is quicker, and will do unless something is missing."""
    return total if np.isfinite(total := numbers.sum()) else np.nansum(numbers)


def any_absent(columns: Iterable[Any]) -> Any:
    found = np.False_
    for column in columns:
        found = found | absent(column)
    return found


def shown(table: pa.Table, column_id: ColumnId, rows: Any) -> list[str]:
    """Some values as a message prints them."""
    column = values(table, column_id)
    if not isinstance(column, np.ndarray):
        return ["(blank)" if text is None else text for text in as_text(column.take(rows)).to_pylist()]
    write = calendar.to_text if column_id.kind == "date" else exact
    return ["(blank)" if np.isnan(number) else write(number) for number in column[rows]]


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table, in one piece. Only some may have errors."""
    if len(tables) == 1:
        return tables[0]
    if any(not table.schema.equals(tables[0].schema) for table in tables):
        tables = [without_dictionaries(table) for table in tables]
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def without_dictionaries(table: pa.Table, but_up_to: int = -1) -> pa.Table:
    def plain(column: pa.ChunkedArray) -> Any:
        is_kept = not pa.types.is_dictionary(column.type) or len((column := whole(column)).dictionary) <= but_up_to
        return column if is_kept else as_text(column)

    return pa.table([*map(plain, table.columns)], table.column_names)
