"""The sums that the interval of a ratio needs when rows are independent. They merge by plain addition."""

from dataclasses import dataclass
from math import comb

import numpy as np

from costeval.arrays import Array, Integers

_EXPONENTS = [(power - below, below) for power in (1, 2, 3) for below in range(power + 1)]
WIDTH = len(_EXPONENTS)


@dataclass(frozen=True)
class RatioPowers:
    """Each group's Σ aⁱbʲ for i + j from 1 to 3, where a row adds a to the numerator and b to the denominator."""

    table: Array
    """The sums, as (groups, WIDTH). The tables of two parts add up."""

    @classmethod
    def of(cls, numerator: Array, denominator: Array, codes: Integers, groups: int) -> "RatioPowers":
        """Return the sums of some rows, each of which has the code of its group."""
        table = np.empty((groups, WIDTH))
        products: list[Array] = [numerator, denominator]
        column = 0
        for power in (1, 2, 3):
            if power > 1:
                products = [products[0] * numerator, *(product * denominator for product in products)]
            for product in products:
                table[:, column] = np.bincount(codes, product, groups)
                column += 1
        return cls(table)

    def _sum(self, above: int, below: int) -> Array:
        return self.table[:, _EXPONENTS.index((above, below))]

    @property
    def numerator(self) -> Array:
        return self._sum(1, 0)

    @property
    def denominator(self) -> Array:
        return self._sum(0, 1)

    @property
    def denominator_squares(self) -> Array:
        return self._sum(0, 2)

    def pull_powers(self, power: int) -> Array:
        """Return each group's Σ uᵖ, where a row's pull on the ratio is u = (a − ratio × b) / Σb."""
        ratio = self.numerator / self.denominator
        terms = [comb(power, below) * (-ratio) ** below * self._sum(power - below, below) for below in range(power + 1)]
        return np.sum(terms, axis=0) / self.denominator**power
