"""One row's loss, written out with its own numbers, so that it can be checked on a calculator."""

import re
from typing import NamedTuple

from costeval.figures import brief
from costeval.measures.cost import Cost, operand
from costeval.measures.costs import Tiered
from costeval.measures.measure import Measure
from costeval.measures.quantile_metrics import Pinball
from costeval.measures.series_metrics import ScaledMetric

_DIGITS = 8


class Figures(NamedTuple):
    """The numbers that one row gives a measure."""

    actual: float
    predicted: float
    gap: float
    error: float
    miss: float
    """On the measure's own scale."""
    tolerance: float
    terms: dict[str, float]
    """Each of the rule's values, by its text."""
    inputs: dict[str, float]
    """Each column that those values use, by its name."""
    quantiles: dict[float, float]
    """By level, if the measure prices them."""
    history_scale: float
    """What a scaled metric divides by."""

    @property
    def side(self) -> str:
        return "under" if self.gap > 0 else "over" if self.gap < 0 else "exact"


def _number(value: float) -> str:
    """Return a number as it stands in a formula, where a comma would read as the end of an argument."""
    text = brief(value, _DIGITS).replace(",", "")
    return f"({text})" if value < 0 else text


def arithmetic(measure: Measure, row: Figures) -> str:
    """Return the arithmetic that gives a row's loss, or nothing if there is none to do."""
    if isinstance(measure, Pinball):
        return _pinball(measure, row)
    if row.gap == 0:
        return ""
    if isinstance(measure, ScaledMetric):
        return f"{_number(row.miss)}{'²' if measure.power == 2 else ''} / {_number(row.history_scale)}"
    written = _tiers(measure, row) if isinstance(measure, Tiered) else _from_formula(measure, row)
    if written and isinstance(measure, Cost) and measure.cap:
        return f"min({written}, {_number(row.terms[measure.cap])})"
    return written


def _from_formula(measure: Measure, row: Figures) -> str:
    """Return the line of the measure's own formula that gives the loss, with numbers in place of its names."""
    starts = ("loss = ", f"{row.side}: loss = ")
    line = next(
        (line.removeprefix(start) for line in measure.formula() for start in starts if line.startswith(start)), ""
    )
    if row.actual == 0:  # a calculator refuses the logarithm of zero, which a deviance multiplies by zero
        line = line.replace("actual × log(actual / predicted)", "0")
    values = {name: value for column, value in row.inputs.items() for name in (column, f"`{column}`")}
    values |= {"actual": row.actual, "predicted": row.predicted}
    if not any(term.keys == ("loss",) for term in measure.terms()):
        values |= {"miss": row.miss, "error": row.error}
        values |= {operand(term.value): row.terms[term.value] for term in measure.terms() if term.value.number is None}
    else:
        values = {"miss": row.miss, "error": row.error} | values
        values |= {"shortfall": max(row.gap, 0), "excess": max(-row.gap, 0), "gap": row.gap}
    names = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    # Quoted text and the names of functions stay as they are.
    pattern = rf""""[^"]*"|'[^']*'|(?<![\w.])({names})(?:(?=²)|(?![\w(]))"""
    return re.sub(
        pattern, lambda found: _number(values[found[1]]) if found[1] else found[0], line.partition(", and ")[0]
    )


def _pinball(metric: Pinball, row: Figures) -> str:
    terms = [
        f"{_number(level)} × ({_number(row.actual)} − {_number(value)})"
        if row.actual > value
        else f"{_number(1 - level)} × ({_number(value)} − {_number(row.actual)})"
        for level, value in row.quantiles.items()
    ]
    factor = "" if metric.factor == 1 else f"{_number(metric.factor)} × "
    return f"{factor}({' + '.join(terms)}) / {len(terms)}"


def _tiers(cost: Tiered, row: Figures) -> str:
    """Return a term for each tier that prices some of the miss."""
    tiers = cost.under if row.gap > 0 else cost.over
    edges = [row.terms[tier.above] for tier in tiers]
    passed = sum(row.miss > edge + row.tolerance for edge in edges)
    if not passed:
        return ""
    per = "" if cost.per.number == 1 else f" / {_number(row.terms[cost.per])}"
    terms = []
    for index in range(passed) if cost.mode == "marginal" else [passed - 1]:
        size = _number(row.miss)
        if cost.mode == "marginal":
            top = edges[index + 1] if index + 1 < passed else row.miss
            size = f"({_number(top)} − {_number(edges[index])})"
        if tiers[index].rate.number != 0:
            terms.append(f"{_number(row.terms[tiers[index].rate])} × {size}{per}")
        if tiers[index].charge.number != 0:
            terms.append(_number(row.terms[tiers[index].charge]))
    return " + ".join(terms)
