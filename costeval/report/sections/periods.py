"""The charts over time: the ranking measure by period, and the saving as it accumulates."""

from itertools import accumulate
from statistics import median

import numpy as np

from costeval.analysis.lookup import info_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Period
from costeval.config.settings import Settings
from costeval.errors import printable
from costeval.expressions import calendar
from costeval.report.charts.axes import labelled_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.models import drawn_models
from costeval.report.sections.privacy import may_show
from costeval.report.sections.ranking import axis_label
from costeval.report.styles import Styles
from costeval.scoring.passes.pooling import POOLED

_FIRST_STEP_ONLY = 0.4
"""A period that has only its first day, or a quarter only its first month, has less than this share of the rows."""


def _part_periods(results: Results) -> set[str]:
    """Return the first and the last period, each if the data stop inside it and it has fewer rows than most."""
    periods = [period for period in results["periods"] if period["period"] != POOLED]
    length, covers = results["period_length"], results.get("covers")
    if not covers or length not in calendar.PERIODS or len(periods) < 3:
        return set()
    first, last = calendar.read_literal(covers["from"]), calendar.read_literal(covers["to"])
    if first is None or last is None or first[1] == last[1] == length:
        return set()
    step = calendar.HOUR if length == "day" else calendar.DAY
    before, start, end, after = calendar.start_of(
        length, np.array([first[0] - step, first[0], last[0], last[0] + step])
    )
    usual = median(period["rows"] for period in periods[1:-1])
    # A time at the start of the last period may stand for the whole of it, as the first of a month often does.
    share = _FIRST_STEP_ONLY if last[0] == end else 1
    found = set()
    if before == start and periods[0]["rows"] < usual:
        found.add(periods[0]["period"])
    if end == after and periods[-1]["rows"] < share * usual:
        found.add(periods[-1]["period"])
    return found


def _scale(results: Results, periods: list[Period]) -> Scale:
    return labelled_scale(str(results["period_length"]).capitalize(), [period["period"] for period in periods])


def over_time(results: Results, settings: Settings, styles: Styles) -> LineChart | None:
    periods = [period for period in results["periods"] if may_show(settings, period["rows"])]
    if len(periods) < 2:
        return None
    partial, length = _part_periods(results), results["period_length"]

    def point(at: int, period: Period, model: str) -> Point:
        is_part = period["period"] in partial
        place = f"{period['period']} (part {length})" if is_part else period["period"]
        return Point(at, period["values"][model], place, is_apart=is_part or period["period"] == POOLED)

    lines = [
        Line(model, [point(at, period, model) for at, period in enumerate(periods)])
        for model in drawn_models(results, styles)
    ]
    caption = "Periods without rows are not on the axis."
    if partial:
        caption = f"A hollow mark is a part {length}, which the data do not cover in full. {caption}"
    return LineChart("Over time", caption, _scale(results, periods), Scale(axis_label(results), includes=[0]), lines)


def cumulative_saving(results: Results, settings: Settings, styles: Styles) -> LineChart | None:
    """Return the running total of what each model saves against the baseline, if the ranking measure adds up."""
    info, baseline, periods = info_of(results), results["baseline"], results["periods"]
    models = [model for model in drawn_models(results, styles) if model != baseline]
    if baseline is None or not models or len(periods) < 2 or info["summary"] not in ("mean", "total"):
        return None
    if not all(may_show(settings, period["rows"]) for period in periods):
        return None

    def saved(period: Period, model: str) -> float:
        difference = (period["values"][baseline] or 0) - (period["values"][model] or 0)
        return difference if info["summary"] == "total" else difference * period["weight"]

    def line(model: str) -> Line:
        totals = accumulate(saved(period, model) for period in periods)
        return Line(model, [Point(at, total, f"Up to {periods[at]['period']}") for at, total in enumerate(totals)])

    unit = info["unit"] if info["kind"] == "cost" else "weight × loss"
    return LineChart(
        title="Saving so far",
        caption=f"Each line adds up what a model saves against {printable(baseline, 60)}, the baseline. "
        "It climbs while the model does better, and falls while it does worse.",
        x=_scale(results, periods),
        y=Scale(f"Total saved ({unit})" if unit else "Total saved", includes=[0]),
        lines=[line(model) for model in models],
        guides=[Guide("level")],
    )
