"""A part: rows that are ready to score, with the count of those that were left out on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, even_size, whole
from costeval.data.model import columns
from costeval.data.model.keys import group_codes
from costeval.data.model.plan import ModelColumns, Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.series import SHARE
from costeval.measures.quantiles import Quantiles
from costeval.measures.rows import Rows, broadcast
from costeval.measures.series_rows import SeriesRows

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
        rows = Rows(self.actual, self.predicted, plan.terms, column_values, self.gap, self.tolerance, apply)
        if any(model.quantiles for model in plan.models):
            rows.quantiles = [self._quantiles(plan, model) for model in plan.models]
        if plan.settings.averages_by_series:
            scales = {name: column_values(column_id) for name, column_id in plan.scales.items()}
            rows.series = SeriesRows(
                partial(series_groups, plan, self.table), self.weight, column_values(SHARE), scales
            )
        return rows

    def _quantiles(self, plan: Plan, model: ModelColumns) -> Quantiles:
        by_level = {level: columns.values(self.table, column_id) for level, column_id in model.quantiles}
        return Quantiles(by_level, plan.quantile_rounding(model))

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
    rows = rows_in_a_part(plan, len(table))
    for start in range(0, max(len(table), 1), rows):
        yield Batch(table.slice(start, rows), counts if start == 0 else RowCounts())


def rows_in_a_part(plan: Plan, total: int) -> int:
    outputs = sum(len(model.stored) for model in plan.models)
    return even_size(total, max(3 * plan.part_cells // (2 * max(outputs + 2, 4)), 1))


def series_groups(plan: Plan, table: pa.Table) -> Integers:
    """Number the rows by their series and origin, from 0 and without gaps."""
    labels = [whole(table[column_id]) for column_id in plan.series.group]
    return group_codes(labels)[0] if labels and len(table) else np.zeros(len(table), np.int64)
