"""The stretch of time that the scored rows cover."""

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied
from costeval.expressions import calendar
from costeval.figures import exact
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.time_span import TimeSpan

_FINEST_GRID = 300 * calendar.SECOND
"""Times that all lie on this grid are a meter's readings. Others are events, for which an empty hour is no gap."""


def add_covers(tallied: Tallied, results: Results) -> None:
    """Add the first and the last scored time, and the number of periods that have rows."""
    if tallied.job.format == 1:
        return
    time, span = tallied.plan.time, tallied.sums.get(TimeSpan)
    results["covers"], results["periods_covered"] = None, {}
    if time and span:
        write = calendar.to_text if time.kind == "date" else exact
        results["covers"] = {"from": write(span.first), "to": write(span.last)}
        results["periods_covered"] = _count_periods(tallied, span, is_date=time.kind == "date")


def _count_periods(tallied: Tallied, span: TimeSpan, is_date: bool) -> dict[str, int]:
    times = tallied.sums[LossSums].units["time"].ids
    if not is_date:
        return {"period": len(times)}
    days, hours = (len(np.unique(np.floor(times / length))) for length in (calendar.DAY, calendar.HOUR))
    # Very many times have been rounded down to a coarser grid by now. The two ends have not.
    unrounded = calendar.as_shown(np.r_[times, span.first, span.last])
    if (hours > days or days == 1) and not (unrounded % _FINEST_GRID).any():
        return {"hour": hours, "period": days}
    return {"period": days}
