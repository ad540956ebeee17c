"""What a row needs in order to be scored, and which rows lack it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import whole
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId, columns_of_kind, place_column
from costeval.data.model.derived import ValueOfFits
from costeval.data.model.plan import Plan
from costeval.data.model.violations import LACKING, Example, Violation, earliest, key_words
from costeval.expressions.syntax import Node

_NO_HISTORY = (
    "Check `data.season`, and give the earlier actuals in `data.history`, or start later with `window`. "
    "To leave such rows out for every model, use `missing: drop`."
)


class MissingValue(NamedTuple):
    order: tuple[int, str]
    rows: Any
    what: str
    """For the count of dropped rows."""
    problem: str
    source: int
    place: str = ""
    key: tuple[ColumnId, ...] = ()
    model: str | None = None
    advice: str = "Fill in what is missing, or leave such rows out for every model with `missing: drop`."


def lacks(plan: Plan, table: pa.Table, verdict: Any) -> list[MissingValue]:
    """In the order in which they are reported. `verdict` is the outcome of `where` for these rows."""
    return sorted((lack for lack in _candidates(plan, table, verdict) if lack.rows.any()), key=lambda lack: lack.order)


def _candidates(plan: Plan, table: pa.Table, verdict: Any) -> Iterator[MissingValue]:
    def of_column(rank: int, column_id: ColumnId, rows: Any = np.True_, why: str = "") -> MissingValue:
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
        """An input is not needed where the value comes out without it, as in where(...)."""
        column_ids = [column_id for column_id in columns.used_by(node) if column_id.kind != "prediction"]
        if columns.any_absent(columns.values(table, column_id) for column_id in column_ids).any():
            per_model = any(leaf.op == "row" for leaf in node.walk()) or column_ids != columns.used_by(node)
            needed = np.True_ if per_model else np.isnan(columns.work_out(node, table))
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
    if plan.where is not None and (undecided := columns.absent(verdict)).any():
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


def _predictions(plan: Plan, table: pa.Table) -> Iterator[MissingValue]:
    """A model that is worked out comes after the others, since what it lacks is usually one of them."""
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


def as_violation(plan: Plan, table: pa.Table, found: list[MissingValue]) -> Violation:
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
    )
