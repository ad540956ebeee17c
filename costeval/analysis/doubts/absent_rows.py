"""The doubts about rows that the ranking seems to speak for, but that were not scored."""

from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.analysis.lookup import entry_of
from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array, Mask, mask
from costeval.data import MISSING
from costeval.errors import listing, printable
from costeval.expressions import calendar
from costeval.figures import count
from costeval.scoring.accumulators.dropped_levels import DroppedLevels
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.time_span import TimeSpan

_NAMED = 3
_SHORT_BY = 0.2
"""The share of the window that may be empty at its end."""
_MANY_STEPS = 14
"""So many empty periods are too many, however long the window is."""


def lost_level(tallied: Tallied, results: Results) -> str | None:
    dropped, privacy = tallied.sums.get(DroppedLevels), tallied.settings.privacy
    if dropped is None:
        return None
    fewest_named = privacy.fewest_rows
    lost, rows_lacking = [], []
    for segment, levels in dropped.segments.items():
        scored = tallied.sums[LossSums].segments[segment].labels
        # Rows that only pad a file have no level, or the level NA and no prediction. The count of dropped rows will do.
        is_marker = mask(pc.is_in(pc.utf8_lower(levels.labels), pa.array(MISSING)))
        is_padding = mask(levels.labels.is_null()) | (is_marker & _absent(tallied, levels.sums).all(axis=1))
        is_lost = ~is_padding & ~mask(pc.is_in(levels.labels, scored))
        if is_lost.any():
            rows_lacking.append(levels.sums[is_lost])
            named = sorted(levels.labels.filter(is_lost & (levels.sums[:, 0] >= fewest_named)).to_pylist())
            lost.append(_levels_in_words(segment, named, unnamed=int(is_lost.sum()) - len(named)))
    if not lost:
        return None
    seen = f"`missing: drop` took every row of {listing(lost, _NAMED)}, so the ranking says nothing of those rows."
    if culprits := _without_predictions(tallied, np.concatenate(rows_lacking)):
        have, them = ("has", "that model") if len(culprits) == 1 else ("have", "those models")
        return (
            f"{seen} {listing(culprits, _NAMED)} {have} no prediction there. Take {them} out of the comparison, or "
            "leave the rows out on purpose with `where`."
        )
    return f"{seen} Fill in what they lack, or leave them out on purpose with `where`."


def _levels_in_words(segment: str, named: list[str], unnamed: int) -> str:
    items = [f'"{printable(label, 60)}"' for label in named[:_NAMED]]
    if others := unnamed + len(named) - len(items):
        items.append(count(others, "other level" if items else "level"))
    return f"{listing(items)} in {segment}"


def _plain_models(tallied: Tallied) -> Mask:
    """Return which models are plain columns. A ledger keeps no other predictions for the rows that were dropped."""
    entries = [entry_of(tallied.settings, model) for model in tallied.plan.model_names]
    return np.array([entry.is_read and entry.holds == "prediction" and not tallied.plan.sum_by for entry in entries])


def _absent(tallied: Tallied, levels: Array) -> Mask:
    """Return, as (levels, models), where a model is not known to have any prediction."""
    return (levels[:, 1:] == levels[:, :1]) | ~_plain_models(tallied)


def _without_predictions(tallied: Tallied, levels: Array) -> list[str]:
    """Return the models that have no prediction in some level, unless no model has one there."""
    is_plain, is_absent = _plain_models(tallied), _absent(tallied, levels)
    is_at_fault = (is_absent & is_plain)[~(is_absent & is_plain).all(axis=1)].any(axis=0)
    return [tallied.plan.model_names[index] for index in np.flatnonzero(is_at_fault)]


def short_window(tallied: Tallied, results: Results) -> str | None:
    window, span = tallied.plan.window, tallied.sums.get(TimeSpan)
    if window is None or window[1] is None or span is None:
        return None
    start, end = window[0] or _day(span.first), window[1]
    days, last = np.unique(calendar.start_of("day", tallied.sums[LossSums].units["time"].ids)), _day(span.last)
    empty = (end - last).days
    step = float(np.median(np.diff(days))) / calendar.DAY if len(days) > 1 else _longest_period_from(last)
    on_weekdays = step == 1 and len(days) > 2 and all(_day(day).weekday() < 5 for day in days)
    due = int(np.busday_count(last + timedelta(1), np.datetime64(end) + 1)) if on_weekdays else empty
    # The period that ends the window is often not in yet, and a day's delay is usual too.
    if due <= step + 1 or (empty < _SHORT_BY * ((end - start).days + 1) and empty < _MANY_STEPS * step):
        return None
    if tallied.settings.privacy.is_on:  # the last day may be a single row's
        return (
            f"The scored rows stop well before the window ends on {end}, so the ranking says nothing of its last part. "
            "Check that the data are still arriving, or end `window` where they do."
        )
    return (
        f"The scored rows stop on {last}, {count(empty, 'day')} before the window ends on {end}, so the ranking says "
        f"nothing of those days. Check that the data are still arriving, or write "
        f"`window: {{from: {start}, to: {last}}}`."
    )


def _day(moment: float) -> date:
    return calendar.to_moment(moment // calendar.DAY * calendar.DAY).date()


def _longest_period_from(day: date) -> int:
    """Return the days in the longest calendar period that a lone date may stand for, since it is the first of them."""
    moment: Array = np.array([calendar.to_number(day)])
    lengths = {"year": 366, "quarter": 92, "month": 31, "week": 7, "day": 1}
    return next(days for unit, days in lengths.items() if calendar.start_of(unit, moment) == moment)
