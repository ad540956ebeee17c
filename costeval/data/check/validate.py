"""Every part goes through pandera here, whatever the environment says."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pandas.api.internals
import pandera.pandas as pandera
import pyarrow as pa

from costeval.data.model.column_id import ColumnId
from costeval.data.model.pandera_context import forced
from costeval.data.model.violations import Example, Violation, earliest, key_words
from costeval.figures import exact
from costeval.measures.bounds import FINITE, Bound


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
    tested: Any
    bound: Bound
    reason: str = ""
    advice: str = ""
    shown: Any = None


def first_broken(
    rules: Sequence[Rule], table: pa.Table, key: Sequence[ColumnId], order: tuple[int, ...]
) -> Violation | None:
    if not len(table) or not rules:
        return None
    # Each array enters the frame once, as it lies in memory, however many rules look at it.
    blocks = {id(rule.tested): np.atleast_2d(rule.tested) for rule in rules}
    blocks = {name: np.broadcast_to(block, (len(block), len(table))) for name, block in blocks.items()}
    ends = np.cumsum([len(block) for block in blocks.values()])
    spans = {name: slice(end - len(block), end) for (name, block), end in zip(blocks.items(), ends, strict=True)}
    placed = [(block, np.arange(spans[name].start, spans[name].stop)) for name, block in blocks.items()]
    frame = pd.api.internals.create_dataframe_from_blocks(placed, pd.RangeIndex(len(table)), pd.RangeIndex(ends[-1]))
    broken: list[int] = []

    def within_bounds(frame: pd.DataFrame) -> bool:
        """One check for all the rules, since each check costs pandera more than the numbers do."""
        lines = {name: frame.iloc[:, span].to_numpy() for name, span in spans.items()}
        extremes = {name: np.array([block.min(), block.max()]) for name, block in lines.items()}
        broken.extend(at for at, rule in enumerate(rules) if not rule.bound.holds(extremes[id(rule.tested)]).all())
        return not broken

    try:
        with forced():
            pandera.DataFrameSchema(checks=pandera.Check(within_bounds, ignore_na=False)).validate(frame, inplace=True)
    except pandera.errors.SchemaError:
        return _violation(rules[broken[0]], blocks[id(rules[broken[0]].tested)], table, key, (*order, broken[0]))
    return None


def _violation(rule: Rule, block: Any, table: pa.Table, key: Sequence[ColumnId], order: tuple[int, ...]) -> Violation:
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
    advice = (
        f"{rule.advice or 'Correct these rows'}, or leave {'these rows' if rule.advice else 'them'} out with {where}."
    )
    problem = f"{subject.words} {bound.words}{rule.reason}" + f", as it is {subject.role}" * (
        subject.role not in ("", "the weight")
    )
    return Violation((*order, line, finite), problem, advice, int(broken.sum()), examples)
