"""Where the cost comes from: by segment, and over time."""

import math
from itertools import compress

import numpy as np

from costeval.analysis.lookup import leaders_of
from costeval.analysis.privacy import hides_times
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Period
from costeval.analysis.scores import numbers, values
from costeval.analysis.segments import segments
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array, Integers
from costeval.expressions import calendar
from costeval.figures import exact
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import GroupSums, LossSums
from costeval.scoring.job import Job
from costeval.scoring.passes.pooling import POOLED, too_small

MOST_PERIODS = 120
_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


def periods(job: Job, sums: Sums) -> tuple[str | None, list[Period]]:
    """Return the length of the periods, and the ranking measure in each."""
    if job.plan.time is None:
        return None, []
    settings, units = job.plan.settings, sums[LossSums].units["time"]
    rows, fewest = sums[LossSums].by_unit("time").rows, settings.privacy.fewest_rows
    # Under `privacy`, periods are made long enough for most of them to stand alone.
    most = max(min(MOST_PERIODS, int(rows.sum()) // (2 * fewest)), 1) if fewest > 1 else MOST_PERIODS
    if job.plan.time.kind == "date":
        length, starts, labels = _calendar_groups(units.ids, most)
    else:
        length, starts, labels = _number_groups(units.ids, most, by_place=hides_times(job, sums))
    table = np.add.reduceat(units.sums, starts)
    if (pooled := too_small(np.add.reduceat(rows, starts), fewest)).any():
        table, labels = np.vstack([table[~pooled], table[pooled].sum(axis=0)]), [*compress(labels, ~pooled), POOLED]
    grouped = GroupSums(sums[LossSums].unit_layers, table)
    figures = numbers(values(settings, settings.ranked_by, grouped.by_layer, grouped.weight[:, None]))
    models = job.plan.model_names
    return length, [
        Period(period=label, rows=int(rows), weight=weight, values=dict(zip(models, own, strict=True)))
        for label, rows, weight, own in zip(
            labels, grouped.rows.tolist(), grouped.weight.tolist(), figures, strict=True
        )
    ]


def _starts(groups: Array) -> Integers:
    return np.flatnonzero(np.r_[True, groups[1:] != groups[:-1]])


def _calendar_groups(times: Array, most: int) -> tuple[str, Integers, list[str]]:
    """Group by the shortest length that gives few enough periods, and call it by the longest that they all start."""
    groupings = {"instant": times, "hour": np.floor(times / calendar.HOUR) * calendar.HOUR}
    groupings |= {unit: calendar.start_of(unit, times) for unit in calendar.PERIODS}
    length = next((unit for unit, groups in groupings.items() if len(_starts(groups)) <= most), "year")
    starts = _starts(groupings[length])
    firsts = groupings[length][starts]
    length = next(unit for unit in reversed(groupings) if unit == length or (groupings[unit][starts] == firsts).all())

    def label(start: float) -> str:
        moment = calendar.to_moment(start)
        if length == "quarter":
            return f"{moment.year}Q{(moment.month + 2) // 3}"
        return moment.strftime(_FORMATS[length]) if length in _FORMATS else moment.isoformat(" ").removesuffix(":00")

    return length, starts, [label(start) for start in firsts]


def _number_groups(times: Array, most: int, by_place: bool) -> tuple[str, Integers, list[str]]:
    size = math.ceil(len(times) / most)
    starts = np.arange(0, len(times), size)
    ends = np.minimum(starts + size, len(times)) - 1

    def name(place: int) -> str:
        return f"#{place + 1}" if by_place else exact(times[place])

    labels = [" to ".join(dict.fromkeys(map(name, pair))) for pair in np.column_stack([starts, ends]).tolist()]
    return "period" if size == 1 else f"{size} periods", starts, labels


def add_breakdowns(tallied: Tallied, results: Results) -> None:
    leaders = [results["models"].index(name) for name in leaders_of(results)]
    results["segments"], results["upsets"] = segments(tallied, leaders)
    results["period_length"], results["periods"] = periods(tallied.job, tallied.sums)
