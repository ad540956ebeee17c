"""Every measure within each level of each segment, and the levels in which the overall leader is not first."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from costeval.analysis.calibration import Ends, credible, ratio_ends
from costeval.analysis.level_order import natural_order, text_order
from costeval.analysis.results.breakdown import ActualAndExpected, Segment, Upset
from costeval.analysis.scores import numbers, ranks, values
from costeval.analysis.statistics import level_statistics
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.expressions import calendar
from costeval.measures.series_metrics import SeriesAverage
from costeval.scoring.accumulators.calibration import BandFigures, CalibrationSums
from costeval.scoring.accumulators.losses import GroupSums, LossSums
from costeval.scoring.bands import Bands, bands_between
from costeval.scoring.job import Layer
from costeval.scoring.levels import BLANK, places_among
from costeval.tuning import without_garbage_collection


class _RankedUpset(NamedTuple):
    lost: float
    """The leader's summed loss in the level, less the winner's."""
    upset: Upset


@without_garbage_collection()
def segments(tallied: Tallied, leaders: list[int]) -> tuple[list[Segment], list[Upset]]:
    """Return every level's records, and the levels in which none of the overall leaders is first, the worst first."""
    tables = [_SegmentTable(tallied, by) for by in tallied.plan.segments]
    upsets = sorted((upset for table in tables for upset in table.upsets(leaders)), key=lambda upset: -upset.lost)
    return [record for table in tables for record in table.records()], [ranked.upset for ranked in upsets]


class _SegmentTable:
    """One segment's sums, with its levels in order. Its arrays are (levels, models)."""

    def __init__(self, tallied: Tallied, by: str) -> None:
        self.tallied, self.by = tallied, by
        self.bands, self.axes = tallied.job.bands or Bands(), tallied.plan.segment_axes[by]
        levels = tallied.sums[LossSums].segments[by]
        named, table = levels.labels.fill_null(BLANK).dictionary_encode(), levels.sums
        if len(named.dictionary) < len(named):  # a label that reads "(blank)" is the same level as a blank
            table = np.zeros((len(named.dictionary), table.shape[1]))
            np.add.at(table, named.indices.to_numpy(), levels.sums)
        labels = named.dictionary.to_pylist()
        order = text_order(labels) if tallied.job.format == 1 else natural_order(labels, self.axes, self.bands)
        self.labels: list[str] = [labels[index] for index in order]
        self.sums = GroupSums(tallied.job.layers, table[order])
        self.values = {name: self._values(name) for name in tallied.settings.measures}
        self.ranking = self.values[tallied.settings.ranked_by]
        self.rank = np.where(np.isnan(self.ranking), 0, ranks(self.ranking))

    def _values(self, name: str) -> Array:
        job, settings = self.tallied.job, self.tallied.settings
        if settings.measures[name].adds_up:
            return values(settings, name, self.sums.by_layer, self.sums.weight[:, None])
        return level_statistics(job, self.tallied.sums, name, self.sums.of(Layer(name)), self.by, self.labels)

    @cached_property
    def _totals(self) -> Array:
        return self.sums.of(self.tallied.job.ranking_layer)

    def records(self) -> list[Segment]:
        """Return a record for each level and model."""
        names, models = list(self.values), self.tallied.plan.model_names
        cells = numbers(np.stack(list(self.values.values()), axis=2))
        levels = zip(self.labels, self.sums.rows.tolist(), self.sums.weight.tolist(), strict=True)
        records: list[Segment] = [
            {"by": self.by, "level": label, "model": model, "rows": int(rows), "weight": weight,
             "rank": rank or None, "values": dict(zip(names, own, strict=False))}
            for (label, rows, weight), level_ranks, level in zip(levels, self.rank.tolist(), cells, strict=True)
            for model, rank, own in zip(models, level_ranks, level, strict=True)
        ]  # fmt: skip
        if self.tallied.job.format > 1:
            for record, total in zip(records, self._totals.ravel().tolist(), strict=True):
                if math.isfinite(total):  # a ratio that is averaged by series may be undefined in a level
                    record["total"] = total
            self._add_band_ends(records)
            for record, found in zip(records, self._actual_and_expected(), strict=False):
                record["actual_to_expected"] = found
        return records

    def _add_band_ends(self, records: list[Segment]) -> None:
        axis = self.axes[0]
        if len(self.axes) > 1 or not axis.is_banded:
            return
        is_date = axis.column.kind == "date"
        bands = {band.label(is_date): band for band in bands_between(self.bands.edges_of(axis))}
        for record in records:
            if record["level"] in bands:
                record["from"], record["to"] = (
                    calendar.to_text(edge) if is_date and edge is not None else edge for edge in bands[record["level"]]
                )

    def _actual_and_expected(self) -> Iterator[ActualAndExpected]:
        """Yield the two totals and the interval of their ratio for each level and model, if the job kept them."""
        tallied, name = self.tallied, "actual_to_expected"
        calibration = tallied.sums.get(CalibrationSums)
        if calibration is None or isinstance(tallied.settings.measures[name], SeriesAverage):
            return
        expected = self.sums.of(Layer(name, is_base=True))
        actual = self.sums.of(Layer(name)) + expected
        places = places_among(pa.array(self.labels, pa.string()), self.bands.levels[self.by])
        gaps = ratio_ends(tallied, calibration.segments[self.by])
        ends = Ends(*(1 + end.reshape(expected.shape[1], -1).T[places] for end in gaps))
        ends = credible(tallied, ends, BandFigures(self.sums.rows, self.sums.weight[:, None], actual, expected))
        for own_actual, own_expected, low, high in zip(
            *(numbers(figures.ravel()) for figures in (actual, expected, *ends)), strict=True
        ):
            yield ActualAndExpected(actual=own_actual, expected=own_expected, low=low, high=high)

    def upsets(self, leaders: list[int]) -> Iterator[_RankedUpset]:
        models = self.tallied.plan.model_names
        for level in np.flatnonzero((self.rank[:, leaders] > 1).all(axis=1)).tolist():
            ranking, totals = self.ranking[level], self._totals[level]
            leader, winner = leaders[int(ranking[leaders].argmin())], int(self.rank[level].argmin())
            upset = Upset(
                by=self.by,
                level=self.labels[level],
                leader=models[leader],
                winner=models[winner],
                difference=float(ranking[leader] - ranking[winner]),
                weight=float(self.sums.weight[level]),
            )
            yield _RankedUpset(totals[leader] - totals[winner], upset)
