"""A part: rows that are ready to score, with the count of those that were left out on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, even_size
from costeval.data.model import columns
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.measures.rows import Rows, broadcast

MATRICES = ("predicted", "gap", "tolerance")
SIZE = "rows"
"""Under `sum_by`, the column that counts each group's rows."""


@dataclass
class Part:
    table: pa.Table
    actual: Array
    weight: Array
    predicted: Array
    """(models, rows), on the original scale."""
    gap: Array | None = None
    tolerance: Array | None = None
    """These two as `Rows` has them, where they cannot be worked out from the others."""
    counts: RowCounts = field(default_factory=RowCounts)
    excluded: dict[str, pa.Table] = field(default_factory=dict)
    """By reason: `missing`, and `where` if the plan keeps those."""

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def sizes(self) -> Array | None:
        """Under `sum_by`, the number of rows in each group."""
        return columns.numbers(self.table, SIZE) if self.table.schema.get_field_index(SIZE) >= 0 else None

    def rows(self, plan: Plan, apply: Callable[..., Array] = broadcast) -> Rows:
        column_values = partial(columns.values, self.table)
        return Rows(self.actual, self.predicted, plan.terms, column_values, self.gap, self.tolerance, apply)

    def flat(self, rows: Any = None) -> pa.Table:
        """All that there is to know about these rows, or all rows, as one table."""
        figures = {"actual": self.actual, "weight": self.weight}
        for name in MATRICES:
            if (lines := getattr(self, name)) is not None:
                figures |= {f"{name}:{index}": line for index, line in enumerate(lines)}
        table = self.table if rows is None else self.table.take(rows)
        arrays = [pa.array(line if rows is None else line[rows]) for line in figures.values()]
        return pa.table(table.columns + arrays, table.column_names + list(figures))

    @classmethod
    def from_flat(cls, table: pa.Table) -> "Part":
        names = {name: [column for column in table.column_names if column.startswith(f"{name}:")] for name in MATRICES}
        matrices = [
            np.array([columns.numbers(table, line) for line in lines]) if lines else None for lines in names.values()
        ]
        rest = table.drop_columns(["actual", "weight", *(line for lines in names.values() for line in lines)])
        return cls(rest, columns.numbers(table, "actual"), columns.numbers(table, "weight"), *matrices)  # type: ignore[arg-type]


def cut(plan: Plan, batch: Batch) -> Iterator[Batch]:
    """Into parts whose size depends on the data and the config alone. The first carries the counts so far."""
    table, counts = batch
    rows = even_size(len(table), max(3 * plan.part_cells // (2 * max(len(plan.models) + 2, 4)), 1))
    for start in range(0, max(len(table), 1), rows):
        yield Batch(table.slice(start, rows), counts if start == 0 else RowCounts())
