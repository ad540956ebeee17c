"""A part: rows that are ready to score, with the count of those that were left out on the way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count, takewhile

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

SIZE = "rows"
"""Under `sum_by`, the column that counts each group's rows."""
_MATRICES = ("predicted", "gap", "tolerance")
"""The fields of a part that have a line for each model."""


def _line_column(matrix: str, model: int) -> str:
    """Return the name that one model's line of a matrix has in a flat table."""
    return f"{matrix}:{model}"


def line_columns(flat: pa.Table, matrices: Sequence[str] = _MATRICES) -> list[str]:
    """Return the columns of a flat table that hold the lines of these matrices, model by model."""
    present = set(flat.column_names)
    found: list[str] = []
    for matrix in matrices:
        found += takewhile(present.__contains__, (_line_column(matrix, model) for model in count()))
    return found


@dataclass
class Part:
    """Rows that are scored together. Each matrix has a line for each model and a column for each row."""

    table: pa.Table
    """The rows' other columns, by their ids."""
    actual: Array
    weight: Array
    predicted: Array
    """The predictions, on the original scale."""
    gap: Array | None = None
    """The actual less each prediction, where that cannot be worked out from the two."""
    tolerance: Array | None = None
    """How far each miss may be off through rounding, where that is not just the rounding of two doubles."""
    counts: RowCounts = field(default_factory=RowCounts)
    excluded: dict[str, pa.Table] = field(default_factory=dict)
    """The rows that were left out, by reason: `missing`, and `where` if the plan keeps those."""

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def sizes(self) -> Array | None:
        """Return the number of rows in each group under `sum_by`, and otherwise None."""
        return columns.numbers(self.table, SIZE) if self.table.schema.get_field_index(SIZE) >= 0 else None

    def counted(self, plan: Plan) -> Array | None:
        """Return `sizes`, but under `privacy` with nothing for a row without weight, which hides no other row."""
        if not plan.settings.privacy.is_on:
            return self.sizes
        return np.where(self.weight > 0, 1.0 if self.sizes is None else self.sizes, 0.0)

    def rows(self, plan: Plan, apply: Callable[..., Array] = broadcast) -> Rows:
        """Return the part as costs and metrics see it. `apply` is the engine's way of working a formula out."""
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

    def flat(self, rows: Integers | None = None) -> pa.Table:
        """Return these rows, or all rows, as one table that holds the actual, the weight and the matrices too."""
        figures = {"actual": self.actual, "weight": self.weight}
        for name in _MATRICES:
            if (matrix := getattr(self, name)) is not None:
                figures |= {_line_column(name, model): line for model, line in enumerate(matrix)}
        table = self.table if rows is None else self.table.take(rows)
        arrays = [pa.array(line if rows is None else line[rows]) for line in figures.values()]
        return pa.table(table.columns + arrays, table.column_names + list(figures))

    @classmethod
    def from_flat(cls, flat: pa.Table) -> "Part":
        """Return the part whose rows `flat` has put in this table."""

        def matrix(name: str) -> Array | None:
            lines = [columns.numbers(flat, column) for column in line_columns(flat, [name])]
            return np.array(lines) if lines else None

        predicted = matrix("predicted")
        assert predicted is not None
        return cls(
            table=flat.drop_columns(["actual", "weight", *line_columns(flat)]),
            actual=columns.numbers(flat, "actual"),
            weight=columns.numbers(flat, "weight"),
            predicted=predicted,
            gap=matrix("gap"),
            tolerance=matrix("tolerance"),
        )


def cut(plan: Plan, batch: Batch) -> Iterator[Batch]:
    """Yield the batch in slices whose size depends on the data and the config alone. The first carries its counts."""
    table, counts = batch
    rows = rows_in_a_part(plan, len(table))
    for start in range(0, max(len(table), 1), rows):
        yield Batch(table.slice(start, rows), counts if start == 0 else RowCounts())


def rows_in_a_part(plan: Plan, total: int) -> int:
    """Return the size of the equal parts into which this many rows are cut."""
    outputs = sum(len(model.stored) for model in plan.models)
    cells_in_a_row = max(outputs + 2, 4)  # the two are the actual and the weight
    most_rows = 3 * plan.part_cells // (2 * cells_in_a_row)  # half as many again, so that a full batch stays whole
    return even_size(total, max(most_rows, 1))


def series_groups(plan: Plan, table: pa.Table) -> Integers:
    """Return a number for each row's series and origin, from 0 and without gaps."""
    labels = [whole(table[column_id]) for column_id in plan.series.group]
    return group_codes(labels)[0] if labels and len(table) else np.zeros(len(table), np.int64)
