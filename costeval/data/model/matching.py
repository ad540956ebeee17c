"""Matching the rows of two tables by their keys. Joins and `diff` both do it this way."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, Mask
from costeval.data.model import columns
from costeval.data.model.keys import group_codes
from costeval.expressions.spelling import as_text


class Matches(NamedTuple):
    """The rows of two tables, each with the number of its key among the right table's distinct keys."""

    left: Integers
    """It is -1 for a row whose key the right table lacks, or has a blank in it."""
    right: Integers
    firsts: Integers
    """The first right row that has each key."""

    @classmethod
    def of(cls, keys: Iterable[tuple[pa.Array, pa.Array]]) -> "Matches":
        """Match on these columns, each given as the left table's and the right table's."""
        pairs = list(keys)
        count = len(pairs[0][1])
        codes, firsts = group_codes([_end_to_end(right, left) for left, right in pairs])
        firsts, left = firsts[firsts < count], codes[count:]
        is_unmatched = (left >= len(firsts)) | columns.any_absent(left for left, _ in pairs)
        return cls(np.where(is_unmatched, -1, left), codes[:count], firsts)

    @property
    def partners(self) -> Integers:
        """Return the first right row with each left row's key, or -1."""
        return np.append(self.firsts, -1)[self.left]

    @property
    def asked(self) -> Mask:
        """Return the right rows whose key some left row has."""
        asked = np.zeros(len(self.firsts) + 1, bool)
        asked[self.left] = True
        return asked[self.right]


def _end_to_end(first: pa.Array, second: pa.Array) -> pa.Array:
    return pa.concat_arrays([first, second] if first.type == second.type else [as_text(first), as_text(second)])
