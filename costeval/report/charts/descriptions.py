"""What a chart shows, in the units of its data. Nothing here knows about pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from costeval.arrays import Array
from costeval.report.styles import Style


class Tick(NamedTuple):
    at: float
    label: str


class Scale(NamedTuple):
    """An axis. Without `limits`, it runs between round figures that hold whatever is drawn."""

    label: str
    includes: Sequence[float] = ()
    limits: tuple[float, float] | None = None
    ticks: Sequence[Tick] = ()
    """Round figures by default. Those that would touch each other are left out."""


class Point(NamedTuple):
    x: float
    y: float | None
    """None leaves a gap in the line."""
    place: str = ""
    """What the reader is told on pointing at it, such as the period. Without it, the point cannot be read."""
    reading: str = ""
    """Its figure in words, if that is more than `y`."""
    interval: tuple[float, float] | None = None
    is_apart: bool = False
    """Whether it is drawn hollow and off the line, because it cannot be compared with the other points."""


class Line(NamedTuple):
    name: str
    points: Sequence[Point]
    style: Style | None = None
    """Given for a line that is not a model's, which the reader cannot hide."""
    reach: Sequence[float] | None = None
    """The heights that the axis must hold, if not all of the line's."""
    is_marked: bool = True


class Guide(NamedTuple):
    """A dashed line: upright at an x, level at a y, or along y = x."""

    direction: Literal["upright", "level", "diagonal"]
    at: float = 0


@dataclass(frozen=True)
class LineChart:
    kind: ClassVar[str] = "lines"
    title: str
    caption: str
    x: Scale
    y: Scale
    lines: Sequence[Line]
    guides: Sequence[Guide] = ()
    also_shown: Sequence[str] = ()
    """Models that this chart shows at first, beside those that the whole page shows."""
    owner: str | None = None
    """The model that the whole chart is about, and is shown and hidden with."""


class Bar(NamedTuple):
    start: float
    end: float
    is_pale: bool = False


class BarRow(NamedTuple):
    model: str
    note: str
    """The row's figure, which stands beside its name."""
    reading: str
    """What the reader is told on pointing at it."""
    bars: Sequence[Bar] = ()
    point: float | None = None
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class BarChart:
    kind: ClassVar[str] = "bars"
    title: str
    caption: str
    x: Scale
    rows: Sequence[BarRow]
    also_shown: Sequence[str] = ()


@dataclass(frozen=True)
class Surface:
    """A loss for each pair of actual and prediction, shaded in bands."""

    kind: ClassVar[str] = "surface"
    title: str
    caption: str
    x_label: str
    y_label: str
    grid: Array
    """The evenly rising values along both axes."""
    heights: Array
    """(y, x), with NaN where the loss is undefined."""
    levels: Sequence[float]
    """The heights at which one band gives way to the next."""
    band_names: Sequence[str]
    """One more than there are levels."""
