"""Bringing each series' rows and history into one bucket, and adding the columns that follow from them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, whole
from costeval.data.combine.buckets import Buckets, bucket_count
from costeval.data.combine.series import observations
from costeval.data.combine.series.observations import SERIES, Observations, series_hashes, times_of
from costeval.data.combine.series.past import ConflictingActuals, Past
from costeval.data.combine.series.season import refuse_season_in_rows
from costeval.data.combine.series.step_finder import DistinctTimes, find_step
from costeval.data.combine.series.steps import Step
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.series import History, naive_column, scale_column
from costeval.data.model.staging import Staging
from costeval.data.model.stream import Stream
from costeval.data.model.violations import key_words, no_rows
from costeval.errors import DataError
from costeval.expressions import calendar
from costeval.figures import exact

Scored = Callable[[pa.Table], Mask]
"""Tells which rows will be scored, provided that they have a scale."""


class SeriesStage:
    """Puts the rows and the history aside when it is made. `rows` then gives them back, a bucket at a time."""

    def __init__(
        self, plan: Plan, rows: Stream, history: Stream | None, cells: int, staging: Staging, scored: Scored
    ) -> None:
        self.plan, self.scored = plan, scored
        count = bucket_count(cells, plan.part_cells) if plan.series.key else 1
        times = DistinctTimes()
        if plan.time and plan.counts_steps:
            rows = rows.then(partial(times.noting, partial(times_of, time=plan.time)))
        self._rows = Buckets(rows.then(partial(_with_hashes, plan)), [SERIES], count, staging)
        if self._rows.is_empty:
            raise no_rows(plan.labels[0])
        self._history = None
        if history and (own := plan.series.history):
            history = history.then(partial(observations.packed, own))
            history = history.then(partial(times.noting, lambda table: Observations.from_table(table).times))
            self._history = Buckets(history, [SERIES], count, staging)
        self.step: Step | None = None
        if plan.time and plan.counts_steps:
            self.step = find_step(plan.time, plan.labels[0], distinct := times.in_order(), self._times, count)
            refuse_season_in_rows(plan.labels[0], plan.settings.data.season, self.step, distinct)

    @property
    def rows(self) -> Stream:
        return self._rows.stream(self._load)

    def _times(self, bucket: int) -> tuple[Integers, Array]:
        """Return the series and the time of each of a bucket's rows and observations."""
        assert self.plan.time
        table = self._rows.read(bucket)
        series, times = whole(table[SERIES]).to_numpy(), times_of(table, self.plan.time)
        series, times = series[np.isfinite(times)], times[np.isfinite(times)]
        if self._history is None or self._history.is_empty:
            return series, times
        past = Observations.from_table(self._history.read(bucket))
        return np.concatenate([past.series, series]), np.concatenate([past.times, times])

    def _load(self, bucket: int) -> Iterator[Batch]:
        plan, table = self.plan, self._rows.read(bucket)
        if self.step and len(table):
            with np.errstate(all="ignore"):
                backtest = _Backtest(plan, table, self.step)
                table = backtest.with_horizons(table)
                if plan.needs_history and (own := plan.own_history):
                    past = Observations.of(own, table) if self._history is None else self._observations(bucket)
                    table = backtest.with_history(table, past, self.scored)
                    if self._history is None:
                        yield Batch(table[:0].drop_columns(SERIES), self._check_own_history(own, table))
        yield Batch(table.drop_columns(SERIES), RowCounts())

    def _observations(self, bucket: int) -> Observations:
        assert self._history
        if self._history.is_empty:
            raise DataError("`data.history` has no row with a series, a time and an actual.")
        return Observations.from_table(self._history.read(bucket))

    def _check_own_history(self, own: History, table: pa.Table) -> RowCounts:
        if self.plan.where is None:
            return RowCounts()
        left_out = table.filter(columns.work_out(self.plan.where, table) == 0)
        return RowCounts(violation=observations.unusable_but_unscored(own, left_out))


