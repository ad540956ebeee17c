"""Where the cost comes from: by segment, and over time."""

import gc
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from costeval.analysis.lookup import leaders_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Period, Segment, Upset
from costeval.analysis.scores import numbers, ranks, values
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.expressions import calendar
from costeval.figures import exact
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.groups import Levels
from costeval.scoring.accumulators.losses import GroupSums, LossSums
from costeval.scoring.job import Job

BLANK = "(blank)"
MOST_PERIODS = 120
_FORMATS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


def _natural(label: str) -> tuple[Any, ...]:
    """2 before 10, and the blank level last."""
    pieces = re.split(r"([0-9]{1,18})", label.casefold())
    return label == BLANK, [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], label


def _in_order(levels: Levels) -> tuple[list[str], Array]:
    labels = levels.labels.fill_null(BLANK).dictionary_encode()  # a label that reads "(blank)" is the same level
    sums = levels.sums
    if len(labels.dictionary) < len(labels):
        sums = np.zeros((len(labels.dictionary), sums.shape[1]))
        np.add.at(sums, labels.indices.to_numpy(), levels.sums)
    names = labels.dictionary.to_pylist()
    order = sorted(range(len(names)), key=lambda index: _natural(names[index]))
    return [names[index] for index in order], sums[order]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Making a million records would set it off again and again, and take three times as long."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_garbage_collection()
def segments(job: Job, sums: Sums, leaders: list[int]) -> tuple[list[Segment], list[Upset]]:
    """Every level's figures, and the levels in which none of the overall leaders is first, the worst first."""
    settings, models = job.plan.settings, job.plan.model_names
    names = list(settings.measures)
    found: list[Segment] = []
    upsets: list[tuple[float, Upset]] = []
    for by, levels in sums[LossSums].segments.items():
        labels, table = _in_order(levels)
        grouped = GroupSums(job.layers, table)
        totals, weight = grouped.by_layer, grouped.weight[:, None]
        figures = {name: values(settings, name, totals, weight) for name in names}
        ranking = figures[settings.ranked_by]
        rank = np.where(np.isnan(ranking), 0, ranks(ranking))
        cells = numbers(np.stack(list(figures.values()), axis=2))
        for label, rows, size, level_ranks, level in zip(
            labels, grouped.rows.tolist(), grouped.weight.tolist(), rank.tolist(), cells, strict=True
        ):
            found += [
                {"by": by, "level": label, "model": model, "rows": int(rows), "weight": size,
                 "rank": place or None, "values": dict(zip(names, own, strict=False))}
                for model, place, own in zip(models, level_ranks, level, strict=True)
            ]  # fmt: skip
        for row in np.flatnonzero((rank[:, leaders] > 1).all(axis=1)).tolist():
            leader, winner = leaders[int(ranking[row, leaders].argmin())], int(rank[row].argmin())
            total = totals[job.ranking_layer][row]
            gap = float(ranking[row, leader] - ranking[row, winner])
            upset = Upset(
                by=by,
                level=labels[row],
                leader=models[leader],
                winner=models[winner],
                difference=gap,
                weight=float(weight[row, 0]),
            )
            upsets.append((total[winner] - total[leader], upset))
    return found, [upset for _, upset in sorted(upsets, key=lambda pair: pair[0])]


def periods(job: Job, sums: Sums) -> tuple[str | None, list[Period]]:
    if job.plan.time is None:
        return None, []
    settings, units = job.plan.settings, sums[LossSums].units["time"]
    length, starts, labels = (_calendar_groups if job.plan.time.kind == "date" else _number_groups)(units.ids)
    grouped = GroupSums(sums[LossSums].unit_layers, np.add.reduceat(units.sums, starts))
    figures = numbers(values(settings, settings.ranked_by, grouped.by_layer, grouped.weight[:, None]))
    models = job.plan.model_names
    return length, [
        Period(period=label, rows=int(rows), weight=weight, values=dict(zip(models, own, strict=True)))
        for label, rows, weight, own in zip(
            labels, grouped.rows.tolist(), grouped.weight.tolist(), figures, strict=True
        )
    ]


def _starts(groups: Array) -> Any:
    return np.flatnonzero(np.r_[True, groups[1:] != groups[:-1]])


def _calendar_groups(times: Array) -> tuple[str, Any, list[str]]:
    """The shortest length that gives few enough periods, called by the longest length that they all start."""
    groupings = {"instant": times, "hour": np.floor(times / calendar.HOUR) * calendar.HOUR}
    groupings |= {unit: calendar.start_of(unit, times) for unit in calendar.PERIODS}
    length = next((unit for unit, groups in groupings.items() if len(_starts(groups)) <= MOST_PERIODS), "year")
    starts = _starts(groupings[length])
    firsts = groupings[length][starts]
    length = next(unit for unit in reversed(groupings) if unit == length or (groupings[unit][starts] == firsts).all())

    def label(start: float) -> str:
        moment = calendar.to_moment(start)
        if length == "quarter":
            return f"{moment.year}Q{(moment.month + 2) // 3}"
        return moment.strftime(_FORMATS[length]) if length in _FORMATS else moment.isoformat(" ").removesuffix(":00")

    return length, starts, [label(start) for start in firsts]


def _number_groups(times: Array) -> tuple[str, Any, list[str]]:
    size = math.ceil(len(times) / MOST_PERIODS)
    starts = np.arange(0, len(times), size)
    ends = np.minimum(starts + size, len(times)) - 1
    labels = [" to ".join(dict.fromkeys(map(exact, (times[a], times[b])))) for a, b in zip(starts, ends, strict=True)]
    return "period" if size == 1 else f"{size} periods", starts, labels


def add_breakdowns(tallied: Tallied, results: Results) -> None:
    leaders = [results["models"].index(name) for name in leaders_of(results)]
    results["segments"], results["upsets"] = segments(tallied.job, tallied.sums, leaders)
    results["period_length"], results["periods"] = periods(tallied.job, tallied.sums)
