"""From the long layout, with a row for each key and model, to one row for each key."""

from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, whole
from costeval.config.settings import MOST_MODELS
from costeval.data.combine.agreement import disagreements, first_where
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import ColumnId, columns_of_kind, place_column
from costeval.data.model.keys import levels_of
from costeval.data.model.plan import Bindings, LongLayout, ModelColumns
from costeval.errors import DataError
from costeval.expressions.spelling import as_text


def model_columns(long: LongLayout, name: str) -> ModelColumns:
    column_id = ColumnId(long.template.point.source, "model", name)
    return long.template._replace(name=name, point=column_id, place=place_column(column_id.source, name))


def too_many(plan: Bindings, long: LongLayout) -> DataError:
    return DataError(
        f'{plan.labels[long.names.source]}: column "{long.names.name}" names more than '
        f"{MOST_MODELS:,} models, the limit.\nCheck `names_from`, or choose among the models with `where`."
    )


def pivot(plan: Bindings, long: LongLayout, table: pa.Table, codes: Integers, count: int) -> tuple[pa.Table, list[str]]:
    """`codes` numbers each row's key. Gives the wide table, and the models that have a prediction in it.

    A key keeps the other columns of one row: the one that the later steps most need to see.
    """
    source = long.template.point.source
    verdict = columns.work_out(plan.where, table) if plan.where else np.ones(len(table))
    counted = verdict != 0
    has_error = np.zeros(len(table), bool)
    for column_id in columns_of_kind(table, "error"):
        has_error |= ~columns.absent(whole(table[column_id]))
    leaders = first_where(np.ones(len(table), bool), codes, count)[1]
    for preferred in (counted, np.isnan(verdict), counted & has_error):
        if preferred.any() and not preferred.all():
            groups, rows = first_where(preferred, codes, count)
            leaders[groups] = rows

    figures = columns.values(table, long.template.point)
    model, levels = levels_of(whole(table[long.names]))
    model = model.astype(np.intp)
    named = ~columns.absent(whole(table[long.names]))
    offered = counted & (~np.isnan(figures) | has_error)
    is_whole = bool((offered & named).all())
    predicting = np.flatnonzero(np.bincount(model if is_whole else model[offered & named]))
    if len(predicting) > MOST_MODELS:
        raise too_many(plan, long)
    # A name with only blanks here may predict in another bucket, and its blanks then need their lines.
    present = predicting if is_whole else np.flatnonzero(np.bincount(model[counted & named]))
    present = present if len(present) <= MOST_MODELS else predicting
    names = as_text(levels.take(present)).to_pylist()
    line = np.full(len(levels), -1)
    line[present] = np.arange(len(present))
    cell = line[model] * count + codes
    rows = np.flatnonzero(counted & (cell >= 0))
    cell = cell if is_whole else cell[rows]
    row_of = np.full(len(present) * count, -1)
    row_of[cell[::-1]] = rows[::-1]
    place = whole(table[place_column(source)]).fill_null(0).to_numpy()

    points = [entry.point for entry in plan.entries if isinstance(entry, ModelColumns)] + columns_of_kind(
        table, "model"
    )
    agreed = {
        *plan.shared,
        *plan.sum_by,
        *filter(None, (plan.actual, plan.time)),
        *points,
    }
    agreed = {column_id for column_id in agreed - {*plan.key} if column_id in table.column_names}
    errors = [
        *disagreements(
            table,
            sorted(agreed),
            codes,
            leaders,
            counted & ~has_error[leaders][codes],
            CellError.KEY_DISAGREES,
            plan.places,
        )
    ]
    if (repeated := row_of[cell] != rows).any():
        errors.append(_repeats(plan, table, long, place, rows[repeated], row_of[cell[repeated]], codes, count))

    wide = table.take(leaders)
    made: dict[str, Any] = {}
    figures = np.append(figures, np.nan)
    for name, taken in zip(names, row_of.reshape(len(names), count), strict=True):
        outputs = model_columns(long, name)
        made |= {outputs.point: figures[taken], outputs.place: pa.array(place[taken], mask=taken < 0)}
    if (nameless := offered & ~named).any():
        made[ColumnId(long.names.source, "nameless", long.names.name)] = first_where(nameless, codes, count)[0]
    wide = pa.table(wide.columns + [pa.array(column) for column in made.values()], wide.column_names + list(made))
    return with_errors(wide, source, errors), as_text(levels.take(predicting)).to_pylist()


def _repeats(
    plan: Bindings,
    table: pa.Table,
    long: LongLayout,
    place: Integers,
    again: Integers,
    first: Integers,
    codes: Integers,
    count: int,
) -> pa.Array:
    groups, picked = first_where(np.ones(len(again), bool), codes[again], count)
    texts = [
        f"{name} is on {plan.places.words(place[a], (label := plan.places.label(place[a])))} "
        f"and on {plan.places.words(place[b], label)}"
        for name, a, b in zip(
            columns.shown(table, long.names, again[picked]), first[picked], again[picked], strict=True
        )
    ]
    return CellError.REPEAT.at("each pair of key and model", groups, texts)
