"""All that a fit knows about the measure: what each row would lose, were it given some other prediction."""

from dataclasses import dataclass, replace
from functools import cache
from typing import cast

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask
from costeval.expressions.syntax import Node
from costeval.measures.measure import Measure
from costeval.measures.rows import Rows
from costeval.measures.series_metrics import SeriesAverage, needs_whole_series
from costeval.measures.series_rows import SeriesRows

_CELLS_AT_ONCE = 24_000
"""Candidates are priced in blocks of about this many numbers, which stay in the processor's cache."""


@dataclass(frozen=True)
class Objective:
    measure: Measure
    rows: Rows
    """The rows, but for their predictions."""
    weight: Array

    @classmethod
    def of(cls, measure: Measure, rows: Rows, weight: Array) -> "Objective":
        """Return the objective, with each of the cost's values that no prediction affects worked out once."""
        terms, fixed = dict(rows.terms), dict[str, Array]()
        for term in measure.terms():
            node = terms[term.value]
            if node.args and all(leaf.op != "row" or leaf.value == "actual" for leaf in node.walk()):
                name = f"value of {term.value}"
                fixed[name] = np.broadcast_to(rows.value(term.value), len(weight))
                terms[term.value] = Node("bound column", value=name)

        @cache
        def column_values(name: str) -> object:
            return fixed[name] if name in fixed else rows.column_values(name)

        # A candidate is made of the models' predictions, so it may carry as much rounding as any of them.
        tolerance = None if rows.known_tolerance is None else np.fmax.reduce(rows.known_tolerance)
        nothing = np.empty((0, len(weight)))
        bare = Rows(rows.actual, nothing, terms, column_values, known_tolerance=tolerance, series=rows.series)
        return cls(measure, bare, weight)

    @property
    def actual(self) -> Array:
        return self.rows.actual

    def losses(self, predicted: Array) -> Array:
        """Return the unweighted loss of each prediction. The last axis is the rows."""
        lines = predicted.reshape(-1, predicted.shape[-1])
        step = max(_CELLS_AT_ONCE // lines.shape[1], 1)
        if len(lines) <= step:
            return self.measure.losses(replace(self.rows, predicted=lines)).reshape(predicted.shape)
        found = np.empty_like(lines)
        for start in range(0, len(lines), step):
            found[start : start + step] = self.measure.losses(replace(self.rows, predicted=lines[start : start + step]))
        return found.reshape(predicted.shape)

    @property
    def needs_whole_series(self) -> bool:
        """Return whether a row's loss depends on the other rows of its series."""
        return needs_whole_series(self.measure)

    def row_by_row(self, training: Mask, predicted: Array) -> "tuple[Objective, Array]":
        """Return an objective in which a row's loss is its own, and its weights for each fold's training rows.

        A root or a ratio within each series is replaced by the rows' plain losses, with the weights that make the two
        rise and fall together around these predictions. Only a fold's training rows go into its weights.
        """
        weights = training * self.weight
        if not isinstance(self.measure, SeriesAverage):
            return self, weights
        metric, series = self.measure.metric, self.rows.series
        assert series
        plain = replace(self, measure=metric)
        if not self.needs_whole_series:
            return plain, weights * series.share

        def sums(values: Array) -> Array:
            return np.array([np.bincount(series.groups, line) for line in np.where(training, values * self.weight, 0)])

        total, weight = sums(plain.losses(predicted)), sums(np.ones(1))
        base = sums(metric.base(self.rows)) if metric.is_ratio else weight
        factors = np.nan_to_num(metric.headline(total, base) * weight / total, posinf=0)
        return plain, weights * series.share * factors[:, series.groups]

    def take(self, chosen: Integers) -> "Objective":
        """Return the objective on some of its rows."""
        rows, weight = self.rows, self.weight[chosen]

        @cache
        def column_values(name: str) -> object:
            return cast(Array | pa.Array, rows.column_values(name)).take(chosen)

        taken = replace(rows, actual=rows.actual[chosen], column_values=column_values)
        if rows.known_tolerance is not None:
            taken.known_tolerance = rows.known_tolerance[chosen]
        if series := rows.series:
            scales = {name: scale[chosen] for name, scale in series.scales.items()}
            taken.series = SeriesRows(lambda: series.groups[chosen], weight, series.share[chosen], scales)
        return Objective(self.measure, taken, weight)
