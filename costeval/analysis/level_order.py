"""The order in which a segment's levels are listed: numbers, dates and bands in their own, and the blank level last."""

import calendar as names
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array, Integers
from costeval.config.segments import CROSS
from costeval.data.model.segments import BoundAxis, BoundSegment
from costeval.expressions import calendar
from costeval.scoring.bands import Bands, bands_between
from costeval.scoring.levels import BLANK
from costeval.scoring.passes.pooling import POOLED

_LEADING_NUMBER = re.compile(
    r"(?P<below>(?:<=?|≤|under|below|up to) *)?(?:(?:>=?|≥|over|above) *)?[\[(]?[$€£]?"
    r"(?P<number>[-+−]?(?:\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,]\d+)?|\.\d+|inf\b)(?:e[-+]?\d+)?)"
    r"(?P<thousands>k\b)?",
    re.ASCII,
)
_DATE_FORMATS = (
    *(f"{day}{mark}{year}" for mark in "/.-" for day in (f"%d{mark}%m", f"%m{mark}%d") for year in ("%Y", "%y")),
    *(
        f"{day}{month}{mark}{year}"
        for mark in " -"
        for day in ("", f"%d{mark}")
        for month in ("%b", "%B")
        for year in ("%Y", "%y")
    ),
    *("%b %d, %Y", "%B %d, %Y", "%Y %b", "%Y-%b", "%m-%Y", "%b", "%B"),
)
_WEEKDAYS = {name.casefold(): day for week in (names.day_name, names.day_abbr) for day, name in enumerate(week)}


class TextKey(NamedTuple):
    """Sorts text as people do, with 2 before 10."""

    is_blank: bool
    pieces: list[int | str]
    label: str

    @classmethod
    def of(cls, label: str) -> "TextKey":
        pieces = re.split(r"([0-9]{1,18})", label.casefold())
        return cls(label == BLANK, [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], label)


def text_order(labels: Sequence[str]) -> list[int]:
    """Return the labels' indexes in the order of their text, which is the order of format 1."""
    return sorted(range(len(labels)), key=lambda index: TextKey.of(labels[index]))


def natural_order(labels: Sequence[str], segment: BoundSegment, bands: Bands) -> list[int]:
    """Return the labels' indexes in the order of the segment's first axis, then its second, and so on."""
    if POOLED in labels:
        named = [index for index, label in enumerate(labels) if label != POOLED]
        order = natural_order([labels[index] for index in named], segment, bands) if named else []
        return [*(named[index] for index in order), labels.index(POOLED)]
    by_axis = zip(*(label.split(CROSS) for label in labels), strict=True) if len(segment) > 1 else [labels]
    places = [_places(own, axis, bands) for own, axis in zip(by_axis, segment, strict=True)]
    return np.lexsort(places[::-1]).tolist()


def _places(labels: Sequence[str], axis: BoundAxis, bands: Bands) -> Integers:
    if axis.is_banded:
        ordered = [*(band.label(axis.column.kind == "date") for band in bands_between(bands.edges_of(axis))), BLANK]
    else:
        ordered = sorted(set(labels), key=TextKey.of)
        ordered = [ordered[index] for index in np.argsort(_positions(ordered), kind="stable")]
    place = {label: index for index, label in enumerate(ordered)}
    return np.array([place[label] for label in labels])


def _positions(labels: Sequence[str]) -> Array:
    """Return where each label lies in time or among the numbers. NaN, which sorts last, stands for neither."""
    named = [label for label in labels if label != BLANK]
    readings: list[Callable[[str], float]] = [_period, _weekday, *map(_date_reader, _DATE_FORMATS)]
    spans = {}
    for read in readings if named else ():
        try:
            moments = [read(label) for label in named]
        except (ValueError, KeyError):
            continue
        spans[max(moments) - min(moments)] = moments
    if spans:
        # Where day and month could be either way round, the dates lie closer together when read as they were meant.
        return np.r_[spans[min(spans)], [np.nan] * (len(labels) - len(named))]
    return np.array([_leading_number(label) for label in labels])


def _period(label: str) -> float:
    if (found := calendar.read_literal(label)) is None:
        raise ValueError(label)
    return found[0]


def _weekday(label: str) -> float:
    return _WEEKDAYS[label.casefold()]


def _date_reader(pattern: str) -> Callable[[str], float]:
    return lambda label: calendar.to_number(datetime.strptime(label, pattern))


def _leading_number(label: str) -> float:
    """Return the number that a label such as `-2.5`, `25-34` or `<25` starts with."""
    if not (found := _LEADING_NUMBER.match(label.casefold())):
        return np.nan
    text = found["number"].replace("−", "-")
    is_grouped = re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text)
    try:
        number = float(text.replace(",", "" if is_grouped else "."))
    except ValueError:
        return np.nan
    if found["thousands"]:
        number *= 1000
    return float(np.nextafter(number, -np.inf)) if found["below"] else number
