"""The stretch of time that the scored rows cover."""

from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied
from costeval.expressions import calendar
from costeval.figures import exact
from costeval.scoring.accumulators.time_span import TimeSpan


def add_covers(tallied: Tallied, results: Results) -> None:
    time, span = tallied.plan.time, tallied.sums.get(TimeSpan)
    results["covers"] = None
    if time and span:
        write = calendar.to_text if time.kind == "date" else exact
        results["covers"] = {"from": write(span.first), "to": write(span.last)}
