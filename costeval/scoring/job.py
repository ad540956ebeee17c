"""What every worker is told about the scoring: the plan, and what the run wants kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from costeval.data.model.plan import Plan
from costeval.fitting.fits import Fits
from costeval.scoring.bands import Bands
from costeval.scoring.engine import NUMPY, Engine


class Layer(NamedTuple):
    """Something that is summed for every model: a measure's loss, or the base that a ratio divides it by."""

    measure: str
    is_base: bool = False


@dataclass(frozen=True)
class Job:
    plan: Plan
    compiled: bool = False
    excerpts: bool = False
    """Whether to keep the few rows that the report shows."""
    ledger: bool = False
    format: Literal[1, 2] = 2
    """The format whose method is followed. Only `verify` asks for an old one."""
    fits: Fits | None = None
    bands: Bands | None = None
    """These two are what the passes before the tally have found."""

    @cached_property
    def layers(self) -> list[Layer]:
        """Return each measure's loss, followed by its base if it is a ratio."""
        found = []
        for name, measure in self.plan.settings.measures.items():
            found += [Layer(name), Layer(name, is_base=True)] if measure.is_ratio else [Layer(name)]
        return found

    @property
    def ranking_layer(self) -> Layer:
        return Layer(self.plan.settings.ranked_by)

    @property
    def engine(self) -> Engine:
        if not self.compiled:
            return NUMPY
        from costeval.scoring.compiled.loops import COMPILED  # Numba takes a while to import

        return COMPILED
