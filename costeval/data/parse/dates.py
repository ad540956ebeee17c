"""Cells as dates, timestamps and periods."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import floats
from costeval.data.parse.cells import Converted, Formats, by_level, is_missing, plain, text_in, unreadable
from costeval.data.read.objects import is_mixed
from costeval.expressions import calendar
from costeval.expressions.spelling import spell

ORDERS = ("dmy", "mdy", "ymd")
_NAMES = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTHS = {name[:length]: number for number, name in enumerate(_NAMES, 1) for length in (3, 4, len(name))}
_CLOCK = (
    r"(?i)^(?P<day>.*?)(?:(?:[ ,_]+|T)"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?(?: \(?(?P<named>[A-Z]{3,4})\)?)?"
    r"(?: ?[-–] .*|–.*|/\d.*)?)?$"  # an interval, as grid operators write them, counts by its start
)
DAY_IN_DIGITS = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4} \d\d? \d\d?)"


def clock_parts(text: pa.Array) -> pa.StructArray:
    """The day, hour, minute, second, half, zone and named zone in each text."""
    text = pc.replace_substring_regex(text, rf"^({DAY_IN_DIGITS})[ T](\d\d?)(?: ?[-–] ?\d\d?)?$", r"\1 \2:00")
    return pc.extract_regex(
        pc.replace_substring_regex(text, rf"^({DAY_IN_DIGITS}) [-–] {DAY_IN_DIGITS}$", r"\1"), _CLOCK
    )


@lru_cache(1 << 16)
def readings(day: str) -> dict[str, float]:
    """What this text means under each order of day, month and year that makes it a date."""
    words = re.findall(
        r"[0-9]+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b", "", day.lower())
    )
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
    named = [index for index, word in enumerate(words) if word in _MONTHS]
    if len(words) == 2 and named and len(words[1 - named[0]]) == 4:  # March 2024
        words, named = [words[1 - named[0]], words[named[0]], "1"], [1]
    if (
        len(words) != 3
        or len(named) > 1
        or not all((word.isascii() and word.isdigit()) or word in _MONTHS for word in words)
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
        return calendar.to_number(date(century + int(year), _MONTHS.get(month) or int(month), int(day)))
    except ValueError:
        return None


def days_in(text: pa.Array) -> list[str]:
    """The distinct dates in these texts, without their times."""
    distinct = pc.unique(text.drop_null())
    if _iso(distinct) is not None:
        return pc.unique(pc.utf8_slice_codeunits(distinct, 0, 10)).to_pylist()
    return pc.unique(clock_parts(distinct).drop_null().field("day")).to_pylist()


def agreed(meanings: Iterable[float]) -> float:
    distinct = set(meanings)
    return distinct.pop() if len(distinct) == 1 else np.nan


def _iso(text: pa.Array) -> Any:
    """The quick way, when every cell is ISO 8601 without a zone."""
    with suppress(pa.ArrowInvalid):
        text[:1].cast(pa.timestamp("us"))  # a cast that fails is slow to give up
        return floats(text.cast(pa.timestamp("us")).cast(pa.int64()))
    return None


def _order_of(date_format: str) -> str:
    letters = re.findall(r"%-?([dmbByY])", date_format)
    return "".join({"b": "m"}.get(letter.lower(), letter.lower()) for letter in letters)


def _from_text(text: pa.Array, formats: Formats, order: str | None, instants: bool) -> Converted:
    missing = is_missing(text, formats)
    text = pc.if_else(missing, None, text)
    values = np.full(len(text), np.nan)
    if pattern := formats.date_format:
        order = _order_of(pattern)
        values = _by_format(text, pattern, instants)
    elif (iso := _iso(text)) is not None:
        return Converted(iso)
    if (rest := np.isnan(values) & ~missing).any():
        values[rest] = _by_shape(text.filter(rest), order, instants)
    return Converted(values, np.isnan(values) & ~missing)


def _by_format(text: pa.Array, pattern: str, instants: bool) -> Any:
    if pattern.endswith("%z") and not instants:
        text = pc.replace_substring_regex(text, r"(Z|[-+]\d\d:?\d\d)$", "+0000")
    try:
        moments = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=True)
    except ValueError:
        return np.full(len(text), np.nan)
    return floats(pa.array(moments.dt.as_unit("us")).cast(pa.int64())).copy()


def _by_shape(text: pa.Array, order: str | None, instants: bool) -> Any:
    day, hour, minute, second, half, zone, _ = clock_parts(text).flatten()

    def each(part: pa.Array, meaning: Any) -> Any:
        return by_level(part, lambda levels: Converted(np.array([meaning(x) for x in levels.to_pylist()], float)))[0]

    def number(part: str) -> float:
        return float(part.replace(",", ".") or 0)

    days = each(day, lambda x: readings(x).get(order, np.nan) if order in ORDERS else agreed(readings(x).values()))
    hours, minutes, seconds = each(hour, number), each(minute, number), each(second, number)
    halves = each(half, lambda x: {"am": 0, "pm": 12}.get(x.lower(), np.nan))
    clock = np.where(np.isnan(halves), hours, hours % 12 + halves) * 3600 + minutes * 60 + seconds
    possible = (minutes < 60) & (seconds < 61) & (clock <= 86400) & (np.isnan(halves) | (hours <= 12))
    moments = days + np.round((clock - each(zone, offset_of) if instants else clock) * calendar.SECOND)
    return np.where(possible, moments - (clock == 86400) * (not instants), np.nan)  # 24:00 is its own day's last moment


def offset_of(zone: str) -> float:
    found = re.search(r"([-+])(\d\d):?(\d\d)?", zone)
    return int(f"{found[1]}1") * (int(found[2]) * 3600 + int(found[3] or 0) * 60) if found else 0


def to_dates(column: pa.Array, formats: Formats, order: str | None, instants: bool = False) -> Converted:
    """On the clock that each was written in, so that a day is the writer's day; or, with `instants`, in UTC."""
    column = plain(column)
    kind = column.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        local = pc.local_timestamp(column) if getattr(kind, "tz", None) and not instants else column
        return Converted(floats(local.cast(pa.timestamp("us"), safe=False).cast(pa.int64())))
    if (text := text_in(column)) is None:
        if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
            return unreadable(column)
        text = spell(floats(column), "number")  # 2024 and 20240331
    elif is_mixed(column):
        text = pc.coalesce(text, spell(floats(column.flatten()[0]), "number"))
    return by_level(text, lambda levels: _from_text(levels, formats, order, instants))
