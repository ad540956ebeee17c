"""The few rows that the report shows: a fixed sample, and each model's costliest."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from costeval.arrays import Array, Integers, whole
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.keys import mix
from costeval.data.model.part import Part
from costeval.scoring.accumulators.base import Accumulator, ScoredPart, Sums

SAMPLE_ROWS = 5000
_SAMPLE_PREDICTIONS = 100 * SAMPLE_ROWS
"""With very many models the sample has fewer rows, so that it holds no more predictions than this."""


def costliest_count(models: int) -> int:
    """Return how many of its costliest rows are kept for each model."""
    return 10 if models <= 200 else 2


def _highest(scores: Array, places: Integers, count: int) -> Integers:
    """Return the rows that are among the `count` highest of any line of scores, in the order of their places."""
    rows = np.unique(np.concatenate([_highest_in_line(line, places, count) for line in scores]))
    return rows[np.argsort(places[rows], kind="stable")]


def _highest_in_line(line: Array, places: Integers, count: int) -> Integers:
    """Return the rows with the highest scores. Of equal scores the earlier place wins, whatever the rows' order."""
    if len(line) > 32 * count:  # every eighth row gives a floor that few rows reach
        rows = np.flatnonzero(line >= np.partition(line[::8], -count)[-count])
    else:
        rows = np.arange(len(line))
    if len(rows) <= count:
        return rows
    floor = np.partition(line[rows], -count)[-count]
    above, tied = rows[line[rows] > floor], rows[line[rows] == floor]
    earliest_tied = tied[np.argsort(places[tied], kind="stable")[: count - len(above)]]
    return np.concatenate([above, earliest_tied])


def _places(table: pa.Table) -> Integers:
    return whole(table[MAIN_PLACE]).to_numpy()


@dataclass
class Excerpt(Accumulator):
    """Rows in the order of their files, kept for having the highest scores."""

    table: pa.Table
    scores: Array
    """One or more lines, each with a score for every row."""
    count: int
    """How many rows are kept for each line."""

    @classmethod
    def highest(cls, part: Part, scores: Array, count: int) -> Self:
        """Keep the rows that are among the `count` highest of any line of scores."""
        rows = _highest(scores, _places(part.table), count)
        return cls(columns.without_dictionaries(part.flat(rows)), scores[:, rows], count)

    def merge(self, later: Self) -> None:
        table = columns.stacked([self.table, later.table])
        scores = np.hstack([self.scores, later.scores])
        rows = _highest(scores, _places(table), self.count)
        self.table, self.scores = table.take(rows), scores[:, rows]

    def part(self) -> Part:
        """Return the kept rows as a part."""
        return Part.from_flat(self.table)


def random_draws(part: Part) -> Array:
    """Return a number for each row that looks random, and depends on the row's place alone."""
    return (mix(mix(_places(part.table))) >> np.uint64(11)).astype(float)  # a double holds 53 bits


class Sample(Excerpt):
    """A few thousand rows, drawn evenly and always the same."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        if not scored.job.excerpts:
            return None
        count = min(SAMPLE_ROWS, _SAMPLE_PREDICTIONS // len(scored.plan.models))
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
        if "workpaper" not in scored.plan.settings.outputs:
            return None
        return cls([columns.without_dictionaries(scored.part.flat())])

    def merge(self, later: Self) -> None:
        self.tables += later.tables

    def part(self) -> Part:
        """Return the rows as one part, in the order of their files."""
        table = columns.stacked(self.tables)
        return Part.from_flat(table.take(np.argsort(_places(table), kind="stable")))


def excerpts_of(sums: Sums) -> tuple[Part | None, Part | None]:
    """Return the sample and the costliest rows, if the job kept them."""
    sample, costliest = sums.get(Sample), sums.get(Costliest)
    return (sample.part(), costliest.part()) if sample and costliest else (None, None)
