"""Holding a part's numbers to the built-in rules, which are the columns and checks of a pandera schema.

Every rule is a range, so a part's least and greatest values can stand for it. The whole part is looked at only to list
the rows that fail.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from costeval.arrays import Numbers
from costeval.data.model.column_id import ColumnId
from costeval.data.model.pandera_context import forced
from costeval.data.model.violations import Example, Violation, earliest, key_words
from costeval.figures import exact
from costeval.measures.bounds import FINITE, Bound

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema


class Subject(NamedTuple):
    """What a line of numbers is called, and where in the files it comes from."""

    words: str
    place: str
    column: str | None = None
    """How a `where` would name it."""
    role: str = ""


class Rule(NamedTuple):
    """Every number in `tested`, which has a line for each subject, lies within the bound."""

    subjects: Sequence[Subject]
    tested: Numbers
    bound: Bound
    reason: str = ""
    advice: str = ""
    shown: Numbers | None = None
    """The number to print for a row, if it is not the one that is tested."""


def first_broken(
    rules: Sequence[Rule], table: pa.Table, key: Sequence[ColumnId], order: tuple[int, ...]
) -> Violation | None:
    """Return the first of the rules that the table's rows break, if they break any."""
    if not len(table) or not rules:
        return None
    blocks = {id(rule.tested): np.asarray(rule.tested) for rule in rules}  # several rules may test the same numbers
    extremes = {name: (block.min(), block.max()) for name, block in blocks.items()}
    # The schema has a column for each range, with the extremes of all the numbers that must lie in it.
    by_bound: dict[Bound, list[float]] = {}
    for rule in rules:
        by_bound.setdefault(rule.bound, []).extend(extremes[id(rule.tested)])
    frame = pd.DataFrame(np.array([(np.min(own), np.max(own)) for own in by_bound.values()], float).T)
    with forced():
        from pandera.errors import SchemaError

        with suppress(SchemaError):
            _schema(tuple(by_bound)).validate(frame, inplace=True)
            return None
    is_kept = [bool(rule.bound.holds(np.array(extremes[id(rule.tested)])).all()) for rule in rules]
    broken = is_kept.index(False)
    return _violation(rules[broken], table, key, (*order, broken))


@lru_cache(64)
def _schema(bounds: tuple[Bound, ...]) -> "DataFrameSchema":
    import pandera.pandas as pandera

    def column(bound: Bound) -> pandera.Column:
        holds_low, holds_high = bound.holds(np.array([bound.low, bound.high])).tolist()
        return pandera.Column(checks=pandera.Check.in_range(bound.low, bound.high, holds_low, holds_high))

    return pandera.DataFrameSchema(dict(enumerate(map(column, bounds))))


def _violation(rule: Rule, table: pa.Table, key: Sequence[ColumnId], order: tuple[int, ...]) -> Violation:
    block = np.atleast_2d(rule.tested)
    block = np.broadcast_to(block, (len(block), len(table)))
    line = int((~rule.bound.holds(block)).any(axis=1).argmax())
    finite = bool(np.isfinite(block[line]).all())
    bound, subject = rule.bound if finite else FINITE, rule.subjects[min(line, len(rule.subjects) - 1)]
    broken = ~bound.holds(block[line])
    rows, places = earliest(table, subject.place, broken)
    shown = np.broadcast_to(block if rule.shown is None else rule.shown, block.shape)[line, rows]
    examples = tuple(map(Example, places, key_words(table, key, rows), map(exact, shown)))
    where = "`where`"
    if subject.column and finite:
        name = subject.column if subject.column.isidentifier() else f"(`{subject.column}`)"
        where = f"`where: {bound.where(name)}`"
    if rule.advice:
        advice = f"{rule.advice}, or leave these rows out with {where}."
    else:
        advice = f"Correct these rows, or leave them out with {where}."
    problem = f"{subject.words} {bound.words}{rule.reason}"
    if subject.role not in ("", "the weight"):
        problem += f", as it is {subject.role}"
    return Violation((*order, line, finite), problem, advice, int(broken.sum()), examples)
