"""Refusing a join on times that look equal and are not: they are on other clocks, or last for other lengths."""

from collections.abc import Mapping
from itertools import permutations

from costeval.data.model.key_times import Clock, KeyTimes, Sighting
from costeval.data.model.row_counts import SourceColumn
from costeval.data.model.violations import Places
from costeval.data.read.header import normalised
from costeval.errors import DataError, printable

_CLOCKS: dict[Clock, str] = {
    "named": "a zone's name",
    "offset": "a zone",
    "utc": "a zone (UTC)",
    "local": "none",
    "midnight": "none",
}
_CLASHES: tuple[tuple[Clock, Clock], ...] = (
    ("named", "offset"),
    ("named", "utc"),
    ("named", "local"),
    ("named", "midnight"),
    ("offset", "local"),
    ("offset", "midnight"),
    ("utc", "local"),
)
_SHORTER = 0.8
"""A length is another if it is below this share of it. A day on which the clocks change is not."""


def refuse_unlike_times(found: Mapping[SourceColumn, KeyTimes], places: Places) -> None:
    """Raise if two sources mean different things by the times that they are joined on, in any of their rows."""
    for one, other in permutations(sorted(found), 2):
        if normalised(one.name) == normalised(other.name):
            _refuse_other_clocks(one.name, found[one], found[other], places)
            _refuse_other_lengths(one.name, found[one], found[other], places)


def _examples(places: Places, *sightings: Sighting) -> str:
    return "".join(f"  {places.words(place)}   {printable(text, 60)}\n" for place, text in sightings)


def _refuse_other_clocks(name: str, ours: KeyTimes, theirs: KeyTimes, places: Places) -> None:
    for one, other in _CLASHES:
        if one in ours.clocks and other in theirs.clocks:
            here, there = ours.clocks[one], theirs.clocks[other]
            raise DataError(
                f'The times in column "{name}" have {_CLOCKS[one]} in {places.label(here.place)} and {_CLOCKS[other]} '
                f"in {places.label(there.place)}, so they cannot be matched.\n{_examples(places, here, there)}"
                f"If both are on one clock, drop the zone with `columns: {{{name}: date({name})}}`."
            )


def _refuse_other_lengths(name: str, ours: KeyTimes, theirs: KeyTimes, places: Places) -> None:
    """Raise if the periods differ in length. A quarter and its first month start together, and would match.

    Both sides may change their length at one time, as a market does that moves from hours to quarter hours.
    """
    for length, longer in ours.periods.items():
        for its_length, shorter in theirs.periods.items():
            overlaps = shorter.first < longer.last + length and longer.first <= shorter.last
            if (its_length or theirs.step) < _SHORTER * length and (overlaps or length not in theirs.periods):
                here, there = longer.sighting, shorter.sighting
                raise DataError(
                    f'The periods in column "{name}" are longer in {places.label(here.place)} than in '
                    f"{places.label(there.place)}, so they cannot be matched.\n{_examples(places, here, there)}"
                    "Bring them to one length first. To give each row the period that it falls in, join on a new "
                    f"column such as `columns: {{{name}: month({name})}}`."
                )
