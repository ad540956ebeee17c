"""The cost of acting on a probability: each row is flagged or not, and a wrong call has a price."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import model_validator

from costeval.arrays import Array, Numbers
from costeval.measures.bounds import PROBABILITY, Bound
from costeval.measures.cost import Cost, capped, operand
from costeval.measures.measure import Constraint, Term, outcomes_are_binary
from costeval.measures.rows import Rows, choose
from costeval.measures.values import Value


def break_even(under: Numbers, over: Numbers) -> Numbers:
    """Return the probability at which flagging a row and letting it pass are expected to cost the same."""
    return over / choose(under + over == 0, 1.0, under + over)


def reaches(predicted: Numbers, tolerance: Numbers, cutoff: Numbers) -> Numbers:
    """Return 1 for a row that is flagged, else 0. A prediction equal to the cut-off as typed is flagged."""
    return choose(predicted + tolerance >= cutoff, 1.0, 0.0)


def wrong_call(flagged: Numbers, actual: Numbers, under: Numbers, over: Numbers) -> Numbers:
    return choose(actual == 1, (1 - flagged) * under, flagged * over)


class Decision(Cost):
    """A charge for each event that was not flagged, and another for each false alarm."""

    type: Literal["decision"] = "decision"
    under: Value
    """What an event costs when it was not flagged."""
    over: Value
    """What a false alarm costs."""
    cutoff: Value | None = None
    """A row is flagged when its prediction is at least this. By default it is over / (under + over)."""

    @model_validator(mode="after")
    def _negative_charges_need_a_cutoff(self) -> Self:
        if self.allow_negative and self.cutoff is None:
            raise ValueError("needs `cutoff` beside `allow_negative`: negative charges imply no cut-off")
        return self

    def own_terms(self) -> Iterator[Term]:
        yield Term(("under",), self.under, self.rate_bound)
        yield Term(("over",), self.over, self.rate_bound)
        if self.cutoff is not None:
            yield Term(("cutoff",), self.cutoff, PROBABILITY, is_edge=self.cutoff.share is None)

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        yield outcomes_are_binary(rows, "A decision is about events. Score amounts with a cost such as `linear`")
        yield Constraint("predicted", rows.predicted, PROBABILITY, "A decision takes probabilities. Convert the scores")

    @property
    def prediction_bound(self) -> Bound:
        return PROBABILITY

    @property
    def needs_actual(self) -> bool:
        return True

    @property
    def has_edges(self) -> bool:
        return True

    def flagged(self, rows: Rows) -> Array:
        """Return 1 for each model and row that is flagged, and 0 for the others."""
        if self.cutoff is None:
            cutoff = break_even(rows.value(self.under), rows.value(self.over))
        else:
            cutoff = rows.value(self.cutoff)
        return rows.apply(reaches, rows.predicted, rows.tolerance, cutoff)

    def price(self, rows: Rows) -> Array:
        return rows.apply(wrong_call, self.flagged(rows), rows.actual, rows.value(self.under), rows.value(self.over))

    def stakes(self, rows: Rows) -> Array:
        """Return what the wrong call would cost on each row."""
        loss = rows.apply(wrong_call, 1 - rows.actual, rows.actual, rows.value(self.under), rows.value(self.over))
        return loss if self.cap is None else rows.apply(capped, loss, rows.value(self.cap))

    @property
    def _cutoff_text(self) -> str:
        if self.cutoff is not None:
            return operand(self.cutoff)
        return f"{operand(self.over)} / ({operand(self.under)} + {operand(self.over)})"

    def own_words(self) -> list[str]:
        return [
            f"A row is flagged when its prediction is at least {self._cutoff_text}.",
            f"An event that was not flagged costs {self.money(self.under)}.",
            f"A false alarm costs {self.money(self.over)}.",
        ]

    def words(self) -> list[str]:
        return [*super().words()[:-1], "A right call costs nothing."]

    def own_formula(self) -> list[str]:
        return [
            f"under: loss = {operand(self.under)} if predicted < {self._cutoff_text}, else 0",
            f"over: loss = {operand(self.over)} if predicted ≥ {self._cutoff_text}, else 0",
        ]

    def train_for(self) -> str:
        advice = "Predict the probability: fit with the log loss, without resampling or class weights."
        if self.cutoff is None:
            return advice
        return f"{advice} For true probabilities the cheapest cut-off is over / (under + over), which is the default."
