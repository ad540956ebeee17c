"""Finding the step of a backtest from all its times: the longest of which every gap within a series is a multiple."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Array, Integers
from costeval.data.combine.series.steps import WHOLE_NUMBERS, Spacing, Step
from costeval.data.model.column_id import ColumnId
from costeval.data.model.row_counts import Batch
from costeval.errors import DataError
from costeval.figures import exact

BucketTimes = Callable[[int], tuple[Integers, Array]]
"""Gives the series and the time of everything in a bucket."""


class DistinctTimes:
    """Gathers the times of the batches on their way into the buckets, on whichever thread they pass."""

    def __init__(self) -> None:
        self._found: list[Array] = [np.empty(0)]

    def noting(self, times_of: Callable[[pa.Table], Array], batch: Batch) -> Iterator[Batch]:
        self._found.append(pd.unique(times_of(batch.table)))
        yield batch

    def in_order(self) -> Array:
        times = np.unique(np.concatenate(self._found))
        return times[np.isfinite(times)]


def find_step(time: ColumnId, label: str, times: Array, times_in: BucketTimes, buckets: int) -> Step:
    """Return the step, given all the distinct times. As a rule, one bucket is enough to confirm what they suggest."""

    def spacing_within_series(bucket: int) -> Spacing:
        series, times = times_in(bucket)
        codes, distinct = pd.factorize(series)
        one_of_each = np.empty(len(distinct))
        one_of_each[codes] = times
        return Spacing.of(one_of_each[codes], times)

    if time.kind == "number":
        _refuse_odd_numbers(f'{label}: column "{time.name}"', times)
        return WHOLE_NUMBERS
    # Series may keep a longer step than they share, as weekly series that end on different weekdays do.
    shared, within = Spacing.among(times), Spacing()
    for bucket in range(buckets):
        within &= spacing_within_series(bucket)
        if within.has_gaps and within.longest == shared.longest:
            break
    if (step := (within if within.has_gaps else shared).longest) is None:
        raise DataError(
            f'{label}: the times in column "{time.name}" do not move in whole steps, such as hours, days or months.\n'
            f"Round them to their step, as in `columns: {{{time.name}: day({time.name})}}`."
        )
    return step


def _refuse_odd_numbers(subject: str, times: Array) -> None:
    if (odd := times[(times % 1 != 0) | (np.abs(times) > 1e12)]).size:
        raise DataError(
            f"{subject} must hold dates, or whole numbers that count the periods, but holds {exact(odd[0])}.\n"
            "If these are dates, give the source a `date_format`."
        )
    # Counted as numbers, the month before 202401 would be 202400.
    for width, most, formats in ((100, 53, '"%Y%m" or "%G%V"'), (10_000, 1231, '"%Y%m%d"')):
        years, within_year = np.divmod(times, width)
        is_dated = ((years >= 1900) & (years <= 2100) & (within_year >= 1) & (within_year <= most)).all()
        if is_dated and len(np.unique(times // 100)) > 1:
            raise DataError(
                f"{subject} looks like dates written as numbers, such as {exact(times[0])}, which skip values.\n"
                f"Give the source a `date_format` such as {formats}."
            )
