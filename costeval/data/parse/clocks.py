"""Reading from a key's cells the clock that each time is on, and how long each period lasts."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers, Mask, floats, mask
from costeval.data.model.key_times import KEPT_MOMENTS, Clock, KeyTimes, Sighting, Stretch
from costeval.data.parse import dates, stated_formats
from costeval.data.parse.cells import Formats, text_in
from costeval.expressions import calendar

_RANGE = r"([ T]\d\d?:\d\d)-(\d\d?:\d\d)$"
_INTERVAL = re.compile(r"[ T](\d\d?)(?::(\d\d))?(?::\d\d)?\S* ?(?:[-–] |[–/])(?:\S+[ T])?(\d\d?)(?::(\d\d)|$)")
_MAY_BE_A_PERIOD = r"^.{4,9}$|[-–] |–|[ T]\d.*/|^\pL+\W+\d{4}$|[월月]$"
_ISO_WITHOUT_ZONE = r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?$"
_LEAST_DAYS = {"week": 7, "month": 28, "quarter": 89, "year": 365}


def spaced_ranges(text: pa.Array) -> pa.Array:
    """Return the text with `00:00-01:00` written as `00:00 - 01:00`, which cannot be taken for an offset."""
    return pc.replace_substring_regex(text, _RANGE, r"\1 - \2")


@dataclass
class RangeEvidence:
    """Whether a file's `00:00-01:00` is an interval. An offset from UTC stays as time moves on; an end moves."""

    pairs: set[tuple[str, ...]] = field(default_factory=set)
    seen: bool = False

    def weigh(self, column: pa.Array) -> None:
        if (text := text_in(column)) is not None:
            found = pc.unique(text.filter(mask(pc.match_substring_regex(text, _RANGE)))).to_pylist()
            self.pairs |= {match.groups() for cell in found if (match := re.search(_RANGE, cell))}
        self.seen |= column.null_count < len(column)

    @property
    def has_ranges(self) -> bool:
        ends = {end for _, end in self.pairs}
        lengths = {_length(f"{start} - {end}") for start, end in self.pairs}
        return len(lengths) < len(ends)

    @property
    def is_open(self) -> bool:
        return not self.seen or len({start for start, _ in self.pairs}) == 1


def _zone_names(parts: pa.StructArray) -> pa.Array:
    return pc.if_else(pc.equal(pc.struct_field(parts, "zone"), ""), pc.utf8_upper(pc.struct_field(parts, "named")), "")


def with_zone_names(spelled: pa.Array, text: pa.Array) -> pa.Array:
    """Return the spelled times with the names of their zones, since a name such as CST is not one offset everywhere."""
    coded = text.fill_null("").dictionary_encode()
    if not mask(pc.match_substring_regex(coded.dictionary, r" \(?[A-Za-z]{3}")).any():
        return spelled
    names = _zone_names(dates.clock_parts(coded.dictionary)).fill_null("").take(coded.indices)
    return pc.utf8_rtrim_whitespace(pc.binary_join_element_wise(spelled, names, " "))


def key_times(cells: pa.Array, moments: Array, places: Integers, formats: Formats) -> KeyTimes:
    """Return the clocks and the periods of a key's cells, which are timestamps or else text."""
    dated = np.flatnonzero(~np.isnan(moments))
    if not len(dated):
        return KeyTimes()
    coded = cells.take(dated).dictionary_encode()
    distinct, firsts = coded.dictionary, np.empty(len(coded.dictionary), np.int64)
    firsts[coded.indices.to_numpy()[::-1]] = dated[::-1]
    moments, places = moments[firsts], places[firsts]

    def sighting(rows: Mask) -> Sighting:
        row = int(rows.argmax())
        return Sighting(int(places[row]), str(distinct[row].as_py()))

    if pa.types.is_timestamp(cells.type):
        clocks, lengths = _clocks_of_timestamps(cells.type.tz, moments), np.zeros(len(distinct))
    elif not formats.date_format and mask(pc.match_substring_regex(distinct, _ISO_WITHOUT_ZONE)).all():
        clocks, lengths = {"local": floats(pc.binary_length(distinct)) > 10}, np.zeros(len(distinct))
    else:
        clocks, lengths = _clocks_of_text(distinct), _lengths(distinct, formats)
    found = KeyTimes({clock: sighting(rows) for clock, rows in clocks.items() if rows.any()})
    for length in np.unique(lengths).tolist():
        rows = lengths == length
        found.periods[length] = Stretch(moments[rows].min(), moments[rows].max(), sighting(rows))
    plain = np.unique(moments[lengths == 0])
    found.step, found.earliest = float(np.diff(plain).min(initial=np.inf)), tuple(plain[:KEPT_MOMENTS].tolist())
    return found


def _clocks_of_timestamps(zone: str | None, moments: Array) -> dict[Clock, Mask]:
    if zone is None:
        is_midnight = moments % calendar.DAY == 0
        return {"midnight": is_midnight, "local": ~is_midnight}
    return {"utc" if zone in ("UTC", "+00:00") else "offset": np.ones(len(moments), bool)}


def _clocks_of_text(text: pa.Array) -> dict[Clock, Mask]:
    parts = dates.clock_parts(text)
    zone = pc.struct_field(parts, "zone")
    is_named, has_zone = mask(pc.not_equal(_zone_names(parts), "")), mask(pc.not_equal(zone, ""))
    has_offset = mask(pc.match_substring_regex(zone, "[1-9]"))
    has_time = mask(pc.not_equal(pc.struct_field(parts, "hour"), ""))
    return {
        "named": is_named,
        "offset": has_offset,
        "utc": has_zone & ~has_offset,
        "local": has_time & ~has_zone & ~is_named,
    }


def _lengths(text: pa.Array, formats: Formats) -> Array:
    """Return the length that each text states, or 0 for a plain date or time."""
    lengths = np.zeros(len(text))
    rows = np.flatnonzero(mask(pc.match_substring_regex(text, _MAY_BE_A_PERIOD)))
    lengths[rows] = [_length(cell) for cell in text.take(rows).to_pylist()]
    if formats.date_format and (period := stated_formats.period_of(formats.date_format)):
        lengths[stated_formats.has_shape(text, formats.date_format)] = _LEAST_DAYS[period] * calendar.DAY
    return lengths


def _length(text: str) -> float:
    if period := calendar.read_period(text):
        return _LEAST_DAYS[period[1]] * calendar.DAY
    if re.fullmatch(r"[^\W\d]+\W+\d{4}|\d{4}[年년] ?\d\d?[월月]", text):
        return _LEAST_DAYS["month"] * calendar.DAY
    if days := re.fullmatch(rf"({dates.DAY_IN_DIGITS}) [-–] ({dates.DAY_IN_DIGITS})", text):
        start, end = map(dates.readings, days.groups())
        spans = [end[order] - start[order] for order in start.keys() & end.keys()]
        return min((span for span in spans if span > 0), default=0)
    if clocks := _INTERVAL.search(text):
        hour, minute, end_hour, end_minute = (int(part or 0) for part in clocks.groups())
        return ((60 * (end_hour - hour) + end_minute - minute) % 1440 or 1440) * 60 * calendar.SECOND
    return 0
