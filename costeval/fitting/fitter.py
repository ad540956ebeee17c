"""Fitting an adjustment, a blend or a route to each fold's training rows. Fitted models and `improve` both use this."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from costeval.arrays import Array, Integers, Mask
from costeval.config.models import FitKind
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.fitting import linear
from costeval.fitting.descent import FEW_ROWS, Problem
from costeval.fitting.fit import Fit
from costeval.fitting.folds import SampleFolds
from costeval.fitting.levels import Levels
from costeval.fitting.limits import Limits
from costeval.fitting.objective import Objective
from costeval.measures.bounds import Bound
from costeval.measures.measure import prediction_range

SEARCH_ROWS = 20_000
"""The most rows that one fold's search reads. The fit for future use is then polished on the whole sample."""
_ROWS_PER_LEVEL = 200
"""A search by level reads more rows to give each level this many, but at most three times as many."""
_RUINOUS = 1e300
"""Stands for an undefined loss, and unlike infinity gives zero when it has no weight."""
_FOLDS_TOGETHER_UP_TO = 3000
"""With this few rows, all folds are searched in the same arrays, since the calls take longer than the arithmetic."""


@dataclass(frozen=True)
class Fitter:
    """The rows are in a random order, so the first of them are a fair sample."""

    objective: Objective
    training: Mask
    """(folds, rows)."""
    slices: Integers
    domain: Bound
    rows_are_sums: bool
    """A shift or a floor of a group's total cannot be shared out among its rows, so sums are only scaled."""
    ends_with_all_rows: bool = True
    """Whether the last fold is the fit for future use, which reads every row."""
    search_rows: int = SEARCH_ROWS

    @classmethod
    def of(cls, plan: Plan, sample: Part, folds: SampleFolds) -> "Fitter":
        """Return the fitter to the ranking measure, with the fit to all rows as its last fold."""
        measures = plan.settings.measures
        return cls(
            objective=Objective.of(measures[plan.settings.ranked_by], sample.rows(plan), sample.weight),
            training=folds.training,
            slices=folds.slices,
            domain=prediction_range(measures.values()),
            rows_are_sums=bool(plan.sum_by),
        )

    def fit(self, kind: FitKind, inputs: Array, levels: Levels | None = None) -> Fit:
        """Return the fit of these models' predictions, which are (models, rows)."""
        if kind == "route":
            assert levels is not None
            return self.route(inputs, levels)
        overall = self.overall(inputs)
        return overall if levels is None else self.by_level(overall, inputs, levels)

    def overall(self, inputs: Array) -> Fit:
        """Return one weighted sum and shift for each fold. A fold with no rows to learn from changes nothing."""
        coefficients = np.tile(linear.unfitted(len(inputs)), (len(self.training), 1, 1))
        limits, last = self._limits(inputs), slice(-1, None)
        for folds, rows in self._batches(self.search_rows):
            scaled, shifted = linear.search(self._problem(inputs, limits, folds, rows))
            coefficients[folds] = linear.for_folds(scaled, shifted)
        if self.ends_with_all_rows and self.training[-1].any():
            problem = self._problem(inputs, limits, last, np.flatnonzero(self.training[-1]))
            coefficients[last] = linear.for_future_use(problem, scaled.coefficients[last], shifted.coefficients[last])
        is_fitted = self.training.any(axis=1)
        low, high = np.where(is_fitted, limits.low[:, 0], -np.inf), np.where(is_fitted, limits.high[:, 0], np.inf)
        return Fit(coefficients, low, high)

    def by_level(self, overall: Fit, inputs: Array, levels: Levels) -> Fit:
        """Return the overall fit, with a fit for each level that leans on it."""
        coefficients = np.repeat(overall.coefficients, len(levels.labels) + 1, axis=1)
        limits = Limits(overall.low[:, None], overall.high[:, None])
        most_rows = min(max(self.search_rows, _ROWS_PER_LEVEL * len(levels.labels)), 3 * self.search_rows)
        for folds, rows in self._batches(most_rows, last_is_whole=self.ends_with_all_rows):
            rows = levels.sort(rows)
            sizes = np.bincount(levels.codes[rows])
            present = np.flatnonzero(sizes)
            problem = replace(self._problem(inputs, limits, folds, rows), level_sizes=sizes[present])
            coefficients[folds, present] = linear.search_levels(problem, overall.coefficients[folds, 0])
        return replace(overall, coefficients=coefficients, labels=levels.labels, level_rows=self._level_rows(levels))

    def route(self, inputs: Array, levels: Levels) -> Fit:
        """Return the fit that gives each level to the model that is cheapest there, or overall if it has few rows."""
        count, models = len(levels.labels), len(inputs)
        coefficients = np.tile(linear.unfitted(models), (len(self.training), count + 1, 1))
        for fold, (costs, rows) in enumerate(self._level_costs(inputs, levels)):
            if rows.any():
                overall = int(costs.sum(axis=1).argmin())
                has_own = (rows >= FEW_ROWS) & (costs.min(axis=0) < costs[overall])
                chosen = np.append(np.where(has_own, costs.argmin(axis=0), overall), overall)
                coefficients[fold] = np.eye(models, models + 1)[chosen]
        unlimited = np.full(len(self.training), np.inf)
        return Fit(coefficients, -unlimited, unlimited, levels.labels, self._level_rows(levels))

    def cheapest(self, inputs: Array, count: int) -> Iterator[Integers]:
        """Yield, for each fold, the positions of the inputs that cost least on its training rows, in rising order."""
        for costs, _ in self._level_costs(inputs, Levels(np.zeros(inputs.shape[1], np.int64), [None])):
            yield np.sort(np.argsort(costs[:, 0], kind="stable")[:count])

    def _level_costs(self, inputs: Array, levels: Levels) -> Iterator[tuple[Array, Integers]]:
        """Yield, for each fold, the inputs' costs as (inputs, levels), and the number of rows in each level."""
        objective, weights = self.objective.row_by_row(self.training, inputs.mean(axis=0))
        order = levels.sort(np.arange(len(levels.codes)))
        ends = np.bincount(levels.codes, minlength=len(levels.labels)).cumsum()[:-1]
        losses = np.nan_to_num(objective.losses(inputs).take(order, axis=1), copy=False, nan=_RUINOUS, posinf=_RUINOUS)
        by_level = zip(*(np.split(lines, ends, axis=1) for lines in (weights.take(order, axis=1), losses)), strict=True)
        costs = np.stack([weight @ own.T for weight, own in by_level], axis=-1)
        for training, own in zip(self.training, costs, strict=True):
            yield own, np.bincount(levels.codes[training], minlength=len(levels.labels))

    def one_fold(self, fold: int) -> "Fitter":
        is_last = fold == len(self.training) - 1
        return replace(
            self, training=self.training[fold : fold + 1], ends_with_all_rows=self.ends_with_all_rows and is_last
        )

    def _level_rows(self, levels: Levels) -> list[int]:
        return np.bincount(levels.codes[self.training[-1]], minlength=len(levels.labels)).tolist()

    def _limits(self, inputs: Array) -> Limits:
        actual = self.objective.actual
        lowest = np.minimum(actual, inputs.min(axis=0)) if self.rows_are_sums else actual
        return Limits.of(self.domain, inputs, lowest, self.training)

    def _batches(self, most_rows: int, last_is_whole: bool = False) -> Iterator[tuple[slice, Integers]]:
        """Yield the folds to search together, with the rows to search them on."""
        folds, count = self.training.shape
        if count <= _FOLDS_TOGETHER_UP_TO and folds > 1:
            yield slice(None), np.arange(count)
            return
        for fold, training in enumerate(self.training):
            rows = np.flatnonzero(training)
            if len(rows):
                yield slice(fold, fold + 1), rows if last_is_whole and fold == folds - 1 else rows[:most_rows]

    def _problem(self, inputs: Array, limits: Limits, folds: slice, rows: Integers) -> Problem:
        terms = np.ones((len(inputs) + 1, len(rows)))
        np.take(inputs, rows, axis=1, out=terms[:-1], mode="clip")
        not_negative = np.r_[np.full(len(inputs), len(inputs) > 1 or self.rows_are_sums), False]
        training = self.training[folds].take(rows, axis=1)
        objective, weight = self.objective.take(rows).row_by_row(training, terms[:-1].mean(axis=0))
        return Problem(
            objective=objective,
            terms=terms,
            training=training,
            weight=weight,
            slices=self.slices[rows],
            level_sizes=np.array([len(rows)]),
            domain=self.domain,
            limits=Limits(limits.low[folds], limits.high[folds]),
            not_negative=not_negative,
            can_shift=not self.rows_are_sums,
        )
