"""The rules that a part's numbers must keep, in the words that a user needs when one is broken."""

from collections.abc import Iterator

import numpy as np

from costeval.arrays import Array, Numbers
from costeval.data.check.validate import Rule, Subject, first_broken
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE, ColumnId, place_column
from costeval.data.model.part import Part
from costeval.data.model.plan import ModelColumns, Plan
from costeval.data.model.violations import INVALID, UNSCORABLE, Violation
from costeval.expressions.syntax import Node
from costeval.measures.bounds import FINITE, NOT_NEGATIVE
from costeval.measures.rows import Rows

_PRICES = ("under", "over", "rate", "charge", "loss")
_ALLOW_NEGATIVE = "Correct these rows, set `allow_negative: true` on the cost"


def _column(column_id: ColumnId) -> Subject:
    name = column_id.name
    return Subject(f'column "{name}"', column_id.place, name)


def _value(text: str, node: Node, role: str) -> Subject:
    if node.op == "bound column":
        return _column(node.value)._replace(role=role)
    source = max((column_id.source for column_id in columns.used_by(node)), default=0)
    return Subject(f"`{text}` ({role})", place_column(source))


def _predictions(plan: Plan) -> list[Subject]:
    def subject(model: ModelColumns) -> Subject:
        if model.holds == "prediction" and model.point.kind == "number" and not plan.sum_by:
            return _column(model.point)
        return Subject(f'the prediction of model "{model.name}"', model.place)

    return [subject(model) for model in plan.models]


def _for_model(model: ModelColumns) -> str:
    return f'for model "{model.name}", '


def _each_model(plan: Plan, subject: Subject, tested: Numbers) -> list[Subject]:
    """Return a subject for each line of the numbers, which have a line for each model or one for all."""
    if np.ndim(tested) < 2 or np.shape(tested)[0] < len(plan.models):
        return [subject]
    return [subject._replace(words=_for_model(model) + subject.words) for model in plan.models]


def _basic(plan: Plan, part: Part) -> Iterator[Rule]:
    if plan.actual:
        yield Rule([_column(plan.actual)], part.actual, FINITE)
    for model in plan.models:
        # exp(-inf) is finite, so what was stored is checked too, as long as it is at hand.
        if model.holds in ("log", "log1p") and model.point in part.table.column_names:
            yield Rule(
                [_column(model.point)._replace(place=model.place)], columns.values(part.table, model.point), FINITE
            )
    for model in plan.models:
        for level, column_id in model.quantiles:
            if part.table.schema.get_field_index(column_id) >= 0:
                subject = Subject(f'the {level} quantile of model "{model.name}"', model.place)
                yield Rule([subject], columns.values(part.table, column_id), FINITE)
    yield Rule(_predictions(plan), part.predicted, FINITE)
    if plan.weight.op != "number":
        yield Rule([_value(plan.settings.data.weight, plan.weight, "the weight")], part.weight, NOT_NEGATIVE)
    if plan.time and plan.time.kind == "number":
        yield Rule([_column(plan.time)], columns.values(part.table, plan.time), FINITE)


def _of_measures(plan: Plan, rows: Rows) -> Iterator[Rule]:
    known = {"actual": [_column(plan.actual)] if plan.actual else [], "predicted": _predictions(plan)}
    for name, measure in plan.settings.measures.items():
        for term in measure.terms():
            if (node := plan.terms[term.value]).op != "number":
                key = "threshold" if term.keys[0] == "threshold" else term.keys[-1]
                subject, tested = _value(term.value, node, f"`{key}` of {name}"), rows.value(term.value)
                subjects = _each_model(plan, subject, tested)
                if key in _PRICES and term.bound != FINITE:
                    yield Rule(subjects, tested, FINITE)  # first, since `allow_negative` is no remedy for an infinity
                    yield Rule(subjects, tested, term.bound, advice=_ALLOW_NEGATIVE)
                else:
                    yield Rule(subjects, tested, term.bound)
        for constraint in measure.constraints(rows):
            subjects = known.get(constraint.subject) or _each_model(
                plan, Subject(constraint.subject, MAIN_PLACE), constraint.tested
            )
            yield Rule(
                subjects, constraint.tested, constraint.bound, f" for {name}", constraint.advice, constraint.shown
            )


def invalid(plan: Plan, part: Part) -> Violation | None:
    """Return the first thing wrong with rows that are about to be summed by group."""
    return first_broken([*_basic(plan, part)], part.table, plan.key, (INVALID,))


def unscorable(plan: Plan, part: Part, rows: Rows) -> Violation | None:
    """Return the first rule that the rows break: their own, a measure's domain, or the range of a cost's value."""
    return first_broken(
        [*_basic(plan, part), *_of_measures(plan, rows)], part.table, plan.sum_by or plan.key, (UNSCORABLE,)
    )


def overflowing(plan: Plan, part: Part, measure: str, losses: Array, order: tuple[int, ...]) -> Violation | None:
    """Return the rows whose weighted loss is too large for a number to hold, if there are any."""
    rule = Rule(
        _each_model(plan, Subject(f"the loss under {measure}", MAIN_PLACE), losses), losses * part.weight, FINITE
    )
    return first_broken([rule], part.table, plan.sum_by or plan.key, order)


def rules_described(plan: Plan, part: Part) -> list[str]:
    """Return, in words, each rule that the parts were held to. Any part will do, even one with no rows."""
    with np.errstate(all="ignore"):
        rules = [*_basic(plan, part), *_of_measures(plan, part.rows(plan))]
    predictions = _predictions(plan)

    def subject(rule: Rule) -> str:
        if len(rule.subjects) == 1:
            return rule.subjects[0].words
        if rule.subjects == predictions:
            return "every model's prediction"
        return rule.subjects[0].words.replace(_for_model(plan.models[0]), "for every model, ", 1)

    return list(dict.fromkeys(f"{subject(rule)} {rule.bound.words}{rule.reason}" for rule in rules))
