"""Cells as dates, timestamps and periods."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, floats
from costeval.data.parse import stated_formats
from costeval.data.parse.cells import Converted, Formats, by_level, is_missing, plain, text_in, unreadable
from costeval.data.parse.numbers import as_typed
from costeval.data.read.objects import is_mixed
from costeval.expressions import calendar
from costeval.expressions.spelling import spell

ORDERS = ("dmy", "mdy", "ymd")
_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
MONTHS = {name[:length]: number for number, name in enumerate(_NAMES, 1) for length in (3, 4, len(name))}
_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:(?:[ ,_]+|T)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?(?: \(?(?P<named>[A-Z]{3,4})\)?)?"
    r"(?: ?[-–] .*|–.*|/\d.*)?)?$"  # an interval, as grid operators write them, counts by its start
)
_ORDINAL_OR_WEEKDAY = r"(?<=\d)(st|nd|rd|th)\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
DAY_IN_DIGITS = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4} \d\d? \d\d?)"


def clock_parts(text: pa.Array) -> pa.StructArray:
    """Return the day, hour, minute, second, half, zone and named zone in each text."""
    text = pc.replace_substring_regex(text, rf"^({DAY_IN_DIGITS})[ T](\d\d?)(?: ?[-–] ?\d\d?)?$", r"\1 \2:00")
    return pc.extract_regex(
        pc.replace_substring_regex(text, rf"^({DAY_IN_DIGITS}) [-–] {DAY_IN_DIGITS}$", r"\1"), _CLOCK
    )


@lru_cache(1 << 16)
def readings(day: str) -> dict[str, float]:
    """Return what this text means under each order of day, month and year that makes it a date."""
    words = re.findall(r"[0-9]+|[^\W\d]+", re.sub(_ORDINAL_OR_WEEKDAY, "", day.lower()))
    if len(day) > 40 or not re.fullmatch(r"\w[\w ,./-]*", day):
        return {}
    if period := calendar.read_period(day):
        return dict.fromkeys(ORDERS, period[0])
    if re.fullmatch(r"[0-9]{8}", day):
        words = [day[:4], day[4:6], day[6:]]
    if len(words) == 4 and words[1::2] in (["年", "月"], ["년", "월"]):
        words = [*words[::2], "1"]
    if words[1::2] in (["年", "月", "日"], ["년", "월", "일"]):
        words = words[::2]
    named = [index for index, word in enumerate(words) if word in MONTHS]
    if len(words) == 2 and named and len(words[1 - named[0]]) == 4:  # March 2024
        words, named = [words[1 - named[0]], words[named[0]], "1"], [1]
    if (
        len(words) != 3
        or len(named) > 1
        or not all((word.isascii() and word.isdigit()) or word in MONTHS for word in words)
    ):
        return {}
    found = {order: moment for order in ORDERS if (moment := _moment(dict(zip(order, words, strict=True)))) is not None}
    if len(words[0]) == 2 and (named or "." in day) and len(words[2]) == 2:
        found.pop("ymd", None)  # 05-Jan-26 and 05.01.26 end in their year
    certain = named or len(words[0]) == 4
    return dict.fromkeys(ORDERS, *found.values()) if certain and len(found) == 1 else found


def _moment(parts: dict[str, str]) -> float | None:
    year, month, day = parts["y"], parts["m"], parts["d"]
    if len(year) not in (2, 4) or len(day) > 2 or (month.isdigit() and len(month) > 2):
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        return calendar.to_number(date(century + int(year), MONTHS.get(month) or int(month), int(day)))
    except ValueError:
        return None


def days_in(text: pa.Array) -> list[str]:
    """Return the distinct dates in these texts, without their times."""
    distinct = pc.unique(text.drop_null())
    if _iso(distinct) is not None:
        return pc.unique(pc.utf8_slice_codeunits(distinct, 0, 10)).to_pylist()
    return pc.unique(clock_parts(distinct).drop_null().field("day")).to_pylist()


def _day(text: str, order: str | None) -> float:
    """Return a day's moment in this order. With no order, it has one only if every reading agrees."""
    if order in ORDERS:
        return readings(text).get(order, np.nan)
    distinct = set(readings(text).values())
    return distinct.pop() if len(distinct) == 1 else np.nan


