"""Numbers as people read them, in messages, the terminal and the report."""

import math
from collections.abc import Iterable


def exact(value: float) -> str:
    """Return the number as it was typed, with no rounding and no needless `.0`."""
    short = f"{value:.15g}"
    return short if float(short) == value else repr(float(value))


def figure(value: float | None, digits: int = 4) -> str:
    """Return the number with about `digits` significant digits, but never fewer than its whole part has."""
    if value is None or not math.isfinite(value):
        return "n/a"
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = math.floor(math.log10(abs(float(scientific))))
    if not -7 <= exponent < 15:
        return scientific
    decimals = max(digits - 1 - exponent, 0)
    return f"{value:,.{decimals}f}"


def brief(value: float | None, digits: int = 3) -> str:
    """Return the number as `figure` does, but without trailing zeros. This suits rates, ratios and weights."""
    text = figure(value, digits)
    return text.rstrip("0").rstrip(".") if "." in text and "e" not in text else text


def digits_apart(ranked: Iterable[tuple[int | None, float | None]], fewest: int = 4) -> int:
    """Return the fewest digits at which no two (rank, value) pairs of different ranks show the same figure."""
    pairs = [(rank, value) for rank, value in ranked if rank is not None]
    for digits in range(fewest, 17):
        shown = {(figure(value, digits), rank) for rank, value in pairs}
        if len(shown) == len({text for text, _ in shown}):
            return digits
    return 17


def percent(share: float | None) -> str:
    """Return a share as a percentage, such as "12.5%" for 0.125."""
    return "n/a" if share is None else f"{brief(100 * share)}%"


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 row" or "2,000 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
