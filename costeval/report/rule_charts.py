"""A measure's curve and its error surface, drawn by calling the measure itself."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from costeval.arrays import Array
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.figures import brief
from costeval.measures.rows import Rows
from costeval.report.canvas import INK, MUTED, Canvas, Chart, span_of
from costeval.report.rows import place_of

_GRID = 160
_SHADES = ("#f4f7fa", "#dde5ee", "#c0cddc", "#9fb1c6", "#7c92ad", "#5b7391")


class RuleCharts:
    """Rates that vary from row to row are those of one typical row: the one with the middle actual."""

    def __init__(self, plan: Plan, sample: Part, name: str, label: str) -> None:
        self.plan, self.sample, self.label, self.measure = plan, sample, label, plan.settings.measures[name]
        rows = np.flatnonzero(sample.actual != 0) if sample.actual.any() else np.arange(len(sample))
        self.row = int(rows[np.argsort(sample.actual[rows], kind="stable")[len(rows) // 2]])
        varies = columns.used_by(*(plan.terms[term.value] for term in self.measure.terms()))
        self.aside = f" With the rates of {place_of(plan, sample, self.row)}." * bool(varies)

    def _rows(self, actual: Array, predicted: Array) -> Rows:
        table = self.sample.table.select(self.plan.shared).take(np.full(len(actual), self.row))

        def column_values(name: ColumnId) -> Any:
            return actual if name == self.plan.actual else columns.values(table, name)

        return Rows(actual, predicted[None], self.plan.terms, column_values)

    def _losses(self, actual: Array, predicted: Array) -> Array:
        rows = self._rows(actual, predicted)
        losses = np.broadcast_to(self.measure.losses(rows), (1, len(actual)))
        for constraint in self.measure.constraints(rows):
            losses = np.where(constraint.bound.holds(constraint.tested), losses, np.nan)
        return np.where(np.abs(losses) < 1e300, losses, np.nan)[0]

    def charts(self) -> Iterator[Chart]:
        yield self._curve()
        if self.plan.actual:
            yield from filter(None, map(self._surface, dict.fromkeys([None, self.measure.log_scale])))

    def _curve(self) -> Chart:
        settings, actual = self.plan.settings, self.sample.actual[[self.row]]
        typical = self._rows(actual, actual)
        edges = [np.max(typical.value(term.value)) for term in self.measure.terms() if term.is_edge]
        usual = np.quantile(np.abs(self.sample.rows(self.plan).gap), 0.95)
        reach = span_of([0, usual, *(1.4 * edge for edge in edges if not self.measure.log_scale)])[1]
        errors = np.arange(-300, 301) / 300 * reach
        if actual[0] > 0 and any(constraint.subject == "predicted" for constraint in self.measure.constraints(typical)):
            errors = errors[settings.sign * errors < 0.9 * actual]  # the loss soars at the edge of its domain
        losses = self._losses(np.repeat(actual, len(errors)), actual - settings.sign * errors)
        canvas = Canvas()
        canvas.axes.plot(errors, losses, color=INK, linewidth=2, clip_on=False)
        canvas.up("Loss of one row, before weighting", [0, *losses])
        canvas.across(f"Error ({settings.error})", errors, 0.01)
        sides = (
            "Over is on the left and under on the right"
            if settings.sign > 0
            else "Under is on the left and over on the right"
        )
        where = f", for an actual of {brief(float(actual[0]), 4)}" * bool(self.plan.actual)
        return canvas.chart(f"{self.label}: the curve", f"{sides}{where}.{self.aside}")

    def _surface(self, scale: str | None) -> Chart | None:
        forth, back, words = {
            None: (np.positive, np.positive, "{}"),
            "log": (np.log, np.exp, "log({})"),
            "log1p": (np.log1p, np.expm1, "log({} + 1)"),
        }[scale]
        figures = np.concatenate([self.sample.actual, np.median(self.sample.predicted, axis=0)])
        line = np.linspace(*span_of(forth(np.quantile(figures, [0.01, 0.99]))), _GRID)
        actual, predicted = np.meshgrid(back(line), back(line))
        losses = self._losses(actual.ravel(), predicted.ravel()).reshape(_GRID, _GRID)
        levels = _levels(losses[~np.isnan(losses)])
        if not levels:
            return None
        canvas = Canvas(340)
        shades = [_SHADES[round(index * (len(_SHADES) - 1) / len(levels))] for index in range(len(levels) + 1)]
        bounds = [min(np.nanmin(losses), levels[0]) - abs(levels[0]) - 1, *levels, np.nanmax(losses)]
        canvas.axes.contourf(line, line, losses, bounds, colors=shades)
        canvas.axes.contour(line, line, losses, levels, colors=MUTED, linewidths=0.6, linestyles="solid")
        canvas.axes.plot(line[[0, -1]], line[[0, -1]], color=INK, linestyle=(0, (3, 3)), linewidth=1)
        canvas.up(words.format("predicted"), line, 0)
        canvas.across(words.format("actual"), line, 0)
        canvas.axes.grid(False)
        shown = [brief(level) for level in levels]
        ranges = [f"up to {shown[0]}", *(f"{a} to {b}" for a, b in pairwise(shown)), f"above {shown[-1]}"]
        if len(steps := np.unique(losses[~np.isnan(losses)])) == len(shades):
            ranges = [brief(step, 4) for step in steps.tolist()]
        caption = "Darker is a larger loss. Below the dashed line, the prediction is too low."
        caption += " On this scale the contours are parallel: only the ratio counts." * bool(scale and not self.aside)
        title = f"{self.label}: the error surface" + " on the log scale" * bool(scale)
        return canvas.chart(title, caption + self.aside, shades=list(zip(shades, ranges, strict=True)))


def _levels(losses: Array) -> list[float]:
    """Round figures that cut the surface into bands of about equal area, and never run along a plateau."""
    if not losses.size:
        return []
    distinct = np.unique(losses)
    is_stepped = len(distinct) <= len(_SHADES)
    cuts = (
        (distinct[1:] + distinct[:-1]) / 2
        if is_stepped
        else np.quantile(losses[losses < losses.max()], np.arange(1, 6) / 6)
    )
    return sorted({level for cut in cuts if losses.min() <= (level := float(f"{cut:.2g}")) < losses.max()})
