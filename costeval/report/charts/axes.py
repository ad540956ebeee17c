"""Axes: where they start and end, and what their ticks say."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from costeval.figures import brief
from costeval.report.charts.descriptions import Scale, Tick
from costeval.report.charts.text import fitted, width_of

_LARGEST = 1e300
_SUFFIXES = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
_MOST_STEPS = 5
_LABEL_GAP = 10


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[Tick]

    def share(self, value: float) -> float:
        """Return how far along the axis a value lies: 0 at its start, 1 at its end, and never very far outside."""
        return min(max((value - self.low) / (self.high - self.low), -20), 20)


def is_drawable(value: float) -> bool:
    return abs(value) < _LARGEST


def span_of(values: Iterable[float]) -> tuple[float, float]:
    """Return a range that holds the finite values, and is never a point."""
    finite = [float(value) for value in values if is_drawable(value)] or [0.0, 1.0]
    low, high = min(finite), max(finite)
    if high - low > 1e-9 * abs(high) + 1e-280:
        return low, high
    spare = abs(high) / 10 if abs(high) > 1e-270 else 1
    return low - spare, high + spare


def _step(low: float, high: float) -> float:
    """Return the smallest round step that crosses the range in a few strides."""
    rough = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(rough))
    return next(size * power for size in (1, 2, 5, 10, 20) if size * power >= rough * (1 - 1e-9))


def rounded_span(values: Iterable[float]) -> tuple[float, float]:
    """Return a range between round figures that holds the finite values."""
    low, high = span_of(values)
    step = _step(low, high) / 2
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step


def _round_ticks(low: float, high: float) -> list[Tick]:
    step = _step(low, high)
    places = [count * step for count in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)]
    largest = max(abs(low), abs(high))
    if not 1e-4 <= largest < 1e15:
        return [Tick(at, re.sub(r"e\+?(-?)0*", r"e\1", f"{at:.10g}")) for at in places]
    size, suffix = next(unit for unit in _SUFFIXES if largest >= unit[0]) if largest >= 1e4 else (1, "")
    return [Tick(at, brief(round(at / size, 13), 12) + suffix if at else "0") for at in places]


def axis_of(scale: Scale, values: Iterable[float] = ()) -> Axis:
    """Return the axis on which a scale holds these values."""
    low, high = scale.limits or rounded_span([*scale.includes, *values])
    return Axis(low, high, scale.ticks or _round_ticks(low, high))


def spaced_ticks(axis: Axis, length: float) -> list[Tick]:
    """Return every nth tick of a level axis of so many pixels, so that their labels stand apart."""
    ticks = [tick._replace(label=fitted(tick.label, 130)) for tick in axis.ticks]

    def stand_apart(left: Tick, right: Tick) -> bool:
        needed = (width_of(left.label) + width_of(right.label)) / 2 + _LABEL_GAP
        return (axis.share(right.at) - axis.share(left.at)) * length >= needed

    step = 1
    while not all(stand_apart(*pair) for pair in pairwise(ticks[::step])):
        step += 1
    return ticks[::step]


def labelled_scale(label: str, names: Sequence[str]) -> Scale:
    """Return a scale with a step for each name, the first at 0."""
    return Scale(label, limits=(-0.5, len(names) - 0.5), ticks=[Tick(at, name) for at, name in enumerate(names)])


def ratio_scale(label: str, low: float, high: float) -> Scale:
    """Return a scale of positive figures, on which a figure stands at its logarithm to base 10."""
    start, end = math.log10(low), math.log10(high)
    steps = (1, 2, 5) if end - start < 2.5 else (1,)
    ratios = [step * 10.0**power for power in range(math.floor(start), math.ceil(end) + 1) for step in steps]
    ticks = [Tick(math.log10(ratio), brief(ratio)) for ratio in ratios if low <= ratio <= high]
    return Scale(label, limits=(start, end), ticks=ticks)


def date_scale(label: str, days: Sequence[date]) -> Scale:
    """Return a true time axis, on which a day stands at its `toordinal()`."""
    first, last = min(days).toordinal(), max(days).toordinal()
    spare = max((last - first) / 30, 0.5)
    places = sorted({round(first + (last - first) * step / 2) for step in range(3)})
    ticks = [Tick(at, date.fromordinal(at).isoformat()) for at in places]
    return Scale(label, limits=(first - spare, last + spare), ticks=ticks)
