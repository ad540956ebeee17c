"""How a table's rows are arranged: what tells them apart, which column is the time, and whether it is long."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from costeval.starter import names
from costeval.starter.sample import Sample

_MOST_KEY_CANDIDATES = 20
_MOST_MODELS = 200


def counters_in(sample: Sample) -> list[str]:
    """Return the columns of whole numbers that identify or order the rows, and so measure nothing."""
    whole = [name for name in sample.of_kind("number") if sample.is_whole(name)]
    measured = [*names.called_predictions(whole), *names.called(names.ACTUAL, whole)]
    found = {
        *names.called("id|key|row|index|code", whole),
        *names.called_just(f"{names.ID}|{names.HORIZON}|{names.PERIOD}|cutoff|origin", whole),
        *names.called("horizon|step", whole),
        *(
            name
            for name in names.called(rf"{names.ID}|id\w+", whole)
            if sample.table[name].nunique() > len(sample.table) / 2
        ),
        *(name for name in whole if len(sample.table) >= 20 and (np.diff(sample.values(name)) == 1).all()),
    }
    return [name for name in whole if name == "column 1" or (name in found and name not in measured)]


def time_and_origin(sample: Sample, counters: list[str]) -> tuple[str | None, str | None]:
    """Return the time that is predicted, and the last time that the forecaster knew if that always comes before it."""
    dates = sample.of_kind("date")
    times = dates or names.called_just(names.PERIOD, counters)
    origins = names.called(names.ORIGIN, dates or counters)
    time = next(iter([*names.called(names.TARGET_TIME, times), *(n for n in times if n not in origins), *times]), None)
    if time is None or sample.table[time].nunique() < 2:
        return None, None
    for origin in origins:
        if origin != time and not (sample.values(origin) >= sample.values(time)).any():
            return time, origin
    return time, None


def key_candidates(sample: Sample, counters: list[str], time: str | None, origin: str | None) -> list[str]:
    """Return the columns that may be part of the key, the likeliest first."""
    labels = sample.of_kind("text")
    numbered = [name for name in counters if name not in names.called(f"{names.HORIZON}|{names.PERIOD}", counters)]
    ordered = [*names.called(names.ID, labels + counters), *labels, time, *names.called("cutoff", [origin or ""])]
    ordered += [*names.called(names.HORIZON, counters), origin, *counters, *sample.of_kind("date")]
    ordered = [*(name for name in numbered if name != origin and sample.table[name].is_unique), *ordered]
    return [name for name in dict.fromkeys(ordered) if name][:_MOST_KEY_CANDIDATES]


def codes_among(sample: Sample, figures: list[str]) -> list[str]:
    """Return the columns of whole numbers whose values all come again and again."""
    return [name for name in figures if sample.is_whole(name) and sample.table[name].value_counts().min() >= 3]


def find_key(table: pd.DataFrame, candidates: list[str], beside: list[str]) -> list[str]:
    """Return few of the candidates that, with those beside them, tell all the rows apart. The last go first."""
    key = [name for name in candidates if name not in beside and table[name].notna().all()]
    if not key or table.duplicated([*key, *beside]).any():
        return []
    if not beside and (alone := next((name for name in key if table[name].is_unique), None)):
        return [alone]
    for name in reversed(key):
        rest = [other for other in key if other != name]
        if rest and not table.duplicated([*rest, *beside]).any():
            key = rest
    return [name for name in table if name in key]


@dataclass
class LongLayout:
    """A table with a row for each key and model, or for each key and quantile level, or for all three."""

    key: list[str]
    names_from: str | None
    quantile_from: str | None
    shared: list[str]
    """The columns of figures that are the same on all the rows of a key, as the actual must be."""
    column: str
    """The predictions."""


def find_long_layout(sample: Sample, figures: list[str], candidates: list[str]) -> LongLayout | None:
    """Return the long layout, if the rows of a key repeat some figures and differ in another."""
    levels = [name for name in names.called(names.LEVEL, figures) if _holds_levels(sample, name)][:1]
    figures = [name for name in figures if name not in levels]
    labels = [name for name in sample.of_kind("text") if 1 <= sample.table[name].nunique() <= _MOST_MODELS]
    named = names.called(names.MODEL, labels)
    options: list[str | None] = [
        *named,
        *([None] if levels else []),
        *(name for name in labels[:6] if name not in named),
    ]
    # Rows that hold an actual alone name no model, or call it NA.
    complete = sample.table.dropna(subset=[name for name in figures if sample.table[name].notna().mean() > 0.5])
    for names_from in options:
        beside = [*filter(None, [names_from]), *levels]
        table = complete.dropna(subset=beside)
        repeating = [name for name in candidates if not table[name].is_unique]
        key = find_key(table, repeating, beside)
        if not key or (groups := table.groupby(key, sort=False)).ngroups > len(table) / 1.3:
            continue
        repeats = (groups[figures].nunique() <= 1).all()
        varying = [name for name in figures if not repeats[name]]
        if names_from in named and not varying:  # the models agree
            varying = names.called(names.PREDICTED, figures)[:1]
        shared = [name for name in figures if name not in varying and table[name].nunique() > 1]
        # By product, a day's temperature repeats too. Without a telling name, the layout must be all but certain.
        is_plain = len(varying) == 1 and _follows_any(table, varying[0], shared)
        if shared and varying and (names_from in named or levels or is_plain):
            column = (names.called(f"{names.PREDICTED}|value", varying) or varying)[0]
            return LongLayout(key, names_from, levels[0] if levels else None, shared, column)
    return None


def _holds_levels(sample: Sample, name: str) -> bool:
    levels = sample.table[name].dropna().unique()
    return 2 <= len(levels) < 200 and levels.min() > 0 and (levels.max() < 1 or 50 <= levels.max() < 100)


def _follows_any(table: pd.DataFrame, column: str, others: list[str]) -> bool:
    sizes = table[others].abs().mean() / table[column].abs().mean()
    return bool((sizes.between(0.5, 2) & (table[others].corrwith(table[column]) > 0.3)).any())
