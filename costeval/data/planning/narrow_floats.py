"""Choosing the columns of 32-bit floats that are read as the decimals that were typed.

Stored as such a float, 0.1 is a little more than 0.1. Finding the decimal again is slow, so it is done only where the
difference could change the outcome of a comparison.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from costeval.config.settings import Settings
from costeval.data.planning.header_names import tree_of, values_in
from costeval.data.planning.open_source import NARROW_FLOATS, OpenSource
from costeval.data.read.header import normalised
from costeval.expressions.binding import ROW_NAMES
from costeval.expressions.syntax import Node


def choose_typed_floats(settings: Settings, sources: Sequence[OpenSource], scored: Collection[str]) -> None:
    """Tell each source which columns to read as typed. `scored` names the actual's and the models' columns."""
    narrow = {source: _narrow_columns(source) for source in sources}
    if not any(narrow.values()):
        return
    compared = {normalised(name) for name in _compared_names(settings)}
    if any(measure.has_edges for measure in settings.measures.values()):
        # An edge allows for the rounding of a column that is narrow in all its files, but not in only some.
        compared |= {normalised(name) for source in sources for name in narrow[source] if len(source.types(name)) > 1}
    for source in sources:
        compared |= _with_their_cells(source, compared)
    # A miss is the difference of two columns, so either both are read as typed or neither is.
    priced = {normalised(name) for name in (*ROW_NAMES, *scored, *(model.label for model in settings.models))}
    reads_all = any(compared & _with_their_cells(source, priced) for source in sources)
    for source in sources:
        source.definitions.as_typed = {name for name in narrow[source] if reads_all or normalised(name) in compared}


def _narrow_columns(source: OpenSource) -> list[str]:
    numbers = [name for name, kind in source.definitions.cells() if kind == "number"]
    return [name for name in numbers if source.types(name).intersection(NARROW_FLOATS)]


def _with_their_cells(source: OpenSource, names: set[str]) -> set[str]:
    """Return the names, with those of the own columns from which any new ones among them are made."""
    definitions = source.definitions
    trees = [node for column_id, node in definitions.nodes.items() if normalised(column_id.name) in names]
    return names | {normalised(cells.name) for tree in trees for cells in definitions.cells_behind(tree)}


def _compared_names(settings: Settings) -> Iterator[str]:
    calculated = {"shortfall", "excess", *(model.label for model in settings.models if model.value)}
    calculated |= {name for source in settings.sources().values() for name in source.columns}
    calculated = set(map(normalised, calculated))
    yield from (axis.column for segment in settings.segments for axis in segment.axes if axis.edges)
    for tree in filter(None, map(tree_of, values_in(settings))):
        for node in tree.walk():
            if node.op == "round" or (node.op == "compare" and not _is_safe(node, calculated)):
                yield from node.names()


def _is_safe(comparison: Node, calculated: set[str]) -> bool:
    """Return whether a stored column is compared with a number that narrow floats hold exactly, such as 0 or 0.5."""
    column, other = sorted(comparison.args, key=lambda side: side.op not in ("name", "column"))
    if column.op not in ("name", "column") or normalised(column.value) in calculated or other.op != "number":
        return False
    with np.errstate(over="ignore"):
        stored = np.float32(other.value)
    return float(stored) == float(str(stored)) == other.value
