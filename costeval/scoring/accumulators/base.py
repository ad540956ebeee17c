"""What an accumulator is, what it is given, and the set of them that a tally holds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np

from costeval.arrays import Array
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.measures.rows import Rows
from costeval.scoring.job import Job, Layer


class Accumulator(ABC):
    """One thing that the tally keeps. Its size must not follow the number of rows."""

    @classmethod
    @abstractmethod
    def of(cls, scored: "ScoredPart") -> Self | None:
        """Work it out for one part, or return None if the job has no use for it."""

    @abstractmethod
    def merge(self, later: Self) -> None:
        """Take in the same thing for the next part."""


Kept = TypeVar("Kept", bound=Accumulator)


@dataclass
class Sums:
    """The accumulators of one part, or of all the parts so far, by their class."""

    kept: dict[type[Accumulator], Accumulator] = field(default_factory=dict)

    def __getitem__(self, kind: type[Kept]) -> Kept:
        return cast(Kept, self.kept[kind])

    def get(self, kind: type[Kept]) -> Kept | None:
        return cast(Kept | None, self.kept.get(kind))

    def merge(self, later: "Sums") -> None:
        for kind, accumulator in later.kept.items():
            if self.kept.setdefault(kind, accumulator) is not accumulator:
                self.kept[kind].merge(accumulator)


class ScoredPart:
    """A part that has at least one row, with what its accumulators share."""

    def __init__(self, job: Job, part: Part) -> None:
        self.job, self.part = job, part
        self.sums = Sums()
        """The accumulators that have been worked out so far, which later ones may use."""
        self._losses: dict[Layer, Array] = {}

    @property
    def plan(self) -> Plan:
        return self.job.plan

    @cached_property
    def rows(self) -> Rows:
        return self.part.rows(self.plan, self.job.engine.apply)

    def losses(self, layer: Layer) -> Array:
        """Return a layer's figure for each model and row, before weighting.

        Under the compiled engine this may be a formula that has not been worked out yet; `np.asarray` works it out.
        Only the layers that will be asked for again are held on to.
        """
        if layer in self._losses:
            return self._losses[layer]
        job, measure = self.job, self.plan.settings.measures[layer.measure]
        losses = measure.base(self.rows) if layer.is_base else measure.losses(self.rows)
        is_ranking = layer == job.ranking_layer
        if not layer.is_base and (job.ledger or (is_ranking and job.excerpts)):
            losses = self._losses[layer] = np.asarray(losses)
        elif is_ranking:
            self._losses[layer] = losses
        return losses
