"""What is wrong with a cell. The error travels with its row, and counts only if the row turns out to be used."""

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Mask, mask, whole
from costeval.data.model.column_id import error_column

_SEPARATOR = "\x1f"


class CellError(Enum):
    """Each kind of error, with its problem and its remedy. A row that has several reports the one listed first."""

    SECOND_HEADER = (
        "{}",
        "Delete the repeated headers, or keep each table in a file of its own and read them with a glob such as "
        "data/*.csv.",
    )
    HOUR = (
        'column "{}" must hold hours from 0 to 24',
        "An hour 25 is the extra hour of the day on which the clocks go back, and no clock shows it. Keep the day and "
        "the hour as two columns of the key, or leave these rows out with `where`.",
    )
    DATE_PIECES = (
        "{} must make a date, but a year and a bare number could be a month, a quarter or a week",
        'Say which, as in date(year, month, 1) or date(year, "Q", quarter), or give the source a `date_format` such '
        'as "%Y %q" for quarters or "%G %V" for weeks.',
    )
    PERIOD = (
        'column "{}" holds periods that can be read in more than one way',
        'Give the source a `date_format`, such as "%b-%y" for Jan-24, "%m.%Y" for months or "%V.%G" for weeks.',
    )
    DATE = (
        'column "{}" must hold dates, all written the same way',
        'Correct these cells, or give the source a `date_format` such as "%d/%m/%Y". '
        "A spreadsheet's serial numbers must be formatted as dates before saving.",
    )
    DECIMAL_MARK = (
        'column "{}" must use the same decimal mark as the rest of the file',
        'Correct these cells, or state the right mark in the source: `decimal: ","` or `decimal: "."`.',
    )
    NUMBER = (
        'column "{}" must hold numbers',
        "Correct these cells. If one is a word for a missing value, list it in the source's `missing_values`; "
        "if its row is units, a note or a total, leave the row out with `where` or `skip_footer`.",
    )
    TRUTH = (
        'column "{}" must be true or false (or 1 or 0)',
        "Correct these cells, or compare the column with something.",
    )
    UNDEFINED = (
        'the new column "{}" is undefined, as 0 / 0 is',
        "Correct these rows, leave them out with `where`, or give them a value with where(condition, a, b).",
    )
    UNDECIDED = (
        "the source's `where` cannot be decided: a value in it is missing or undefined",
        'Fill in these rows, test for the blank first as in `x != "" and x > 0`, or set `missing: drop`.',
    )
    UNDEFINED_MODEL = (
        'the value of model "{}" is undefined, as 0 / 0 is',
        "Leave these rows out with `where`, or give them a value with where(condition, a, b).",
    )
    NOT_AFTER_ORIGIN = (
        'column "{}" must be after the origin, which is the last period that the forecaster knew',
        "Correct these rows, or leave them out with `where`. If the origin is the first period that was forecast, "
        "give the source a new column that is one step earlier.",
    )
    HISTORY = (
        'in the history, column "{}" must be finite, and have a series and a time beside it',
        "Correct these rows, or leave them out with `where` in the history's source.",
    )
    SCHEMA = ("{}", "Correct these rows, leave them out with `where`, or change the schema.")
    REPEAT = ("{} must stand only once", "Remove the repeats, or add the column that tells them apart to the key.")
    GROUP_DISAGREES = (
        'rows that `sum_by` adds up must agree on column "{}"',
        "A group has one weight, rate, segment and cluster. Correct these rows, or add the column to `sum_by`.",
    )
    KEY_DISAGREES = (
        'rows with one key must agree on column "{}"',
        "Correct these rows, or add the column to `data.key`.",
    )
    POSITION_DISAGREES = (
        'sources that are matched by position must agree on column "{}"',
        "Their rows are not in the same order, or are not the same rows. Save them in one order, or join on a key.",
    )
    SHORT_ROW = (
        "{}",
        "A field lost from the middle would move the later ones into the wrong columns. Give these rows all their "
        "fields, with empty ones where there is no value, or leave them out with `where`.",
    )

    def __init__(self, problem: str, advice: str) -> None:
        self.problem, self.advice = problem, advice

    @property
    def rank(self) -> int:
        return list(CellError).index(self)

    def at(self, subject: str, rows: Mask, details: Sequence[str] | pa.Array) -> pa.Array:
        """Return a column that has this error in the masked rows, with one detail for each, and null elsewhere.

        In Arrow an error is text that sorts by its rank, so that choosing between two of them is a minimum.
        """
        texts = pa.array(details, pa.string()).fill_null("")
        spelled = pc.binary_join_element_wise(f"{self.rank:02}", subject, texts, _SEPARATOR)
        return spelled.take(pa.array(np.cumsum(rows) - 1, mask=~rows))


class FoundError(NamedTuple):
    """The error that a column of errors reports, and the rows that have it."""

    error: CellError
    subject: str
    rows: Mask
    details: pa.Array


def first_error(errors: pa.Array) -> FoundError | None:
    """Return the highest ranked error in a column of errors, or None if it holds none."""
    if errors.null_count == len(errors):
        return None
    rank, subject, _ = pc.min(errors).as_py().split(_SEPARATOR, 2)
    prefix = _SEPARATOR.join((rank, subject, ""))
    details = pc.utf8_slice_codeunits(errors, len(prefix))
    return FoundError(list(CellError)[int(rank)], subject, mask(pc.starts_with(errors, prefix)), details)


def with_errors(table: pa.Table, source: int, found: Sequence[pa.Array]) -> pa.Table:
    """Return the table with these errors. A row keeps its highest ranked, so the one reported is counted in full."""
    column_id = error_column(source)
    if not found:
        return table
    if column_id in table.column_names:
        table, found = table.drop_columns(column_id), [*found, whole(table[column_id])]
    return table.append_column(column_id, pc.min_element_wise(*found))
