"""Laying out a line chart: its paths in pixels, and what can be read at each place."""

from typing import NamedTuple

from costeval.errors import printable
from costeval.figures import figure
from costeval.report.charts.axes import axis_of, is_drawable
from costeval.report.charts.descriptions import Guide, Line, LineChart, Point
from costeval.report.charts.frame import Frame
from costeval.report.charts.zoom import Extent, Zoom, zooms
from costeval.report.styles import Style, Styles

_MOST_MARKS = 24


class Stroke(NamedTuple):
    """One line, as SVG paths."""

    line: Line
    style: Style
    path: str
    marks: str
    hollow_marks: str
    whiskers: str


class Reading(NamedTuple):
    line: int
    """The line's place in the legend."""
    words: str


class Stop(NamedTuple):
    """A place at which the pointer or the arrow keys come to rest, and what can be read there."""

    x: float
    heading: str
    readings: list[Reading]


class LinesView(NamedTuple):
    frame: Frame
    strokes: list[Stroke]
    stops: list[Stop]
    is_first_shown: bool


class _Placed(NamedTuple):
    """A point that has a height."""

    x: float
    y: float
    point: Point


def _placed(line: Line) -> list[_Placed]:
    return [_Placed(point.x, point.y, point) for point in line.points if point.y is not None and is_drawable(point.y)]


def _heights(chart: LineChart, line: Line) -> list[float]:
    """Return the heights that the axis must hold for a line."""
    if line.reach is not None:
        return list(line.reach)
    heights = [height for _, y, point in _placed(line) for height in (y, *(point.interval or ()))]
    if Guide("diagonal") in chart.guides:
        heights += [placed.x for placed in _placed(line)]
    return heights


def _path(line: Line, frame: Frame) -> str:
    pieces, command = [], "M"
    for point in line.points:
        if point.y is None or point.is_apart or not is_drawable(point.y):
            command = "M"
        else:
            pieces.append(command + frame.place(point.x, point.y))
            command = "L"
    return "".join(pieces)


def _stroke(line: Line, number: int, style: Style, frame: Frame) -> Stroke:
    def marks(chosen: list[_Placed]) -> str:
        return "".join(f"M{frame.x(x) - 5:g} {frame.y(y) - 5:g}{style.outline}" for x, y, _ in chosen)

    placed = _placed(line)
    joined = [each for each in placed if not each.point.is_apart]
    every = 1 if len(joined) <= _MOST_MARKS else len(joined) // 8
    whiskers = "".join(
        f"M{frame.place(x, point.interval[0])}V{frame.y(point.interval[1]):g}"
        for x, _, point in placed
        if point.interval
    )
    return Stroke(
        line=line,
        style=style,
        path=_path(line, frame),
        marks=marks(joined[number % every :: every]) if line.is_marked else "",
        hollow_marks=marks([each for each in placed if each.point.is_apart]),
        whiskers=whiskers,
    )


def _view(chart: LineChart, zoom: Zoom, styles: Styles) -> LinesView:
    lines = {number: chart.lines[number] for number in zoom.members}
    x_axis = axis_of(chart.x, [placed.x for line in lines.values() for placed in _placed(line)])
    frame = Frame.around(x_axis, zoom.axis, chart.x.label, chart.y.label)
    stops: dict[tuple[float, str], list[Reading]] = {}
    for number, line in lines.items():
        for x, y, point in _placed(line):
            if point.place:
                reading = Reading(number, printable(point.reading or figure(y, 5)))
                stops.setdefault((frame.x(x), printable(point.place, 100)), []).append(reading)
    strokes = [_stroke(line, number, line.style or styles[line.name], frame) for number, line in lines.items()]
    in_order = sorted(stops.items(), key=lambda stop: stop[0][0])
    return LinesView(
        frame, strokes[::-1], [Stop(x, heading, readings) for (x, heading), readings in in_order], zoom.is_first_shown
    )


def line_views(chart: LineChart, styles: Styles) -> list[LinesView]:
    shown = (*styles.shown, *chart.also_shown)
    extents = [
        Extent(_heights(chart, line), is_shown=bool(line.style) or line.name in shown, can_hide=not line.style)
        for line in chart.lines
    ]
    return [_view(chart, zoom, styles) for zoom in zooms(chart.y, extents)]
