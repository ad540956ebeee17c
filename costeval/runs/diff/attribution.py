"""Why each model's total moved: two ledgers, matched by key, with one thing changed at a time."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, Mask, floats, whole
from costeval.data import Buckets, bucket_count
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.scratch import Scratch
from costeval.data.model.staging import Staging
from costeval.expressions.evaluation import Values
from costeval.measures.rows import Rows
from costeval.runs.diff.matching import date_formats, key_columns, match_columns, partners, with_keys
from costeval.runs.store.ledger_reader import Ledger
from costeval.workers import threads

_ROUNDING = 1e-13
"""Two losses that differ by less than this share are the same loss, worked out in two ways."""


class Causes(NamedTuple):
    """How far each cause moved each model's total. The changes are made in this order."""

    added_rows: Array
    removed_rows: Array
    restated_actuals: Array
    changed_predictions: Array
    changed_weights: Array
    changed_costs: Array


CAUSES = Causes._fields


def attribute(old: Ledger, new: Ledger, measure: str, models: list[str]) -> Array:
    """Return the change in the models' totals, with a line for each of `CAUSES` and a column for each model."""
    old_columns, new_columns = _columns_needed(old, measure, models), _columns_needed(new, measure, models)
    cells = old.metadata.num_rows * len(old_columns) + new.metadata.num_rows * len(new_columns)
    count = bucket_count(cells, new.plan.part_cells)
    old_formats, new_formats = date_formats(old, new)
    key = match_columns(old)
    with threads() as workers, Scratch() as scratch:
        staging = Staging(scratch, workers, absorb=lambda counts: None)
        before = Buckets(old.stream(old_columns).then(partial(with_keys, old, old_formats)), key, count, staging)
        after = Buckets(new.stream(new_columns).then(partial(with_keys, new, new_formats)), key, count, staging)

        def causes_in(bucket: int) -> Causes:
            old_rows = _LedgerRows(old, before.read(bucket), measure, models)
            new_rows = _LedgerRows(new, after.read(bucket), measure, models)
            return _causes(old_rows, new_rows)

        return np.sum(list(workers.map(causes_in, range(count))), axis=0)


def _columns_needed(ledger: Ledger, measure: str, models: list[str]) -> list[str]:
    """Return the ledger's columns that it takes to match its rows and to price them again."""
    figures = ["predicted", f"loss.{measure}"]
    if ledger.plan.tracks_rounding:
        figures.append("tolerance")
    if ledger.holds_errors:
        figures.append("error")
    by_model = [f"{figure}.{model}" for figure in figures for model in models]
    rates = [ledger.column_ids[column_id] for column_id in columns.used_by(*ledger.plan.terms.values())]
    return list(dict.fromkeys(["excluded", "actual", "weight", *key_columns(ledger).values(), *rates, *by_model]))


class _LedgerRows:
    """Some rows of one of the two ledgers, with the figures of the models that both runs have."""

    def __init__(self, ledger: Ledger, table: pa.Table, measure: str, models: list[str]) -> None:
        self.ledger, self.table, self.measure, self.models = ledger, table, measure, models
        self.actual = floats(whole(table["actual"]))
        self.weight = floats(whole(table["weight"]))
        self.predicted = ledger.figures(table, "predicted", models)
        self.loss = ledger.figures(table, f"loss.{measure}", models)
        gap = ledger.gap(table, models)
        self.gap = self.actual - self.predicted if gap is None else gap
        self.tolerance = ledger.tolerance(table, models)

    def take(self, rows: Integers) -> "_LedgerRows":
        return _LedgerRows(self.ledger, self.table.take(rows), self.measure, self.models)


def _causes(old: _LedgerRows, new: _LedgerRows) -> Causes:
    """Return what the rows of one bucket add to each cause."""
    old_partners, has_partner = partners(old.table, new.table)
    is_removed = np.ones(len(old.table), bool)
    is_removed[old_partners] = False
    added = new.loss[:, ~has_partner] @ new.weight[~has_partner]
    removed = -old.loss[:, is_removed] @ old.weight[is_removed]
    old, new = old.take(old_partners), new.take(np.flatnonzero(has_partner))
    with_new_actuals, with_new_predictions = _losses_between(old, new)
    repriced = np.where(np.isclose(new.loss, with_new_predictions, _ROUNDING, 0), 0, new.loss - with_new_predictions)
    return Causes(
        added_rows=added,
        removed_rows=removed,
        restated_actuals=(with_new_actuals - old.loss) @ old.weight,
        changed_predictions=(with_new_predictions - with_new_actuals) @ old.weight,
        changed_weights=with_new_predictions @ (new.weight - old.weight),
        changed_costs=repriced @ new.weight,
    )


def _losses_between(old: _LedgerRows, new: _LedgerRows) -> tuple[Array, Array]:
    """Return matched rows' losses at the old rule and rates: with the new actuals, then the new predictions too."""
    plan = old.ledger.plan
    rule = plan.settings.measures[old.measure]
    sign = plan.settings.sign if rule.signed else 1
    actual = new.actual if plan.actual and new.ledger.plan.actual else old.actual
    # Such a model's own figure is its error, so that is what stays while the actual is restated.
    holds_error = np.array([[old.ledger.holds_error(model) or new.ledger.holds_error(model)] for model in old.models])

    def column_values(column_id: ColumnId) -> Values:
        return actual if column_id == plan.actual else old.ledger.column_values(old.table, column_id)

    def priced(side: _LedgerRows, changed: Mask, otherwise: Array) -> Array:
        """Return the losses of this side's models where they have changed. An undefined loss is left as it was."""
        if not changed.any():
            return otherwise
        predicted = np.where(holds_error, actual - side.gap, side.predicted)
        gap = np.where(holds_error, side.gap, actual - side.predicted)
        with np.errstate(all="ignore"):
            losses = rule.losses(Rows(actual, predicted, plan.terms, column_values, gap, side.tolerance))
        return np.where(changed & np.isfinite(losses), losses * sign, otherwise)

    with_new_actuals = priced(old, actual != old.actual, old.loss)
    has_new_prediction = np.where(holds_error, old.gap != new.gap, old.predicted != new.predicted)
    return with_new_actuals, priced(new, has_new_prediction, with_new_actuals)
