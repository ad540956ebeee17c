"""The cost types. Each is a formula and a class that feeds and describes it."""

import itertools
from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from costeval.arrays import Array
from costeval.measures.bounds import FINITE, NOT_NEGATIVE, POSITIVE, Bound
from costeval.measures.cost import SIDES, BothEdges, Cost, Edges, MissCost, by_side, operand
from costeval.measures.measure import Constraint, Term
from costeval.measures.rows import Rows, Sides, choose, helper
from costeval.measures.values import Section, Value

ZERO, ONE = Value("0"), Value("1")
NO_EDGES = Edges.model_construct(under=ZERO, over=ZERO)


@helper
def passes(gap: Any, tolerance: Any, edge: Any) -> Any:
    return abs(gap) > edge + tolerance


@helper
def beyond(gap: Any, tolerance: Any, edge: Any) -> Any:
    return choose(passes(gap, tolerance, edge), abs(gap) - edge, 0.0)


def proportional(gap: Any, tolerance: Any, edge: Any, rate: Any, per: Any) -> Any:
    return rate * beyond(gap, tolerance, edge) / per


def step(gap: Any, tolerance: Any, edge: Any, charge: Any) -> Any:
    return choose(passes(gap, tolerance, edge), charge, 0.0)


def product(a: Any, b: Any) -> Any:
    return a * b


def marginal_tier(below: Any, gap: Any, tolerance: Any, above: Any, top: Any, rate: Any, charge: Any, per: Any) -> Any:
    return below + choose(passes(gap, tolerance, above), rate * (np.minimum(abs(gap), top) - above) / per + charge, 0.0)


def whole_tier(below: Any, gap: Any, tolerance: Any, above: Any, top: Any, rate: Any, charge: Any, per: Any) -> Any:
    return choose(passes(gap, tolerance, above), rate * abs(gap) / per + charge, below)


class _Rated(MissCost):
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
        """Each side's name, rate and threshold."""
        return ((side, getattr(self, side), getattr(self.edges, side)) for side in SIDES)


class _PerUnit(_Rated):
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

    def units_at(self, rows: Rows, rate: Any) -> Array:
        scaled = rows.on_scale(self.scale)
        tolerance = scaled.tolerance if self.has_edges else 0.0
        edge = by_side(rows, self.edges.under, self.edges.over)
        return rows.apply(proportional, scaled.gap, tolerance, edge, rate, rows.value(self.per))

    def units(self, edge: Value) -> str:
        miss = "miss" if edge.number == 0 else f"max(miss − {operand(edge)}, 0)"
        return miss if self.per.number == 1 else f"{miss} / {operand(self.per)}"


def _per(per: Value) -> str:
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
            f"An {side}prediction costs {self.money(rate)} {_per(self.per)} missed{_past(edge)}."
            for side, rate, edge in self.sides()
        ]

    def own_formula(self) -> list[str]:
        return [f"{side}: loss = {operand(rate)} × {self.units(edge)}" for side, rate, edge in self.sides()]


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
        under, over = self.under.number, self.over.number
        if self.exponent != 2 or self.cap or self.has_edges or not under or not over or min(under, over) < 0:
            return None
        return (
            f"Predict the {under / (under + over):.3g} expectile: fit by least squares with these weights on the sides."
        )


class _Charged(_Rated):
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


class Tier(Section):
    above: Value
    """The miss at which the tier starts: a value, or a share of the actual such as 10%."""
    rate: Value = ZERO
    charge: Value = ZERO


_FALLS = "the tiers must not fall: each `above` is at least the one before"


