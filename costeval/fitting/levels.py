"""The levels of the column or segment that a fit goes `by`."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.keys import levels_of
from costeval.expressions.spelling import as_text


class Levels(NamedTuple):
    codes: Integers
    labels: list[str | None]
    """The label that each code stands for. None is the blank level."""

    @classmethod
    def of(cls, table: pa.Table, column_id: ColumnId) -> "Levels":
        codes, labels = levels_of(columns.values(table, column_id))
        return cls(codes.astype(np.int64, copy=False), as_text(labels).to_pylist())

    def sort(self, rows: Integers) -> Integers:
        """Return these rows in the order of their codes, which sort fastest in the smallest type that holds them."""
        return rows[np.argsort(self.codes[rows].astype(np.min_scalar_type(len(self.labels))), kind="stable")]
