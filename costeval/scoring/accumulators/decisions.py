"""The four outcomes of each decision, and what it would cost at other cut-offs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from costeval.arrays import Array
from costeval.measures.decision import Decision
from costeval.scoring.accumulators.base import Accumulator, ScoredPart

CUTOFFS = np.r_[0, [digit / 10**power for power in (5, 4, 3) for digit in range(1, 10)], np.arange(1, 101) / 100]
"""Every hundredth, with finer steps below the first, where the cut-offs for rare events lie."""


class CallSums(NamedTuple):
    """Each is by model, then by whether there was an event (0 or 1), and last by the axis that it names."""

    rows: Array
    weight: Array
    """By whether the row was flagged (0 or 1)."""
    stakes: Array
    """The weighted cost of a wrong call, by the last of the cut-offs that the prediction reaches."""
    at_stake: Array
    """The number of rows that make up each of those sums."""


@dataclass
class DecisionSums(Accumulator):
    costs: dict[str, CallSums]

    @classmethod
    def of(cls, scored: ScoredPart) -> Self | None:
        costs = scored.plan.settings.costs
        found = {name: _calls(scored, cost) for name, cost in costs.items() if isinstance(cost, Decision)}
        return cls(found) if found else None

    def merge(self, later: Self) -> None:
        for name, sums in later.costs.items():
            for own, more in zip(self.costs[name], sums, strict=True):
                own += more


def _calls(scored: ScoredPart, cost: Decision) -> CallSums:
    rows, weight = scored.rows, scored.part.weight
    shape, event = rows.predicted.shape, rows.actual.astype(np.int64)
    flagged, stakes, tolerance = (
        np.broadcast_to(np.asarray(lines), shape) for lines in (cost.flagged(rows), cost.stakes(rows), rows.tolerance)
    )
    found = CallSums(*(np.empty((shape[0], 2, size)) for size in (2, 2, len(CUTOFFS), len(CUTOFFS))))
    for model, predicted in enumerate(rows.predicted):
        calls = 2 * event + flagged[model].astype(np.int64)
        found.rows[model] = np.bincount(calls, minlength=4).reshape(2, 2)
        found.weight[model] = np.bincount(calls, weight, 4).reshape(2, 2)
        reached = np.searchsorted(CUTOFFS, predicted + tolerance[model], side="right") - 1
        places, weighted = len(CUTOFFS) * event + reached, weight * stakes[model]
        found.stakes[model] = np.bincount(places, weighted, 2 * len(CUTOFFS)).reshape(2, -1)
        found.at_stake[model] = np.bincount(places, weighted != 0, 2 * len(CUTOFFS)).reshape(2, -1)
    return found