class Tiered(MissCost):
    """Rates and charges that change as the miss grows."""

    type: Literal["tiered"] = "tiered"
    mode: Literal["marginal", "whole"]
    """`marginal`: each rate prices the part of the miss in its tier. `whole`: the last tier passed prices all of it."""
    under: list[Tier]
    """The tiers when the actual is above the prediction. A free side is written []."""
    over: list[Tier]
    """The tiers when the actual is below the prediction. A free side is written []."""
    per: Value = ONE
    """The size of miss that the rates are quoted for."""

    @model_validator(mode="after")
    def _tiers_rise(self) -> Self:
        for side, lower, upper in self._neighbours():
            for low, high in ((lower.number, upper.number), (lower.share, upper.share)):
                if low is not None and high is not None and high < low:
                    raise ValueError(f"has `above: {upper}` after `above: {lower}` in `{side}`, but {_FALLS}")
        return self

    def _neighbours(self) -> Iterator[tuple[str, Value, Value]]:
        return ((side, a.above, b.above) for side in SIDES for a, b in itertools.pairwise(getattr(self, side)))

    def own_terms(self) -> Iterator[Term]:
        yield Term(("per",), self.per, POSITIVE)
        for side in SIDES:
            for index, tier in enumerate(getattr(self, side)):
                yield Term((side, index, "above"), tier.above, NOT_NEGATIVE, is_edge=True)
                yield Term((side, index, "rate"), tier.rate, self.rate_bound)
                yield Term((side, index, "charge"), tier.charge, self.rate_bound)

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield from super().constraints(rows)
        for side, lower, upper in self._neighbours():
            if lower.number is None or upper.number is None:
                low, high = rows.value(lower), rows.value(upper)
                rising = Bound(f"must not be below the tier before it, {lower}", 0, closed=True)
                yield Constraint(f"`above: {upper}` in `{side}`", high - low * (1 - 1e-15), rising, shown=high)

    def price(self, rows: Rows) -> Array:
        def steps(tiers: list[Tier]) -> Iterator[tuple[Any, ...]]:
            edges = [*(rows.value(tier.above) for tier in tiers), np.inf]
            for tier, above, top in zip(tiers, edges, edges[1:], strict=False):
                yield above, top, rows.value(tier.rate), rows.value(tier.charge)

        scaled, per = rows.on_scale(self.scale), rows.value(self.per)
        formula = marginal_tier if self.mode == "marginal" else whole_tier
        never = (np.inf, np.inf, 0.0, 0.0)
        loss = rows.apply(product, rows.gap, 0.0)
        for under, over in itertools.zip_longest(steps(self.under), steps(self.over), fillvalue=never):
            terms = (Sides(rows.gap, *pair) for pair in zip(under, over, strict=True))
            loss = rows.apply(formula, loss, scaled.gap, scaled.tolerance, *terms, per)
        return loss

    def own_words(self) -> list[str]:
        def tier_words(tier: Tier) -> str:
            rate = [f"{self.money(tier.rate)} {_per(self.per)}"] if tier.rate.number != 0 else []
            charge = [f"a charge of {self.money(tier.charge)}"] if tier.charge.number != 0 else []
            return f"above {operand(tier.above)}, {' and '.join(rate + charge) or 'nothing'}"

        sides = [f"An {s}prediction costs: {'; '.join(map(tier_words, getattr(self, s))) or 'nothing'}." for s in SIDES]
        if self.mode == "marginal":
            return [*sides, "Each rate prices the part of the miss inside its tier, and the charges passed add up."]
        return [*sides, "The last tier passed prices the whole miss, with its own charge alone."]

    def own_formula(self) -> list[str]:
        per = "" if self.per.number == 1 else f" / {operand(self.per)}"
        if self.mode == "marginal":
            return [f"loss = Σ over tiers passed of rate × (min(miss, next above) − above){per} + charge"]
        return [f"loss = rate × miss{per} + charge, of the last tier passed"]


class Custom(Cost):
    """Any expression of the row's actual, prediction and columns."""

    type: Literal["formula"] = "formula"
    loss: Value
    """The row's loss. It must be 0 when the prediction is exact."""

    def own_terms(self) -> Iterator[Term]:
        # Formulas such as exp(x) - x - 1 come out a rounding error below zero.
        yield Term(("loss",), self.loss, FINITE if self.allow_negative else Bound(NOT_NEGATIVE.words, -1e-12))

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        exact = Rows(rows.actual, rows.actual[None], rows.terms, rows.column_values)
        loss = np.nan_to_num(exact.value(self.loss), posinf=0, neginf=0)
        zero = Bound("must be 0 when the prediction is exact", -1e-12)
        yield Constraint(f"the loss `{self.loss}`", -np.abs(loss), zero, "Change the formula", shown=loss)

    def price(self, rows: Rows) -> Array:
        return np.where(rows.gap == 0, 0.0, rows.value(self.loss))

    def own_words(self) -> list[str]:
        return [f"A row costs {self.money(self.loss)}."]

    def own_formula(self) -> list[str]:
        return ["shortfall = max(actual − predicted, 0)", "excess = max(predicted − actual, 0)", f"loss = {self.loss}"]
