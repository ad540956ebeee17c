"""Which rows each fit may learn from, and which fit predicts each row."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from costeval.arrays import Array, Integers, Mask
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.keys import hashes, mix
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.fitting.descent import SLICES

FOLDS = 10
Basis = Literal["periods", "clusters", "rows"]


def basis_of(plan: Plan) -> Basis | None:
    """Return what the folds are made of, or None if the config does not say how the rows relate."""
    if plan.time:
        return "periods"
    if plan.cluster:
        return "clusters"
    return "rows" if plan.settings.independent else None


def _positions(plan: Plan, part: Part) -> Array:
    """Return each row's time or else a number that looks random, and that a cluster's rows share."""
    if plan.time:
        return columns.values(part.table, plan.time)
    identity = [plan.cluster] if plan.cluster else plan.sum_by or plan.key or [MAIN_PLACE]
    return (mix(hashes(part.table, identity)) >> np.uint64(11)).astype(float)


@dataclass(frozen=True)
class Folds:
    """The distinct positions, cut into ten equal runs, or into one run each if there are fewer than ten."""

    starts: Array
    """The first position of each fold but the first."""
    ends: Array
    """The last position of each fold but the last."""

    def __len__(self) -> int:
        return len(self.starts) + 1

    def predicting(self, plan: Plan, part: Part) -> Integers:
        """Return the fold whose fit predicts each row."""
        return self.known_at_origin(plan, part, _reached(self.starts, _positions(plan, part)))

    def known_at_origin(self, plan: Plan, part: Part, own: Integers) -> Integers:
        """Return each row's own fold or, if that learnt from periods after its origin, the latest that did not."""
        if plan.series.origin is None or plan.time is None:
            return own
        return np.minimum(own, _reached(self.ends, columns.values(part.table, plan.series.origin)))


class SampleFolds(NamedTuple):
    """The folds, and how the rows of the sample lie in them."""

    folds: Folds
    training: Mask
    """The rows that each fold is fitted to, and last of all every row that has weight."""
    predicting: Integers
    slices: Integers
    """Slices are like folds, but thinner."""

    @classmethod
    def of(cls, plan: Plan, sample: Part) -> "SampleFolds":
        distinct, ranks = np.unique(_positions(plan, sample), return_inverse=True)
        count = min(FOLDS, len(distinct))
        firsts = np.arange(1, count) * len(distinct) // count
        folds = Folds(distinct[firsts], distinct[firsts - 1])
        own, each = _reached(firsts, ranks), np.arange(count + 1)[:, None]
        training = (own < each if plan.time else own != each) & (sample.weight > 0)
        return cls(folds, training, folds.known_at_origin(plan, sample, own), ranks * SLICES // len(distinct))


def _reached(marks: Array | Integers, positions: Array | Integers) -> Integers:
    """Return how many of a few marks each position is at or past. This is several times quicker than bisection."""
    found = np.zeros(len(positions), np.uint8)
    for mark in marks:
        found += (positions >= mark).view(np.uint8)
    return found.astype(np.int64)
