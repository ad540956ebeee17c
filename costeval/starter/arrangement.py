"""How the rows relate to each other: their series, history, clusters and segments."""

import numpy as np
import pandas as pd

from costeval.expressions.calendar import DAY, HOUR
from costeval.starter import names
from costeval.starter.draft import Draft, Setting
from costeval.starter.sample import Sample

_MOST_LEVELS, _MOST_SEGMENTS = 30, 3
_SEASONS = ((HOUR / 4, 96), (HOUR / 2, 48), (HOUR, 24), (DAY, 7), (7 * DAY, 52), (30.5 * DAY, 12), (91 * DAY, 4))
"""The usual number of steps in a season, by the length of a step."""


def add_arrangement(draft: Draft, sample: Sample, predictions: list[str]) -> None:
    """Fill in all that follows from the key, the time and the labels."""
    table = sample.table.dropna(subset=predictions, how="all")
    if draft.origin and draft.origin not in draft.key:
        # In the long layout it may differ from model to model. Otherwise, later rows may need it to be told apart.
        is_shared = draft.key and table.groupby(draft.key)[draft.origin].nunique().max() == 1
        draft.key, draft.origin = ([*draft.key, draft.origin], draft.origin) if is_shared else (draft.key, None)
    steps = [draft.time, draft.origin, *names.called(names.HORIZON, draft.key), *sample.of_kind("date")]
    if draft.time in draft.key or draft.origin:
        draft.series = [name for name in draft.key if name not in steps]
    if draft.time in draft.key and draft.actual and not (draft.is_long or draft.has_quantiles or draft.amount):
        _add_history(draft, sample, table)

    names_from = [entry.get("names_from") for entry in draft.models if isinstance(entry, dict)]
    labels = [name for name in sample.of_kind("text") if name not in names_from]
    if draft.is_long:  # a label that differs between the rows of a key belongs to a model, not to the observation
        most_values = table.groupby(draft.key)[labels].nunique().max()
        labels = [name for name in labels if most_values[name] <= 1]
    levels = table[labels].nunique()
    draft.cluster = next((name for name in labels if _MOST_LEVELS < levels[name] <= len(table) / 2), None)
    draft.is_clustered = draft.cluster in draft.key and not draft.time
    for name in labels:
        if 2 <= levels[name] <= min(_MOST_LEVELS, len(table) / 2) and not _repeats_one(table, name, draft.segments):
            draft.segments.append(name)
    horizons = ["horizon"] if draft.origin else names.called("horizon", draft.key)[:1]
    draft.segments = list(dict.fromkeys([*horizons, *draft.segments]))[:_MOST_SEGMENTS]

    needed = [draft.amount, draft.actual, *draft.possible_actuals, draft.weight, *predictions, draft.time, *draft.key]
    draft.gaps += [name for name in sample.table if name in needed and sample.table[name].isna().any()]


def _repeats_one(table: pd.DataFrame, name: str, others: list[str]) -> bool:
    """Return whether a label is another one spelled differently, as a country's name is its code."""
    levels = table[name].nunique()
    return any(table[other].nunique() == levels == len(table[[name, other]].drop_duplicates()) for other in others)


def _add_history(draft: Draft, sample: Sample, predicted: pd.DataFrame) -> None:
    """Add a naive benchmark and MASE, if every series has enough actuals from before its first prediction."""
    table, time = sample.table.dropna(subset=[draft.actual, draft.time]), str(draft.time)
    series = draft.series or ["series"]
    table, predicted = (rows if draft.series else rows.assign(series=0) for rows in (table, predicted))
    starts = predicted.groupby(series)[time].min().rename("first prediction")
    table = table.join(starts, on=series)
    past = table[table[time] < table["first prediction"]].groupby(series)
    if past.ngroups < len(starts) or not len(starts) or past[draft.actual].nunique().min() < 2:
        return
    step = np.median(np.diff(np.unique(table[time])))
    seasons = [season for length, season in _SEASONS if sample.kinds[time] == "date" and abs(step / length - 1) < 0.05]
    draft.season = next((season for season in seasons if past[time].nunique().min() >= 2 * season), None)
    naive: dict[str, Setting] = {"name": "Naive benchmark", "naive": "seasonal" if draft.season else "last"}
    draft.models.append(naive)
    draft.has_history, draft.baseline = True, draft.baseline or "Naive benchmark"
    if draft.metrics[0] == "mae":
        draft.metrics, draft.why_metric = (
            ["mase", "rmsse", "mae", "bias"],
            "it puts large and small series on one scale",
        )
    else:
        draft.metrics.append("rmsse")
