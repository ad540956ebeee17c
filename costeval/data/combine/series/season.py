"""Refusing a `season` that was counted in rows, where the data skip steps and so the calendar has more of them."""

import numpy as np

from costeval.arrays import Array
from costeval.data.combine.series.steps import Step
from costeval.errors import DataError

_CYCLES = {"hour": (24, 168), "week": (52,), "month": (12,), "quarter": (4,)}
"""The usual seasons, in each step."""
_FEWEST_WORKING_DAYS = 15


def refuse_season_in_rows(label: str, season: int, step: Step, times: Array) -> None:
    """Raise if the season only makes sense as a number of rows. `times` are all the distinct ones, in order."""
    if season == 1 or len(times) < 3:
        return
    steps = step.number(times)
    if step.name == "day" and len(steps) >= _FEWEST_WORKING_DAYS and season % 7:
        days_a_week = len(np.unique(steps % 7))
        if days_a_week in (5, 6) and season % days_a_week == 0:
            seen = f"has rows on {days_a_week} days of the week"
            raise _error(label, seen, season, step, season // days_a_week * 7)
    stride, cycles = int(np.gcd.reduce(np.diff(steps))), _CYCLES.get(step.name, ())
    if season not in cycles and season * stride in cycles:
        raise _error(label, f"has a row every {stride} {step.name}s", season, step, season * stride)


def _error(label: str, seen: str, season: int, step: Step, meant: int) -> DataError:
    return DataError(
        f"{label}: {seen}, but `season` counts {step.name}s of the calendar, and not rows.\n"
        f"For a season of {season} rows, write `season: {meant}`."
    )
