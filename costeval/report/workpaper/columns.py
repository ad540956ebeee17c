"""The columns of the workpaper's sheet of rows, as they are added."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from costeval.arrays import Array
from costeval.report.workpaper.tracing import ROW, Traced

ROWS = "Rows"
FIRST_ROW = 2


class Column(NamedTuple):
    heading: str
    values: Sequence[str | float]
    formula: str | None = None
    """None for a column of inputs."""


class Columns:
    def __init__(self, rows: int) -> None:
        self.rows = rows
        self.columns: list[Column] = []
        self._placed: dict[str, Traced] = {}

    def labels(self, heading: str, texts: Sequence[str]) -> None:
        self.columns.append(Column(heading, texts))

    def inputs(self, heading: str, values: Array) -> Traced:
        """Add a column of numbers, unless it is there already, and return the reference to it."""
        if heading not in self._placed:
            self._placed[heading] = self._added(heading, np.asarray(values, float), None)
        return self._placed[heading]

    def formulas(self, heading: str, traced: Traced) -> Traced:
        """Add a column of formulas, and return the reference to it."""
        return self._added(heading, traced.values, traced.text)

    def _step(self, traced: Traced) -> Traced:
        if traced.text not in self._placed:
            self._placed[traced.text] = self.formulas(f"Working {len(self.columns) + 1}", traced)
        return self._placed[traced.text]

    def _added(self, heading: str, values: np.ndarray, formula: str | None) -> Traced:
        values = np.broadcast_to(values, self.rows)
        self.columns.append(Column(heading, values.tolist(), formula))
        return Traced(f"{xl_col_to_name(len(self.columns) - 1)}{ROW}", values, self._step)

    def total(self, column: Traced) -> Traced:
        """Return the sum of a column, as another sheet writes it."""
        first, last = (column.text.replace(ROW, str(row)) for row in (FIRST_ROW, FIRST_ROW + self.rows - 1))
        return Traced(f"SUM({ROWS}!{first}:{last})", np.asarray(np.sum(column.values)))
