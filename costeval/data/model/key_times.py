"""What one source's key of times says besides its moments: the clocks that they are on, and how long each lasts."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

Clock = Literal["named", "offset", "utc", "local", "midnight"]
"""A zone's name, an offset from UTC, UTC itself, or no zone. `midnight` has no zone either, and may be a plain date."""

KEPT_MOMENTS = 64


class Sighting(NamedTuple):
    """The first cell of its kind."""

    place: int
    text: str


class Stretch(NamedTuple):
    """The first and the last start of the periods of one length."""

    first: float
    last: float
    sighting: Sighting

    def joined(self, other: "Stretch") -> "Stretch":
        return Stretch(min(self.first, other.first), max(self.last, other.last), min(self.sighting, other.sighting))


@dataclass
class KeyTimes:
    """The findings for some rows. Those of two sets of rows merge."""

    clocks: dict[Clock, Sighting] = field(default_factory=dict)
    periods: dict[float, Stretch] = field(default_factory=dict)
    """By length, in the calendar's units. Plain dates and times state none, and stand under 0."""
    step: float = float("inf")
    """The shortest step that was seen between two plain dates or times."""
    earliest: tuple[float, ...] = ()
    """The first few of those, so that a step is seen even when each file holds one date."""

    def merged(self, other: "KeyTimes") -> "KeyTimes":
        clocks, periods = dict(self.clocks), dict(self.periods)
        for clock, sighting in other.clocks.items():
            clocks[clock] = min(sighting, clocks.get(clock, sighting))
        for length, stretch in other.periods.items():
            periods[length] = stretch.joined(periods.get(length, stretch))
        moments = sorted({*self.earliest, *other.earliest})
        step = min(self.step, other.step, *(later - earlier for earlier, later in pairwise(moments)))
        return KeyTimes(clocks, periods, step, tuple(moments[:KEPT_MOMENTS]))
