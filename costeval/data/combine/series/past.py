"""The history of some series, in order, and what a forecaster could have worked out from it."""

import numpy as np
import pandas as pd

from costeval.arrays import Array, Integers


class ConflictingActuals(Exception):
    """Two rows give one series two actuals at one time. `row` is the position of one of them."""

    def __init__(self, row: int, actuals: tuple[float, float]) -> None:
        self.row, self.actuals = row, actuals


class Past:
    """Series are known by their codes, and times by the numbers of their steps. Neither has to be in order."""

    def __init__(self, series: Integers, steps: Integers, actuals: Array) -> None:
        # Each series has a stretch of `span` positions on one line, with a free one at each end for what lies outside.
        self._first = int(steps.min()) - 1 if len(steps) else 0
        self._span = int(steps.max(initial=self._first)) - self._first + 2
        positions = series * self._span + (steps - self._first)
        if not (positions[1:] > positions[:-1]).all():
            order = np.argsort(positions)
            positions, actuals = positions[order], actuals[order]
            is_repeat = np.r_[False, positions[1:] == positions[:-1]]
            if (differs := is_repeat & (actuals != np.roll(actuals, 1))).any():
                at = int(differs.argmax())
                raise ConflictingActuals(int(order[at]), tuple(sorted(actuals[at - 1 : at + 1].tolist())))
            positions, actuals = positions[~is_repeat], actuals[~is_repeat]
        # A first entry that belongs to no series gives every search something to find.
        self._positions, self._actuals = np.r_[-1, positions], np.r_[np.nan, actuals]

    def _position(self, series: Integers, steps: Integers) -> Integers:
        return series * self._span + np.clip(steps - self._first, 0, self._span - 1)

    def _latest(self, positions: Integers) -> Integers:
        """Return the index of the last entry at or before each position."""
        return np.searchsorted(self._positions, positions, "right") - 1

    def at(self, series: Integers, steps: Integers) -> Array:
        """Return the actual at exactly these steps, or NaN where there is none."""
        found = self._latest(positions := self._position(series, steps))
        return np.where(self._positions[found] == positions, self._actuals[found], np.nan)

    def latest(self, series: Integers, steps: Integers) -> Array:
        """Return the latest actual at or before these steps, or NaN where there is none."""
        found = self._latest(self._position(series, steps))
        return np.where(self._positions[found] >= series * self._span, self._actuals[found], np.nan)

    def changes(self, season: int) -> Array:
        """Return each entry's distance from the actual one season before it, or NaN where that is not known."""
        positions, actuals = self._positions, self._actuals
        before = np.full(len(actuals), np.nan)
        # Where no step is absent, it is simply so many entries back. Only the others are searched for.
        is_regular = np.zeros(len(actuals), bool)
        before[season:], is_regular[season:] = actuals[:-season], positions[season:] - positions[:-season] == season
        others = np.flatnonzero(~is_regular)
        found = self._latest(np.maximum(positions[others] - season, -1))
        before[others] = np.where(positions[found] == positions[others] - season, actuals[found], np.nan)
        starts = np.arange(positions[-1] // self._span + 1) * self._span
        first, beyond = (np.searchsorted(positions, starts + step) for step in (0, min(season + 1, self._span)))
        counts = beyond - first  # the entries whose season-old partner would belong to the series before
        before[np.repeat(beyond - np.cumsum(counts), counts) + np.arange(counts.sum())] = np.nan
        return np.abs(actuals - before)

    def mean_until(self, values: Array, series: Integers, steps: Integers) -> Array:
        """Return the mean of each series' values, one for each entry, up to and including these steps.

        Each series is added up on its own, so that a large one cannot take digits from a small one.
        """
        ends = self._latest(self._position(series, steps)) + 1
        starts = np.searchsorted(self._positions, series * self._span)
        cuts = np.unique(np.r_[0, pd.unique(starts), pd.unique(ends)])
        cuts = cuts[cuts < len(values)]
        is_known = ~np.isnan(values)
        stretches = pd.DataFrame(
            {
                "sum": np.add.reduceat(np.where(is_known, values, 0), cuts),
                "count": np.add.reduceat(is_known, cuts, dtype=np.int64),
            }
        )
        so_far = stretches.groupby(self._positions[cuts] // self._span).cumsum()
        means = (so_far["sum"] / so_far["count"]).to_numpy()
        return np.where(ends > starts, means[np.searchsorted(cuts, ends) - 1], np.nan)
