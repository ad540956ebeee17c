"""The rows on which improvements are looked for."""

from dataclasses import dataclass
from typing import Self

from costeval.fitting.sample import Sample
from costeval.scoring.accumulators.base import Accumulator, ScoredPart


@dataclass
class SearchSample(Accumulator):
    sample: Sample

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        sampler = scored.job.fits.search_sampler if scored.job.fits else None
        return cls(sampler.take(scored.part)) if sampler else None

    def merge(self, later: Self) -> None:
        self.sample.merge(later.sample)
