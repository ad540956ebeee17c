"""From the long layout, with a row for each key and model, to one row for each key."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, whole
from costeval.data.combine.agreement import disagreements, first_where
from costeval.data.combine.long_outputs import Output, RowOutputs, columns_of, outputs_of
from costeval.data.model import columns
from costeval.data.model.cell_errors import CellError, with_errors
from costeval.data.model.column_id import ColumnId, columns_of_kind
from costeval.data.model.plan import Bindings, LongLayout, ModelColumns
from costeval.figures import exact


class Pivoted(NamedTuple):
    table: pa.Table
    predicting: set[Output]
    """The outputs that have a prediction in it."""
    named: set[Output]
    """Those, and the ones that have rows but only blanks."""


def pivot(plan: Bindings, long: LongLayout, table: pa.Table, codes: Integers, count: int) -> Pivoted:
    """Return the wide table for these rows, of which `codes` numbers the `count` keys."""
    passes = columns.work_out(plan.where, table) if plan.where else np.ones(len(table))
    counted = passes != 0
    has_error = np.zeros(len(table), bool)
    for column_id in columns_of_kind(table, "error"):
        has_error |= ~columns.absent(whole(table[column_id]))
    leaders = _leading_rows(codes, count, counted, np.isnan(passes), counted & has_error)

    offered = counted & (
        has_error | ~np.logical_and.reduce([np.isnan(columns.values(table, own)) for own in long.stored])
    )
    found = outputs_of(plan, long, table, counted, offered)
    rows = np.flatnonzero(counted & (found.codes >= 0))
    cells = found.codes * count + codes
    cells = cells if len(rows) == len(cells) else cells[rows]
    row_of = np.full(len(found.outputs) * count, -1)
    row_of[cells[::-1]] = rows[::-1]
    places = whole(table[long.template.place]).fill_null(0).to_numpy()

    sound = counted & ~has_error[leaders][codes]
    errors = [
        *disagreements(table, _must_agree(plan, table), codes, leaders, sound, CellError.KEY_DISAGREES, plan.places)
    ]
    if (repeated := row_of[cells] != rows).any():
        errors.append(_repeats(plan, found, places, rows[repeated], row_of[cells[repeated]], codes, count))

    made = _spread(long, table, found.outputs, row_of.reshape(len(found.outputs), count), places)
    for column_id in filter(None, (long.names, long.levels)):
        if (nameless := offered & columns.absent(columns.values(table, column_id))).any():
            made[ColumnId(column_id.source, "nameless", column_id.name)] = pa.array(
                first_where(nameless, codes, count)[0]
            )
    kept = table.take(leaders)
    wide = pa.table(kept.columns + list(made.values()), kept.column_names + list(made))
    return Pivoted(with_errors(wide, long.template.point.source, errors), found.predicting, set(found.outputs))


def _leading_rows(codes: Integers, count: int, *preferences: Mask) -> Integers:
    """Return the row whose other columns each key keeps: the one that the later steps most need to see."""
    leaders = first_where(np.ones(len(codes), bool), codes, count)[1]
    for preferred in preferences:
        if preferred.any() and not preferred.all():
            groups, rows = first_where(preferred, codes, count)
            leaders[groups] = rows
    return leaders


def _must_agree(plan: Bindings, table: pa.Table) -> list[ColumnId]:
    wide = [own for entry in plan.entries if isinstance(entry, ModelColumns) for own in entry.stored]
    in_use = {
        *plan.shared,
        *plan.sum_by,
        *plan.series.group,
        *plan.value_inputs,
        *filter(None, (plan.actual, plan.time)),
    }
    in_use.update(wide, columns_of_kind(table, "model"), columns_of_kind(table, "quantile"))
    return sorted(column_id for column_id in in_use - {*plan.key} if table.schema.get_field_index(column_id) >= 0)


def _spread(
    long: LongLayout, table: pa.Table, outputs: list[Output], row_of: Integers, places: Integers
) -> dict[ColumnId, pa.Array]:
    """Return each output's columns. `row_of` has the long row for each output and key, or -1 where there is none."""
    stored: dict[ColumnId, Array] = {own: np.append(columns.values(table, own), np.nan) for own in long.stored}
    made: dict[ColumnId, pa.Array] = {}
    for output, taken in zip(outputs, row_of, strict=True):
        model = columns_of(long, [output])
        made |= {new: pa.array(stored[old][taken]) for old, new in long.renaming(model)}
        if output.level is None:
            made[model.place] = pa.array(places[taken], mask=taken < 0)
    return made


def _repeats(
    plan: Bindings, found: RowOutputs, places: Integers, again: Integers, first: Integers, codes: Integers, count: int
) -> pa.Array:
    groups, picked = first_where(np.ones(len(again), bool), codes[again], count)
    texts = []
    for row, repeat in zip(first[picked].tolist(), again[picked].tolist(), strict=True):
        output, label = found.outputs[found.codes[repeat]], plan.places.label(places[row])
        what = output.model if output.level is None else f"{output.model} at {exact(output.level)}"
        texts.append(
            f"{what} is on {plan.places.words(places[row], label)} and on {plan.places.words(places[repeat], label)}"
        )
    subject = "each pair of key and model" if found.outputs[0].level is None else "each key, model and level"
    return CellError.REPEAT.at(subject, groups, texts)
