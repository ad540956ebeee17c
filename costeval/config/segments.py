"""The segments that a config breaks its scores down by: columns, bands of columns, and crossings of them."""

import itertools
import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from costeval.config.fields import OR_TEXT, Many, Name, shorthand
from costeval.expressions import calendar
from costeval.measures.values import Section, Value

CROSS = " × "
MOST_BANDS = 1000


class Axis(Section):
    """A column to break the scores down by, as it stands or in bands."""

    column: Name
    """The column. Without `edges` or `bands`, each of its values is a level."""
    edges: Annotated[Many[Value], Field(min_length=1, max_length=MOST_BANDS)] | None = None
    """The numbers or dates at which one band ends and the next starts. A band holds its lower edge."""
    bands: Annotated[int, Field(ge=2, le=MOST_BANDS)] | None = None
    """How many bands of about equal weight to make."""
    name: Name | None = None
    """What the results call it. By default the column's name."""

    @model_validator(mode="after")
    def _edges_rise(self) -> Self:
        if self.edges and self.bands:
            raise ValueError("has both `edges` and `bands`. Keep one")
        for (low, lower), (high, upper) in itertools.pairwise(zip(self.edges or [], self.edge_numbers, strict=True)):
            if upper <= lower:
                raise ValueError(f"has the edge {high} after {low}, but `edges` must rise")
        return self

    @property
    def has_dates(self) -> bool:
        return any(edge.number is None for edge in self.edges or [])

    @property
    def edge_numbers(self) -> tuple[float, ...]:
        """Return the stated edges as numbers, with dates in the calendar's unit."""
        return tuple(_date(edge) if self.has_dates else _number(edge) for edge in self.edges or [])


def _number(edge: Value) -> float:
    if edge.number is None or not math.isfinite(edge.number):
        raise ValueError(f"has the edge {edge}, which is not a finite number")
    return edge.number


def _date(edge: Value) -> float:
    found = calendar.read_literal(edge) if re.match(r"\d{4}-\d\d-\d\d", edge) else None
    if found is None:
        raise ValueError(f'has the edge "{edge}", but `edges` must be all numbers, or all dates such as 2026-03-31')
    return found[0]


class Segment(str):
    """A segment's name, as `by` spells it in gates and results, together with the axes that it crosses."""

    axes: tuple[Axis, ...]

    @classmethod
    def of(cls, axes: Sequence[Axis]) -> Self:
        names = [axis.name or axis.column for axis in axes]
        if len(set(names)) < len(names):
            raise ValueError(f'crosses "{max(names, key=names.count)}" with itself')
        segment = cls(CROSS.join(names))
        segment.axes = tuple(axes)
        return segment


def _named_once(segments: list[Segment]) -> list[Segment]:
    for index, segment in enumerate(segments):
        if segment in segments[:index]:
            raise ValueError(f'has "{segment}" twice. To band a column in two ways, give one of them a `name`')
    return segments


if TYPE_CHECKING:
    Segments = list[Segment]
else:
    _Axes = Annotated[Many[Annotated[Axis, shorthand("column"), OR_TEXT]], Field(min_length=1)]
    Segments = Annotated[Many[Annotated[_Axes, AfterValidator(Segment.of)]], AfterValidator(_named_once)]
