"""What a job carries to its workers about fitting: the config's fitted models, and the sampler for `improve`."""

from dataclasses import dataclass, field

from costeval.fitting.fit import Fit
from costeval.fitting.folds import Folds
from costeval.fitting.formulas import Written
from costeval.fitting.sample import Sampler


@dataclass(frozen=True)
class FittedModels:
    """Each fitted model's parameters and its formula, by its position among the plan's models."""

    folds: Folds
    sample_rows: int
    parameters: dict[int, Fit] = field(default_factory=dict)
    written: dict[int, Written] = field(default_factory=dict)


@dataclass(frozen=True)
class Fits:
    models: FittedModels | None
    """None if the config has none, or if no rows can be scored."""
    search_sampler: Sampler | None
    """None if `improve` is off."""
