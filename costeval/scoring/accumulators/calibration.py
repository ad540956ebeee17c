"""Actual against predicted, by bands of each model's own predictions and by the levels of the segments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from costeval.arrays import Array
from costeval.scoring.accumulators.base import Accumulator, ScoredPart
from costeval.scoring.accumulators.groups import segment_codes, summed_by
from costeval.scoring.accumulators.ratio_evidence import EvidenceBuilder, RatioEvidence
from costeval.scoring.bands import Edges, band_codes, ratio_to_baseline
from costeval.scoring.levels import places_among


class BandFigures(NamedTuple):
    """A figure for each band. All but the rows are summed with the weights."""

    rows: Array
    weight: Array
    actual: Array
    predicted: Array


@dataclass
class BandSums:
    """The bands of several models, one model after another."""

    figures: BandFigures
    baseline: Array
    """The baseline's weighted predictions, where the bands are of the ratio to it. Otherwise it is empty."""
    evidence: RatioEvidence
    """For the interval of each band's mean of actual − predicted."""

    @classmethod
    def of(
        cls, scored: ScoredPart, edges: Mapping[int, Edges], banded: Callable[[Array], Array], baseline: Array | None
    ) -> Self:
        """`banded` turns a model's predictions into the figure that the edges cut."""
        part, sizes = scored.part, scored.part.counted(scored.plan)
        builder = EvidenceBuilder(scored, sum(len(own) + 1 for own in edges.values()))
        actual, blocks, of_baseline = part.weight * part.actual, [], [np.empty(0)]
        for model, own in sorted(edges.items()):
            codes, count = band_codes(banded(part.predicted[model]), own), len(own) + 1
            predicted = part.weight * part.predicted[model]
            blocks.append([summed_by(codes, line, count) for line in (sizes, part.weight, actual, predicted)])
            if baseline is not None:
                of_baseline.append(summed_by(codes, part.weight * baseline, count))
            builder.add(actual - predicted, part.weight, codes, count)
        return cls(BandFigures(*np.concatenate(blocks, axis=1)), np.concatenate(of_baseline), builder.evidence)

    def merge(self, later: "BandSums") -> None:
        self.figures = BandFigures(*np.add(self.figures, later.figures))
        self.baseline += later.baseline
        self.evidence.merge(later.evidence)


@dataclass
class CalibrationSums(Accumulator):
    by_prediction: BandSums
    by_ratio: BandSums | None
    segments: dict[str, RatioEvidence]
    """For the interval of Σ (actual − predicted) / Σ predicted: by model, and then by the levels in the job's bands."""

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        plan, bands = scored.plan, scored.job.bands
        if bands is None or not bands.prediction_edges:
            return None
        by_ratio = None
        if bands.ratio_edges:
            baseline = scored.part.predicted[plan.model_names.index(plan.settings.baseline or "")]
            by_ratio = BandSums.of(scored, bands.ratio_edges, lambda line: ratio_to_baseline(line, baseline), baseline)
        segments = {name: _by_level(scored, name) for name in plan.segments}
        return cls(BandSums.of(scored, bands.prediction_edges, np.asarray, None), by_ratio, segments)

    def merge(self, later: Self) -> None:
        self.by_prediction.merge(later.by_prediction)
        if self.by_ratio and later.by_ratio:
            self.by_ratio.merge(later.by_ratio)
        for name, evidence in later.segments.items():
            self.segments[name].merge(evidence)


def _by_level(scored: ScoredPart, name: str) -> RatioEvidence:
    assert scored.job.bands
    part, levels = scored.part, scored.job.bands.levels[name]
    builder = EvidenceBuilder(scored, len(levels) * len(part.predicted))
    if builder.evidence.powers is not None or builder.evidence.units:
        codes, labels = segment_codes(part, scored.plan.segments[name])
        codes = places_among(labels, levels)[codes]
        for predicted in part.predicted:
            builder.add(part.weight * (part.actual - predicted), part.weight * predicted, codes, len(levels))
    return builder.evidence
