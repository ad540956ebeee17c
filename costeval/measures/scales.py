"""The logarithmic scales, on which a miss may be measured and a model's column may be stored."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from costeval.arrays import Array
from costeval.measures.bounds import ABOVE_MINUS_ONE, POSITIVE, Bound

ScaleName = Literal["log1p", "log"]


def logarithm(number: Array, shift: int) -> Array:
    """Return log(number + shift), for a shift of 0 or 1. The compiled engine has its own form of this."""
    return np.log1p(number) if shift else np.log(number)


def log_of(number: Array) -> Array:
    return logarithm(number, 0)


def log_of_one_plus(number: Array) -> Array:
    return logarithm(number, 1)


class Scale(NamedTuple):
    """The natural logarithm of a number plus `shift`."""

    forward: Callable[[Array], Array]
    inverse: np.ufunc
    shift: int
    domain: Bound

    def written(self, name: str) -> str:
        """Return the transform of a named quantity as arithmetic, such as `log(actual + 1)`."""
        return f"log({name} + {self.shift})" if self.shift else f"log({name})"


SCALES: dict[str, Scale] = {
    "log1p": Scale(log_of_one_plus, np.expm1, 1, ABOVE_MINUS_ONE),
    "log": Scale(log_of, np.exp, 0, POSITIVE),
}
