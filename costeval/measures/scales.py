"""The logarithmic scales, on which a miss may be measured and a model's column may be stored."""

from typing import Literal, NamedTuple

import numpy as np

from costeval.measures.bounds import ABOVE_MINUS_ONE, POSITIVE, Bound

ScaleName = Literal["log1p", "log"]


class Scale(NamedTuple):
    """The natural logarithm of a number plus `shift`."""

    forward: np.ufunc
    inverse: np.ufunc
    shift: int
    domain: Bound

    def written(self, name: str) -> str:
        """Return the transform of a named quantity as arithmetic, such as `log(actual + 1)`."""
        return f"log({name} + {self.shift})" if self.shift else f"log({name})"


SCALES: dict[str, Scale] = {
    "log1p": Scale(np.log1p, np.expm1, 1, ABOVE_MINUS_ONE),
    "log": Scale(np.log, np.exp, 0, POSITIVE),
}
