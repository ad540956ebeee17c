"""Labels that stay apart but look alike, such as North and north, so that the run can say so."""

import re
import unicodedata
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.plan import Plan
from costeval.data.parse.cells import bytes_of

_LOOKED_AT = 2000
Alike = set[tuple[str, tuple[str, ...]]]


def _appearance(label: str) -> str:
    """Return what labels that look alike have in common."""
    plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", plain)


def lookalikes_among(name: str, labels: Iterable[str]) -> Alike:
    """Return each group of these labels that look alike, with the name of their column."""
    groups: dict[str, set[str]] = {}
    for label in labels:
        groups.setdefault(_appearance(label), set()).add(label)
    return {(name, tuple(sorted(group))) for group in groups.values() if len(group) > 1}


def in_table(plan: Plan, table: pa.Table) -> Alike:
    """Return the labels that look alike in keys, clusters and what `where` compares.

    These can have any number of labels, and the finding is only a note, so a part's first rows will do.
    """
    compared: dict[ColumnId, list[str]] = {
        column_id: [] for column_id in (*plan.key, *plan.sum_by, *filter(None, [plan.cluster]))
    }
    for node in plan.where.walk() if plan.where else ():
        if node.op == "compare text" and {side.op for side in node.args} == {"bound column", "text"}:
            column, text = sorted(node.args, key=lambda side: side.op == "text")
            compared.setdefault(column.value, []).append(text.value.strip())
    found: Alike = set()
    for column_id, literals in compared.items():
        labels = columns.values(table, column_id)
        labels = labels.dictionary if pa.types.is_dictionary(labels.type) else labels
        if labels.type == pa.string() and (literals or bytes_of(labels).max(initial=0) >= ord("A")):
            distinct = pc.unique(pa.concat_arrays([labels[:_LOOKED_AT], pa.array(literals, pa.string())])).drop_null()
            if pc.count_distinct(pc.utf8_lower(distinct)).as_py() < len(distinct):
                found |= lookalikes_among(column_id.name, distinct.to_pylist())
    return found
