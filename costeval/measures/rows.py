"""What a measure is given: a block of rows, as arrays that broadcast to (models, rows)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from costeval.arrays import Array, Mask, Numbers
from costeval.expressions.evaluation import ROUNDING, evaluate
from costeval.expressions.syntax import Node
from costeval.measures.quantiles import Quantiles
from costeval.measures.scales import SCALES, Scale
from costeval.measures.series_rows import SeriesRows

Truths = Mask | bool
Formula = Callable[..., Numbers | Truths]
"""A plain function of numbers. NumPy broadcasts it and Numba compiles it, so it branches with `choose`, never `if`."""

Helper = TypeVar("Helper", bound=Formula)
HELPERS: list[Formula] = []


def helper(function: Helper) -> Helper:
    """Mark a function that formulas call, so that it is compiled with them."""
    HELPERS.append(function)
    return function


def choose(condition: Truths, a: Numbers, b: Numbers) -> Numbers:
    return np.where(condition, a, b)


class Sides(NamedTuple):
    """An argument of a formula that depends on the side: the formula sees `under` where `gap > 0`, else `over`."""

    gap: Array
    under: Numbers
    over: Numbers

    def chosen(self) -> Array:
        """Return the value that applies to each model and row."""
        if np.ndim(self.under) or np.ndim(self.over):
            return np.where(self.gap > 0, self.under, self.over)
        return np.array([self.over, self.under], float).take(self.gap > 0)  # twice as quick as np.where


def broadcast(formula: Callable[..., Array], *args: Numbers | Sides) -> Array:
    """Work a formula out for every model and row, with NumPy."""

    return formula(*(argument.chosen() if isinstance(argument, Sides) else argument for argument in args))


def difference(a: Numbers, b: Numbers) -> Numbers:
    return a - b


def rounding_of(a: Numbers, b: Numbers) -> Numbers:
    return ROUNDING * (np.abs(a) + np.abs(b))


def rounding_of_logs(tolerance: Numbers, lowest: Numbers, a: Numbers, b: Numbers) -> Numbers:
    return tolerance / lowest + ROUNDING * (np.abs(a) + np.abs(b))


@dataclass
class Rows:
    actual: Array
    """One per row; zero when only errors are known."""
    predicted: Array
    """(models, rows), on the original scale."""
    terms: Mapping[str, Node] = field(default_factory=dict)
    """The bound tree of each value in the costs, by its text."""
    column_values: Callable[..., object] = dict[str, Array]().__getitem__
    known_gap: Array | None = None
    """Given where `actual - predicted` would lose digits."""
    known_tolerance: Array | None = None
    """Given where the numbers are not plain doubles as they were read."""
    apply: Callable[..., Array] = broadcast
    quantiles: Sequence[Quantiles] = ()
    """Each model's quantiles, if any model has some."""
    series: SeriesRows | None = None
    """Given where a metric is averaged by series."""
    _values: dict[str, Numbers] = field(default_factory=dict, init=False)

    @cached_property
    def gap(self) -> Array:
        """Return actual − predicted, which is positive when the row is under, whatever the error convention."""
        return self.apply(difference, self.actual, self.predicted) if self.known_gap is None else self.known_gap

    @cached_property
    def tolerance(self) -> Array:
        """Return how much of the gap may be rounding. A miss must pass an edge by more than this."""
        return (
            self.apply(rounding_of, self.actual, self.predicted)
            if self.known_tolerance is None
            else self.known_tolerance
        )

    def on_scale(self, scale: str | None) -> "Rows":
        """Return the same rows, with the miss measured between logarithms."""
        if scale is None:
            return self
        actual, predicted = (self.apply(SCALES[scale].forward, own) for own in (self.actual, self.predicted))
        return _Scaled(actual, predicted, apply=self.apply, original=self, scale=SCALES[scale])

    def value(self, text: str) -> Numbers:
        """Return a cost's value for these rows: one number, one per row, or one per model and row."""
        node = self.terms[text]
        if text not in self._values:
            self._values[text] = node.value if node.op == "number" else evaluate(node, self._leaf)
        return self._values[text]

    def _leaf(self, node: Node) -> object:
        if node.op == "bound column":
            return self.column_values(node.value)
        if node.value in ("shortfall", "excess"):
            return np.maximum(self.gap if node.value == "shortfall" else -self.gap, 0)
        return getattr(self, node.value)


@dataclass(kw_only=True)
class _Scaled(Rows):
    original: Rows
    scale: Scale

    @cached_property
    def tolerance(self) -> Array:
        lowest = self.scale.shift + np.minimum(self.original.actual, self.original.predicted)
        return self.apply(rounding_of_logs, self.original.tolerance, lowest, self.actual, self.predicted)
