"""One pass over the parts for many searches at once, and the passes that it takes to finish them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import Array, Integers
from costeval.data.model import columns
from costeval.data.model.column_id import ColumnId
from costeval.data.model.part import Part
from costeval.data.model.stream import Stream
from costeval.scoring.accumulators.groups import segment_codes
from costeval.scoring.accumulators.losses import refuse_many_levels
from costeval.scoring.bands import Bands, ratio_to_baseline
from costeval.scoring.job import Job
from costeval.scoring.levels import BLANK, places_among
from costeval.scoring.orders.cells import Cells, Limits
from costeval.scoring.orders.search import Request, Search
from costeval.workers import Workers

MOST_CELLS_IN_A_PASS = 1 << 21


class Order(NamedTuple):
    """What the rows are put in order by."""

    figure: Literal["prediction", "ratio", "loss", "column"]
    model: int = 0
    measure: str = ""
    """The metric whose loss it is."""
    column: ColumnId | None = None
    by: str | None = None
    """The segment within whose levels the rows are ordered."""


@dataclass
class Table:
    """One order's cells, kept in two ways until it is known whether there are too many distinct values."""

    coarse: Cells
    exact: Cells | None

    @classmethod
    def of(cls, cells: Cells, exact: Cells | None, most: int) -> "Table":
        exact = None if exact is None else exact.by_distinct_key()
        return cls(cells.within(Limits(most)), None if exact is None or len(exact) > most else exact)

    def merged(self, later: "Table", most: int) -> "Table":
        exact = None if self.exact is None or later.exact is None else self.exact.beside(later.exact)
        return Table.of(self.coarse.beside(later.coarse), exact, most)


@dataclass
class Found:
    """What a pass has found in one part, or in all the parts so far."""

    rows: int = 0
    tables: dict[Order, Table] = field(default_factory=dict)
    unsorted: dict[Order, list[Cells]] = field(default_factory=dict)
    """The rows themselves, where there is room for them all. They are sorted once, at the end of the pass."""
    labels: dict[str, pa.Array] = field(default_factory=dict)

    def pop(self, order: Order) -> Cells:
        """Return the finest cells that have been found for an order, and forget them."""
        if order in self.unsorted:
            return Cells.together(self.unsorted.pop(order)).by_distinct_key()
        table = self.tables.pop(order)
        return table.coarse if table.exact is None else table.exact


class _WeightedRows:
    """The rows of a part that have weight. They have not been validated yet: the tally does that."""

    def __init__(self, job: Job, bands: Bands, part: Part) -> None:
        self.job, self.bands, self.part = job, bands, part
        self._kept = slice(None) if part.weight.min() > 0 else np.flatnonzero(part.weight > 0)
        self._losses: dict[str, Array] = {}
        self._levels: dict[str, Integers] = {}

    @cached_property
    def _actuals(self) -> tuple[Array, ...]:
        """Return the weighted actuals and, if any is negative, the sizes of those that are."""
        weighted = (self.part.weight * self.part.actual)[self._kept]
        return (weighted, np.maximum(-weighted, 0)) if (weighted < 0).any() else (weighted,)

    def cells(self, order: Order, request: Request) -> Cells:
        values = self._values(order)[self._kept]
        levels = None if order.by is None else self._levels_of(order.by)
        sums = self.part.weight[self._kept], np.ones(len(values)), *(self._actuals if request.with_actuals else ())
        if order.column:  # a blank is a level of its own, and in no band
            known = ~np.isnan(values)
            values, sums = values[known], tuple(line[known] for line in sums)
        return request.cells(values, levels, sums)

    def _values(self, order: Order) -> Array:
        plan, predicted = self.job.plan, self.part.predicted
        if order.column:
            return columns.values(self.part.table, order.column)
        if order.figure == "ratio":
            baseline = plan.model_names.index(plan.settings.baseline or "")
            return ratio_to_baseline(predicted[order.model], predicted[baseline])
        if order.figure == "prediction":
            return predicted[order.model]
        if order.measure not in self._losses:
            self._losses[order.measure] = plan.settings.measures[order.measure].losses(self.part.rows(plan))
        return self._losses[order.measure][order.model]

    def _levels_of(self, by: str) -> Integers:
        if by not in self._levels:
            codes, labels = segment_codes(self.part, self.job.plan.segments[by])
            self._levels[by] = places_among(labels, self.bands.levels[by])[codes[self._kept]]
        return self._levels[by]


class _Task(NamedTuple):
    """What the workers do with each part in one pass."""

    job: Job
    bands: Bands
    requests: Mapping[Order, Request]
    listed: Sequence[str]
    """The segments whose levels are wanted."""
    inexact: set[Order]
    """The orders known to have too many values. Threads see it grow, which saves them work and changes no result."""

    def look_at(self, part: Part) -> Found:
        found = Found(len(part))
        if not len(part):
            return found
        with np.errstate(all="ignore"):
            rows = _WeightedRows(self.job, self.bands, part)
            for order, request in self.requests.items():
                cells = rows.cells(order, request)
                if request.has_room_for_every_row:
                    found.unsorted[order] = [cells]
                else:
                    found.tables[order] = Table.of(cells, None if order in self.inexact else cells, request.most_cells)
        found.labels = {by: segment_codes(part, self.job.plan.segments[by])[1] for by in self.listed}
        return found


@dataclass
class Passes:
    """Passes over a job's parts, which note the levels that they find in `bands`."""

    job: Job
    bands: Bands
    parts: Stream
    workers: Workers
    rows: int | None = None
    """The number of rows, once a pass has counted them."""

    def finish(self, searches: dict[Order, Search], listed: Sequence[str] = ()) -> Iterator[Order]:
        """Take each search out of the dict as it is finished, and yield its order. Also list some segments' levels."""
        while (searches or listed) and self.rows != 0:
            requests = self._next_requests(searches)
            found = self._one_pass(requests, listed)
            self.rows, listed = found.rows, ()
            self.bands.levels |= {by: labels.sort() for by, labels in found.labels.items()}
            for order in [*found.tables, *found.unsorted]:
                searches[order].answer(requests[order], found.pop(order))
                if searches[order].is_done:
                    del searches[order]
                    yield order

    def _next_requests(self, searches: Mapping[Order, Search]) -> dict[Order, Request]:
        """Return as many requests as fit in memory together."""
        requests, room = {}, MOST_CELLS_IN_A_PASS
        for order, search in searches.items():
            room -= min(search.most_cells, self.rows or search.most_cells)
            if room < 0:
                break
            requests[order] = search.request()
        return requests

    def _one_pass(self, requests: Mapping[Order, Request], listed: Sequence[str]) -> Found:
        total, task = Found(), _Task(self.job, self.bands, requests, listed, set())
        for found in self.parts.map(task.look_at, self.workers):
            total.rows += found.rows
            for order, pieces in found.unsorted.items():
                total.unsorted.setdefault(order, []).extend(pieces)
            for order, table in found.tables.items():
                earlier = total.tables.get(order)
                total.tables[order] = table if earlier is None else earlier.merged(table, requests[order].most_cells)
                if total.tables[order].exact is None:
                    task.inexact.add(order)
            for by, labels in found.labels.items():
                known = total.labels.get(by, labels[:0])
                total.labels[by] = pc.unique(pa.concat_arrays([known, labels.fill_null(BLANK)]))
            refuse_many_levels(self.job.plan, {by: len(labels) for by, labels in total.labels.items()})
        return total
