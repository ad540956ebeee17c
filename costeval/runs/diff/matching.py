"""Matching the rows of two ledgers by key, as a join would: 1 is 1.0, and a date is itself in any spelling."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, whole
from costeval.data.model.keys import group_codes
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.parse.cells import Formats
from costeval.data.parse.evidence import OrderEvidence, guess_kind
from costeval.data.parse.labels import to_join_keys
from costeval.runs.store.ledger_reader import Ledger


def key_of(ledger: Ledger) -> dict[str, str]:
    """The ledger's column for each part of what identifies a scored row, by name."""
    column_ids = ledger.plan.sum_by or ledger.plan.key
    return dict(sorted((column_id.name, ledger.column_ids[column_id]) for column_id in column_ids))


def _order(ledger: Ledger, name: str) -> OrderEvidence | None:
    """None if the key's column does not hold dates."""
    evidence, column = OrderEvidence(), key_of(ledger)[name]
    for table in ledger.tables([column]):
        labels = whole(table[column]).drop_null()
        if len(labels) and not evidence.seen and guess_kind(labels[:2000], Formats()) != "date":
            return None
        evidence.weigh(name, labels, np.arange(len(labels)))
        if evidence.settled or (evidence.seen and not evidence.ambiguous):
            break
    return evidence


def spellings(old: Ledger, new: Ledger) -> list[Formats]:
    """How each writes its dates. One that leaves the order open takes the other's; if both do, the text must match."""
    orders: list[dict[str, str]] = [{}, {}]
    dated = set()
    for name in key_of(old):
        if (a := _order(old, name)) and (b := _order(new, name)):
            settled = [a.settled or b.settled, b.settled or a.settled]
            if settled[0] or not (a.ambiguous or b.ambiguous):
                dated.add(name)
                for own, order in zip(orders, settled, strict=True):
                    own |= {name: order} if order else {}
    return [Formats(orders=own, dated_keys=frozenset(dated)) for own in orders]


def keyed(ledger: Ledger, formats: Formats, table: pa.Table) -> Iterator[Batch]:
    """The scored rows, with a column `key:NAME` in one spelling for each part of the key."""
    table = Ledger.scored(table).drop_columns("excluded")
    for name, column in key_of(ledger).items():
        table = table.append_column(f"key:{name}", to_join_keys(whole(table[column]), formats, name).values)
    yield Batch(table, RowCounts())


def partners(before: pa.Table, after: pa.Table) -> tuple[Integers, Any]:
    """The old row for each new row that has one, and a mask of those new rows. No row is used twice."""
    names = [name for name in before.column_names if name.startswith("key:")]
    codes, firsts = group_codes([pa.concat_arrays([whole(before[name]), whole(after[name])]) for name in names])
    rows = firsts[codes[len(before) :]]
    kept = np.zeros(len(after), bool)
    kept[np.unique(rows, return_index=True)[1]] = True
    kept &= rows < len(before)
    return rows[kept], kept
