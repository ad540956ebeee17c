"""The levels of the column or segment that a fit goes `by`."""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.keys import levels_of
from costeval.expressions.spelling import as_text
from costeval.measures.values import Value


class Levels(NamedTuple):
    codes: Integers
    labels: list[str | None]
    """The label that each code stands for. None is the blank level."""

    @classmethod
    def of(cls, table: pa.Table, column_id: ColumnId) -> "Levels":
        codes, labels = levels_of(columns.values(table, column_id))
        return cls(codes.astype(np.int64, copy=False), as_text(labels).to_pylist())

    def in_order(self) -> "Levels":
        """Return the same levels with numbers first, by their value, then text, and then the blank."""

        def place(code: int) -> tuple[bool, float, str]:
            label = self.labels[code]
            number = Value(label or "").number
            return label is None, math.inf if number is None else number, label or ""

        order = sorted(range(len(self.labels)), key=place)
        return Levels(np.argsort(order)[self.codes], [self.labels[code] for code in order])
