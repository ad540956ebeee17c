"""What a measure is given: a block of rows, as arrays that broadcast to (models, rows)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from costeval.arrays import Array, matrix
from costeval.expressions.evaluation import ROUNDING, evaluate
from costeval.expressions.syntax import Node

Formula = Callable[..., Any]
"""A plain function of numbers. NumPy broadcasts it and Numba compiles it, so it branches with `choose`, never `if`."""

HELPERS: list[Formula] = []


def helper(function: Formula) -> Formula:
    """Marks a function that formulas call, so that it is compiled with them."""
    HELPERS.append(function)
    return function


def choose(condition: Any, a: Any, b: Any) -> Any:
    return np.where(condition, a, b)


class Sides(NamedTuple):
    """An argument of a formula that depends on the side: the formula sees `under` where `gap > 0`, else `over`."""

    gap: Any
    under: Any
    over: Any


def broadcast(formula: Formula, *args: Any) -> Array:
    """Work a formula out for every model and row, with NumPy."""

    def settle(argument: Any) -> Any:
        if isinstance(argument, Sides):
            if np.ndim(argument.under) or np.ndim(argument.over):
                return np.where(argument.gap > 0, argument.under, argument.over)
            return np.array([argument.over, argument.under], float).take(argument.gap > 0)  # twice as quick
        return argument

    return formula(*map(settle, args))


def difference(a: Any, b: Any) -> Any:
    return a - b


def rounding_of(a: Any, b: Any) -> Any:
    return ROUNDING * (abs(a) + abs(b))


def rounding_of_logs(tolerance: Any, lowest: Any, a: Any, b: Any) -> Any:
    return tolerance / lowest + ROUNDING * (abs(a) + abs(b))


@dataclass
class Rows:
    actual: Array
    """One per row; zero when only errors are known."""
    predicted: Array
    """(models, rows), on the original scale."""
    terms: Mapping[str, Node] = field(default_factory=dict)
    """The bound tree of each value in the costs, by its text."""
    column_values: Callable[..., Any] = dict[str, Any]().__getitem__
    known_gap: Array | None = None
    """Given where `actual - predicted` would lose digits."""
    known_tolerance: Array | None = None
    """Given where the numbers are not plain doubles as they were read."""
    apply: Callable[..., Array] = broadcast
    _values: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def gap(self) -> Array:
        """actual − predicted: positive when the row is under, whatever the config's error convention."""
        return self.apply(difference, self.actual, self.predicted) if self.known_gap is None else self.known_gap

    @cached_property
    def tolerance(self) -> Array:
        """How much of the gap may be rounding. A miss must pass an edge by more than this."""
        return (
            self.apply(rounding_of, self.actual, self.predicted)
            if self.known_tolerance is None
            else self.known_tolerance
        )

    def on_scale(self, scale: str | None) -> "Rows":
        """The same rows with the miss measured between logarithms."""
        if scale is None:
            return self
        transform, shift = (np.log1p, 1) if scale == "log1p" else (np.log, 0)
        predicted = transform(self.predicted, out=matrix(*self.predicted.shape))
        return _Scaled(transform(self.actual), predicted, apply=self.apply, original=self, shift=shift)

    def value(self, text: str) -> Any:
        """A cost's value for these rows: one number, one per row, or one per model and row."""
        node = self.terms[text]
        if text not in self._values:
            self._values[text] = node.value if node.op == "number" else evaluate(node, self._leaf)
        return self._values[text]

    def _leaf(self, node: Node) -> Any:
        if node.op == "bound column":
            return self.column_values(node.value)
        if node.value in ("shortfall", "excess"):
            return np.maximum(self.gap if node.value == "shortfall" else -self.gap, 0)
        return getattr(self, node.value)


@dataclass(kw_only=True)
class _Scaled(Rows):
    original: Rows
    shift: int

    @cached_property
    def tolerance(self) -> Array:
        lowest = self.shift + np.minimum(self.original.actual, self.original.predicted)
        return self.apply(rounding_of_logs, self.original.tolerance, lowest, self.actual, self.predicted)
