"""The cost whose rates and charges change as the miss grows."""

import itertools
from collections.abc import Iterator
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from costeval.arrays import Array, Numbers
from costeval.measures.bounds import NOT_NEGATIVE, POSITIVE, Bound
from costeval.measures.cost import SIDES, MissCost, operand
from costeval.measures.measure import Constraint, Term
from costeval.measures.rated import ONE, ZERO, passes, per_words, product
from costeval.measures.rows import Rows, Sides, choose
from costeval.measures.values import Section, Value


def marginal_tier(
    below: Numbers,
    gap: Numbers,
    tolerance: Numbers,
    above: Numbers,
    top: Numbers,
    rate: Numbers,
    charge: Numbers,
    per: Numbers,
) -> Numbers:
    return below + choose(
        passes(gap, tolerance, above), rate * (np.minimum(np.abs(gap), top) - above) / per + charge, 0.0
    )


def whole_tier(
    below: Numbers,
    gap: Numbers,
    tolerance: Numbers,
    above: Numbers,
    top: Numbers,
    rate: Numbers,
    charge: Numbers,
    per: Numbers,
) -> Numbers:
    return choose(passes(gap, tolerance, above), rate * np.abs(gap) / per + charge, below)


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

    @property
    def steps(self) -> int:
        return 3 * max(len(self.under), len(self.over), 1)

    def price(self, rows: Rows) -> Array:
        def steps(tiers: list[Tier]) -> Iterator[tuple[Numbers, ...]]:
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
            rate = [f"{self.money(tier.rate)} {per_words(self.per)}"] if tier.rate.number != 0 else []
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
