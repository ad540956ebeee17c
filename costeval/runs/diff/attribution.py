"""Why each model's total moved: two ledgers, matched by key, with one thing changed at a time."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, floats, whole
from costeval.data.combine.buckets import Buckets, bucket_count
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.scratch import Scratch
from costeval.data.model.staging import Staging
from costeval.measures.rows import Rows
from costeval.runs.diff.matching import key_of, keyed, partners, spellings
from costeval.runs.store.ledger_reader import Ledger
from costeval.workers import threads

CAUSES = ("added_rows", "removed_rows", "restated_actuals", "changed_predictions", "changed_weights", "changed_costs")


def attribute(old: Ledger, new: Ledger, measure: str, models: list[str]) -> Array:
    """(causes, models). The order of the causes is the order in which the changes are made."""
    wanted = [_wanted(ledger, measure, models) for ledger in (old, new)]
    cells = sum(ledger.metadata.num_rows * len(names) for ledger, names in zip((old, new), wanted, strict=True))
    count, key = bucket_count(cells, new.plan.part_cells), [f"key:{name}" for name in key_of(old)]
    with threads() as workers, Scratch() as scratch:
        staging = Staging(scratch, workers, absorb=lambda counts: None)
        before, after = (
            Buckets(ledger.stream(names).then(partial(keyed, ledger, spelling)), key, count, staging)
            for ledger, names, spelling in zip((old, new), wanted, spellings(old, new), strict=True)
        )

        def split(bucket: int) -> Array:
            return _split(
                _Side(old, before.read(bucket), measure, models), _Side(new, after.read(bucket), measure, models)
            )

        return np.sum(list(workers.map(split, range(count))), axis=0)


def _wanted(ledger: Ledger, measure: str, models: list[str]) -> list[str]:
    figures = ["predicted", f"loss.{measure}", *["tolerance"] * ledger.plan.tracks_rounding]
    own = [f"{figure}.{model}" for figure in figures + ["error"] * ledger.holds_errors for model in models]
    column_ids = [ledger.column_ids[column_id] for column_id in columns.used_by(*ledger.plan.terms.values())]
    return list(dict.fromkeys(["excluded", "actual", "weight", *key_of(ledger).values(), *column_ids, *own]))


@dataclass
class _Side:
    """Some rows of one of the two ledgers."""

    ledger: Ledger
    table: pa.Table
    measure: str
    models: list[str]

    def __post_init__(self) -> None:
        self.actual, self.weight = (floats(whole(self.table[name])) for name in ("actual", "weight"))
        self.predicted = self.ledger.figures(self.table, "predicted", self.models)
        self.loss = self.ledger.figures(self.table, f"loss.{self.measure}", self.models)
        gap = self.ledger.gap(self.table, self.models)
        self.gap = self.actual - self.predicted if gap is None else gap
        self.tolerance = self.ledger.tolerance(self.table, self.models)

    def only(self, rows: Any) -> "_Side":
        return replace(self, table=self.table.take(rows))


def _split(old: _Side, new: _Side) -> Array:
    rows, kept = partners(old.table, new.table)
    gone = np.ones(len(old.table), bool)
    gone[rows] = False
    added, removed = new.loss[:, ~kept] @ new.weight[~kept], -old.loss[:, gone] @ old.weight[gone]
    old, new = old.only(rows), new.only(np.flatnonzero(kept))
    plan = old.ledger.plan
    rule, actual = (
        plan.settings.measures[old.measure],
        new.actual if plan.actual and new.ledger.plan.actual else old.actual,
    )
    # Such a model's own figure is its error, so that is what stays while the actual is restated.
    by_error = np.array([[old.ledger.holds_error(model) or new.ledger.holds_error(model)] for model in old.models])

    def column_values(name: ColumnId) -> Any:
        return actual if name == plan.actual else old.ledger.column_values(old.table, name)

    def priced(side: _Side, changed: Any, otherwise: Array) -> Array:
        """This side's models on the new actuals, at the old rule and rates. What is undefined waits for later."""
        if not changed.any():
            return otherwise
        predicted = np.where(by_error, actual - side.gap, side.predicted)
        gap = np.where(by_error, side.gap, actual - side.predicted)
        with np.errstate(all="ignore"):
            found = rule.losses(Rows(actual, predicted, plan.terms, column_values, gap, side.tolerance))
        return np.where(changed & np.isfinite(found), found * (plan.settings.sign if rule.signed else 1), otherwise)

    restated = priced(old, actual != old.actual, old.loss)
    predicted = priced(new, np.where(by_error, old.gap != new.gap, old.predicted != new.predicted), restated)
    repriced = np.where(np.isclose(new.loss, predicted, 1e-13, 0), 0, new.loss - predicted)  # rounding is no cause
    steps = [(restated - old.loss) @ old.weight, (predicted - restated) @ old.weight]
    return np.array([added, removed, *steps, predicted @ (new.weight - old.weight), repriced @ new.weight])
