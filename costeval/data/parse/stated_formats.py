"""Reading dates by a source's `date_format`: a strptime format, which may also name a week or a quarter alone."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Mask, floats, mask
from costeval.expressions import calendar

_SHAPES = {
    **dict.fromkeys("YG", r"\d{4}"),
    **dict.fromkeys("dmyHIMSUVW", r"\d\d?"),
    **dict.fromkeys("quwjf", r"\d+"),
    **dict.fromkeys("aAbBp", r"\pL+"),
}


def _directives(pattern: str) -> set[str]:
    return set(re.findall(r"%(.)", pattern))


def order_of(pattern: str) -> str:
    """Return the order of the format's day, month and year, such as `dmy`."""
    return "".join(re.findall(r"%([dmbByY])", pattern)).lower().replace("b", "m")


def period_of(pattern: str) -> calendar.Period | None:
    """Return the period that the format names, or None if it names a day."""
    used = _directives(pattern)
    if used & set("djcx"):
        return None
    if used & set("UVW"):
        return None if used & set("aAuw") else "week"
    if used & set("mbB"):
        return "month"
    return "quarter" if "q" in used else "year"


def has_shape(text: pa.Array, pattern: str) -> Mask:
    """Return which texts are laid out as the format is. Such a text is read by the format or not at all."""
    is_period = period_of(pattern) is not None

    def shape(piece: str) -> str:
        if len(piece) == 2:
            return _SHAPES.get(piece[1], ".*")
        return r"[-/. ]" if is_period and piece in "-/. " else rf"\x{{{ord(piece):x}}}"

    return mask(pc.match_substring_regex(text, f"^{''.join(map(shape, re.findall('%.|.', pattern)))}$"))


def spelled_numbers(numbers: Array, pattern: str) -> pa.Array | None:
    """Return numbers as the text that was typed, if the format says which zeros a spreadsheet has dropped from them."""
    if not (found := re.fullmatch(r"%\w\.%([YGymVWU])", pattern)):
        return None
    decimals = 4 if found[1] in "YG" else 2
    distinct, index = np.unique(numbers, return_inverse=True)
    texts = [
        f"{number:.{decimals}f}" if round(number, decimals) == number else repr(number) for number in distinct.tolist()
    ]
    return pa.array(texts, pa.string()).take(index)


def read(text: pa.Array, pattern: str, instants: bool) -> Array:
    """Return each text's moment, or NaN where it does not follow the format. A period counts by its first day."""
    if pattern.endswith("%z") and not instants:
        text = pc.replace_substring_regex(text, r"(Z|[-+]\d\d:?\d\d)$", "+0000")
    used, period = _directives(pattern), period_of(pattern)
    if period in ("week", "quarter"):
        return _periods(text, pattern, min(used & set("UVW" if period == "week" else "q")))
    if "q" in used:  # beside a month it says nothing more
        return calendar.start_of("day", _strptime(text, pattern.replace("%q", "%S")))
    return _strptime(text, pattern.replace("%Y", "%G") if "V" in used else pattern)


def _strptime(text: pa.Array, pattern: str) -> Array:
    try:
        moments = pd.to_datetime(text.to_pandas(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error):
        return np.full(len(text), np.nan)
    return floats(pa.array(moments.dt.as_unit("us")).cast(pa.int64())).copy()


def _periods(text: pa.Array, pattern: str, directive: str) -> Array:
    """Read weeks or quarters. strptime knows no quarter and ignores a week alone, so it takes them as minutes."""
    found = _strptime(text, pattern.replace(f"%{directive}", "%M").replace("%G", "%Y"))
    for row in np.flatnonzero(~np.isnan(found)):
        moment = calendar.to_moment(found[row])
        try:
            found[row] = calendar.to_number(_first_day(moment.year, directive, moment.minute))
        except (ValueError, OverflowError):
            found[row] = np.nan
    return found


def _first_day(year: int, directive: str, number: int) -> date:
    if directive == "q":
        return date(year, 3 * number - 2, 1)
    if directive == "V":
        return date.fromisocalendar(year, number, 1)
    new_year = date(year, 1, 1)
    days_in_week_0 = ({"W": 0, "U": 6}[directive] - new_year.weekday()) % 7
    day = new_year + timedelta(days_in_week_0 + 7 * (number - 1))
    if day.year > year or (number == 0 and not days_in_week_0):
        raise ValueError(f"{year} has no week {number}")
    return max(day, new_year)
