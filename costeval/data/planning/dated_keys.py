"""Deciding how keys and labels are read: as dates where they hold dates, and as integers where all sides allow it."""

import re
from collections.abc import Sequence

import pyarrow as pa

from costeval.data.model.column_id import ColumnId
from costeval.data.parse.labels import to_labels
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.header import normalised


def decide_keys(sources: Sequence[OpenSource]) -> frozenset[str]:
    """Tell each source which labels stay integers and which times are joined, and return the keys that hold dates."""
    sharing: dict[str, list[OpenSource]] = {}
    for source in sources:
        for name in {normalised(column_id.name) for column_id in source.definitions.nodes if column_id.kind == "match"}:
            sharing.setdefault(name, []).append(source)
    dated: set[str] = set()
    textual: set[tuple[int, str]] = set()
    for source in sources:
        for name, kind in source.definitions.cells():
            if kind not in ("text", "match"):
                continue
            sides = sharing.get(normalised(name), []) if kind == "match" else [source]
            if kind == "match" and _holds_dates(name, sides):
                dated.add(name)
                if len(sides) > 1:
                    source.definitions.joined_times.add(name)
            node = source.definitions.nodes.get(ColumnId(source.index, kind, name))
            is_direct = node is not None and node.op == "cells"
            if name in dated or not is_direct or not all(_holds_integers(side, name) for side in sides):
                textual.add((source.index, name))
    for source in sources:
        source.definitions.integers = {
            name
            for name in source.definitions.names
            if not any((side.index, name) in textual for side in [source, *sharing.get(normalised(name), [])])
        }
    return frozenset(dated)


def _holds_integers(source: OpenSource, name: str) -> bool:
    return source.columns.is_own(name) and all(
        stored and pa.types.is_integer(stored) and stored != pa.uint64() for stored in source.types(name)
    )


def _holds_dates(name: str, sides: Sequence[OpenSource]) -> bool:
    candidates = [side for side in sides if side.settings.date_format or not _holds_integers(side, name)]
    dated = [side for side in candidates if side.columns.guessed_kind(name) == "date"]
    if any(side.settings.date_format or not side.columns.is_own(name) for side in dated):
        return True
    # 10-11-12 and 1.2.10 are more often codes than dates.
    texts = (text for side in dated for text in to_labels(side.sample(name)[:100]).drop_null().to_pylist())
    return any(re.search(r"\d{4}|[A-Za-z]{3}|/", text) for text in texts)
