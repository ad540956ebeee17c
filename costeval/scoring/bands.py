"""Bands of a number, and all else that a pass before the tally finds out from the order of the rows."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers
from costeval.data.model.segments import BoundAxis
from costeval.expressions import calendar
from costeval.figures import exact

CALIBRATION_BANDS = 10
_MOST_EDGES_COMPARED = 32

Edges = tuple[float, ...]
"""The rising numbers between bands. The first band and the last are open-ended."""


class Band(NamedTuple):
    """A band holds its start and not its end. None stands for an open end."""

    start: float | None
    end: float | None

    def label(self, is_date: bool = False) -> str:
        start, end = (None if edge is None else (calendar.to_text if is_date else exact)(edge) for edge in self)
        if start and end:
            return f"{start} to {end}"
        if start:
            return f"{start} and {'later' if is_date else 'over'}"
        return f"{'before' if is_date else 'below'} {end}" if end else "all"


def bands_between(edges: Edges) -> list[Band]:
    return [Band(start, end) for start, end in pairwise([None, *edges, None])]


def band_codes(values: Array, edges: Edges) -> Integers:
    """Return the number of each value's band, from 0."""
    if len(edges) > _MOST_EDGES_COMPARED:
        return np.searchsorted(edges, values, side="right")
    codes = np.zeros(len(values), np.uint8)
    for edge in edges:  # for a few edges this is several times as quick as a search
        codes += (values >= edge).view(np.uint8)
    return codes.astype(np.int64)


class Statistic(NamedTuple):
    """The value of a metric that needs an order, for each level of a segment or for all the rows as one level."""

    values: Array
    bound: float
    """The most that any of them can be off."""


class StatisticKey(NamedTuple):
    measure: str
    model: int
    by: str | None = None


class Lorenz(NamedTuple):
    """The cumulative shares of the weight and of the actuals."""

    weight: Array
    actual: Array


@dataclass
class Bands:
    """What the passes before the tally have found. Models go by their number."""

    axis_edges: dict[BoundAxis, Edges] = field(default_factory=dict)
    """The edges of the segments' bands of equal weight."""
    prediction_edges: dict[int, Edges] = field(default_factory=dict)
    ratio_edges: dict[int, Edges] = field(default_factory=dict)
    """The edges of bands of a model's ratio to the baseline."""
    levels: dict[str, pa.Array] = field(default_factory=dict)
    """Each segment's labels, sorted as text, if anything is kept for its levels apart from their losses."""
    statistics: dict[StatisticKey, Statistic] = field(default_factory=dict)
    lorenz: dict[int, Lorenz] = field(default_factory=dict)

    def edges_of(self, axis: BoundAxis) -> Edges:
        return self.axis_edges.get(axis, ()) if axis.bands else axis.edges


def ratio_to_baseline(predicted: Array, baseline: Array) -> Array:
    """Return the ratio by which double lift orders the rows.

    Two zeros agree, so their ratio is 1. It is rounded to single precision, so that a model that is a multiple of the
    baseline is not cut into bands by its rounding errors.
    """
    ratio = np.where(predicted == baseline, 1.0, predicted / baseline)
    return ratio.astype(np.float32).astype(float)
