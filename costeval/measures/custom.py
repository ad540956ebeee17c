"""The cost whose loss is an expression in the config."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from costeval.arrays import Array
from costeval.measures.bounds import FINITE, NOT_NEGATIVE, Bound
from costeval.measures.cost import Cost
from costeval.measures.measure import Constraint, Term
from costeval.measures.rows import Rows
from costeval.measures.values import Value


class Custom(Cost):
    """Numbers expression of the row's actual, prediction and columns."""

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
