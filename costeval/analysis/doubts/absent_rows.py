"""The doubts about rows that the ranking seems to speak for, but that were not scored."""

from datetime import date, timedelta

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.expressions import calendar
from costeval.figures import count
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.time_span import TimeSpan

_SHORT_BY = 0.2
"""The share of the window that may be empty at its end."""
_MANY_STEPS = 14
"""So many empty periods are too many, however long the window is."""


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
    if not tallied.settings.privacy.rows:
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
