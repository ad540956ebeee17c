"""Which rows of a case are scored, and what each model predicts for them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from tests.scoring.reference import costs
from tests.scoring.reference.cases import LEVELS, VALUES
from tests.scoring.reference.metrics import grouped


@dataclass
class Selection:
    rows: list
    """Those that are scored. Under `sum_by` each is a group, and its `members` are the rows."""
    left_by_where: int
    left_as_missing: int


def select(case):
    data, metrics = case.config["data"], case.config["metrics"]
    rows = [_with_predictions(case, row) for row in case.table]
    passing = [row for row in rows if case.passes(row)]
    needed = ["y", *(model["name"] for model in case.models if not case.is_fitted(model))]
    kept = [row for row in passing if all(row[name] is not None for name in needed)]
    if "mase" in metrics or "rmsse" in metrics:
        kept = _with_scales(case, kept)
    if "sum_by" in data:
        groups = grouped(passing, lambda row: row["g"]).values()
        kept = [_summed(own, needed) for own in groups if all(row in kept for row in own)]
    else:
        kept = [row | {"members": [row]} for row in kept]
    return Selection(kept, len(rows) - len(passing), len(passing) - sum(len(row["members"]) for row in kept))


def _summed(members, names):
    sums = {name: sum(row[name] for row in members) for name in names}
    return members[0] | sums | {"members": members, "t": min(row["t"] for row in members)}


def _with_predictions(case, given):
    data = case.config["data"]
    row = given | {"quantiles": {}, "stood_in": set(), "horizon": given["t"] - given["o"]}
    row["series"] = (row["s"] if "series" in data else None, row["o"] if "origin" in data else None)
    for model in case.models:
        name = model["name"]
        if case.is_fitted(model):
            continue
        if "naive" in model:
            row[name] = _naive(case, model["naive"], row)
        elif "value" in model:
            row[name] = None if row["A"] is None or row["B"] is None else VALUES[model["value"]](row)
        elif case.has_quantiles:
            row["quantiles"][name] = {Fraction(level): given[f"{name}@{level}"] for level in LEVELS}
            row[name] = _point(case, model, row)
        if row[name] is None and "fallback" in model:
            row[name] = row[model["fallback"]]
            row["stood_in"].add(name)
    return row


def _point(case, model, row):
    quantiles, point = row["quantiles"][model["name"]], model.get("point")
    if None in quantiles.values():
        return None
    if point == "cost":
        return quantile_at(quantiles, costs.implied_level(case.config["costs"]["c"], row))
    if point is None and not case.is_long:
        return row[model["name"]]
    return quantiles[Fraction(point or "0.5")]


def quantile_at(quantiles, level):
    level = min(max(level, min(quantiles)), max(quantiles))
    low, high = next((low, high) for low, high in pairwise(sorted(quantiles)) if low <= level <= high)
    return quantiles[low] + (quantiles[high] - quantiles[low]) * (level - low) / (high - low)


def _history(case, row):
    """Return the known actuals of a row's series, by step."""
    known = case.history if "history" in case.config["data"] else case.table
    return {own["t"]: own["y"] for own in known if own["s"] == row["s"] and own["y"] is not None}


def _naive(case, kind, row):
    history, season = _history(case, row), case.config["data"].get("season", 1)
    if kind == "seasonal":
        return history.get(row["t"] - season * math.ceil(row["horizon"] / season))
    return history.get(max((step for step in history if step <= row["o"]), default=None))


def _with_scales(case, rows):
    """Return the rows whose series has a scale, with the mean change over a season and the mean of its square."""
    season, found = case.config["data"].get("season", 1), []
    for own in grouped(rows, lambda row: row["series"]).values():
        history, end = _history(case, own[0]), min(row["o"] for row in own)
        changes = [abs(history[t] - history[t - season]) for t in history if t <= end and t - season in history]
        if any(changes):
            scales = {power: sum(change**power for change in changes) / len(changes) for power in (1, 2)}
            found += [row | {"scales": scales} for row in own]
    return found
