"""What a key of times says besides its moments: the clock that they are on, and how long each lasts."""

import re
from statistics import median

import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import mask
from costeval.data.parse import dates
from costeval.data.parse.cells import text_in
from costeval.expressions import calendar

_RANGE = r"([ T]\d\d?:\d\d)-(\d\d?:\d\d)$"
_INTERVAL = re.compile(r"[ T](\d\d?)(?::(\d\d))?(?::\d\d)?\S* ?(?:[-–] |[–/])(?:\S+[ T])?(\d\d?)(?::(\d\d)|$)")
_DAYS = {"week": 7, "month": 28, "quarter": 89, "year": 365}


def _texts(column: pa.Array) -> list[str]:
    text = text_in(column)
    return [] if text is None else pc.unique(text.drop_null()).to_pylist()


def spaced_ranges(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, _RANGE, r"\1 - \2")


def has_ranges(column: pa.Array) -> bool:
    """An offset from UTC stays as the time moves on. The end of an interval moves with it."""
    found = {match.groups() for text in _texts(column) if (match := re.search(_RANGE, text))}
    lengths = {_length(f"{start} - {end}") for start, end in found}
    return len({end for _, end in found}) > 1 and len(lengths) < len({end for _, end in found})


def _zone_names(text: pa.Array) -> pa.Array:
    parts = dates.clock_parts(text)
    return pc.if_else(pc.equal(pc.struct_field(parts, "zone"), ""), pc.utf8_upper(pc.struct_field(parts, "named")), "")


def with_zone_names(spelled: pa.Array, text: pa.Array) -> pa.Array:
    """A name such as CST is not one offset everywhere, so it is kept as part of the key, and not worked out."""
    coded = text.fill_null("").dictionary_encode()
    if not mask(pc.match_substring_regex(coded.dictionary, r" \(?[A-Za-z]{3}")).any():
        return spelled
    names = _zone_names(coded.dictionary).fill_null("").take(coded.indices)
    return pc.utf8_rtrim_whitespace(pc.binary_join_element_wise(spelled, names, " "))


def zone_of(column: pa.Array) -> str | None:
    """`named`, `offset`, `utc` or `none`; None where there are no times of day."""
    if pa.types.is_timestamp(column.type):
        return "none" if column.type.tz is None else "utc" if column.type.tz in ("UTC", "+00:00") else "offset"
    text = pa.array(_texts(column), pa.string())
    text = spaced_ranges(text) if has_ranges(column) else text
    if mask(pc.not_equal(_zone_names(text), "")).any():
        return "named"
    parts = dates.clock_parts(text).drop_null()
    zones = pc.unique(parts.field("zone").filter(mask(pc.not_equal(parts.field("hour"), "")))).to_pylist()
    return "offset" if any(map(dates.offset_of, zones)) else "none" if "" in zones else "utc" if zones else None


def _length(text: str) -> float | None:
    if period := calendar.read_period(text):
        return _DAYS[period[1]] * calendar.DAY
    if days := re.fullmatch(rf"({dates.DAY_IN_DIGITS}) [-–] ({dates.DAY_IN_DIGITS})", text):
        start, end = map(dates.readings, days.groups())
        return max((end[order] - start[order] for order in start.keys() & end.keys()), default=0) or None
    if clocks := _INTERVAL.search(text):
        hour, minute, end_hour, end_minute = (int(part or 0) for part in clocks.groups())
        return ((60 * (end_hour - hour) + end_minute - minute) % 1440 or 1440) * 60 * calendar.SECOND
    return None


def stated_length(column: pa.Array) -> float | None:
    """Of periods and intervals, in the calendar's units. Plain dates and times have none."""
    texts = _texts(column)
    texts = spaced_ranges(pa.array(texts)).to_pylist() if has_ranges(column) else texts
    lengths = [length for text in texts[:200] if (length := _length(text))]
    return median(lengths) if lengths else None
