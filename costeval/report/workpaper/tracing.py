"""Spreadsheet formulas from NumPy code.

A `Traced` stands in for an array. Whatever arithmetic is done to it is carried out, and also written down as a formula.
So the workpaper's formulas come from the functions that score the run, and have no definition of their own.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from costeval.figures import exact

ROW = "#"
"""Stands for the row's number in a formula's text."""

_COMPARISON, _SUM, _PRODUCT, _ATOM = range(4)
_OPERATORS = {
    "add": ("+", _SUM), "subtract": ("-", _SUM), "multiply": ("*", _PRODUCT), "divide": ("/", _PRODUCT),
    "equal": ("=", _COMPARISON), "not_equal": ("<>", _COMPARISON), "less": ("<", _COMPARISON),
    "less_equal": ("<=", _COMPARISON), "greater": (">", _COMPARISON), "greater_equal": (">=", _COMPARISON),
}  # fmt: skip
_FUNCTIONS = {
    "absolute": "ABS({})", "sqrt": "SQRT({})", "exp": "EXP({})", "log": "LN({})", "log1p": "LN(1+({}))",
    "minimum": "MIN({},{})", "maximum": "MAX({},{})", "power": "POWER({},{})", "floor": "INT({})",
    "bitwise_and": "AND({},{})", "bitwise_or": "OR({},{})", "invert": "NOT({})", "square": "POWER({},2)",
    "copysign": "(ABS({})*IF({}<0,-1,1))",
}  # fmt: skip
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1, "power": 1, "bitwise_and": 1}
_LONGEST = 400


@dataclass(frozen=True, eq=False)
class Traced(np.lib.mixins.NDArrayOperatorsMixin):
    text: str
    values: NDArray[np.generic]
    """What the formula comes to, in every row."""
    place: "Callable[[Traced], Traced] | None" = None
    """Gives a formula that has grown long a column of its own, and returns the reference to that."""
    precedence: int = _ATOM
    condition: "Traced | None" = None
    """The condition, if this is 1 where that holds and 0 elsewhere."""

    ndim = 2

    @classmethod
    def of(cls, given: "Traced | ArrayLike") -> "Traced":
        """Return a plain number as a literal. A spreadsheet has no infinity, so a huge number stands in."""
        if isinstance(given, Traced):
            return given
        number = float(np.clip(np.asarray(given, float), -1e300, 1e300))
        return cls(exact(number).upper(), np.asarray(given), precedence=_SUM if number < 0 else _ATOM)

    def _within(self, precedence: int) -> str:
        return self.text if self.precedence >= precedence else f"({self.text})"

    def _is(self, number: float) -> bool:
        return self.text == exact(number)

    def _made(self, text: str, values: ArrayLike, operands: "list[Traced]", precedence: int = _ATOM) -> "Traced":
        place = next((operand.place for operand in operands if operand.place), None)
        made = Traced(text, np.asarray(values), place, precedence)
        return place(made) if place and len(text) > _LONGEST else made

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: "Traced | ArrayLike", **options: object
    ) -> "Traced | np.bool_":
        name, operands = ufunc.__name__, [Traced.of(given) for given in inputs]
        first, last = operands[0], operands[-1]
        if name in ("isnan", "isfinite"):  # a scored row has every value that it needs
            return np.bool_(name == "isfinite")
        if name == "positive" or (name in _NEUTRAL and last._is(_NEUTRAL[name])):
            return first
        if name in ("add", "multiply") and first._is(_NEUTRAL[name]):
            return last
        if name == "equal" and first.condition and last._is(1):
            return first.condition
        with np.errstate(all="ignore"):
            values = ufunc(*(operand.values for operand in operands))
        if name == "multiply" and (first._is(0) or last._is(0)):
            return Traced.of(0.0)
        if name == "negative":
            return self._made(f"-{first._within(_ATOM)}", values, operands, _SUM)
        if name in _OPERATORS:
            sign, precedence = _OPERATORS[name]
            text = f"{first._within(max(precedence, _SUM))}{sign}{last._within(precedence + 1)}"
            return self._made(text, values, operands, precedence)
        return self._made(_FUNCTIONS[name].format(*(operand.text for operand in operands)), values, operands)

    def __array_function__(
        self, function: Callable[..., object], types: object, arguments: tuple["Traced", ...], options: object
    ) -> "Traced | int":
        if function is np.where:
            return where(*arguments)
        if function is np.ndim:
            return self.ndim
        if function in (np.broadcast_to, np.stack):  # a sheet's formulas are for one model at a time
            return self
        return NotImplemented

    @property
    def shape(self) -> tuple[int, int]:
        return 1, self.values.size

    def astype(self, kind: type, copy: bool = False) -> Self:
        """Return it as a number. To Excel, TRUE is not equal to 1."""
        return replace(where(self, 1.0, 0.0), condition=self) if self.values.dtype == bool else self  # type: ignore[return-value]


def where(condition: Traced | ArrayLike, chosen: Traced | ArrayLike, otherwise: Traced | ArrayLike) -> Traced:
    operands = test, a, b = [Traced.of(given) for given in (condition, chosen, otherwise)]
    if a.text == b.text or not isinstance(condition, Traced):
        return a if test.values.all() else b
    return test._made(f"IF({test.text},{a.text},{b.text})", np.where(test.values, a.values, b.values), operands)
