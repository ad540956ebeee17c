"""What the intervals of many ratios need, under the config's view of which rows move together."""

from dataclasses import dataclass, field

import numpy as np

from costeval.arrays import Array, Integers
from costeval.scoring.accumulators import groups, ratio_powers
from costeval.scoring.accumulators.base import ScoredPart
from costeval.scoring.accumulators.groups import UnitKind, Units
from costeval.scoring.accumulators.ratio_powers import RatioPowers

MOST_RATIOS = 1 << 16
"""With more ratios than this, as a segment of very many levels has, none gets an interval."""
_MOST_UNITS = 4096
_MOST_UNIT_SUMS = 1 << 21


@dataclass
class RatioEvidence:
    """The sums behind a row of ratios, each of which is Σ numerator / Σ denominator over some of the rows."""

    count: int
    powers: Array | None = None
    """For independent rows, the table of a `RatioPowers`."""
    units: dict[UnitKind, Units] = field(default_factory=dict)
    """Each period's and each cluster's numerators, followed by its denominators."""

    def merge(self, later: "RatioEvidence") -> None:
        if self.powers is not None and later.powers is not None:
            self.powers += later.powers
        for kind, units in later.units.items():
            self.units[kind].add(units)


class EvidenceBuilder:
    """Fills in one part's evidence, a block of ratios at a time."""

    def __init__(self, scored: ScoredPart, count: int) -> None:
        self.evidence = RatioEvidence(count)
        self._unit_codes: dict[UnitKind, Integers] = {}
        self._filled = 0
        if count > MOST_RATIOS:
            return
        if scored.plan.settings.independent:
            self.evidence.powers = np.empty((count, ratio_powers.WIDTH))
        most = min(_MOST_UNITS, _MOST_UNIT_SUMS // count)
        for kind, (units, codes) in groups.units_of(scored.plan, scored.part, 2 * count, most).items():
            self.evidence.units[kind], self._unit_codes[kind] = units, codes

    def add(self, numerator: Array, denominator: Array, codes: Integers, size: int) -> None:
        """Add the next `size` ratios. `codes` says to which of them each row belongs."""
        evidence, block = self.evidence, slice(self._filled, self._filled + size)
        self._filled += size
        if evidence.powers is not None:
            evidence.powers[block] = RatioPowers.of(numerator, denominator, codes, size).table
        for kind, units in evidence.units.items():
            places = self._unit_codes[kind] * size + codes
            for side, line in zip(np.split(units.sums, 2, axis=1), (numerator, denominator), strict=True):
                side[:, block] = np.bincount(places, line, len(side) * size).reshape(-1, size)
