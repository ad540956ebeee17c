"""Bringing the sources together, one row per observation: look-up joins, joined models and the long layout.

A small table is joined to each batch as it passes. Large ones meet in buckets on disk.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from costeval.arrays import Mask, whole
from costeval.data.combine import long_outputs, pivot
from costeval.data.combine.buckets import Buckets, bucket_count
from costeval.data.combine.join import Join
from costeval.data.combine.long_outputs import Output
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.keys import group_codes
from costeval.data.model.plan import Bindings, LongLayout, ModelColumns
from costeval.data.model.row_counts import Batch, RowCounts
from costeval.data.model.scratch import Extent, pack
from costeval.data.model.staging import Staging
from costeval.data.model.stream import Stream
from costeval.data.model.violations import MOST_UNMATCHED
from costeval.data.planning import failed_join
from costeval.data.planning.catalog import Catalog, Link
from costeval.data.planning.loads import loads_of
from costeval.data.planning.open_source import OpenSource
from costeval.errors import DataError


class Aligner:
    """Joins and pivots a run's sources into one stream of rows."""

    def __init__(self, catalog: Catalog, bindings: Bindings, staging: Staging) -> None:
        self.catalog, self.plan, self.staging = catalog, bindings, staging
        self.blank_models: list[str] = []
        """The names in a long layout that have no prediction at all, and are left out under `missing: drop`."""
        self.found_models: dict[LongLayout, list[ModelColumns]] = {}
        self.rows, self.cells = catalog.main.estimate, _cells(catalog.main)
        """Estimates of the size of the table so far."""

    def stream_of(self, source: OpenSource, bulky: bool = True) -> Stream:
        """Return one source's rows, converted. `bulky` says that a worker will send them all back."""
        models = len(self.plan.entries) if source is self.catalog.main else 0
        width = max(len(source.definitions.nodes), models, 4) + source.long_label_cells
        return Stream(partial(loads_of, source, max(self.plan.part_cells // width, 1), bulky))

    def buckets(self, stream: Stream, key: Sequence[ColumnId], count: int, source: OpenSource) -> Buckets:
        """Return the rows, put aside in buckets by their key."""
        buckets = Buckets(stream, key, count, self.staging)
        if buckets.is_empty:
            raise source.no_rows()
        return buckets

    def aligned(self) -> Stream:
        """Return the rows with all their sources beside them. Afterwards `found_models` is complete."""
        main, plan = self.catalog.main, self.plan
        longs = [entry for entry in plan.entries if isinstance(entry, LongLayout)]
        links = [link for link in self.catalog.links if not self.catalog.is_long(link)]
        small = [link for link in links if link.source.estimate * 16 <= plan.part_cells]
        stream = self.stream_of(
            main, bool(plan.keeps_excluded or plan.sum_by or plan.needs_series or longs or len(small) < len(links))
        )
        while links:
            if links[0] in small:
                stream = self._join_small(stream, links.pop(0))
            else:
                together = [link for link in links if link.left == links[0].left]
                stream, links = self._join_large(stream, together), [link for link in links if link not in together]
        joined = {link.source.index: link for link in self.catalog.links if self.catalog.is_long(link)}
        for long in sorted(longs, key=lambda long: long.template.point.source):
            stream = self._pivot(stream, long, joined.get(long.template.point.source))
        return stream

    def _join_of(self, link: Link) -> Join:
        return Join(link.source.index, tuple(zip(link.left, link.right, strict=True)), self.plan.places, link.actuals)

    def _right(self, link: Link, count: int) -> Buckets:
        added = len(link.source.definitions.outputs) + 1 - len(link.right) + link.source.long_label_cells
        self.cells += self.catalog.main.estimate * added
        return self.buckets(self.stream_of(link.source), link.right, count, link.source)

    def _join_small(self, stream: Stream, link: Link) -> Stream:
        return stream.then(partial(_look_up, self._join_of(link), self._right(link, 1).read(0)))

    def _count(self, links: Sequence[Link]) -> int:
        return bucket_count(self.cells + sum(_cells(link.source) for link in links), self.plan.part_cells)

    def _join_large(self, stream: Stream, links: list[Link]) -> Stream:
        count = self._count(links)
        left = self.buckets(stream, links[0].left, count, self.catalog.main)
        rights = [(self._join_of(link), self._right(link, count)) for link in links]

        def load(index: int) -> Iterator[Batch]:
            tables = [(join, buckets.read(index)) for join, buckets in rights]
            asked = {join.source: np.zeros(len(right), bool) for join, right in tables}
            for table in left.chunks(index, 32 * self.plan.part_cells):
                for join, right in tables:
                    table, wanted = join.many_to_one(table, right)
                    asked[join.source] |= wanted
                yield Batch(table, RowCounts())
            counts = RowCounts()
            counts.unasked.update({source: int((~wanted).sum()) for source, wanted in asked.items()})
            yield Batch(table[:0], counts)

        return left.stream(load)

    def _pivot(self, stream: Stream, long: LongLayout, link: Link | None) -> Stream:
        plan, scratch = self.plan, self.catalog.scratch
        count = self._count([link] if link else [])
        left = self.buckets(stream, plan.key, count, self.catalog.main)
        right = link and self._right(link, count)

        def widen(index: int) -> tuple[Extent, int, set[Output], set[Output], RowCounts]:
            table, counts = left.read(index), RowCounts()
            if link and right:
                keys = len(table)
                table, codes, asked = self._join_of(link).one_to_many(table, right.read(index), _may_pass(plan, table))
                counts.unasked[link.source.index] = int((~asked).sum())
            else:
                codes, firsts = group_codes([whole(table[column_id]) for column_id in plan.key])
                keys = len(firsts)
            wide, predicting, named = pivot.pivot(plan, long, table, codes, keys)
            return scratch.put(pack(wide)), keys, predicting, named, counts

        extents, found, seen, self.rows = [], set[Output](), set[Output](), 0
        for extent, keys, predicting, named, counts in self.staging.workers.map(widen, range(count)):
            self.rows += keys
            extents.append(extent)
            self.staging.absorb(counts)
            found, seen = found | predicting, seen | named
            long_outputs.refuse_too_many(plan, long, len({output.model for output in found}) + len(self._known_names()))
        if found and plan.settings.data.missing == "error":
            found = seen
        self.blank_models += sorted({output.model for output in seen} - {output.model for output in found})
        models = long_outputs.models_of(long, found)
        if not models:
            advice = (link and _cause_of_failure(link, left)) or "Check `where` and the key."
            label = plan.labels[long.template.point.source]
            raise DataError(f"{label}: no model has a prediction in the rows that are to be scored.\n{advice}")
        self._name_models(long, models)
        return left.stream(
            lambda index: iter([Batch(_with_every_model(scratch.get(extents[index]), models), RowCounts())])
        )

    def _name_models(self, long: LongLayout, models: list[ModelColumns]) -> None:
        label = self.plan.labels[long.template.point.source]
        for name in {model.name for model in models} & self._known_names():
            raise DataError(f'{label}: names a model "{name}", and so does another entry of `models`.\nRename one.')
        self.found_models[long] = models

    def _known_names(self) -> set[str]:
        wide = [entry for entry in self.plan.entries if isinstance(entry, ModelColumns)]
        return {model.name for models in (wide, *self.found_models.values()) for model in models}


def _cause_of_failure(link: Link, left: Buckets) -> str | None:
    """Return why none of these rows found a partner, if their keys are only spelled another way."""
    table = next(table for table in map(left.read, range(left.count)) if len(table))
    rows = np.arange(min(len(table), MOST_UNMATCHED))
    keys = zip(*(columns.shown(table, column_id, rows) for column_id in link.left), strict=True)
    return failed_join.explain(link, list(keys)).cause


def _may_pass(plan: Bindings, table: pa.Table) -> Mask:
    """Return the rows that `where` may keep, as far as that can be told before the other columns have been joined."""
    if plan.where is None or not set(columns.used_by(plan.where)) <= set(table.column_names):
        return np.ones(len(table), bool)
    return columns.work_out(plan.where, table) != 0


def _cells(source: OpenSource) -> int:
    return source.estimate * (len(source.definitions.outputs) + 1 + source.long_label_cells)


def _look_up(join: Join, right: pa.Table, batch: Batch) -> Iterator[Batch]:
    table, batch.counts.asked[join.source] = join.many_to_one(batch.table, right)
    yield Batch(table, batch.counts)


def _with_every_model(table: pa.Table, models: list[ModelColumns]) -> pa.Table:
    present = set(table.column_names)
    for column_id in dict.fromkeys(own for model in models for own in model.stored):
        if column_id not in present:
            table = table.append_column(column_id, pa.nulls(len(table), pa.float64()))
    return table
