"""How the predictions and errors are distributed."""

from costeval.scoring.accumulators.base import Accumulator

DISTRIBUTIONS: tuple[type[Accumulator], ...] = ()
