"""Dates as numbers: microseconds since 1970 in a float, on the clock that they were written in. NaN is missing."""

import re
from datetime import date, datetime, timedelta
from typing import Literal, TypeVar

import numpy as np

from costeval.arrays import Array, Integers

Moments = TypeVar("Moments", float, Array, Integers)

SECOND = 1e6
HOUR = 3600 * SECOND
DAY = 24 * HOUR
Period = Literal["day", "week", "month", "quarter", "year"]
PERIODS: tuple[Period, ...] = ("day", "week", "month", "quarter", "year")
TIME_OF_DAY = r"(?P<hour>[0-9][0-9]?):(?P<minute>[0-9][0-9])(?::(?P<second>[0-9][0-9]))?(?: ?[-–] ?[0-9:]+)?"
_EPOCH = datetime(1970, 1, 1)
_SPELLINGS: list[tuple[Period, str]] = [
    ("year", r"(?P<year>\d{4})"),
    ("month", r"(?P<year>\d{4})(?:[-/ ]|[- ]?M ?)(?P<n>\d\d?)"),
    ("month", r"(?P<n>\d\d?)/(?P<year>\d{4})"),
    ("week", r"(?P<year>\d{4})[- ]?W ?(?P<n>\d\d?)"),
    ("quarter", r"(?P<year>\d{4})[- /]?[QK] ?(?P<n>[1-4])"),
    ("quarter", r"Q(?P<n>[1-4])[- /]?(?P<year>\d{4})"),
]


def to_number(moment: date) -> float:
    """Return a date or a time as a number, without its zone."""
    clock = moment.replace(tzinfo=None) if isinstance(moment, datetime) else datetime(*moment.timetuple()[:3])
    return (clock - _EPOCH) / timedelta(microseconds=1)


def as_shown(moments: Moments) -> Moments:
    """Return the moments as they are shown. 24:00 is held as its day's last microsecond, to keep it in that day."""
    return moments + (moments % DAY == DAY - 1)


def to_moment(number: float) -> datetime:
    """Return a number as a time, held within the years 1 to 9999 as Python's calendar is."""
    return _EPOCH + timedelta(
        microseconds=min(max(as_shown(number), to_number(date.min)), to_number(date.max) + DAY - SECOND)
    )


def to_text(number: float) -> str:
    """Return a moment in ISO form, with its time only when that is not midnight."""
    return to_moment(number).isoformat(" ").removesuffix(" 00:00:00")


def read_period(text: str) -> tuple[float, Period] | None:
    """Return the start and the length of `2024`, `2024-03`, `2024-W07` or `1982Q3`."""
    for unit, pattern in _SPELLINGS:
        if found := re.fullmatch(pattern, text, re.IGNORECASE | re.ASCII):
            year, n = int(found["year"]), int(found.groupdict().get("n", 1))
            try:
                if unit == "week":
                    return to_number(date.fromisocalendar(year, n, 1)), unit
                return to_number(date(year, 3 * n - 2 if unit == "quarter" else n, 1)), unit
            except ValueError:
                return None
    return None


def read_literal(text: str) -> tuple[float, Period | None] | None:
    """Return the start and the length of a period, an ISO date or an ISO time without a zone. A time has no length."""
    if not re.match(r"\d{4}-\d\d-\d\d", text):
        return read_period(text)
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return None if moment.tzinfo else (to_number(moment), "day" if len(text) == 10 else None)


def hour_of(moments: Array) -> Array:
    """Return each moment's hour, from 0 to 23. A time that was written as 24:00 has the hour 24."""
    return np.floor((as_shown(moments) - start_of("day", moments)) / HOUR)


def weekday_of(moments: Array) -> Array:
    """Return each moment's day of the week, from 1 for Monday to 7."""
    return (start_of("day", moments) - start_of("week", moments)) / DAY + 1


def start_of(unit: str, moments: Array) -> Array:
    """Return the first instant of each moment's day, week (from Monday), month, quarter or year."""
    days = np.floor(moments / DAY)
    if unit == "day":
        return days * DAY
    if unit == "week":
        return (days - (days + 3) % 7) * DAY  # 1 January 1970 was a Thursday
    months = np.nan_to_num(days).astype("int64").astype("M8[D]").astype("M8[M]").astype("int64")
    months = months - months % {"month": 1, "quarter": 3, "year": 12}[unit]
    return np.where(np.isnan(days), np.nan, months.astype("M8[M]").astype("M8[D]").astype("int64") * DAY)
