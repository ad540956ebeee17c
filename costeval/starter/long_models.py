"""The models of a table that has a row for each key and model, and perhaps for each quantile level too."""

import math
from collections.abc import Hashable, Iterable

import pandas as pd

from costeval.expressions.syntax import as_operand
from costeval.figures import exact
from costeval.starter import names
from costeval.starter.draft import Draft, Setting
from costeval.starter.layout import LongLayout
from costeval.starter.question import add_actual, add_metrics, add_quantile_metrics
from costeval.starter.readings import Figures
from costeval.starter.sample import Sample

Coverage = dict[str, list[set[Hashable]]]
"""What each model predicts: every combination of one member from each of its sets."""

_LEAST_IN_COMMON = 0.2
"""The models are scored on the rows that they share, which should be this much of what the fullest model has."""


def add_long_models(draft: Draft, sample: Sample, long: LongLayout) -> list[str]:
    """Fill in the actual, the models and the metrics, and return the column of predictions."""
    table, as_named = sample.table, f"predicted {long.column}"
    if long.quantile_from:  # the middle level stands for the model
        levels = sorted(table[long.quantile_from].dropna().unique())
        table = table[table[long.quantile_from] == levels[len(levels) // 2]]
    figures = Figures(table[[*long.shared, long.column]].rename(columns={long.column: as_named}))
    reading = add_actual(draft, figures)
    scale = reading.models.get(as_named)
    reading.models = {as_named: scale}
    add_metrics(draft, figures, reading)
    add_long_entry(draft, sample.table, long, scale if scale in ("log", "log1p") else None)
    return [long.column]


def add_long_entry(
    draft: Draft, table: pd.DataFrame, long: LongLayout, holds: str | None = None, covered: Coverage | None = None
) -> None:
    """Fill in the one entry of `models`, with the metrics of its quantiles, and note the models that have gaps.

    `covered` is for a table that holds too few of the rows to show what each model predicts.
    """
    entry: dict[str, Setting] = {"names_from": long.names_from} if long.names_from else {}
    entry |= {"column": long.column, "holds": holds} if holds else {"column": long.column}
    draft.key, draft.models, draft.is_long = long.key, [entry], True
    predicted = table.dropna(subset=[long.column])
    by_model = dict(list(predicted.groupby(long.names_from))) if long.names_from else {long.column: predicted}
    if long.names_from:
        keys_of = covered or {model: [set(map(tuple, rows[long.key].to_numpy()))] for model, rows in by_model.items()}
        for model in _leave_out_sparse(draft, long.names_from, keys_of):
            by_model.pop(model, None)
    rows_per_key = dict.fromkeys(by_model, 1)
    if long.quantile_from:
        levels = {model: set(rows[long.quantile_from].dropna().round(6)) for model, rows in by_model.items()}
        rows_per_key = {model: len(own) for model, own in levels.items()}
        entry["quantile_from"] = _add_levels(draft, long.quantile_from, list(levels.values()))
    keys = len(table.drop_duplicates(long.key))
    draft.gaps += [model for model, rows in by_model.items() if len(rows) < keys * rows_per_key[model]]
    if len(by_model) > 1:
        draft.baseline = next(iter(names.called(names.BASELINE, by_model)), None)


def _leave_out_sparse(draft: Draft, names_from: str, covered: Coverage) -> list[str]:
    """Filter out and return the sparsest models, until the others have enough in common to be compared on."""

    def size(sets: Iterable[set[Hashable]]) -> int:
        return math.prod(map(len, sets))

    kept, left_out = sorted(covered, key=lambda model: -size(covered[model])), []
    while len(kept) > 2:
        common = (set.intersection(*sets) for sets in zip(*(covered[model] for model in kept), strict=True))
        if size(common) >= _LEAST_IN_COMMON * size(covered[kept[0]]):
            break
        left_out.append(kept.pop())
    if left_out:
        operator, listed = ("not in", left_out) if len(left_out) < len(kept) else ("in", kept)
        quoted = [f"'{model}'" if '"' in model else f'"{model}"' for model in sorted(listed)]
        draft.source_where.append(f"{as_operand(names_from)} {operator} [{', '.join(quoted)}]")
        draft.model_notes.append("The source's `where` leaves out models that share too few rows with the others.")
    return left_out


def _add_levels(draft: Draft, column: str, levels: list[set[float]]) -> str:
    """Fill in the metrics for the levels that all the models have, and return the column that holds them as shares."""
    common, name = set.intersection(*levels), as_operand(column)
    if common and any(own != common for own in levels):
        # Rounded, since levels that were worked out are often written as 0.15000000000000002.
        draft.source_where.append(f"round({name}, 6) in [{', '.join(map(exact, sorted(common)))}]")
        draft.model_notes.append("The source's `where` keeps the levels that all the models have.")
    if max(common, default=0) > 1:
        column, common = f"{column}_share", {round(level / 100, 6) for level in common}
        draft.columns[column] = f"{name} / 100"
    add_quantile_metrics(draft, common, has_points=0.5 in common, comes_first=True)
    return column
