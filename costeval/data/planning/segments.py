"""Binding the config's segments to columns."""

from costeval.config.segments import Axis
from costeval.config.settings import Settings
from costeval.data.model.segments import BoundAxis, BoundSegment
from costeval.expressions.binding import Columns


def bind_segments(settings: Settings, columns: Columns) -> dict[str, BoundSegment]:
    """Return each segment's axes, by the segment's name."""
    return {str(segment): tuple(_bind(axis, columns) for axis in segment.axes) for segment in settings.segments}


def _bind(axis: Axis, columns: Columns) -> BoundAxis:
    if axis.edges:
        kind = "date" if axis.has_dates else "number"
    elif axis.bands:
        kind = "date" if columns.guessed_kind(axis.column) == "date" else "number"
    else:
        kind = "text"
    return BoundAxis(columns.column(axis.column, kind).value, axis.edge_numbers, axis.bands or 0)
