"""A measure's curve and its error surfaces, drawn by calling the measure itself."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.analysis.lookup import info_of
from costeval.analysis.outcome import Outcome
from costeval.arrays import Array
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.figures import brief
from costeval.measures.measure import Measure
from costeval.measures.rows import Rows
from costeval.measures.scales import SCALES
from costeval.report.charts.axes import rounded_span, span_of
from costeval.report.charts.descriptions import Line, LineChart, Point, Scale, Surface
from costeval.report.charts.surfaces import SHADES
from costeval.report.sections.kinds import has_a_curve, row_measure
from costeval.report.sections.rows import place_of
from costeval.report.styles import INK

_GRID = 120
_CURVE_STEPS, _READ_EVERY = 300, 15


_WHAT_COUNTS = {
    "log": "The loss depends on the ratio of actual to predicted alone.",
    "log1p": "The loss depends on the ratio of actual + 1 to predicted + 1, so a ratio counts for less near zero.",
}


class RuleCharts(NamedTuple):
    curve: LineChart
    surfaces: list[Surface]


class _Typical(NamedTuple):
    """The sizes at which a rule is drawn."""

    row: int
    """The row of the sample that lends its rates, if they vary."""
    actual: float
    miss: float
    """Most misses are smaller than this."""
    span: tuple[float, float]
    """Most actuals and predictions lie in this."""


def _typical(plan: Plan, sample: Part) -> _Typical:
    misses = np.abs(sample.rows(plan).gap)
    values = np.concatenate([sample.actual, np.median(sample.predicted, axis=0)])
    if not plan.settings.privacy.rows:  # a quantile is some row's own value, but a mean rounded to one digit is not
        size, miss = (float(f"{np.mean(each):.0e}") for each in (np.abs(values), misses))
        return _Typical(0, size, 3 * miss, (0, 2 * size))
    rows = np.flatnonzero(sample.actual != 0) if sample.actual.any() else np.arange(len(sample))
    middle = int(rows[np.argsort(sample.actual[rows], kind="stable")[len(rows) // 2]])
    low, high = np.quantile(values, [0.01, 0.99]).tolist()
    return _Typical(middle, float(sample.actual[middle]), float(np.quantile(misses, 0.95)), (low, high))


def rule_charts(outcome: Outcome) -> dict[str, RuleCharts]:
    """Return the charts of the ranking measure, and of the first measure on a log scale, by their names."""
    plan, sample, measures = outcome.plan, outcome.sample, outcome.plan.settings.measures
    assert sample is not None
    on_logs = [name for name, measure in measures.items() if measure.log_scale]
    names = [outcome.results["rank_by"], *(on_logs[:1] if outcome.results["rank_by"] not in on_logs else [])]
    found = {}
    with np.errstate(all="ignore"):
        for name in (name for name in names if has_a_curve(measures[name])):
            rule = _Rule(plan, sample, row_measure(measures[name]), info_of(outcome.results, name)["label"])
            if plan.settings.privacy.rows or not rule.varies:
                found[name] = RuleCharts(rule.curve(), rule.surfaces() if plan.actual else [])
    return found


class _Rule:
    """A measure as a function of actual and prediction. Rates that vary are those of the row with the middle actual."""

    def __init__(self, plan: Plan, sample: Part, measure: Measure, label: str) -> None:
        self.plan, self.sample, self.measure, self.label = plan, sample, measure, label
        self.typical = _typical(plan, sample)
        used = columns.used_by(*(plan.terms[term.value] for term in measure.terms()))
        self.varies = any(column_id != plan.actual for column_id in used)
        self.aside = f" The rates are those of {place_of(plan, sample, self.typical.row)}." if self.varies else ""

    def _rows(self, actual: Array, predicted: Array) -> Rows:
        table = self.sample.table.select(self.plan.shared).take(np.full(len(actual), self.typical.row))

        def column_values(name: ColumnId) -> Array | pa.Array:
            return actual if name == self.plan.actual else columns.values(table, name)

        return Rows(actual, predicted[None], self.plan.terms, column_values)

    def _losses(self, actual: Array, predicted: Array) -> Array:
        """Return the losses, with NaN where the measure is undefined."""
        rows = self._rows(actual, predicted)
        losses = np.broadcast_to(self.measure.losses(rows), (1, len(actual)))
        for constraint in self.measure.constraints(rows):
            losses = np.where(constraint.bound.holds(constraint.tested), losses, np.nan)
        return np.where(np.abs(losses) < 1e300, losses, np.nan)[0]

    def curve(self) -> LineChart:
        settings, actual = self.plan.settings, self.typical.actual
        exact = self._rows(np.array([actual]), np.array([actual]))
        edges = [np.max(exact.value(term.value)) for term in self.measure.terms() if term.is_edge]
        reach = rounded_span([0, self.typical.miss, *(1.4 * edge for edge in edges if not self.measure.log_scale)])[1]
        steps = np.arange(-_CURVE_STEPS, _CURVE_STEPS + 1)
        if actual > 0 and any(constraint.subject == "predicted" for constraint in self.measure.constraints(exact)):
            steps = steps[settings.sign * steps / _CURVE_STEPS * reach < 0.9 * actual]  # the loss soars at zero
        errors = steps / _CURVE_STEPS * reach
        losses = self._losses(np.full(len(errors), actual), actual - settings.sign * errors)
        points = [
            Point(error, loss, f"An error of {brief(error, 4)}" if step % _READ_EVERY == 0 else "")
            for step, error, loss in zip(steps.tolist(), errors.tolist(), losses.tolist(), strict=True)
        ]
        left, right = ("Over", "under") if settings.sign > 0 else ("Under", "over")
        where = f", for an actual of {brief(actual, 4)}" if self.plan.actual else ""
        return LineChart(
            title=f"{self.label}: the curve",
            caption=f"{left} is on the left and {right} on the right{where}.{self.aside}",
            x=Scale(f"Error ({settings.error})"),
            y=Scale("Loss of one row, before weighting", includes=[0]),
            lines=[Line("Loss", points, INK, is_marked=False)],
        )

    def surfaces(self) -> list[Surface]:
        """Return the surface, and for a measure of logarithms its twin on that scale, with the same shades."""
        grids, heights = {}, {}
        for scale in dict.fromkeys([None, self.measure.log_scale]):
            ends = SCALES[scale].forward(np.array(self.typical.span)) if scale else self.typical.span
            grids[scale] = np.linspace(*span_of(ends), _GRID)
            values = SCALES[scale].inverse(grids[scale]) if scale else grids[scale]
            actual, predicted = np.meshgrid(values, values)
            heights[scale] = self._losses(actual.ravel(), predicted.ravel()).reshape(_GRID, _GRID)
        losses = np.concatenate([each[~np.isnan(each)] for each in heights.values()])
        levels = _levels(losses)
        if not levels:
            return []
        found = []
        for scale, grid in grids.items():
            title, labels = f"{self.label}: the error surface", ("actual", "predicted")
            caption = "A stronger shade is a larger loss. Below the dashed line, the prediction is too low."
            if scale:
                title += " on the log scale"
                caption = "The shades are those of the other surface, and the logarithms are natural."
                caption += "" if self.varies else f" {_WHAT_COUNTS[scale]}"
                labels = SCALES[scale].written("actual"), SCALES[scale].written("predicted")
            names = _band_names(losses, levels)
            found.append(Surface(title, caption + self.aside, *labels, grid, heights[scale], levels, names))
        return found


def _levels(losses: Array) -> list[float]:
    """Return round figures that cut a surface into bands of about equal area, and never run along a plateau."""
    if not losses.size:
        return []
    distinct = np.unique(losses)
    if len(distinct) <= SHADES:
        return ((distinct[1:] + distinct[:-1]) / 2).tolist()
    cuts = np.quantile(losses[losses < losses.max()], np.arange(1, SHADES) / SHADES)
    return sorted({level for cut in cuts if losses.min() <= (level := float(f"{cut:.2g}")) < losses.max()})


def _band_names(losses: Array, levels: list[float]) -> list[str]:
    if len(distinct := np.unique(losses)) == len(levels) + 1:
        return [brief(step, 4) for step in distinct.tolist()]
    shown = [brief(level) for level in levels]
    return [f"up to {shown[0]}", *(f"{low} to {high}" for low, high in pairwise(shown)), f"above {shown[-1]}"]
