"""Explaining a join that fails: the other side's nearest keys, and the cause if the keys only differ in spelling."""

import re
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import mask, whole
from costeval.data.model.violations import MOST_EXAMPLES, Key
from costeval.data.planning.catalog import Link
from costeval.data.planning.loads import loads_of
from costeval.errors import printable
from costeval.expressions import calendar
from costeval.expressions.spelling import as_text
from costeval.expressions.syntax import as_operand

_JOINT = "\x1f"
_ROWS_AT_A_TIME = 1 << 16


class Cause(NamedTuple):
    """A way in which two spellings of one key differ."""

    words: str
    remedy: str
    without: Callable[[pa.Array], pa.Array]
    """Returns one column of keys with that difference taken out."""


def _replacing(pattern: str, replacement: str) -> Callable[[pa.Array], pa.Array]:
    return lambda keys: pc.replace_substring_regex(keys, pattern, replacement)


def _without_month_ends(keys: pa.Array) -> pa.Array:
    """Return the keys with each month's last day as its first."""
    coded = keys.dictionary_encode()

    def start(text: str) -> str:
        day = calendar.read_literal(text) if re.fullmatch(r"\d{4}-\d\d-[23]\d", text) else None
        return f"{text[:8]}01" if day and calendar.to_moment(day[0] + calendar.DAY).day == 1 else text

    if not mask(pc.match_substring_regex(coded.dictionary, r"^\d{4}-\d\d-[23]\d$")).any():
        return keys
    return pa.array(map(start, coded.dictionary.to_pylist()), pa.string()).take(coded.indices)


_CAUSES = (
    Cause(
        "leading zeros",
        "Restore the zeros, or drop them from both sources with a new column such as `columns: {KEY: KEY + 0}`.",
        _replacing(r"(^|\D)0+(\d)", r"\1\2"),
    ),
    Cause("letter case", "Give both sources a new column such as `columns: {KEY: lower(KEY)}`.", pc.utf8_lower),
    Cause(
        "month ends against month starts",
        "Give both sources a new column such as `columns: {KEY: month(KEY)}`.",
        _without_month_ends,
    ),
    Cause(
        "spaces or punctuation",
        "Spell them the same way in both sources.",
        lambda keys: pc.utf8_lower(_replacing(r"([\pL])[\s_./-]+|[\s_]+|[./-]+([\pL])", r"\1\2")(keys)),
    ),
)


class Explanation(NamedTuple):
    nearest: dict[Key, Key]
    """For the first unmatched keys, the other side's key that is most like each."""
    cause: str | None
    """What the keys differ by and how to mend it, in whole sentences, if they are the same keys spelled otherwise."""


def _joined(parts: Iterable[pa.Array]) -> pa.Array:
    return pc.binary_join_element_wise(*parts, _JOINT)


def explain(link: Link, keys: list[Key]) -> Explanation:
    """Go through a joined source's keys once more, for those nearest to these, which it lacks."""
    names = [column_id.name for column_id in link.right]
    loads = loads_of(link.source, _ROWS_AT_A_TIME, bulky=True, remote=False)
    other_side = (batch.table.select(list(link.right)) for load in loads for batch in load())
    ours = [pa.array(part, pa.string()) for part in zip(*keys, strict=True)]
    exact, shown = _joined(ours), keys[:MOST_EXAMPLES]
    folded = [_joined(map(cause.without, ours)) for cause in _CAUSES]
    neighbours: dict[Key, set[str]] = {key: set() for key in shown}
    found: list[dict[Key, Key]] = [{} for _ in _CAUSES]
    for table in other_side:
        parts = [as_text(whole(column)) for column in table.drop_null().columns]
        is_other = ~mask(pc.is_in(_joined(parts), exact))  # in the long layout, another model may have the very key
        parts = [part.filter(is_other) for part in parts]
        theirs = _joined(parts)
        for cause, own, pairs in zip(_CAUSES, folded, found, strict=True):
            rows = pc.index_in(own, _joined(map(cause.without, parts))).to_pylist()
            for key, row in zip(keys, rows, strict=True):
                if row is not None:
                    pairs.setdefault(key, tuple(theirs[row].as_py().split(_JOINT)))
        for key in shown:
            is_before = pc.less(theirs, _JOINT.join(key))
            sides = pc.max(theirs.filter(is_before)), pc.min(theirs.filter(pc.invert(is_before)))
            neighbours[key] |= {side.as_py() for side in sides if side.is_valid}
    nearest = {key: _most_like(key, options) for key, options in neighbours.items() if options}
    for cause, pairs in zip(_CAUSES, found, strict=True):
        if pairs:
            key, other = next(iter(pairs.items()))
            name = next(name for name, a, b in zip(names, key, other, strict=True) if a != b)
            remedy = cause.remedy.replace("{KEY:", f"{{{name}:").replace("KEY", as_operand(name))
            example = printable(f"{', '.join(key)} here and {', '.join(other)} there", 200)
            return Explanation(nearest | pairs, f"The keys differ by {cause.words}: {example}. {remedy}")
    return Explanation(nearest, None)


def _most_like(key: Key, options: set[str]) -> Key:
    text = _JOINT.join(key)
    return tuple(max(sorted(options), key=lambda option: SequenceMatcher(None, text, option).ratio()).split(_JOINT))
