"""The data's way to the scorer: the stages in order, then the checks that need all the rows to have passed."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
import pyarrow as pa

from costeval.arrays import Integers, Mask
from costeval.data.check import missing, select, unique, whole_run
from costeval.data.combine import sum_by
from costeval.data.combine.align import Aligner
from costeval.data.combine.derive import derive, with_derived
from costeval.data.combine.series.groups import cut_between_groups, with_shares
from costeval.data.combine.series.stage import SeriesStage
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part, cut
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.staging import Staging
from costeval.data.model.stream import Stream
from costeval.data.model.violations import Violation, no_rows
from costeval.data.planning.builder import PlanBuilder
from costeval.data.planning.catalog import Catalog
from costeval.errors import DataError, listing, printable
from costeval.workers import Workers

Found = TypeVar("Found")


class DataFlow:
    """Offers `parts`, a stream that can be passed over any number of times.

    The counts of each part of the last pass must be handed back to `absorb`, in order, before `conclude` is called.
    """

    def __init__(
        self, catalog: Catalog, builder: PlanBuilder, workers: Workers, progress: Callable[[float], None]
    ) -> None:
        self.catalog, self.workers, self.progress = catalog, workers, progress
        self.counts = RowCounts()
        self._reading_is_checked = False
        self.estimate = catalog.main.estimate
        self._to_read, self._read = sum(reader.estimate for reader in catalog.readers), 0
        self._keys = unique.Uniqueness(builder.bindings.key, catalog.main.estimate, catalog.scratch)
        self._staging = Staging(catalog.scratch, workers, self.absorb)
        self._aligner = Aligner(catalog, builder.bindings, self._staging)
        rows = self._aligner.aligned()
        self.plan, self.estimate = builder.build(self._aligner.found_models), self._aligner.rows
        self.checks: list[str] = []
        """What the stages have held the rows to, in words."""
        for stage in (self._meet_history, self._derive_columns, self._cut_into_parts):
            rows = stage(rows)
        self.parts = self._select_rows(rows)
        for stage_of_parts in (self._note_shares, self._sum_groups):
            self.parts = stage_of_parts(self.parts)

    @property
    def notes(self) -> list[str]:
        """Return what a reader should know about the way that the rows took."""
        if not (names := self._aligner.blank_models):
            return []
        return [f"Left out for having no prediction in any row: {printable(listing(names))}."]

    def _meet_history(self, rows: Stream[Batch]) -> Stream[Batch]:
        plan, source = self.plan, self.catalog.history
        if not (plan.needs_series or source):
            return rows
        history = self._aligner.stream_of(source) if source else None
        cells = self._aligner.cells + (3 * source.estimate if source else 0)
        stage = SeriesStage(plan, rows, history, cells, self._staging, partial(_scored_given_a_scale, plan))
        if stage.step:
            self.checks.append(f"within each series, time moves in whole steps; a step is one {stage.step.name}")
        return stage.rows

    def _derive_columns(self, rows: Stream[Batch]) -> Stream[Batch]:
        if self.plan.series.origin:
            self.checks.append("every time is after its origin")
        return rows.then(partial(derive, self.plan)) if self.plan.derived or self.plan.series.origin else rows

    def _cut_into_parts(self, rows: Stream[Batch]) -> Stream[Batch]:
        self._rows = rows.then(partial(cut_between_groups if self.plan.settings.averages_by_series else cut, self.plan))
        return self._rows

    def _note_shares(self, parts: Stream[Part]) -> Stream[Part]:
        return parts.then(partial(with_shares, self.plan)) if self.plan.settings.averages_by_series else parts

    def _select_rows(self, rows: Stream[Batch]) -> Stream[Part]:
        return rows.then(partial(select.select, self.plan, not rows.staged))

    def _sum_groups(self, parts: Stream[Part]) -> Stream[Part]:
        if not self.plan.sum_by:
            return parts
        groups = sum_by.summed(self.plan, parts, self._aligner.cells, self._staging)
        self._raise_violation()
        return groups

    def absorb(self, counts: RowCounts) -> None:
        for found in counts.keys:
            self._keys.add(found)
        self.counts.add(counts)
        self._read += sum(count.rows for count in counts.files.values())
        shares = self._read / max(self._to_read, 1), self.counts.rows["read"] / max(self.estimate, 1)
        self.progress(sum(min(share, 1) for share in shares) / 2)

    def _scored_rows(self, source: int) -> Iterator[Integers]:
        return self._rows.map(partial(select.scored_rows, self.plan, source), self.workers)

    def _raise_violation(self) -> None:
        if not self._reading_is_checked:
            self._reading_is_checked = True
            whole_run.refuse_misread(self.catalog, self.counts, self._scored_rows)
        if violation := self.counts.violation:
            raise whole_run.explained(self.catalog, violation).error(self.plan.places, self.counts.rows["read"])
        if not self.counts.rows["read"]:
            raise no_rows(self.catalog.main.label)

    def conclude(self) -> RowCounts:
        """Return the run's counts, or raise the first rule that the data broke."""
        counts, plan, checks = self.counts, self.plan, self.catalog.main.definitions.checks
        self._raise_violation()
        advice = "Remove the repeats, or add the column that tells them apart to `data.key`."
        counts.violation = self._keys.violation(partial(self._again, self._rows), self.workers, plan.places, advice)
        for key in checks.unique if checks else ():
            counts.violation = counts.violation or self._repeats(key)
        if counts.violation:
            self._raise_violation()
        if not counts.rows["scored"]:
            raise self._nothing_left()
        counts.unasked.update({source: int((~asked).sum()) for source, asked in counts.asked.items()})
        return counts

    def _nothing_left(self) -> DataError:
        counts, window = self.counts, self.plan.window
        reasons = {"where": "are left out by `where` or `window`", "missing": "lack something and are dropped"}
        left_out = " and ".join(f"{counts.rows[why]:,} {words}" for why, words in reasons.items() if counts.rows[why])
        message = f"{self.catalog.main.label}: no rows are left to score: of {counts.rows['read']:,} rows, {left_out}."
        if window:
            message += f" The window is {window[0] or 'open'} to {window[1] or 'open'}."
        if lacked := (counts.lacking + counts.lacking_models).most_common(1):
            message += f" Most often they lack {lacked[0][0]}."
        if cause := whole_run.cause_of_drops(self.catalog, counts):
            message += f"\n{cause}"
        return DataError(message)

    def _again(self, stream: Stream[Batch], function: Callable[[pa.Table], Found]) -> Iterator[Found]:
        """Go through the rows that pass `where` once more, and yield what the function finds in each part."""

        def on_passing(batch: Batch) -> Found:
            return function(select.passing(self.plan, batch.table)[0])

        return stream.map(on_passing, self.workers)

    def _repeats(self, key: Sequence[ColumnId]) -> Violation | None:
        """Check `unique` in the user's schema, which in the long layout speaks of the rows before the pivot."""
        is_long = any(model.is_long and not model.source for model in self.plan.settings.models)
        again = partial(self._again, self._aligner.stream_of(self.catalog.main) if is_long else self._rows)
        check = unique.Uniqueness(key, self.catalog.main.estimate, self.catalog.scratch)
        for found in again(partial(unique.evidence, key)):
            check.add(found)
        advice = "Remove the repeats, or take `unique` out of the schema."
        return check.violation(again, self.workers, self.plan.places, advice)


def _scored_given_a_scale(plan: Plan, table: pa.Table) -> Mask:
    """Return which rows will be scored, unless their series turns out to have no scale."""
    passes = columns.work_out(plan.where, table) if plan.where else np.ones(len(table))
    scored = passes != 0
    if plan.settings.data.missing == "drop":
        for lack in missing.lacks(plan, with_derived(plan, table), passes):
            scored &= ~lack.rows
    return scored
