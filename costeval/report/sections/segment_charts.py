"""The charts of segments whose levels have an order, such as horizons, months and bands."""

from collections.abc import Callable

from costeval.analysis.lookup import info_of
from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Segment
from costeval.errors import printable
from costeval.figures import percent
from costeval.report.charts.axes import labelled_scale
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point, Scale
from costeval.report.sections.levels import Levels
from costeval.report.sections.ranking import axis_label

_FEWEST_LEVELS, _MOST_LEVELS = 4, 200
_MOST_POINTS = 1200
"""How many points these charts hold in all. The first segment is drawn even if it has more."""


def segment_charts(results: Results, segments: list[Levels], models: list[str]) -> dict[str, list[LineChart]]:
    """Return the charts of the horizon, and of as many other segments as there is room for, by their names."""
    found: dict[str, list[LineChart]] = {}
    points = 0
    for segment in sorted(segments, key=lambda segment: (segment.by != "horizon", len(segment.sequence))):
        if not (2 if segment.by == "horizon" else _FEWEST_LEVELS) <= len(segment.sequence) <= _MOST_LEVELS:
            continue
        charts = [_scores(results, segment, models)]
        if "actual_to_expected" in results["segments"][segment.sequence[0].start]:
            charts.append(_ratios(results, segment, models))
        points += len(charts) * len(segment.sequence) * len(models)
        if points <= _MOST_POINTS or not found:
            found[segment.by] = charts
    return found


def _lines(results: Results, segment: Levels, models: list[str], point: Callable[[int, Segment], Point]) -> list[Line]:
    lines = []
    for model in models:
        offset = results["models"].index(model)
        records = [results["segments"][level.start + offset] for level in segment.sequence]
        lines.append(Line(model, [point(at, record) for at, record in enumerate(records)]))
    return lines


def _place(record: Segment) -> str:
    return f"{printable(record['by'], 40)} {record['level']}"


def _scale(segment: Levels) -> Scale:
    return labelled_scale(segment.by, [level.label for level in segment.sequence])


def _scores(results: Results, segment: Levels, models: list[str]) -> LineChart:
    def point(at: int, record: Segment) -> Point:
        return Point(at, record["values"][results["rank_by"]], _place(record))

    return LineChart(
        title=f"{info_of(results)['label']} by {printable(segment.by, 60)}",
        caption="The levels stand in their own order, at even steps.",
        x=_scale(segment),
        y=Scale(axis_label(results)),
        lines=_lines(results, segment, models, point),
    )


def _ratios(results: Results, segment: Levels, models: list[str]) -> LineChart:
    def point(at: int, record: Segment) -> Point:
        low, high = record["actual_to_expected"]["low"], record["actual_to_expected"]["high"]
        interval = None if low is None or high is None else (low, high)
        return Point(at, record["values"]["actual_to_expected"], _place(record), interval=interval)

    lines = _lines(results, segment, models, point)
    caption = "Above the dashed line, a model predicts too little."
    if any(each.interval for line in lines for each in line.points):
        caption += f" An upright line is the {percent(results['comparison']['confidence'])} interval."
    return LineChart(
        title=f"Actual to expected by {printable(segment.by, 60)}",
        caption=caption,
        x=_scale(segment),
        y=Scale("Actual ÷ expected", includes=[1]),
        lines=lines,
        guides=[Guide("level", 1)],
    )
