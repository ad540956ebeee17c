"""A segment bound to the data's columns."""

from typing import NamedTuple

from costeval.data.model.column_id import ColumnId


class BoundAxis(NamedTuple):
    """A column of labels, or a column of numbers or dates that is cut into bands."""

    column: ColumnId
    edges: tuple[float, ...] = ()
    """The edges that the config states."""
    bands: int = 0
    """The number of bands of equal weight, whose edges are not known until all the rows have been read."""

    @property
    def is_banded(self) -> bool:
        return bool(self.edges or self.bands)


BoundSegment = tuple[BoundAxis, ...]
"""The axes that a segment crosses. Most segments have one."""


def label_column(name: str, segment: BoundSegment, may_be_pooled: bool) -> ColumnId:
    """Return the column of a segment's levels. Unless it is a source's own, it is added just before the tally."""
    is_plain = len(segment) == 1 and not segment[0].is_banded and not may_be_pooled
    return segment[0].column if is_plain else ColumnId(0, "segment", name)
