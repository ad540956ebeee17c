"""What each change that was tried saves against the leader, with its interval and its course over time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from costeval.analysis.intervals.ratios import Intervals, mean_intervals
from costeval.analysis.results.overall import Score
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array, Integers, Mask
from costeval.data.model import columns
from costeval.data.model.keys import hashes
from costeval.expressions import calendar
from costeval.figures import exact
from costeval.fitting.formulas import fewest_rows_shown
from costeval.fitting.options import Search
from costeval.measures.series_metrics import SeriesAverage
from costeval.scoring.accumulators.weights import WeightSums

MOST_TIMES = 100


class Saving(NamedTuple):
    amount: float
    low: float | None
    high: float | None
    accumulated: list[float]


@dataclass(frozen=True)
class Savings:
    tallied: Tallied
    leader: Score
    search: Search
    is_tested: Mask
    """The rows whose fit had something to learn from. The others stay with the leader, and save nothing."""

    def of_options(self) -> Iterator[Saving]:
        sample, objective = self.search.sample, self.search.fitter.objective
        leader = sample.predicted[self.tallied.plan.model_names.index(self.leader["model"])]
        changed = np.array([np.where(self.is_tested, option.predicted, leader) for option in self.search.options])
        gains = objective.losses(leader) - objective.losses(changed)
        counted = np.flatnonzero((self.is_tested | objective.needs_whole_series) & (sample.weight > 0))
        # Where a metric is averaged by series, a row counts for its share of its series.
        measure, rows = objective.measure, objective.rows
        base = measure.base(rows)[counted] if isinstance(measure, SeriesAverage) else 1.0
        weight = sample.weight[counted] * base
        intervals, share = (
            self._intervals(gains[:, counted] / base, weight, counted),
            weight.sum() / sample.weight.sum(),
        )
        for line, mean, low, high in zip(gains, intervals.estimate, intervals.low, intervals.high, strict=True):
            ends = [self._in_units(share * end) if math.isfinite(end) else None for end in (low, high)]
            yield Saving(self._in_units(share * mean), ends[0], ends[1], self._accumulated(line * sample.weight))

    def _intervals(self, gains: Array, weight: Array, rows: Integers) -> Intervals:
        """Return intervals that all hold together at the config's confidence, by Bonferroni's rule."""
        plan, sample = self.tallied.plan, self.search.sample
        return mean_intervals(
            gains,
            weight,
            1 - (1 - plan.settings.confidence) / len(gains),
            clusters=hashes(sample.table, [plan.cluster])[rows] if plan.cluster else None,
            periods=self.periods[1][rows] if plan.time else None,
        )

    def _in_units(self, fall: float) -> float:
        """Return how far the leader's figure falls when its mean loss falls by this much."""
        value, mean = self.leader["value"], self.leader["mean"]
        if self.tallied.settings.measures[self.leader["measure"]].root:
            return float(value * (1 - math.sqrt(max(1 - fall / mean, 0)))) + 0.0
        return float(value / mean * fall) + 0.0

    @cached_property
    def periods(self) -> tuple[Array, Integers]:
        """Return the distinct times, and the place of each row's among them."""
        assert self.tallied.plan.time
        return np.unique(columns.values(self.search.sample.table, self.tallied.plan.time), return_inverse=True)

    @cached_property
    def _shown_periods(self) -> list[int]:
        """Return the places of evenly spaced periods, the last included, with enough rows between them to be shown."""
        if not self.tallied.plan.time:
            return []
        rows_so_far, fewest = np.bincount(self.periods[1]).cumsum(), fewest_rows_shown(self.tallied.settings.privacy)
        count = min(MOST_TIMES, len(rows_so_far))
        shown, rows_shown = [], 0
        for place in (np.arange(1, count + 1) * len(rows_so_far) // count - 1).tolist():
            rows_left = rows_so_far[-1] - rows_so_far[place]
            if rows_so_far[place] - rows_shown >= fewest and (rows_left >= fewest or rows_left == 0):
                shown.append(place)
                rows_shown = rows_so_far[place]
        return shown

    @property
    def times(self) -> list[str]:
        time = self.tallied.plan.time
        write = calendar.to_text if time and time.kind == "date" else exact
        return [write(self.periods[0][place]) for place in self._shown_periods]

    def _accumulated(self, weighted_gains: Array) -> list[float]:
        """Return the running total, scaled up from the sample to all the rows."""
        if not self._shown_periods:
            return []
        scale = self.tallied.sums[WeightSums].total / self.search.sample.weight.sum()
        return (scale * np.bincount(self.periods[1], weighted_gains).cumsum()[self._shown_periods]).tolist()
