"""The fields that say how to deploy a fit: its formula and, with `by`, its levels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from costeval.analysis.level_order import natural_order
from costeval.analysis.results.improvements import FittedLevel, Formula
from costeval.config.models import FitKind
from costeval.config.segments import CROSS
from costeval.data.model.column_id import ColumnId
from costeval.data.model.segments import BoundAxis, BoundSegment
from costeval.expressions import calendar
from costeval.expressions.syntax import as_operand
from costeval.figures import exact
from costeval.fitting.formulas import Written
from costeval.fitting.level_conditions import is_one_of
from costeval.scoring.bands import Bands, bands_between
from costeval.scoring.job import Job
from costeval.scoring.levels import BLANK
from costeval.scoring.passes.pooling import POOLED


def formula_fields(job: Job, kind: FitKind, written: Written, by: str | None) -> Formula:
    if by is None:
        return Formula(kind=kind, formula=written.overall)
    axes = job.plan.segment_axes.get(by) or (BoundAxis(ColumnId(0, "text", by)),)
    bands = job.bands or Bands()
    if job.plan.settings.privacy.is_on:  # new rows have no such level, so the pool's rows take the overall fit
        written = replace(written, levels=[level for level in written.levels if level.label != POOLED])
    if written.levels:
        order = natural_order([level.label or BLANK for level in written.levels], axes, bands)
        written = replace(written, levels=[written.levels[place] for place in order])
    # A blank on one axis of a crossing would leave the conditions on that axis undecided.
    has_blank_axis = len(axes) > 1 and any(BLANK in (label or "").split(CROSS) for label in written.labels)
    whole = written.formula(partial(_condition, job, axes, bands))
    if has_blank_axis and whole != written.overall:
        whole = None
    return Formula(
        kind=kind,
        formula=whole or written.overall,
        by=by,
        levels=[FittedLevel(level=own.label, rows=own.rows, formula=own.formula) for own in written.levels],
        otherwise=written.overall,
        formula_has_levels=whole is not None,
    )


def _condition(job: Job, axes: BoundSegment, bands: Bands, labels: Sequence[str]) -> str | None:
    """Return the condition that a row is in one of these levels, or None if an expression cannot say it."""
    if len(axes) == 1 and not axes[0].is_banded:
        return is_one_of(axes[0].column.name, job.plan.model_names, labels)
    alternatives = []
    for label in labels:
        pieces = zip(axes, label.split(CROSS), strict=True)
        conditions = [_on_one_axis(job, axis, bands, piece) for axis, piece in pieces]
        if None in conditions:
            return None
        alternatives.append(" and ".join(filter(None, conditions)))
    return " or ".join(alternatives)


def _on_one_axis(job: Job, axis: BoundAxis, bands: Bands, label: str) -> str | None:
    column, is_date = axis.column.name, axis.column.kind == "date"
    if not axis.is_banded or label in ("", BLANK) or column in job.plan.model_names:
        return is_one_of(column, job.plan.model_names, [label])

    def edge(number: float) -> str:
        return f'"{calendar.to_text(number)}"' if is_date else exact(number)

    band = next(band for band in bands_between(bands.edges_of(axis)) if band.label(is_date) == label)
    ends = [
        f"{as_operand(column)} {sign} {edge(end)}"
        for sign, end in zip((">=", "<"), band, strict=True)
        if end is not None
    ]
    return " and ".join(ends) or "true"
