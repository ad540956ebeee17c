"""Each model's weighted losses, summed over all rows and by segment level, period and cluster."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from costeval.arrays import Array, Integers
from costeval.data.model.plan import Plan
from costeval.errors import DataError
from costeval.measures.series_metrics import SeriesAverage
from costeval.scoring.accumulators import groups
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.groups import Levels, UnitKind, Units
from costeval.scoring.engine import Target
from costeval.scoring.job import Layer

MOST_SEGMENT_FIGURES = 10_000_000
_ROWS, _WEIGHT, _FIRST_LAYER = range(3)


@dataclass(frozen=True)
class GroupSums:
    """The rows, weight and summed layers of some groups. They lie in one table, which the loops fill in one go."""

    layers: Sequence[Layer]
    table: Array

    @staticmethod
    def width(layers: Sequence[Layer], models: int) -> int:
        return _FIRST_LAYER + len(layers) * models

    @property
    def rows(self) -> Array:
        return self.table[:, _ROWS]

    @property
    def weight(self) -> Array:
        return self.table[:, _WEIGHT]

    def _span(self, layer: Layer) -> slice:
        models = (self.table.shape[1] - _FIRST_LAYER) // len(self.layers)
        start = _FIRST_LAYER + self.layers.index(layer) * models
        return slice(start, start + models)

    def of(self, layer: Layer) -> Array:
        """Return a layer's weighted sums, as (groups, models)."""
        return self.table[:, self._span(layer)]

    @property
    def by_layer(self) -> dict[Layer, Array]:
        return {layer: self.of(layer) for layer in self.layers}

    def target(self, codes: Integers, layer: Layer) -> Target:
        return Target(codes, self.table, self._span(layer).start)


@dataclass
class LossSums(Accumulator):
    """All the sums are one accumulator, because one loop over the losses fills them all."""

    layers: list[Layer]
    unit_layers: list[Layer]
    """Periods and clusters keep only the ranking measure's layers."""
    sides: Array
    """The overall sums, as (layers, models, under and over)."""
    segments: dict[str, Levels]
    units: dict[UnitKind, Units]

    @classmethod
    def of(cls, scored: ScoredPart) -> Self:
        job, plan, part, models = scored.job, scored.plan, scored.part, len(scored.plan.models)
        ranking = [layer for layer in job.layers if layer.measure == plan.settings.ranked_by]
        found = cls(job.layers, ranking, np.empty((len(job.layers), models, 2)), {}, {})
        coded = {name: groups.segment_codes(part, column_id) for name, column_id in plan.segments.items()}
        refuse_many_levels(plan, {name: len(labels) for name, (_, labels) in coded.items()})
        grouped: list[tuple[GroupSums, Integers]] = []
        for name, (codes, labels) in coded.items():
            found.segments[name] = Levels(labels, np.zeros((len(labels), GroupSums.width(job.layers, models))))
            grouped.append((found.by_segment(name), codes))
        for kind, (units, codes) in groups.units_of(plan, part, GroupSums.width(ranking, models)).items():
            found.units[kind] = units
            grouped.append((found.by_unit(kind), codes))
        for sums, codes in grouped:
            sums.rows[:] = np.bincount(codes, part.counted(plan), len(sums.table))
            sums.weight[:] = np.bincount(codes, part.weight, len(sums.table))
        by_segment, by_unit = grouped[: len(coded)], grouped[len(coded) :]
        for index, layer in enumerate(job.layers):
            is_averaged = isinstance(plan.settings.measures[layer.measure], SeriesAverage)
            filled = by_unit if is_averaged else grouped
            found.sides[index] = _add_up(
                scored, layer, [own.target(codes, layer) for own, codes in filled if layer in own.layers]
            )
        for sums, codes in by_segment if plan.settings.averages_by_series else ():
            _average_within_levels(scored, sums, codes)
        return found

    def merge(self, later: Self) -> None:
        self.sides += later.sides
        for name, levels in later.segments.items():
            self.segments[name].add(levels)
        for kind, units in later.units.items():
            self.units[kind].add(units)

    def under_and_over(self, layer: Layer) -> Array:
        """Return a layer's sums over all rows, as (models, under and over)."""
        return self.sides[self.layers.index(layer)]

    def total(self, layer: Layer) -> Array:
        """Return a layer's sum over all rows, for each model."""
        return self.under_and_over(layer).sum(axis=1)

    def by_segment(self, name: str) -> GroupSums:
        return GroupSums(self.layers, self.segments[name].sums)

    def by_unit(self, kind: UnitKind) -> GroupSums:
        return GroupSums(self.unit_layers, self.units[kind].sums)


def _add_up(scored: ScoredPart, layer: Layer, targets: list[Target]) -> Array:
    """Add a layer to the targets, and return its sums as (models, under and over)."""
    rows, weight = scored.rows, scored.part.weight
    sides = scored.job.engine.add_up(scored.losses(layer), rows.gap, weight, targets)
    if not layer.is_base and (losses := scored.plan.settings.measures[layer.measure].under_losses(rows)) is not None:
        under = np.minimum(losses @ weight, sides.sum(axis=1))
        sides = np.column_stack([under, sides.sum(axis=1) - under])
    return sides


def _average_within_levels(scored: ScoredPart, sums: GroupSums, codes: Integers) -> None:
    """Fill in a segment's sums for the metrics that are averaged by series, whose groups each level splits."""
    assert scored.rows.series
    rows = replace(scored.rows, series=scored.rows.series.within(codes))
    for layer in sums.layers:
        if isinstance(measure := scored.plan.settings.measures[layer.measure], SeriesAverage):
            losses = measure.base(rows) if layer.is_base else measure.losses(rows)
            scored.job.engine.add_up(losses, rows.gap, scored.part.weight, [sums.target(codes, layer)])


def refuse_many_levels(plan: Plan, levels: dict[str, int]) -> None:
    models, measures = len(plan.models), len(plan.settings.measures)
    if sum(levels.values()) * models * measures > MOST_SEGMENT_FIGURES:
        name = max(levels, key=levels.__getitem__)
        raise DataError(
            f'Segment "{name}" has {levels[name]:,} levels or more. With {models} models and {measures} measures, that '
            f"passes the limit of 10 million segment figures.\nUse coarser `segments`, or fewer models or measures."
        )
