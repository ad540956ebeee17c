"""The `data` section of a config: the sources, the columns that matter, and which rows to score."""

import re
from datetime import date, timedelta
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from costeval.config.fields import Filled, Many, Name, Names
from costeval.config.sources import AnySource
from costeval.measures.values import Section, Value


def _iso_day(text: object) -> object:
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", str(text)):
        raise ValueError(f'must be a date written like 2026-03-31, not "{text}"')
    return text


Day = Annotated[date, BeforeValidator(_iso_day)]


class DayRange(NamedTuple):
    """The first and last day of a window, both included. An open end is None."""

    first: date | None
    last: date | None


class Window(Section):
    last: Name | None = None
    """So many days or weeks, ending on the as-of date: `30 days`."""
    start: Day | None = Field(None, alias="from")
    """The first day."""
    to: Day | None = None
    """The last day."""

    @field_validator("last")
    @classmethod
    def _is_a_length(cls, text: str) -> str:
        if not re.fullmatch(r"[1-9][0-9]{0,5} *(day|week)s?", text):
            raise ValueError(f'must be a number of days or weeks, such as "30 days", not "{text}"')
        return text

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.last) == bool(self.start or self.to):
            raise ValueError("needs either `last`, or `from` and `to`")
        if self.start and self.to and self.to < self.start:
            raise ValueError("ends before it starts")
        return self

    def days(self, as_of: date) -> DayRange:
        """Return the days that the window covers in a run on this date."""
        if not self.last:
            return DayRange(self.start, self.to)
        days = int(re.sub(r"\D", "", self.last))
        if "week" in self.last:
            days *= 7
        days = min(days, as_of.toordinal())  # no date is earlier than the year 1
        return DayRange(as_of - timedelta(days - 1), as_of)


class Join(Section):
    source: AnySource
    key: Annotated[Names, Field(min_length=1)]
    """The columns that it shares with the rows. Each key stands once in this table."""


class Data(Section):
    source: AnySource
    """The table with a row for each observation."""
    actual: Name | None = None
    """The column of observed values. May be left out when every model holds errors."""
    weight: Value = Value("1")
    """Each row's exposure."""
    weight_unit: str = ""
    """What one unit of weight is, such as policy-year."""
    key: Names = []
    """The columns that identify a row. They must be present and unique."""
    join: Many[Join] = []
    """Look-up tables, many to one."""
    where: Value | None = None
    """The rows to score."""
    window: Window | None = None
    """The days to score, by `time`."""
    missing: Literal["error", "drop"] = "error"
    """`drop` leaves out, for all models, each row that lacks anything needed."""
    sum_by: Names = []
    """Price the miss of each group's totals, not of each row."""
    user_schema: Filled | None = Field(None, alias="schema")
    """A pandera schema, in YAML, for the source."""
    series: Names = []
    """The columns that tell one time series from another. Without them, there is one series."""
    origin: Name | None = None
    """The column with the last period that the forecaster knew."""
    history: AnySource | None = None
    """A table with the series, the time and the actual. By default the source, before `where` and `window`."""
    season: Annotated[int, Field(ge=1, le=1_000_000)] = 1
    """The length of a season, in steps of time."""
