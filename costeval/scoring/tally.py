"""One pure function from a part to its tally."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from costeval.data import overflowing, unscorable
from costeval.data.model.part import Part
from costeval.data.model.row_counts import RowCounts
from costeval.data.model.violations import UNSCORABLE, Violation, first_of
from costeval.scoring import ledger
from costeval.scoring.accumulators.actual_spread import ActualSpread
from costeval.scoring.accumulators.base import Accumulator, ScoredPart, Sums
from costeval.scoring.accumulators.calibration import CalibrationSums
from costeval.scoring.accumulators.decisions import DecisionSums
from costeval.scoring.accumulators.decisive_rows import DecisiveRows
from costeval.scoring.accumulators.distributions import ChartCells
from costeval.scoring.accumulators.dropped_levels import DroppedLevels
from costeval.scoring.accumulators.evidence import Balance, Growth, Logarithms, Ranges
from costeval.scoring.accumulators.excerpts import AllRows, Costliest, Sample
from costeval.scoring.accumulators.fallbacks import FallbackSums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.moments import Moments
from costeval.scoring.accumulators.quantiles import QuantileSums
from costeval.scoring.accumulators.search_sample import SearchSample
from costeval.scoring.accumulators.time_span import TimeSpan
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job, Layer

TOTALS: tuple[type[Accumulator], ...] = (WeightSums, LossSums)
"""What every job keeps. The other accumulators may use these, and can rely on every loss being finite."""
ACCUMULATORS: tuple[type[Accumulator], ...] = (
    Moments,
    TimeSpan,
    FallbackSums,
    QuantileSums,
    Sample,
    Costliest,
    AllRows,
    Ranges,
    Growth,
    Logarithms,
    Balance,
    DecisiveRows,
    ActualSpread,
    DecisionSums,
    CalibrationSums,
    ChartCells,
    SearchSample,
)


@dataclass
class Tally:
    counts: RowCounts
    sums: Sums | None = None
    """None for a part that has nothing to keep, or that breaks a rule."""
    ledger: list[pa.Table] = field(default_factory=list)


def tally(job: Job, part: Part) -> Tally:
    """Validate a part, and reduce it to its accumulators."""
    counts, scored = part.counts, ScoredPart(job, part)
    if len(part):
        with np.errstate(all="ignore"):
            violation = _accumulate(scored)
        if violation:
            counts.violation = first_of(counts.violation, violation)
            return Tally(counts)
        counts.rows["scored"] += len(part) if part.sizes is None else int(part.sizes.sum())
    _keep(scored, (DroppedLevels,))
    found = Tally(counts, scored.sums if scored.sums.kept else None)
    if job.ledger and counts.violation is None:
        losses = {name: scored.losses(Layer(name)) for name in job.plan.settings.measures if len(part)}
        found.ledger = ledger.entries(job.plan, part, losses)
    return found


def _accumulate(scored: ScoredPart) -> Violation | None:
    """Fill in the part's sums, or return the rule that keeps it from being scored."""
    if violation := unscorable(scored.plan, scored.part, scored.rows):
        return violation
    _keep(scored, TOTALS)
    for index, layer in enumerate(scored.job.layers):
        if not np.isfinite(scored.sums[LossSums].under_and_over(layer)).all():
            order = (UNSCORABLE + 1, index)
            if violation := overflowing(scored.plan, scored.part, layer.measure, scored.losses(layer), order):
                return violation
    _keep(scored, ACCUMULATORS)
    return None


def _keep(scored: ScoredPart, kinds: tuple[type[Accumulator], ...]) -> None:
    for kind in kinds:
        if (found := kind.of(scored)) is not None:
            scored.sums.kept[kind] = found
