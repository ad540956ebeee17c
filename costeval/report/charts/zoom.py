"""The views of a chart, from close to wide.

An axis that held every model would flatten the best ones under the worst. So a chart is drawn a few times, each time
with more of the models and a longer axis, and the page's script shows the closest view that has all the chosen models.
"""

from collections.abc import Sequence
from typing import NamedTuple

from costeval.report.charts.axes import Axis, axis_of, is_drawable
from costeval.report.charts.descriptions import Scale

_MOST_CLOSER_VIEWS = 2
_WORTHWHILE = 2
"""A closer view is drawn only if it magnifies this many times."""


class Extent(NamedTuple):
    """What one line or bar asks of an axis."""

    values: Sequence[float]
    is_shown: bool
    """Whether it is shown until the reader chooses otherwise."""
    can_hide: bool = True


class Zoom(NamedTuple):
    members: list[int]
    """The places of the lines or bars that it holds."""
    axis: Axis
    is_first_shown: bool = False


def zooms(scale: Scale, extents: Sequence[Extent]) -> list[Zoom]:
    """Return the views, the closest first. Each holds all that the one before it does."""
    finite = [[value for value in extent.values if is_drawable(value)] for extent in extents]
    ends = [[min(values), max(values)] if values else [] for values in finite]

    def axis_for(members: Sequence[int]) -> Axis:
        return axis_of(scale, [end for member in members for end in ends[member]])

    def length_for(members: Sequence[int]) -> float:
        axis = axis_for(members)
        return axis.high - axis.low

    everyone = list(range(len(extents)))
    axis = axis_for([at for at in everyone if extents[at].is_shown])
    members = [at for at in everyone if extents[at].is_shown or all(axis.low <= end <= axis.high for end in ends[at])]
    wider = [Zoom(everyone, axis_for(everyone))] if members != everyone else []
    views = [Zoom(members, axis, is_first_shown=True)]
    hideable = sorted((at for at in members if extents[at].can_hide), key=lambda at: length_for([members[0], at]))
    while len(hideable) > 1 and len(views) <= _MOST_CLOSER_VIEWS:
        widest = hideable.pop()
        members = [at for at in members if at != widest]
        if _WORTHWHILE * length_for(members) <= views[0].axis.high - views[0].axis.low:
            views.insert(0, Zoom(members, axis_for(members)))
    return views + wider
