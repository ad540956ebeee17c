"""Which model, and which of its quantiles, each row of the long layout belongs to."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, whole
from costeval.config.settings import MOST_MODELS
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, place_column
from costeval.data.model.derived import quantile_column
from costeval.data.model.keys import levels_of
from costeval.data.model.plan import Bindings, LongLayout, ModelColumns
from costeval.errors import DataError
from costeval.expressions.spelling import as_text
from costeval.figures import exact
from costeval.measures.quantiles import LEVEL_DIGITS

MOST_LEVELS = 200


class Output(NamedTuple):
    model: str
    level: float | None
    """None where the rows are not by level."""


class RowOutputs(NamedTuple):
    outputs: list[Output]
    codes: Integers
    """Each row's position in `outputs`, or -1 if it has none."""
    predicting: set[Output]


def outputs_of(plan: Bindings, long: LongLayout, table: pa.Table, counted: Mask, offered: Mask) -> RowOutputs:
    """Find the outputs of the `counted` rows, of which those that are `offered` hold a prediction."""
    codes, names = np.zeros(len(table), np.int64), pa.array([long.template.name])
    is_named = np.ones(len(table), bool)
    if long.names:
        codes, names = levels_of(whole(table[long.names]))
        codes, is_named = codes.astype(np.int64), is_named & ~columns.absent(whole(table[long.names]))
    levels: list[float | None] = [None]
    if long.levels:
        by_level, found = _level_codes(plan, long.levels, table, counted, offered)
        levels = [*found.tolist()] or [None]
        codes, is_named = codes * len(levels) + by_level, is_named & (by_level >= 0)
    is_whole = bool((offered & is_named).all())
    predicting = np.flatnonzero(np.bincount(codes if is_whole else codes[offered & is_named]))
    # An output with only blanks here may predict in another bucket, and its blanks then need their lines.
    present = predicting if is_whole else np.flatnonzero(np.bincount(codes[counted & is_named]))
    if len(np.unique(present // len(levels))) > MOST_MODELS:
        present = predicting
        refuse_too_many(plan, long, len(np.unique(present // len(levels))))
    labels = as_text(names.take(present // len(levels))).to_pylist()
    outputs = {
        code: Output(label, levels[code % len(levels)]) for code, label in zip(present.tolist(), labels, strict=True)
    }
    positions = np.full(len(names) * len(levels), -1)
    positions[present] = np.arange(len(present))
    codes = positions[codes] if is_whole else np.where(is_named, positions[codes], -1)
    return RowOutputs(list(outputs.values()), codes, {outputs[code] for code in predicting.tolist()})


def _level_codes(
    plan: Bindings, levels: ColumnId, table: pa.Table, counted: Mask, offered: Mask
) -> tuple[Integers, Array]:
    """Return each row's code, or -1 where it has no level, and the level that each code stands for."""
    typed = columns.values(table, levels)
    values = typed.round(LEVEL_DIGITS)
    is_level = (values > 0) & (values < 1)
    if (wrong := offered & ~is_level & ~np.isnan(values)).any():
        place = table[levels.place][int(wrong.argmax())].as_py()
        raise DataError(
            f'{plan.places.label(place)}: column "{levels.name}" must hold quantile levels, between 0 and 1\n'
            f"  {plan.places.words(place, plan.places.label(place))}   {exact(typed[wrong.argmax()])}\n"
            f"If they are percentages, divide them, as in `columns: {{{levels.name}: {levels.name} / 100}}`. "
            "Leave rows that are not quantiles out with `where`."
        )
    codes, distinct = pd.factorize(np.where(counted & is_level, values, np.nan))
    if len(distinct) > MOST_LEVELS:
        raise DataError(
            f'{plan.labels[levels.source]}: column "{levels.name}" holds more than {MOST_LEVELS} levels, the limit.\n'
            "Check `quantile_from`, or choose among the levels with `where`."
        )
    return codes, distinct


def refuse_too_many(plan: Bindings, long: LongLayout, models: int) -> None:
    if long.names and models > MOST_MODELS:
        raise DataError(
            f'{plan.labels[long.names.source]}: column "{long.names.name}" names more than '
            f"{MOST_MODELS:,} models, the limit.\nCheck `names_from`, or choose among the models with `where`."
        )


def columns_of(long: LongLayout, outputs: list[Output]) -> ModelColumns:
    """Return the wide columns of one model, given its outputs in order."""
    name, template = outputs[0].model, long.template
    source = template.point.source
    levels = [output.level for output in outputs if output.level is not None] or [
        level for level, _ in template.quantiles
    ]
    quantiles = tuple((level, quantile_column(source, name, level, stored=True)) for level in levels)
    if long.levels:
        return template._replace(name=name, point=quantiles[0][1], quantiles=quantiles)
    point = ColumnId(source, "model", name)
    return template._replace(name=name, point=point, place=place_column(source, name), quantiles=quantiles)


def models_of(long: LongLayout, outputs: Iterable[Output]) -> list[ModelColumns]:
    """Return the models that these outputs make, in the order of their names."""
    return [columns_of(long, list(own)) for _, own in groupby(sorted(outputs), key=lambda output: output.model)]