def _iso(text: pa.Array) -> Array | None:
    """Return the moments the quick way, which works when every cell is ISO 8601 without a zone."""
    with suppress(pa.ArrowInvalid):
        text[:1].cast(pa.timestamp("us"))  # a cast that fails is slow to give up
        return floats(text.cast(pa.timestamp("us")).cast(pa.int64()))
    return None


def _from_text(text: pa.Array, formats: Formats, order: str | None, instants: bool) -> Converted:
    missing = is_missing(text, formats)
    text = pc.if_else(missing, None, text)
    values, unread = np.full(len(text), np.nan), ~missing
    if pattern := formats.date_format:
        order = stated_formats.order_of(pattern)
        values = stated_formats.read(text, pattern, instants)
        unread &= np.isnan(values)
    elif (iso := _iso(text)) is not None:
        return Converted(iso)
    if unread.any():
        values[unread] = _by_shape(text.filter(unread), order, pattern, instants)
    return Converted(values, np.isnan(values) & ~missing)


def _by_shape(text: pa.Array, order: str | None, pattern: str | None, instants: bool) -> Array:
    """Read each text as a day and perhaps a time. A day that is laid out as the stated format is, is held to it."""
    day, hour, minute, second, half, zone, _ = clock_parts(text).flatten()

    def each(part: pa.Array, meaning: Callable[[str], float]) -> Array:
        return by_level(part, lambda levels: Converted(np.array([meaning(x) for x in levels.to_pylist()], float)))[0]

    def number(part: str) -> float:
        return float(part.replace(",", ".") or 0)

    days = each(day, lambda cell: _day(cell, order))
    if pattern and (is_stated := stated_formats.has_shape(day, pattern)).any():
        days[is_stated] = stated_formats.read(day.filter(is_stated), pattern, instants)
    hours, minutes, seconds = each(hour, number), each(minute, number), each(second, number)
    halves = each(half, lambda x: {"am": 0, "pm": 12}.get(x.lower(), np.nan))
    clock = np.where(np.isnan(halves), hours, hours % 12 + halves) * 3600 + minutes * 60 + seconds
    possible = (minutes < 60) & (seconds < 61) & (clock <= 86400) & (np.isnan(halves) | (hours <= 12))
    moments = days + np.round((clock - each(zone, _offset_of) if instants else clock) * calendar.SECOND)
    if not instants:
        moments -= clock == 86400  # 24:00 is its own day's last moment
    return np.where(possible, moments, np.nan)


def _offset_of(zone: str) -> float:
    """Return the seconds by which a zone such as `+05:30` is ahead of UTC."""
    found = re.search(r"([-+])(\d\d):?(\d\d)?", zone)
    if not found:
        return 0
    seconds = int(found[2]) * 3600 + int(found[3] or 0) * 60
    return -seconds if found[1] == "-" else seconds


def date_text(column: pa.Array, formats: Formats) -> pa.Array | None:
    """Return the text to read dates from, numbers such as 20240331 included; or None if the type can hold none."""

    def spelled(numbers: pa.Array) -> pa.Array:
        values = floats(as_typed(numbers))
        typed = stated_formats.spelled_numbers(values, formats.date_format or "")
        return spell(values, "number") if typed is None else typed

    if (text := text_in(column)) is not None:
        return pc.coalesce(text, spelled(column.flatten()[0])) if is_mixed(column) else text
    is_number = (
        pa.types.is_integer(column.type) or pa.types.is_floating(column.type) or pa.types.is_decimal(column.type)
    )
    return spelled(column) if is_number else None


def to_dates(column: pa.Array, formats: Formats, order: str | None, instants: bool = False) -> Converted:
    """Return cells as moments on the writer's clock, so that a day is the writer's day; or, with `instants`, in UTC."""
    column = plain(column)
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        local = pc.local_timestamp(column) if getattr(column.type, "tz", None) and not instants else column
        return Converted(floats(local.cast(pa.timestamp("us"), safe=False).cast(pa.int64())))
    if (text := date_text(column, formats)) is None:
        return unreadable(column)
    return by_level(text, lambda levels: _from_text(levels, formats, order, instants))
