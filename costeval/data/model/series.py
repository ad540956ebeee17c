"""How the plan describes a backtest: its series, its origin, and the columns that are worked out from its history."""

from typing import Literal, NamedTuple

from costeval.data.model.column_id import ColumnId

HORIZON = "horizon"
SHARE = ColumnId(0, "series", "share")
"""One over the number of scored rows that have the row's series and origin."""


def naive_column(kind: Literal["last", "seasonal"]) -> ColumnId:
    return ColumnId(0, "series", f"naive {kind}")


def scale_column(metric: str) -> ColumnId:
    """Return the id of the column that holds the scale of each row's series under a scaled metric."""
    return ColumnId(0, "series", f"scale of {metric}")


class History(NamedTuple):
    """The columns of a source that holds the series' past."""

    series: tuple[ColumnId, ...]
    time: ColumnId
    actual: ColumnId


class SeriesColumns(NamedTuple):
    key: tuple[ColumnId, ...] = ()
    origin: ColumnId | None = None
    history: History | None = None
    """None where the rows are their own history."""
    horizons: tuple[ColumnId, ...] = ()
    """The ids under which the config asks for a horizon that the data do not hold."""

    @property
    def group(self) -> tuple[ColumnId, ...]:
        """Return the columns by which metrics are worked out before they are averaged."""
        return (*self.key, *filter(None, [self.origin]))
