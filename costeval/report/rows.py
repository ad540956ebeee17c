"""The user's own rows on the page: the costliest, and a few on which the calculation is worked."""

from typing import NamedTuple

import numpy as np

from costeval.analysis.lookup import leaders_of
from costeval.analysis.outcome import Outcome
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.violations import key_words
from costeval.scoring.accumulators.excerpts import costliest_count

_WORKED_IN_FULL = 6


class Line(NamedTuple):
    """One row, for the leading model and the ranking measure."""

    place: str
    key: str
    actual: float
    predicted: float
    error: float
    side: str
    terms: dict[str, float]
    """The values in the cost rule that vary from row to row."""
    loss: float
    weight: float
    weighted: float


def place_of(plan: Plan, part: Part, row: int) -> str:
    place = part.table[MAIN_PLACE][row].as_py()
    return plan.places.words(place, plan.labels[0])


def _lines(outcome: Outcome, part: Part) -> list[Line]:
    plan, settings = outcome.plan, outcome.plan.settings
    model, measure = (
        outcome.results["models"].index(leaders_of(outcome.results)[0]),
        settings.measures[settings.ranked_by],
    )
    rows = part.rows(plan)

    def own(values: object) -> list[float]:
        return np.broadcast_to(values, part.predicted.shape)[model].tolist()  # type: ignore[call-overload]

    with np.errstate(all="ignore"):
        gaps, losses = own(rows.gap), own(measure.losses(rows))
        varying = [t.value for t in measure.terms() if plan.terms[t.value].op != "number" and t.keys != ("loss",)]
        terms = {str(text): own(rows.value(text)) for text in varying}
        for column_id in columns.used_by(*(plan.terms[t.value] for t in measure.terms() if t.keys == ("loss",))):
            if column_id.kind == "number":
                terms[column_id.name] = own(rows.column_values(column_id))
    keys = key_words(part.table, plan.sum_by or plan.key, np.arange(len(part)))
    return [
        Line(
            place=place_of(plan, part, row),
            key=keys[row],
            actual=float(part.actual[row]),
            predicted=float(part.predicted[model, row]),
            error=settings.sign * gaps[row] + 0.0,
            side="under" if gaps[row] > 0 else "over" if gaps[row] < 0 else "exact",
            terms={text: values[row] for text, values in terms.items()},
            loss=losses[row],
            weight=float(part.weight[row]),
            weighted=losses[row] * float(part.weight[row]),
        )
        for row in range(len(part))
    ]


def costliest(outcome: Outcome, part: Part) -> list[Line]:
    lines = sorted(_lines(outcome, part), key=lambda line: -line.weighted)
    return [line for line in lines[: costliest_count(len(part.predicted))] if line.weighted > 0]


def worked(outcome: Outcome, sample: Part) -> list[Line]:
    """All rows if they are few. Otherwise the first of each kind: under, over and exact, with a loss and without."""
    lines = _lines(outcome, sample)
    if len(lines) <= _WORKED_IN_FULL:
        return lines
    firsts = {(line.side, line.weighted != 0): index for index, line in reversed(list(enumerate(lines)))}
    chosen = list(dict.fromkeys([*firsts.values(), *range(4)]))[: max(len(firsts), 4)]
    return [lines[index] for index in sorted(chosen)]
