"""What the doubts need to know about the rows."""

from costeval.scoring.accumulators.base import Accumulator

EVIDENCE: tuple[type[Accumulator], ...] = ()
