"""Under `privacy`: taking out of the results what would still speak of only a few rows.

Small segment levels have been pooled before the tally, and small periods as they were grouped.
"""

from itertools import groupby
from typing import TypeVar, cast

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.results.pricing import CalibrationBand
from costeval.analysis.tallied import Tallied
from costeval.errors import DataError
from costeval.figures import count
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job

Band = TypeVar("Band", bound=CalibrationBand)
_MEANS = ("actual", "predicted", "baseline")


def keep_private(tallied: Tallied, results: Results) -> None:
    fewest, facts = tallied.settings.privacy.fewest_rows, results["data"]
    if fewest == 1:
        return
    if (scored := tallied.sums[WeightSums].rows_with_weight) < fewest:
        raise DataError(
            f"{tallied.plan.labels[0]}: has {count(scored, 'row')} to score, and `privacy` needs {fewest:,} or more."
        )
    excluded = results["rows"]["excluded"]
    if any(0 < rows < fewest for rows in (excluded["where"], excluded["missing"])):
        facts["excluded_weight"] = None
    facts["fallback_totals"] = {
        model: total for model, total in facts["fallback_totals"].items() if not 0 < facts["fallbacks"][model] < fewest
    }
    if "calibration" in results:
        results["calibration"] = with_enough_rows(results["calibration"], fewest)
    if "double_lift" in results:
        results["double_lift"] = with_enough_rows(results["double_lift"], fewest)
    _blur_times(tallied, results)
    for curve in results.get("lorenz", ()):
        points = np.linspace(0, 1, min(scored // fewest + 1, len(curve["weight"])))
        curve["weight"], curve["actual"] = points.tolist(), np.interp(points, curve["weight"], curve["actual"]).tolist()


def hides_times(job: Job, sums: Sums) -> bool:
    """Return whether periods are shown by their place in the order, because a number in `time` may be a row's key."""
    time, privacy = job.plan.time, job.plan.settings.privacy
    if time is None or time.kind == "date" or privacy.rows:
        return False
    return bool((sums[LossSums].by_unit("time").rows < privacy.fewest_rows).any())


def _blur_times(tallied: Tallied, results: Results) -> None:
    covers, search = results["covers"], results.get("improvement_search")
    if covers is None or tallied.plan.time is None:
        return
    if tallied.plan.time.kind == "date":
        results["covers"] = {"from": _day(covers["from"]), "to": _day(covers["to"])}
        if search:
            search["times"] = [*map(_day, search["times"])]
    elif not tallied.settings.privacy.rows:
        results["covers"] = None
        if search and hides_times(tallied.job, tallied.sums):
            times = tallied.sums[LossSums].units["time"].ids
            search["times"] = [f"#{np.searchsorted(times, float(time), 'right')}" for time in search["times"]]


def _day(time: str) -> str:
    return time.partition(" ")[0]


def with_enough_rows(bands: list[Band], fewest: int) -> list[Band]:
    """Return each model's bands, with those that have too few rows joined to a neighbour."""
    found: list[Band] = []
    for _, own in groupby(bands, key=lambda band: band["model"]):
        first, *others = own
        found.append(first)
        for band in others:
            found.append(_joined(found.pop(), band) if min(found[-1]["rows"], band["rows"]) < fewest else band)
    return found


def _joined(lower: Band, upper: Band) -> Band:
    weight = lower["weight"] + upper["weight"]
    a, b = (cast(dict[str, float], band) for band in (lower, upper))
    means = {key: (a[key] * a["weight"] + b[key] * b["weight"]) / weight for key in _MEANS if key in a and weight}
    sizes = {"to": upper["to"], "rows": lower["rows"] + upper["rows"], "weight": weight}
    return cast(Band, {**lower, **means, **sizes, "low": None, "high": None})
