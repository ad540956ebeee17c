"""What a block of rows knows about the series that they belong to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costeval.arrays import Array, Integers


@dataclass
class SeriesRows:
    """A group is the rows of one series and origin."""

    find_groups: Callable[[], Integers]
    weight: Array
    share: Array
    """One over the number of rows in each row's group."""
    scales: Mapping[str, Array]
    """Each row's scale, by the name of the metric that divides by it."""

    @cached_property
    def groups(self) -> Integers:
        """Each row's group, numbered from 0 without gaps."""
        return self.find_groups()

    def sum_by_group(self, values: Array) -> Array:
        """Return the weighted sums of one or several lines of values, as (lines, groups)."""
        return np.array([np.bincount(self.groups, line * self.weight) for line in np.atleast_2d(values)])

    def within(self, levels: Integers) -> "SeriesRows":
        """Return the same rows, with each group split by these levels of a segment."""
        _, groups, sizes = np.unique(self.groups * (levels.max() + 1) + levels, return_inverse=True, return_counts=True)
        return SeriesRows(lambda: groups, self.weight, 1 / sizes[groups], self.scales)
