"""The history as it goes through the buckets: a hash of the series, a time and an actual, and nothing else."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, mask, whole
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import ColumnId, columns_of_kind
from costeval.data.model.keys import hashes
from costeval.data.model.row_counts import Batch
from costeval.data.model.series import History
from costeval.data.model.violations import Violation, cell_error_in, first_of
from costeval.expressions.calendar import as_shown

SERIES = "series"


def series_hashes(table: pa.Table, key: Sequence[ColumnId]) -> Integers:
    return hashes(table, key).view(np.int64) if key and len(table) else np.zeros(len(table), np.int64)


def times_of(table: pa.Table, time: ColumnId) -> Array:
    """Return a column of times in which 24:00 is the midnight that it is, so that it keeps step with the others."""
    times = columns.values(table, time)
    # It is held as an odd number of microseconds, which is quicker to look for than to mend.
    with np.errstate(invalid="ignore"):
        return as_shown(times) if time.kind == "date" and (times.astype(np.int64) & 1).any() else times


class Observations(NamedTuple):
    series: Integers
    times: Array
    actuals: Array

    @classmethod
    def of(cls, history: History, table: pa.Table) -> "Observations":
        """Return the rows that have a series, a time and an actual."""
        found = cls(
            series_hashes(table, history.series), times_of(table, history.time), columns.values(table, history.actual)
        )
        lacking = columns.any_absent([found.times, found.actuals, *(whole(table[name]) for name in history.series)])
        if not lacking.any():
            return found
        return cls(found.series[~lacking], found.times[~lacking], found.actuals[~lacking])

    @classmethod
    def from_table(cls, table: pa.Table) -> "Observations":
        return cls(*(whole(table[name]).to_numpy() for name in cls._fields))


def packed(history: History, batch: Batch) -> Iterator[Batch]:
    """Reduce a batch of the history's own source to its observations."""
    table, counts = batch
    counts.violation = first_of(counts.violation, unusable(history, table))
    yield Batch(pa.table(Observations.of(history, table)._asdict()), counts)


def unusable(history: History, table: pa.Table) -> Violation | None:
    """Return the violation by rows that would leave a gap in the history unseen. A blank actual is a plain gap."""
    times, actuals = (columns.values(table, column_id) for column_id in (history.time, history.actual))
    unplaced = columns.any_absent([times, *(whole(table[name]) for name in history.series)])
    broken = np.isinf(actuals) | np.isinf(times) | (unplaced & ~np.isnan(actuals))
    if broken.any():
        details = columns.shown(table, history.actual, np.flatnonzero(broken))
        table = with_errors(table, history.actual.source, [CellError.HISTORY.at(history.actual.name, broken, details)])
    return cell_error_in(table, history.series)


def unusable_but_unscored(history: History, left_out: pa.Table) -> Violation | None:
    """Return the same for rows that `where` leaves out, but that serve as history.

    Only their times and actuals matter. A row that has neither, such as a row of units, is no part of any series.
    """
    times, actuals = (columns.values(left_out, column_id) for column_id in (history.time, history.actual))
    has_error = np.zeros(len(left_out), bool)
    for column_id in columns_of_kind(left_out, "error"):
        has_error |= mask(whole(left_out[column_id]).is_valid())
    suspect = (has_error & (np.isnan(times) != np.isnan(actuals))) | np.isinf(actuals) | np.isinf(times)
    return unusable(history, left_out.filter(suspect)) if suspect.any() else None
