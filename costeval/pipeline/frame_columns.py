"""The columns of a frame in memory, for a cost rule that is used without a run."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from costeval.arrays import Array, floats, whole
from costeval.data.model.column_id import ColumnId, Kind
from costeval.data.parse.cells import Formats
from costeval.data.parse.dates import to_dates
from costeval.data.parse.labels import to_labels
from costeval.data.parse.numbers import as_typed
from costeval.errors import DataError
from costeval.expressions.syntax import ExpressionError, Node
from costeval.figures import count


def as_numbers(given: ArrayLike, subject: str) -> Array:
    """Return one line of doubles. A table of one column counts as a line."""
    try:
        numbers = np.asarray(given, float)
    except (TypeError, ValueError) as error:
        raise DataError(f"{subject} must hold numbers: {error}") from None
    if numbers.ndim > 1 and numbers.size != len(numbers):
        raise DataError(f"{subject} must have one number for each row, but its shape is {numbers.shape}.")
    return numbers.reshape(-1)


def precision_of(given: ArrayLike) -> float:
    """Return the precision of floats that are narrower than doubles, or else 0."""
    kind = np.asarray(given).dtype
    return float(np.finfo(kind).eps) if kind.kind == "f" and kind.itemsize < 8 else 0.0


class FrameColumns:
    """A pandas, Polars or Arrow table, or a dict of arrays. Anything else has no columns."""

    def __init__(self, data: object, length: int) -> None:
        self._data, self._length = cast(Mapping[str, ArrayLike], data), length
        names = data if isinstance(data, Mapping) else getattr(data, "columns", [])
        self.names: list[str] = data.column_names if isinstance(data, pa.Table) else list(names)

    def has(self, name: str) -> bool:
        return name in self.names

    def guessed_kind(self, name: str) -> str:
        stored = self._arrow(name).type if self.has(name) else pa.float64()
        if pa.types.is_temporal(stored):
            return "date"
        if pa.types.is_boolean(stored):
            return "truth"
        return "number" if pa.types.is_integer(stored) or pa.types.is_floating(stored) else "text"

    def column(self, name: str, kind: str) -> Node:
        if not self.has(name):
            raise ExpressionError(f'`data` has no column "{name}"')
        return Node("bound column", value=ColumnId(0, cast(Kind, kind), name), kind=kind)

    def read_date(self, parts: tuple[Node, ...]) -> Node:
        raise ExpressionError("here a date cannot be put together from pieces; give a column of dates")

    def rounding(self, column_id: ColumnId) -> float:
        return 0.0

    def values(self, column_id: ColumnId) -> Array | pa.Array:
        """Return a column as expressions take it: numbers, truths and dates as doubles, and labels as Arrow text."""
        subject = f'Column "{column_id.name}"'
        if column_id.is_label:
            found = to_labels(self._arrow(column_id.name))
        elif column_id.kind == "date":
            found = to_dates(self._arrow(column_id.name), Formats(), None).values
        elif precision_of(self._data[column_id.name]):
            found = floats(as_typed(self._arrow(column_id.name)))
        else:
            found = as_numbers(self._data[column_id.name], subject)
        if len(found) != self._length:
            raise DataError(f"{subject} has {count(len(found), 'row')}, and `actual` has {self._length:,}.")
        return found

    def _arrow(self, name: str) -> pa.Array:
        return whole(pa.table({name: self._data[name]})[name])
