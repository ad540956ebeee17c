"""The chart of a history page: the leading models' values, on a true time axis."""

from collections.abc import Sequence
from datetime import date

from costeval.report.charts.axes import date_scale
from costeval.report.charts.descriptions import Line, LineChart, Point, Scale
from costeval.report.record import Headline

_MODELS = 4


def trend(runs: Sequence[tuple[date, Headline]]) -> LineChart | None:
    """Return the chart of these as-of dates and headlines, the oldest first, or None if they span no time.

    Each date shows its last run, and only figures of the same kind as the newest run's are drawn.
    """
    if not runs:
        return None
    last_day, newest = runs[-1]
    kind = (newest["measure"], newest["basis"])
    values = {
        day: {standing["model"]: standing["value"] for standing in own["standings"]}
        for day, own in runs
        if (own["measure"], own["basis"]) == kind and day <= last_day
    }
    if len(days := sorted(values)) < 2:
        return None
    lines = [
        Line(model, [Point(day.toordinal(), values[day].get(model), f"As of {day}") for day in days])
        for model in [standing["model"] for standing in newest["standings"][:_MODELS]]
    ]
    return LineChart(
        title=f"The leading models by {newest['measure']}",
        caption="Each as-of date shows its last run, if the model was among the first ten in it.",
        x=date_scale("As of", days),
        y=Scale(newest["basis"], includes=[0]),
        lines=lines,
    )
