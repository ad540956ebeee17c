"""Rows that a measure can price as usual, but whose figures are the cells of a sheet."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, TypeVar, cast

import numpy as np
from pydantic import BaseModel

from costeval.arrays import Array, Numbers
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.series import SHARE
from costeval.expressions.evaluation import evaluate
from costeval.expressions.syntax import Node
from costeval.measures.measure import Measure
from costeval.measures.rated import ONE, ZERO
from costeval.measures.rows import Rows, Sides
from costeval.measures.series_rows import SeriesRows
from costeval.measures.values import Value
from costeval.report.workpaper.columns import FIRST_ROW, Columns
from costeval.report.workpaper.tracing import Traced, where

RATES = "Rates"
Rule = TypeVar("Rule")


class Rate(NamedTuple):
    cost: str
    key: str
    value: float


class _Term(Value):
    """A value that equals no other, so that two rates which happen to be the same still get a cell each."""

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)


def _with_separate_terms(rule: Rule) -> Rule:
    if isinstance(rule, BaseModel):
        return cast(Rule, rule.model_copy(update={key: _with_separate_terms(value) for key, value in rule}))
    if isinstance(rule, list):
        return cast(Rule, [_with_separate_terms(item) for item in rule])
    return cast(Rule, _Term(rule)) if isinstance(rule, Value) and rule is not ZERO and rule is not ONE else rule


def _array(traced: Traced) -> Array:
    return cast(Array, traced)


def _apply(formula: Callable[..., Array], *arguments: Numbers | Sides) -> Array:
    return formula(*(where(own.gap > 0, own.under, own.over) if isinstance(own, Sides) else own for own in arguments))


class Terms:
    """The values in the costs. A number is a cell on the sheet of rates; any other is a column beside the rows."""

    def __init__(self, plan: Plan, part: Part, sheet: Columns) -> None:
        self.plan, self.part, self.sheet = plan, part, sheet
        self.measures: dict[str, Measure] = {
            name: _with_separate_terms(measure) for name, measure in plan.settings.measures.items()
        }
        self.rates: list[Rate] = []
        self.shared: dict[str, Traced] = {}
        """The terms that are the same for every model."""
        self.headings: dict[str, str] = {}
        for name, measure in self.measures.items():
            for term in (term for term in measure.terms() if isinstance(term.value, _Term)):
                node, key = plan.terms[str(term.value)], ".".join(map(str, term.keys))
                self.headings[term.value] = f"{name}: {key} = {term.value}"
                if node.op == "number":
                    self.shared[term.value] = Traced(
                        f"{RATES}!$C${FIRST_ROW + len(self.rates)}", np.asarray(node.value)
                    )
                    self.rates.append(Rate(name, key, node.value))
                elif not any(leaf.op == "row" for leaf in node.walk()):
                    self.shared[term.value] = sheet.formulas(
                        self.headings[term.value], self.traced(term.value, self.column)
                    )

    def column(self, leaf: Node) -> Traced:
        """Return the cells for a leaf of a tree that `_frozen` has been through."""
        if isinstance(leaf.value, Traced):
            return leaf.value
        column_id: ColumnId = leaf.value
        heading = "Actual" if column_id == self.plan.actual else f"Column: {column_id.name}"
        return self.sheet.inputs(heading, columns.values(self.part.table, column_id))

    def traced(self, term: str, leaves: Callable[[Node], object]) -> Traced:
        return Traced.of(evaluate(self._frozen(self.plan.terms[str(term)], term), leaves))

    def _frozen(self, node: Node, term: str) -> Node:
        """Return the tree with each branch that is not plain arithmetic worked out already, as a column of inputs.

        A sheet treats text, dates and blanks in ways of its own, and a formula on them would not give the same.
        """
        is_plain = all(own.kind not in ("text", "date") and own.op != "text" for own in node.args)
        has_gaps = any(columns.absent(columns.values(self.part.table, own)).any() for own in columns.used_by(node))
        if (is_plain and not has_gaps) or any(leaf.op == "row" for leaf in node.walk()):
            return node._replace(args=tuple(self._frozen(argument, term) for argument in node.args))
        names = ", ".join(column_id.name for column_id in columns.used_by(node))
        heading = f"Worked out from {names}, for {self.headings[term]} ({len(self.sheet.columns) + 1})"
        return Node(
            "bound column", value=self.sheet.inputs(heading, columns.work_out(node, self.part.table)), kind="number"
        )


class TracedRows(Rows):
    """One model's rows."""

    def __init__(self, terms: Terms, line: int, actual: Traced, weight: Traced) -> None:
        plan, part, sheet, model = terms.plan, terms.part, terms.sheet, terms.plan.models[line]
        self._terms, self._line, self._name = terms, line, model.name
        sign = plan.settings.sign
        if model.holds == "error" and part.gap is not None:
            gap = _signed(sign, sheet.inputs(f"{model.name}: error", sign * part.gap[line]))
            predicted = actual - gap
        else:
            predicted = sheet.inputs(f"{model.name}: predicted", part.predicted[line])
            gap = _signed(
                sign, sheet.formulas(f"{model.name}: error", actual - predicted if sign > 0 else predicted - actual)
            )
        super().__init__(_array(actual), _array(predicted), known_gap=_array(gap), apply=_apply)
        plain = part.rows(plan)
        if model.quantiles:
            own = plain.quantiles[line]
            by_level = {
                level: _array(sheet.inputs(f"{model.name}: quantile {level}", values))
                for level, values in own.by_level.items()
            }
            self.quantiles = [own._replace(by_level=by_level)]
        if plain.series:
            share = sheet.inputs("Share of its series and origin", columns.values(part.table, SHARE))
            scales = {name: _array(sheet.inputs(f"Scale of {name}", own)) for name, own in plain.series.scales.items()}
            self.series = SeriesRows(plain.series.find_groups, _array(weight), _array(share), scales)
        self._own: dict[str, Traced] = {}

    @cached_property
    def tolerance(self) -> Array:
        heading, part = f"{self._name}: rounding allowed at an edge", self._terms.part
        if part.tolerance is not None:
            return _array(self._terms.sheet.inputs(heading, part.tolerance[self._line]))
        return _array(self._terms.sheet.formulas(heading, Traced.of(super().tolerance)))

    def value(self, text: str) -> Numbers:
        terms = self._terms
        if text not in terms.headings:
            return float(text)
        if text not in terms.shared and text not in self._own:
            traced = terms.traced(text, lambda leaf: self._leaf(leaf) if leaf.op == "row" else terms.column(leaf))
            self._own[text] = terms.sheet.formulas(f"{self._name}: {terms.headings[text]}", traced)
        return _array(terms.shared[text] if text in terms.shared else self._own[text])


def _signed(sign: int, traced: Traced) -> Traced:
    return traced if sign > 0 else -traced
