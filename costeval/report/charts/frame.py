"""The box that a chart is drawn in, with its two axes placed in pixels."""

from dataclasses import dataclass
from typing import Self

from costeval.report.charts.axes import Axis, spaced_ticks
from costeval.report.charts.descriptions import Guide, Tick
from costeval.report.charts.text import fitted, width_of

WIDTH = 400
"""Narrow enough for its text to be read on a phone. Two charts sit abreast on a desktop."""
_TOP, _BOTTOM = 30, 46


@dataclass(frozen=True)
class Frame:
    x_axis: Axis
    y_axis: Axis
    x_label: str
    y_label: str
    height: int
    left: int
    right: int
    width: int = WIDTH
    top: int = _TOP

    @classmethod
    def around(cls, x_axis: Axis, y_axis: Axis, x_label: str, y_label: str, height: int = 250) -> Self:
        """Return the frame whose margins are just wide enough for the ticks' labels."""
        overhang = max((width_of(fitted(tick.label, 130)) for tick in x_axis.ticks), default=0) / 2
        left = max(overhang, max((width_of(tick.label) for tick in y_axis.ticks), default=0) + 10)
        labels = fitted(x_label, WIDTH - 4), fitted(y_label, WIDTH - 4)
        return cls(x_axis, y_axis, *labels, height, round(left), WIDTH - round(max(overhang, 8)))

    @property
    def bottom(self) -> int:
        return self.height - _BOTTOM

    def x(self, value: float) -> float:
        return round(self.left + self.x_axis.share(value) * (self.right - self.left), 1)

    def y(self, value: float) -> float:
        return round(self.bottom - self.y_axis.share(value) * (self.bottom - self.top), 1)

    def place(self, x: float, y: float) -> str:
        """Return a point as an SVG path writes it."""
        return f"{self.x(x):g} {self.y(y):g}"

    def x_ticks(self) -> list[Tick]:
        return [Tick(self.x(tick.at), tick.label) for tick in spaced_ticks(self.x_axis, self.right - self.left)]

    def y_ticks(self) -> list[Tick]:
        return [Tick(self.y(tick.at), tick.label) for tick in self.y_axis.ticks]

    def path_of(self, guide: Guide) -> str:
        if guide.direction == "upright":
            return f"M{self.x(guide.at):g} {self.top}V{self.bottom}"
        if guide.direction == "level":
            return f"M{self.left} {self.y(guide.at):g}H{self.right}"
        low, high = max(self.x_axis.low, self.y_axis.low), min(self.x_axis.high, self.y_axis.high)
        return f"M{self.place(low, low)}L{self.place(high, high)}"
