"""What a row needs in order to be scored, and which rows lack it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Mask, whole
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, columns_of_kind, place_column
from costeval.data.model.derived import ValueOfFits
from costeval.data.model.plan import Plan
from costeval.data.model.violations import (
    LACKING,
    MOST_UNMATCHED,
    Example,
    UnmatchedKeys,
    Violation,
    earliest,
    key_words,
)
from costeval.expressions.evaluation import evaluate
from costeval.expressions.syntax import Node

_NO_HISTORY = (
    "Check `data.season`, and give the earlier actuals in `data.history`, or start later with `window`. "
    "To leave such rows out for every model, use `missing: drop`."
)


class MissingValue(NamedTuple):
    """One required value, and the rows that lack it."""

    order: tuple[int, str]
    rows: Mask
    what: str
    """What the count of dropped rows calls it."""
    problem: str
    source: int
    place: str = ""
    key: tuple[ColumnId, ...] = ()
    model: str | None = None
    advice: str = "Fill in what is missing, or leave such rows out for every model with `missing: drop`."


def lacks(plan: Plan, table: pa.Table, passes: Array | None) -> list[MissingValue]:
    """Return the required values that rows lack, in reporting order. `passes` is their outcome of `where`."""
    return sorted((lack for lack in _candidates(plan, table, passes) if lack.rows.any()), key=lambda lack: lack.order)


def _candidates(plan: Plan, table: pa.Table, passes: Array | None) -> Iterator[MissingValue]:
    def of_column(rank: int, column_id: ColumnId, rows: Mask | np.bool_ = np.True_, why: str = "") -> MissingValue:
        name, source = column_id.name, column_id.source
        missing = columns.absent(columns.values(table, column_id)) & rows
        return MissingValue(
            (rank, column_id),
            missing,
            name,
            f'column "{name}" must not be missing{why}',
            source,
            place_column(source),
        )

    def of_inputs(rank: int, node: Node, why: str = "") -> Iterator[MissingValue]:
        """Yield the inputs that a value lacks. One is not needed where the value comes out without it."""
        column_ids = [column_id for column_id in columns.used_by(node) if column_id.kind != "prediction"]
        if columns.any_absent(columns.values(table, column_id) for column_id in column_ids).any():
            needed = _may_be_missing(node, table)
            yield from (of_column(rank, column_id, needed, why) for column_id in column_ids)

    for column_id in plan.key:
        yield of_column(0, column_id, why=", as it is part of the key")
    for source, (label, key) in plan.sources.partners.items():
        alone = columns.absent(whole(table[place_column(source)]))
        yield MissingValue(
            (1, str(source)),
            alone,
            f"a partner in {label}",
            "is missing the key that these rows ask for",
            source,
            key=key,
        )
    if plan.where is not None and (undecided := columns.absent(passes)).any():
        yield from of_inputs(2, plan.where, ", or `where` cannot be decided")
        yield MissingValue(
            (3, ""),
            undecided,
            "an outcome of `where`",
            "`where` cannot be decided: a value in it is missing or undefined",
            0,
        )
    for column_id in dict.fromkeys(
        filter(None, (plan.actual, plan.time, plan.cluster, *plan.sum_by, *plan.series.group))
    ):
        yield of_column(4, column_id)
    for marks in columns_of_kind(table, "nameless"):
        problem = f'column "{marks.name}" must not be missing beside a prediction'
        yield MissingValue((5, marks), table[marks].fill_null(False).to_numpy(), marks.name, problem, marks.source)
    yield from _predictions(plan, table)
    for node in (
        plan.weight,
        *plan.terms.values(),
        *(own.node for own in plan.late_models if isinstance(own, ValueOfFits)),
    ):
        yield from of_inputs(7, node)
    yield from _scales(plan, table)


def _may_be_missing(node: Node, table: pa.Table) -> Mask:
    """Return the rows for which a value is missing. If it differs by model, return those in which it could be."""

    def is_a_models(leaf: Node) -> bool:
        return leaf.op == "row" or (leaf.op == "bound column" and leaf.value.kind == "prediction")

    if not any(map(is_a_models, node.walk())):
        values = evaluate(node, lambda leaf: columns.values(table, leaf.value))
        is_missing = not values.is_valid if isinstance(values, pa.Scalar) else columns.absent(_as_column(values))
        return np.broadcast_to(is_missing, len(table))
    inputs = [_may_be_missing(argument, table) for argument in node.args] or [np.zeros(len(table), bool)]
    return np.all(inputs, axis=0) if node.op == "coalesce" else np.any(inputs, axis=0)


def _as_column(values: Array | pa.Array) -> Array | pa.Array:
    return values if isinstance(values, pa.Array) else np.atleast_1d(values)


def _predictions(plan: Plan, table: pa.Table) -> Iterator[MissingValue]:
    """Yield the predictions that rows lack. A worked-out model comes last, since it usually lacks another model."""
    for index, model in enumerate(plan.models):
        if not model.is_late:
            rows = columns.any_absent(columns.values(table, column_id) for column_id in model.stored)
            is_column = model.point.kind == "number" and not model.quantiles
            subject = f'column "{model.point.name}"' if is_column else f'the prediction of model "{model.name}"'
            order = 8 if model.point.kind == "prediction" else 6, f"{index:04}"
            lack = MissingValue(
                order,
                rows,
                model.point.name,
                f"{subject} must not be missing",
                model.place.source,
                model.place,
                model=model.name,
            )
            yield lack._replace(key=plan.series.key, advice=_NO_HISTORY) if model.point.kind == "series" else lack


def _scales(plan: Plan, table: pa.Table) -> Iterator[MissingValue]:
    for name, column_id in plan.scales.items():
        if table.schema.get_field_index(column_id) >= 0:
            problem = f"{name} needs a scale, but the series' history is too short, or never changes over a season"
            rows = columns.absent(columns.values(table, column_id))
            yield MissingValue(
                (9, name), rows, f"a scale for {name}", problem, 0, key=plan.series.key, advice=_NO_HISTORY
            )


def unmatched_keys(plan: Plan, table: pa.Table, lack: MissingValue) -> UnmatchedKeys | None:
    """Return the first keys of the rows that lack something because they found no partner in a joined source."""
    partner = plan.sources.partners.get(lack.source)
    if partner and lack.key == partner.key and not lack.model:
        key, alone = partner.key, lack.rows
    elif lack.model and lack.source and not partner and plan.key:  # a model of a joined source in the long layout
        has_places = lack.place in table.column_names
        key, alone = plan.key, lack.rows & columns.absent(whole(table[lack.place])) if has_places else lack.rows
    else:
        return None
    rows, places = earliest(table, "", alone, MOST_UNMATCHED)
    keys = zip(*(columns.shown(table, column_id, rows) for column_id in key), strict=True)
    return UnmatchedKeys(lack.source, dict(zip(places, keys, strict=True))) if places else None


def as_violation(plan: Plan, table: pa.Table, found: list[MissingValue]) -> Violation:
    """Return the first of these lacks as a broken rule."""
    lack = found[0]
    broken = np.logical_or.reduce([other.rows for other in found if other.order == lack.order])
    rows, places = earliest(table, lack.place, broken)
    examples = tuple(
        Example(place, key, "") for place, key in zip(places, key_words(table, lack.key or plan.key, rows), strict=True)
    )
    elsewhere = lack.source != 0 and plan.places.label(places[0]) not in plan.labels[lack.source : lack.source + 1]
    return Violation(
        (LACKING, *lack.order),
        lack.problem,
        lack.advice,
        int(broken.sum()),
        examples,
        plan.labels[lack.source] if elsewhere else None,
        unmatched_keys(plan, table, lack),
    )
