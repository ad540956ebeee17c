"""Trying a column as the actual: which other columns would then be predictions of it, and in what form."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from costeval.analysis.doubts import signs
from costeval.analysis.doubts.signs import LogScale
from costeval.arrays import Array
from costeval.measures.scales import SCALES
from costeval.scoring.accumulators.evidence import Growth, Logarithms, Ranges
from costeval.starter import names

_MOST_CELLS = 600_000
_LONGEST_TERM = 1.1
_FEW_ROWS = 8
"""Below this, a correlation says nothing."""


@dataclass
class Reading:
    """One way to read a table."""

    actual: str
    models: dict[str, LogScale | None]
    """Each column of predictions, with the logarithm that it holds, if any."""
    per: str | None = None
    """The column to divide the actual by, where the models predict rates per unit of it."""


def restored(column: Array, scale: LogScale | None) -> Array:
    """Return a column on the scale of the actual."""
    if scale == "log10":
        return 10**column
    return np.asarray(SCALES[scale].inverse(column)) if scale else column


class Figures:
    """The columns that may be actuals, predictions or weights, on an even spread of the rows that have them all."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.whole_table = table
        by_gaps = list(table.isna().sum().sort_values(kind="stable").index)
        enough = min(len(table) / 10, 200)
        while len(by_gaps) > 2 and table[by_gaps].notna().all(axis=1).sum() <= enough:
            by_gaps.pop()
        complete = table[[name for name in table if name in by_gaps]].dropna()
        self.table = complete[:: complete.size // _MOST_CELLS + 1]
        self.names: list[str] = list(self.table) if len(self.table) else []
        self.lines: Array = np.ascontiguousarray(self.table.to_numpy(float).T)

    def __getitem__(self, name: str) -> Array:
        return self.lines[self.names.index(name)]

    @cached_property
    def _ranks(self) -> Array:
        ranks = self.table.rank().to_numpy(float).T
        centred = ranks - ranks.mean(axis=1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def correlations(self, name: str) -> Array:
        """Return the rank correlation of every column with this one. It is NaN for a flat column."""
        return self._ranks @ self._ranks[self.names.index(name)]

    def best_reading(self, actual: str, weights: list[str]) -> Reading:
        """Return the reading of this actual that finds the most models. Each of `weights` is tried as its divisor."""
        best = self._as_it_stands(actual)
        for weight in weights:
            if weight != actual:
                rates = self._as_amounts(actual, weight)
                if rates.models and len(rates.models) >= len(best.models.keys() - {weight}) + bool(best.per):
                    best = rates
        return best

    def add_poor_models(self, reading: Reading) -> None:
        """Add the columns that are named like predictions and are far from the actual's size, but not absurdly so."""
        actual = self[reading.actual]
        are_outcomes = np.isin(actual, (0, 1)).all()
        size = np.abs(actual).sum() / (self[reading.per].sum() if reading.per else len(actual))
        named = names.called_predictions(self.names) if are_outcomes else names.called(names.PREDICTED, self.names)
        for name in named:
            own = np.abs(self[name])
            fits = own.max() <= 1 if are_outcomes else size / 10 <= own.mean() <= 10 * size or not own.any()
            if fits and name not in (reading.actual, reading.per):
                reading.models.setdefault(name, None)

    def _as_it_stands(self, actual: str) -> Reading:
        scales = signs.log_scales(Logarithms.of_arrays(actual=self[actual], predicted=self.lines))
        correlations, models = self.correlations(actual), {}
        for name, scale, correlation in zip(self.names, scales, correlations, strict=True):
            if name != actual and self._predicts(name, restored(self[name], scale), self[actual], correlation):
                models[name] = scale
        return Reading(actual, models)

    def _as_amounts(self, actual: str, weight: str) -> Reading:
        amounts, exposure = self[actual], self[weight]
        ranges = Ranges.of_arrays(actual=amounts, predicted=self.lines[:1])
        growth = Growth.of_arrays(actual=amounts, predicted=self.lines, weight=exposure)
        is_rate = [strength >= signs.Strength.GROWTH for strength in signs.rates_against_amounts(growth, ranges)]
        # Counts beside fractions of a year are no rates, however few the rows.
        if names.called(names.EXPOSURE, [weight]) and signs.are_counts(ranges) and exposure.max() <= _LONGEST_TERM:
            is_rate = [not grows_with(line, exposure) for line in self.lines]
        models: dict[str, LogScale | None] = {}
        for name in itertools.compress(self.names, is_rate):
            correlation = pd.Series(amounts / exposure).rank().corr(pd.Series(self[name]).rank())
            if name not in (actual, weight) and self._predicts(name, self[name] * exposure, amounts, correlation):
                models[name] = None
        # An actual grows with its own predictions too, and any column of about 1 would then pass for a rate.
        if not names.called(f"{names.WEIGHT}|{names.EXPOSURE}", [weight]):
            flat = np.square(amounts - exposure * amounts.sum() / exposure.sum()).sum()
            if not any(np.square(amounts - self[name] * exposure).sum() < flat for name in models):
                return Reading(actual, {})
        return Reading(actual, models, per=weight)

    def _predicts(self, name: str, predicted: Array, actual: Array, correlation: float) -> bool:
        """Return whether a column is of the actual's size, and follows it or is named like a prediction."""
        size = np.abs(predicted).mean() / np.abs(actual).mean()
        # Predictions of gains and losses rightly stay near zero.
        is_signed = abs(actual.mean()) < np.abs(actual).mean() / 2 and predicted.min() < 0
        if not (1 / 3 <= size <= 3 or (is_signed and size < 3)):
            return False
        if names.called_predictions([name]) or len(actual) < _FEW_ROWS:
            return True
        if _is_another_outcome(predicted, actual):
            return False
        is_near = is_signed or 1 / 2 <= size <= 2
        if np.ptp(self[name]) == 0:  # a flat benchmark
            return bool(is_near)
        if correlation > 0.5:
            return True
        is_code = (self[name] % 1 == 0).all() and len(np.unique(self[name])) <= 12
        against_flat = np.square(actual - predicted).mean() / actual.var()
        if correlation > max(0.2, 2.5 / np.sqrt(len(actual))):  # a naive forecast misses by twice the variance
            return bool(is_near and against_flat <= 2)
        # Rare events hardly follow even the best model, which is then about as good as their mean.
        return bool(is_near and not is_code and correlation > 0 and against_flat <= 1.05)


def grows_with(predicted: Array, weight: Array) -> bool:
    """Return whether predictions are more nearly level per unit of weight than as they stand."""
    usable = (weight > 0) & (predicted > 0)
    return bool(np.log(predicted[usable] / weight[usable]).std() < np.log(predicted[usable]).std())


def _is_another_outcome(column: Array, actual: Array) -> bool:
    """Return whether a column is a copy of the actual, or is zero just where it is, as the cost of no claim is."""
    is_zero = actual == 0
    if (column == actual).all():
        return True
    return bool(10 <= is_zero.sum() <= len(actual) - 5 and is_zero.mean() > 0.6 and ((column == 0) == is_zero).all())
