"""The rows on which improvements are looked for."""

from costeval.scoring.accumulators.base import Accumulator

SEARCH: tuple[type[Accumulator], ...] = ()
