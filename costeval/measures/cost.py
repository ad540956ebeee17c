"""What the cost types share: labels, the cap, the scale, and the way their values are read and worded."""

from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, model_validator

from costeval.arrays import Array, Numbers
from costeval.measures.bounds import FINITE, NOT_NEGATIVE, Bound
from costeval.measures.measure import Constraint, Measure, Term, in_domain
from costeval.measures.rows import Rows, Sides
from costeval.measures.scales import SCALES, ScaleName
from costeval.measures.values import Section, Value

SIDES = ("under", "over")


def capped(loss: Numbers, cap: Numbers) -> Numbers:
    return np.minimum(loss, cap)


class Cost(Measure):
    """A rule that prices each row. The types that a config can name are listed in `costs.py`."""

    type: str
    cap: Value | None = None
    """The most that one row's loss can be, before weighting."""
    unit: str = ""
    """What the cost is counted in, such as USD."""
    basis: str = ""
    """Where the rates come from."""
    allow_negative: bool = False
    """Let rates and losses be negative, as power prices can be."""

    def price(self, rows: Rows) -> Array:
        """Return the loss before the cap."""
        raise NotImplementedError

    def own_terms(self) -> Iterator[Term]:
        raise NotImplementedError

    def own_words(self) -> list[str]:
        raise NotImplementedError

    def own_formula(self) -> list[str]:
        raise NotImplementedError

    @property
    def rate_bound(self) -> Bound:
        return FINITE if self.allow_negative else NOT_NEGATIVE

    def losses(self, rows: Rows) -> Array:
        loss = self.price(rows)
        return loss if self.cap is None else rows.apply(capped, loss, rows.value(self.cap))

    def terms(self) -> Iterator[Term]:
        yield from self.own_terms()
        if self.cap is not None:
            yield Term(("cap",), self.cap, NOT_NEGATIVE)

    def words(self) -> list[str]:
        cap = [f"No row costs more than {self.money(self.cap)}."] if self.cap else []
        return [*self.own_words(), *cap, "An exact prediction costs nothing."]

    def formula(self) -> list[str]:
        return [*self.own_formula(), *([f"loss = min(loss, {self.cap})"] if self.cap else [])]

    def money(self, value: Value) -> str:
        return f"{operand(value)} {self.unit}".rstrip()


class Edges(Section):
    under: Value
    over: Value


BothEdges = Annotated[
    Edges,
    BeforeValidator(
        lambda given: given if isinstance(given, dict) else dict.fromkeys(SIDES, given),
        json_schema_input_type=Value | Edges,
    ),
]


class MissCost(Cost):
    """A cost that prices the size of the miss, with its own terms on each side."""

    scale: ScaleName | None = None
    """Measure the miss between the natural logarithms of actual and prediction."""

    @model_validator(mode="after")
    def _shares_need_the_original_scale(self) -> Self:
        if self.scale and any(term.value.share is not None for term in self.terms() if term.is_edge):
            raise ValueError(
                "cannot have both `scale` and an edge in percent: on a log scale, 0.1 is already about 10%"
            )
        return self

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        domain = SCALES[self.scale].domain if self.scale else None
        return in_domain(rows, domain, domain, f"`scale: {self.scale}` is undefined there. Correct these rows")

    @property
    def prediction_bound(self) -> Bound:
        return SCALES[self.scale].domain if self.scale else FINITE

    @property
    def needs_actual(self) -> bool:
        return self.scale is not None

    @property
    def has_edges(self) -> bool:
        return True

    @property
    def log_scale(self) -> str | None:
        return self.scale

    def words(self) -> list[str]:
        scale = [f"The miss is measured between {' and '.join(self._logs())} (natural logs)."] if self.scale else []
        return [*scale, *super().words()]

    def formula(self) -> list[str]:
        return [f"miss = |{' − '.join(self._logs())}|", *super().formula()]

    def _logs(self) -> list[str]:
        return [SCALES[self.scale].written(name) if self.scale else name for name in ("actual", "predicted")]


def by_side(rows: Rows, under: str, over: str) -> Numbers | Sides:
    """Return the argument of a formula that is one value when the row is under, and another when it is over."""
    return rows.value(under) if under == over else Sides(rows.gap, rows.value(under), rows.value(over))


def operand(value: Value) -> str:
    """Return a value as it reads inside a sentence or a larger formula."""
    if value.share is not None:
        return f"{value} of |actual|"
    return value if value.number is not None or value.isidentifier() else f"({value})"
