"""The user's own rows on the page: the costliest, and a few on which the calculation is worked."""

from typing import NamedTuple

import numpy as np

from costeval.analysis.lookup import leaders_of
from costeval.analysis.outcome import Outcome
from costeval.arrays import Array, Numbers
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.violations import key_words
from costeval.measures.cost import Cost
from costeval.measures.series_metrics import ScaledMetric, needs_whole_series
from costeval.report.sections.arithmetic import Figures, arithmetic
from costeval.report.sections.kinds import prices_quantiles, row_measure
from costeval.scoring.accumulators.excerpts import costliest_count

_WORKED_IN_FULL, _FEWEST_WORKED, _MOST_WORKED = 6, 4, 12


class ShownRow(NamedTuple):
    """One row, for the leading model and the ranking measure."""

    place: str
    key: str
    actual: float
    predicted: float
    error: float
    side: str
    inputs: dict[str, float]
    """The columns in the cost rule, and their values in this row."""
    arithmetic: str
    loss: float
    weight: float
    weighted: float
    contribution: float
    """What it adds to the model's total. Only under an average over series is that not `weighted`."""


def place_of(plan: Plan, part: Part, row: int) -> str:
    return plan.places.words(part.table[MAIN_PLACE][row].as_py(), plan.labels[0])


class _PricedRows:
    """Some rows, with what the ranking measure makes of the leader's predictions in them."""

    def __init__(self, outcome: Outcome, part: Part) -> None:
        plan, settings = outcome.plan, outcome.plan.settings
        ranking = settings.measures[settings.ranked_by]
        self.plan, self.part, self.measure = plan, part, row_measure(ranking)
        self.model = outcome.results["models"].index(leaders_of(outcome.results)[0])
        rows, terms = part.rows(plan), list(self.measure.terms())
        used = columns.used_by(*(plan.terms[term.value] for term in terms))
        with np.errstate(all="ignore"):
            self.gap, self.loss = self._own(rows.gap), self._own(self.measure.losses(rows))
            self.contribution = self._own(ranking.losses(rows)) * part.weight
            scaled = rows.on_scale(self.measure.log_scale)
            self.miss, self.tolerance = np.abs(self._own(scaled.gap)), self._own(scaled.tolerance)
            self.terms = {str(term.value): self._own(rows.value(term.value)) for term in terms}
        self.inputs = {
            each.name: self._own(columns.numbers(part.table, each)) for each in used if each.kind == "number"
        }
        self.quantiles = rows.quantiles[self.model].by_level if prices_quantiles(ranking) else {}
        self.history_scale = self._own(self.measure.scale(rows) if isinstance(self.measure, ScaledMetric) else 1.0)

    def _own(self, values: Numbers) -> Array:
        return np.broadcast_to(values, self.part.predicted.shape)[self.model]

    def cases(self) -> list[tuple[float, float]]:
        """Return which case of the rule prices each row: its side, and how many edges it passes, the cap being one."""
        passed = np.zeros(len(self.part))
        for term in self.measure.terms():
            if term.is_edge and term.keys != ("cutoff",):
                is_on_its_side = self.gap < 0 if "over" in term.keys else self.gap > 0
                passed += is_on_its_side & (self.miss > self.terms[term.value] + self.tolerance)
        if isinstance(self.measure, Cost) and self.measure.cap:
            passed[self.loss >= self.terms[self.measure.cap]] = np.inf
        is_free = self.loss == 0
        sides, edges = np.where(is_free, 0, -np.sign(self.gap)), np.where(is_free, 0, passed)
        return list(zip(sides.tolist(), edges.tolist(), strict=True))

    def shown(self, row: int) -> ShownRow:
        plan, part, gap = self.plan, self.part, float(self.gap[row])
        figures = Figures(
            actual=float(part.actual[row]),
            predicted=float(part.predicted[self.model, row]),
            gap=gap,
            error=plan.settings.sign * gap + 0.0,
            miss=float(self.miss[row]),
            tolerance=float(self.tolerance[row]),
            terms={text: float(values[row]) for text, values in self.terms.items()},
            quantiles={level: float(values[row]) for level, values in self.quantiles.items()},
            history_scale=float(self.history_scale[row]),
            inputs={name: float(values[row]) for name, values in self.inputs.items()},
        )
        return ShownRow(
            place=place_of(plan, part, row),
            key=key_words(part.table, plan.sum_by or plan.key, np.array([row]))[0],
            actual=figures.actual,
            predicted=figures.predicted,
            error=figures.error,
            side=figures.side,
            inputs=figures.inputs,
            arithmetic=arithmetic(self.measure, figures),
            loss=float(self.loss[row]),
            weight=float(part.weight[row]),
            weighted=float(self.loss[row] * part.weight[row]),
            contribution=float(self.contribution[row]),
        )


def costliest(outcome: Outcome) -> list[ShownRow]:
    settings = outcome.plan.settings
    if (
        outcome.costliest is None
        or not settings.privacy.rows
        or needs_whole_series(settings.measures[settings.ranked_by])
    ):
        return []
    priced = _PricedRows(outcome, outcome.costliest)
    rows = np.argsort(-priced.contribution, kind="stable")[: costliest_count(len(outcome.plan.models))]
    return [priced.shown(row) for row in rows.tolist() if priced.contribution[row] > 0]


def worked(outcome: Outcome) -> list[ShownRow]:
    """Return all the rows if they are few, and otherwise one for each case of the rule, such as each tier."""
    if outcome.sample is None or outcome.costliest is None or not outcome.plan.settings.privacy.rows:
        return []
    sample = _PricedRows(outcome, outcome.sample)
    if len(outcome.sample) <= _WORKED_IN_FULL:
        return [sample.shown(row) for row in range(len(outcome.sample))]
    # A top tier may be too rare for the sample, but then it is likely to be among the costliest rows.
    firsts: dict[tuple[float, float], tuple[_PricedRows, int]] = {}
    for priced in (sample, _PricedRows(outcome, outcome.costliest)):
        for row, case in enumerate(priced.cases()):
            firsts.setdefault(case, (priced, row))
    chosen = [firsts[case] for case in sorted(firsts)]
    if len(chosen) > _MOST_WORKED:
        chosen = [chosen[round(at)] for at in np.linspace(0, len(chosen) - 1, _MOST_WORKED)]
    spare = [(sample, row) for row in np.flatnonzero(sample.loss)[: 2 * _FEWEST_WORKED].tolist()]
    chosen = list(dict.fromkeys([*chosen, *spare]))[: max(len(chosen), _FEWEST_WORKED)]
    return [priced.shown(row) for priced, row in chosen]
