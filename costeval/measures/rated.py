"""The cost types that have one rate or charge on each side."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from costeval.arrays import Array, Numbers
from costeval.measures import training
from costeval.measures.bounds import NOT_NEGATIVE, POSITIVE
from costeval.measures.cost import SIDES, BothEdges, Edges, MissCost, by_side, operand
from costeval.measures.measure import Term
from costeval.measures.rows import Rows, Sides, Truths, choose, helper
from costeval.measures.values import Value

ZERO, ONE = Value("0"), Value("1")
NO_EDGES = Edges.model_construct(under=ZERO, over=ZERO)


@helper
def passes(gap: Numbers, tolerance: Numbers, edge: Numbers) -> Truths:
    return np.abs(gap) > edge + tolerance


@helper
def beyond(gap: Numbers, tolerance: Numbers, edge: Numbers) -> Numbers:
    return choose(passes(gap, tolerance, edge), np.abs(gap) - edge, 0.0)


def proportional(gap: Numbers, tolerance: Numbers, edge: Numbers, rate: Numbers, per: Numbers) -> Numbers:
    return rate * beyond(gap, tolerance, edge) / per


def step(gap: Numbers, tolerance: Numbers, edge: Numbers, charge: Numbers) -> Numbers:
    return choose(passes(gap, tolerance, edge), charge, 0.0)


def product(a: Numbers, b: Numbers) -> Numbers:
    return a * b


class Rated(MissCost):
    """A cost with one rate or charge on each side."""

    under: Value
    """The rate or charge when the actual is above the prediction. A free side is written 0."""
    over: Value
    """The rate or charge when the actual is below the prediction. A free side is written 0."""

    @property
    def edges(self) -> Edges:
        return getattr(self, "threshold", NO_EDGES)

    def own_terms(self) -> Iterator[Term]:
        for side in SIDES:
            yield Term((side,), getattr(self, side), self.rate_bound)
            yield Term(("threshold", side), getattr(self.edges, side), NOT_NEGATIVE, is_edge=True)

    def sides(self) -> Iterator[tuple[str, Value, Value]]:
        """Yield each side's name, rate and threshold."""
        return ((side, getattr(self, side), getattr(self.edges, side)) for side in SIDES)


class _PerUnit(Rated):
    """A cost that prices the size of the miss beyond a threshold."""

    threshold: BothEdges = NO_EDGES
    """The part of a miss that is free: a value, a share of the actual such as 10%, or one for each side."""
    per: Value = ONE
    """The size of miss that the rate is quoted for."""

    def own_terms(self) -> Iterator[Term]:
        yield from super().own_terms()
        yield Term(("per",), self.per, POSITIVE)

    @property
    def has_edges(self) -> bool:
        return self.edges.under.number != 0 or self.edges.over.number != 0

    def units_at(self, rows: Rows, rate: Numbers | Sides) -> Array:
        """Return the rate times the miss beyond the threshold, in units of `per`."""
        scaled = rows.on_scale(self.scale)
        tolerance = scaled.tolerance if self.has_edges else 0.0
        edge = by_side(rows, self.edges.under, self.edges.over)
        return rows.apply(proportional, scaled.gap, tolerance, edge, rate, rows.value(self.per))

    def units(self, edge: Value) -> str:
        """Return the same units as arithmetic."""
        miss = "miss" if edge.number == 0 else f"max(miss − {operand(edge)}, 0)"
        return miss if self.per.number == 1 else f"{miss} / {operand(self.per)}"


def per_words(per: Value) -> str:
    return "per unit" if per.number == 1 else f"per {operand(per)} units"


def _past(edge: Value) -> str:
    return "" if edge.number == 0 else f" beyond the first {operand(edge)}"


class Linear(_PerUnit):
    """A rate for each unit missed."""

    type: Literal["linear"] = "linear"

    def price(self, rows: Rows) -> Array:
        return self.units_at(rows, by_side(rows, self.under, self.over))

    @property
    def rates(self) -> tuple[float, float] | None:
        under, over = self.under.number, self.over.number
        if under is None or over is None or self.cap or self.has_edges:
            return None
        return under, over

    def own_words(self) -> list[str]:
        return [
            f"An {side}prediction costs {self.money(rate)} {per_words(self.per)} missed{_past(edge)}."
            for side, rate, edge in self.sides()
        ]

    def own_formula(self) -> list[str]:
        return [f"{side}: loss = {operand(rate)} × {self.units(edge)}" for side, rate, edge in self.sides()]

    def train_for(self) -> str | None:
        if self.cap or self.has_edges:
            return None
        return training.asymmetric(training.QUANTILE, self.under, self.over, self.per, self.scale)


class Power(_PerUnit):
    """A rate times a power of the miss."""

    type: Literal["power"] = "power"
    exponent: PositiveFloat
    """2 makes a miss twice as large cost four times as much."""

    def price(self, rows: Rows) -> Array:
        return rows.apply(product, self.units_at(rows, 1.0) ** self.exponent, by_side(rows, self.under, self.over))

    def own_words(self) -> list[str]:
        units = "" if self.per.number == 1 else f", in units of {operand(self.per)},"
        return [
            f"An {side}prediction costs {self.money(rate)} times the miss{_past(edge)}{units} "
            f"to the power {self.exponent:g}."
            for side, rate, edge in self.sides()
        ]

    def own_formula(self) -> list[str]:
        return [
            f"{s}: loss = {operand(rate)} × ({self.units(edge)}) ^ {self.exponent:g}" for s, rate, edge in self.sides()
        ]

    def train_for(self) -> str | None:
        if self.exponent != 2 or self.cap or self.has_edges:
            return None
        return training.asymmetric(training.EXPECTILE, self.under, self.over, self.per, self.scale)


class _Charged(Rated):
    """A cost with a charge for each miss that passes a threshold, whatever its size."""

    def price(self, rows: Rows) -> Array:
        scaled = rows.on_scale(self.scale)
        edge = by_side(rows, self.edges.under, self.edges.over)
        return rows.apply(step, scaled.gap, scaled.tolerance, edge, by_side(rows, self.under, self.over))

    def own_words(self) -> list[str]:
        return [
            f"An {side}prediction costs {self.money(charge)}"
            + (
                ", whatever its size."
                if edge.number == 0
                else f" if it misses by more than {operand(edge)}, else nothing."
            )
            for side, charge, edge in self.sides()
        ]

    def own_formula(self) -> list[str]:
        return [f"{s}: loss = {operand(charge)} if miss > {operand(edge)}, else 0" for s, charge, edge in self.sides()]


class Threshold(_Charged):
    """A charge for each miss that passes a threshold."""

    type: Literal["threshold"] = "threshold"
    threshold: BothEdges
    """The largest miss that is free: a value, a share of the actual such as 10%, or one for each side."""


class Fixed(_Charged):
    """A charge for each miss, whatever its size."""

    type: Literal["fixed"] = "fixed"
