"""The few rows that the report shows: a fixed sample, and each model's costliest."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, whole
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.keys import mix
from costeval.data.model.part import Part
from costeval.scoring.accumulators.base import Accumulator, ScoredPart, Sums

SAMPLE_ROWS = 5000


def costliest_count(models: int) -> int:
    """How many rows are kept for each model."""
    return 10 if models <= 200 else 2


def _highest(scores: Array, places: Any, count: int) -> Any:
    """The rows among the `count` highest of any line. Of equal scores the earlier place wins, whatever the order."""
    chosen = []
    for line in scores:
        rows = np.arange(len(line))
        if len(line) > 32 * count:  # every eighth row gives a floor that few rows reach
            rows = np.flatnonzero(line >= np.partition(line[::8], -count)[-count])
        if len(rows) > count:
            floor = np.partition(line[rows], -count)[-count]
            above, level = rows[line[rows] > floor], rows[line[rows] == floor]
            rows = np.r_[above, level[np.argsort(places[level], kind="stable")[: count - len(above)]]]
        chosen.append(rows)
    rows = np.unique(np.concatenate(chosen))
    return rows[np.argsort(places[rows], kind="stable")]


def _places(table: pa.Table) -> Any:
    return whole(table[MAIN_PLACE]).to_numpy()


@dataclass
class Excerpt(Accumulator):
    """Rows in the order of their files, kept for having the highest scores."""

    table: pa.Table
    scores: Array
    count: int

    @classmethod
    def highest(cls, part: Part, scores: Array, count: int) -> Self:
        """Keep the rows that are among the `count` highest of any line of scores."""
        rows = _highest(scores, _places(part.table), count)
        return cls(columns.without_dictionaries(part.flat(rows)), scores[:, rows], count)

    def merge(self, later: Self) -> None:
        table, scores = columns.stacked([self.table, later.table]), np.hstack([self.scores, later.scores])
        rows = _highest(scores, _places(table), self.count)
        self.table, self.scores = table.take(rows), scores[:, rows]

    def part(self) -> Part:
        return Part.from_flat(self.table)


def random_draws(part: Part) -> Array:
    """Return a number for each row that looks random, and depends on the row's place alone."""
    return (mix(mix(_places(part.table))) >> np.uint64(11)).astype(float)


class Sample(Excerpt):
    """A few thousand rows, drawn evenly and always the same."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.job.excerpts:
            return None
        count = min(SAMPLE_ROWS, 100 * SAMPLE_ROWS // len(scored.plan.models))
        return cls.highest(scored.part, random_draws(scored.part)[None], count)


class Costliest(Excerpt):
    """Each model's costliest rows under the ranking measure."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.job.excerpts:
            return None
        weighted = scored.losses(scored.job.ranking_layer) * scored.part.weight
        return cls.highest(scored.part, weighted, costliest_count(len(weighted)))


@dataclass
class AllRows(Accumulator):
    """Every scored row, for the workpaper. It is the one accumulator that grows, and a pass before it sets a limit."""

    tables: list[pa.Table]

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        is_wanted = "workpaper" in scored.plan.settings.outputs
        return cls([columns.without_dictionaries(scored.part.flat())]) if is_wanted else None

    def merge(self, later: Self) -> None:
        self.tables += later.tables

    def part(self) -> Part:
        table = columns.stacked(self.tables)
        return Part.from_flat(table.take(np.argsort(_places(table), kind="stable")))


def excerpts_of(sums: Sums) -> tuple[Part | None, Part | None]:
    """Return the sample and the costliest rows, if the job kept them."""
    sample, costliest = sums.get(Sample), sums.get(Costliest)
    return (sample.part(), costliest.part()) if sample and costliest else (None, None)
