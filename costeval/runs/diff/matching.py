"""Matching the rows of two ledgers by key, as a join would: 1 is 1.0, and a date is itself in any spelling."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, Mask, whole
from costeval.data import Formats, OrderEvidence, guess_kind, to_join_keys
from costeval.data.model.matching import Matches
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.runs.store.ledger_reader import Ledger

_AS_WRITTEN, _AS_MATCHED = "written:", "key:"
"""The prefixes of the two columns that `with_keys` adds for each part of a key."""


def key_columns(ledger: Ledger) -> dict[str, str]:
    """Return the ledger's column for each part of what identifies a scored row, by name."""
    column_ids = ledger.plan.sum_by or ledger.plan.key
    return dict(sorted((column_id.name, ledger.column_ids[column_id]) for column_id in column_ids))


def match_columns(ledger: Ledger) -> list[str]:
    """Return the columns in which `with_keys` puts the key in one spelling."""
    return [_AS_MATCHED + name for name in key_columns(ledger)]


def _date_order(ledger: Ledger, name: str) -> OrderEvidence | None:
    """Return what a key's dates say about their order, or None if it does not hold dates."""
    evidence, column = OrderEvidence(), key_columns(ledger)[name]
    for table in ledger.tables([column]):
        labels = whole(table[column]).drop_null()
        if len(labels) and not evidence.seen and guess_kind(labels[:2000], Formats()) != "date":
            return None
        evidence.weigh(name, labels, np.arange(len(labels)))
        if not evidence.is_open:
            break
    return evidence


def date_formats(old: Ledger, new: Ledger) -> tuple[Formats, Formats]:
    """Return how each ledger writes its dates. One that leaves the order open takes the other's, if that has one."""
    old_orders: dict[str, str] = {}
    new_orders: dict[str, str] = {}
    dated = set()
    for name in key_columns(old):
        if not (before := _date_order(old, name)) or not (after := _date_order(new, name)):
            continue
        if either := before.settled or after.settled:
            old_orders[name] = either
            new_orders[name] = after.settled or either
        if either or not (before.ambiguous or after.ambiguous):
            dated.add(name)
    dated_keys = frozenset(dated)
    return Formats(orders=old_orders, dated_keys=dated_keys), Formats(orders=new_orders, dated_keys=dated_keys)


def with_keys(ledger: Ledger, formats: Formats, table: pa.Table) -> Iterator[Batch]:
    """Yield the scored rows with two columns for each part of the key: as it was written, and in one spelling."""
    table = Ledger.scored(table).drop_columns("excluded")
    for name, column in key_columns(ledger).items():
        written = whole(table[column])
        table = table.append_column(_AS_WRITTEN + name, written)
        table = table.append_column(_AS_MATCHED + name, to_join_keys(written, formats, name).values)
    yield Batch(table, RowCounts())


def partners(before: pa.Table, after: pa.Table) -> tuple[Integers, Mask]:
    """Return the old row for each new row that has one, and which new rows those are. No row is used twice.

    One ledger can hold two spellings of a key as two rows, so keys that were written alike are paired first.
    """
    rows = np.full(len(after), -1)
    for prefix in (_AS_WRITTEN, _AS_MATCHED):
        names = [name for name in before.column_names if name.startswith(prefix)]
        new, old = np.flatnonzero(rows < 0), np.setdiff1d(np.arange(len(before)), rows)
        if len(new) and len(old):
            matches = Matches.of((whole(after[name]).take(new), whole(before[name]).take(old)) for name in names)
            found, first = np.unique(matches.partners, return_index=True)
            rows[new[first[found >= 0]]] = old[found[found >= 0]]
    return rows[rows >= 0], rows >= 0
