"""The levels of banded and crossed segments. They become a column of labels, which later steps treat like any other."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers
from costeval.config.segments import CROSS
from costeval.data.model import columns
from costeval.data.model.keys import group_codes
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.segments import BoundAxis, BoundSegment
from costeval.expressions.evaluation import ROUNDING
from costeval.expressions.spelling import as_text
from costeval.scoring.bands import Bands, Edges, band_codes, bands_between

BLANK = columns.BLANK
_LARGEST_EXACT_FLOAT32 = 2**24


def with_levels(plan: Plan, bands: Bands, part: Part) -> list[Part]:
    """Return the part with a column of labels for each segment that is not a plain column."""

    def labelled(table: pa.Table) -> pa.Table:
        for name, column_id in plan.segments.items():
            if column_id.kind == "segment":
                table = table.append_column(column_id, _labels(table, plan.segment_axes[name], bands))
        return table

    excluded = {reason: labelled(table) if reason == "missing" else table for reason, table in part.excluded.items()}
    return [replace(part, table=labelled(part.table), excluded=excluded)]


def _labels(table: pa.Table, segment: BoundSegment, bands: Bands) -> pa.Array:
    """Return each row's level: its band, or the labels of all the segment's axes joined by a cross."""
    axes = [
        _band_labels(table, axis, bands) if axis.is_banded else columns.values(table, axis.column) for axis in segment
    ]
    if len(axes) == 1:
        return axes[0]
    codes, firsts = group_codes(axes)
    pieces = [as_text(axis.take(firsts)).fill_null(BLANK) for axis in axes]
    # No label holds a no-break space, so this keeps a label's own × apart from those between the labels.
    pieces = [pc.replace_substring(piece, " ×", "\u00a0×") for piece in pieces]
    crossed = pc.binary_join_element_wise(*pieces, CROSS).dictionary_encode()
    return pa.DictionaryArray.from_arrays(crossed.indices.take(codes), crossed.dictionary)


def _band_labels(table: pa.Table, axis: BoundAxis, bands: Bands) -> pa.Array:
    """Return the label of each row's band, which is null where the value is missing."""
    values = columns.values(table, axis.column)
    edges = bands.edges_of(axis)
    is_date = axis.column.kind == "date"
    codes = _codes_as_typed(values, edges) if axis.edges and not is_date else band_codes(values, edges)
    labels = pa.array([band.label(is_date) for band in bands_between(edges)])
    return pa.DictionaryArray.from_arrays(pa.array(codes.astype(np.int32), mask=np.isnan(values)), labels)


def _codes_as_typed(values: Array, edges: Edges) -> Integers:
    """Return each value's band. A value that is an edge but for rounding, in doubles or 32-bit floats, is on it."""
    codes = band_codes(values, tuple(edge - ROUNDING * abs(edge) for edge in edges))
    for band, edge in enumerate(edges, 1):
        if abs(edge) < _LARGEST_EXACT_FLOAT32:
            narrow = np.float32(edge)
            prints_as_edge = float(str(narrow)) == edge
            if prints_as_edge and float(narrow) < edge:
                codes[values == float(narrow)] = band
    return codes


def places_among(labels: pa.Array, known: pa.Array) -> Integers:
    """Return where each label stands among the labels of all the parts."""
    return pc.index_in(labels.fill_null(BLANK), known).to_numpy().astype(np.int64)
