"""Arithmetic on doubles that behaves as it would on the numbers that were typed."""

import operator
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from costeval.arrays import Array

ROUNDING = 2 * float(np.finfo(float).eps)
"""How far, relatively, a stored number may lie from the one that was typed."""

COMPARISONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip


def unless_missing(result: Array, *inputs: Array) -> Array:
    """Return the result as doubles, with NaN wherever one of the inputs is missing."""
    for values in inputs:
        if (missing := np.isnan(values)).any():
            result = np.where(missing, np.nan, result)
    return result.astype(float, copy=False)


def _power(base: Array, exponent: Array) -> Array:
    return unless_missing(np.power(base, exponent), base, exponent)  # NaN ** 0 would be 1


OPERATORS: dict[str, Callable[[Array, Array], Array]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "**": _power,
}  # fmt: skip


def compare(sign: str, left: Array, right: Array) -> Array:
    """Return 1 where the comparison holds, 0 where it does not, and NaN where a side is missing."""
    return unless_missing(COMPARISONS[sign](left, right), left, right)


def rounded(values: Array, digits: Array | float = 0.0) -> Array:
    """Return the values rounded as a spreadsheet rounds them: halves go away from zero, and 2.675 is a half."""
    scale = 10.0 ** np.abs(digits)
    size = np.where(digits < 0, np.abs(values) / scale, np.abs(values) * scale)
    units = np.floor(size + 0.5 + np.minimum(2 * ROUNDING * size, 0.01))
    result = np.copysign(np.where(digits < 0, units * scale, units / scale), values) + 0.0
    return np.where(size >= 2.0**52, values, result)


class Sized(NamedTuple):
    """A value, and the size of the numbers whose rounding is in it. With that, 1.1 - 1 compares as equal to 0.1."""

    value: Array
    size: Array

    def combined(self, sign: str, other: "Sized") -> "Sized":
        """Return the result of one step of arithmetic."""
        value = OPERATORS[sign](self.value, other.value)
        if sign in ("+", "-"):
            return Sized(value, self.size + other.size)
        if sign == "*":
            return Sized(value, self.size * np.abs(other.value) + other.size * np.abs(self.value))
        if sign == "/":
            return Sized(value, (self.size + other.size * np.abs(value)) / np.abs(other.value))
        return Sized(value, np.abs(value))

    def compared(self, sign: str, other: "Sized") -> Array:
        """Return the comparison's outcome, taking values that differ only by rounding as equal."""
        size = self.size + other.size
        is_same = (np.abs(self.value - other.value) < ROUNDING * size) & np.isfinite(size)
        return compare(sign, self.value, np.where(is_same, self.value, other.value))


def order_of_digits(left: Sequence[str], right: Sequence[str]) -> list[int]:
    """Return -1, 0 or 1 for each pair of numbers that are written out. A pair with a blank is a tie."""
    return [int(Decimal(a).compare(Decimal(b))) if a and b else 0 for a, b in zip(left, right, strict=True)]
