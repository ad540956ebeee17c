"""Laying out a chart with a row for each model."""

from collections.abc import Sequence
from typing import NamedTuple

from costeval.report.charts.axes import Axis, spaced_ticks
from costeval.report.charts.descriptions import BarChart, BarRow, Tick
from costeval.report.charts.zoom import Extent, zooms
from costeval.report.styles import Styles

_NARROWEST = 270
"""The fewest pixels that the axis has, on a phone or in print."""


class BarsView(NamedTuple):
    axis: Axis
    rows: Sequence[BarRow]
    is_first_shown: bool

    def percent(self, value: float) -> float:
        """Return how far along the axis a value lies."""
        return round(100 * self.axis.share(value), 2)

    def ticks(self) -> list[Tick]:
        return spaced_ticks(self.axis, _NARROWEST)


def _values(row: BarRow) -> list[float]:
    return [0, row.point or 0, *(row.interval or ()), *(end for bar in row.bars for end in (bar.start, bar.end))]


def bar_views(chart: BarChart, styles: Styles) -> list[BarsView]:
    extents = [Extent(_values(row), row.model in (*styles.shown, *chart.also_shown)) for row in chart.rows]
    return [
        BarsView(zoom.axis, [chart.rows[at] for at in zoom.members], zoom.is_first_shown)
        for zoom in zooms(chart.x, extents)
    ]