def _with_hashes(plan: Plan, batch: Batch) -> Iterator[Batch]:
    yield Batch(batch.table.append_column(SERIES, pa.array(series_hashes(batch.table, plan.series.key))), batch.counts)


class _Backtest:
    """The rows of one bucket, placed on the calendar."""

    def __init__(self, plan: Plan, table: pa.Table, step: Step) -> None:
        assert plan.time
        self.plan, self.step = plan, step
        times = times_of(table, plan.time)
        origins = times_of(table, plan.series.origin) if plan.series.origin else times
        self.unplaced = ~np.isfinite(times + origins)
        times, origins = (np.where(self.unplaced, 0, column) for column in (times, origins))
        self.steps = step.number(times)
        self.horizons = step.between(origins, times) if plan.series.origin else np.ones(len(table), np.int64)

    def _added(self, table: pa.Table, column_id: ColumnId, values: Array) -> pa.Table:
        return table.append_column(column_id, pa.array(np.where(self.unplaced, np.nan, values)))

    def with_horizons(self, table: pa.Table) -> pa.Table:
        for column_id in self.plan.series.horizons:
            if column_id.is_label:
                table = table.append_column(column_id, pa.array(self.horizons, mask=self.unplaced).cast(pa.string()))
            else:
                table = self._added(table, column_id, self.horizons.astype(float))
        return table

    def with_history(self, table: pa.Table, seen: Observations, scored: Scored) -> pa.Table:
        """Return the table with the naive forecasts and the scales that the plan uses."""
        settings, season = self.plan.settings, self.plan.settings.data.season
        past, series = self._past(table, seen)
        known_until = self.steps - self.horizons
        kinds = {model.naive for model in settings.models}
        if "last" in kinds:
            table = self._added(table, naive_column("last"), past.latest(series, known_until))
        if "seasonal" in kinds:
            seasons_back = -(-self.horizons // season)
            table = self._added(table, naive_column("seasonal"), past.at(series, self.steps - season * seasons_back))
        if settings.scaled_metrics:
            changes = past.changes(season)
            until = known_until if self.plan.series.origin else self._before_the_first(series, scored(table))
            for name, metric in settings.scaled_metrics.items():
                scales = past.mean_until(changes**metric.power, series, until)
                table = self._added(table, scale_column(name), np.where(scales > 0, scales, np.nan))
        return table

    def _before_the_first(self, series: Integers, scored: Mask) -> Integers:
        """Return the step before the first scored row of each row's series."""
        first = np.full(series.max() + 1, self.steps.max())
        np.minimum.at(first, series[scored & ~self.unplaced], self.steps[scored & ~self.unplaced])
        return first[series] - 1

    def _past(self, table: pa.Table, seen: Observations) -> tuple[Past, Integers]:
        """Return the history of the series that the rows belong to, and each row's series as a code."""
        codes, distinct = pd.factorize(np.concatenate([seen.series, whole(table[SERIES]).to_numpy()]))
        theirs, ours = codes[: len(seen.series)], codes[len(seen.series) :]
        is_wanted = np.bincount(ours, minlength=len(distinct)) > 0
        times, actuals = seen.times, seen.actuals
        if not is_wanted.all():
            theirs, times, actuals = (column[is_wanted[theirs]] for column in (theirs, times, actuals))
        try:
            return Past(theirs, self.step.number(times), actuals), ours
        except ConflictingActuals as conflict:
            row = np.flatnonzero(ours == theirs[conflict.row])[:1]
            raise self._conflict(
                key_words(table, self.plan.series.key, row)[0], times[conflict.row], conflict
            ) from None

    def _conflict(self, series: str, time: float, conflict: ConflictingActuals) -> DataError:
        plan = self.plan
        assert plan.time
        when = calendar.to_text(time) if plan.time.kind == "date" else exact(time)
        label = plan.labels[plan.series.history.actual.source if plan.series.history else 0]
        first, second = map(exact, conflict.actuals)
        return DataError(
            f"{label}: a series must have one actual at each time\n"
            f"  {series or 'the one series'}   {first} and {second} at {when}\n"
            "Name in `data.series` every column that tells the series apart, or correct these rows."
        )
