"""What every cost and metric has in common. A measure gives a loss per row and describes itself; it never adds up."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal, NamedTuple, TypeVar

import numpy as np

from costeval.arrays import Array, Numbers
from costeval.measures.bounds import FINITE, Bound
from costeval.measures.rows import Rows
from costeval.measures.values import Section, Value

Direction = Literal["lower", "higher", "target"]
Sum = TypeVar("Sum", float, Array)


class Term(NamedTuple):
    """One value in a cost: its keys in the config, its text and its range."""

    keys: tuple[str | int, ...]
    value: Value
    bound: Bound
    is_edge: bool = False


class Constraint(NamedTuple):
    """Something that a measure needs of every row: `tested` lies within `bound`."""

    subject: str
    """`actual`, `predicted`, or words for anything else."""
    tested: Numbers
    bound: Bound
    advice: str = ""
    shown: Numbers | None = None
    """The number to print for a row, if it is not `tested`."""


class Measure(Section):
    ranked: ClassVar[bool] = True
    """Whether it can be `rank_by`. Lower is better for all that can."""
    direction: ClassVar[Direction] = "lower"
    """Which values are better: lower ones, higher ones, or those nearer to `target`."""
    signed: ClassVar[bool] = False
    """Whether its loss is the gap, which takes its sign from the error convention."""
    root: ClassVar[bool] = False
    """Whether its value is the root of the mean loss."""
    adds_up: ClassVar[bool] = True
    """Whether its value follows from sums of `losses` and `base`. A median's, for one, does not."""

    @property
    def target(self) -> float | None:
        """Return the best value, if `direction` is "target"."""
        return None

    @property
    def steps(self) -> int:
        """Return about how many times a plain loss's work it takes to price a row."""
        return 1

    def losses(self, rows: Rows) -> Array:
        """Return the loss of each model on each row, as (models, rows)."""
        raise NotImplementedError

    def under_losses(self, rows: Rows) -> Array | None:
        """Return the part of each loss that counts as under, or None if the sign of the row's gap decides that."""
        return None

    def base(self, rows: Rows) -> Array:
        """Return what a ratio sums, with the weights, to get its denominator."""
        raise NotImplementedError

    @property
    def is_ratio(self) -> bool:
        return type(self).base is not Measure.base

    def headline(self, total: Sum, base: Sum) -> Sum:
        """Return the usual value, from the summed loss and the summed base or weight."""
        return (total / base) ** 0.5 if self.root else total / base

    def terms(self) -> Iterator[Term]:
        return iter(())

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        return iter(())

    @property
    def prediction_bound(self) -> Bound:
        """Return the range in which a prediction can be scored, whatever its actual."""
        return FINITE

    @property
    def needs_actual(self) -> bool:
        """Whether it needs more than the errors, apart from what its values use."""
        return False

    @property
    def has_edges(self) -> bool:
        """Whether it asks if a miss passes an edge, and so needs to know the rounding in each miss."""
        return False

    @property
    def log_scale(self) -> str | None:
        return None

    @property
    def rates(self) -> tuple[float, float] | None:
        """Return what a unit under and a unit over cost, if the loss is just that."""
        return None

    @property
    def quantile(self) -> float | None:
        """Return the quantile that a model does best to predict, if there is one."""
        if not self.rates or min(self.rates) < 0 or not sum(self.rates):
            return None
        return self.rates[0] / sum(self.rates)

    def words(self) -> list[str]:
        """Return the rule in sentences."""
        raise NotImplementedError

    def formula(self) -> list[str]:
        """Return the rule as lines of arithmetic, in which `miss` is the size of the error."""
        raise NotImplementedError

    def train_for(self) -> str | None:
        """Return the training objective that suits it, in words."""
        return None


def prediction_range(measures: Iterable[Measure]) -> Bound:
    """Return the range of predictions that all these measures can score. It is open unless every end in it is held."""
    bounds = [FINITE, *(measure.prediction_bound for measure in measures)]
    low, high = max(bound.low for bound in bounds), min(bound.high for bound in bounds)
    ends = np.array([end for end in (low, high) if np.isfinite(end)])
    closed = len(ends) > 0 and all(bound.holds(ends).all() for bound in bounds)
    return Bound("must lie where every measure is defined", low, closed, high)


def in_domain(rows: Rows, actual: Bound | None, predicted: Bound | None, advice: str) -> Iterator[Constraint]:
    if actual:
        yield Constraint("actual", rows.actual, actual, advice)
    if predicted:
        yield Constraint("predicted", rows.predicted, predicted, advice)


def outcomes_are_binary(rows: Rows, advice: str) -> Constraint:
    """Return the constraint that every actual is 0 or 1."""
    distance = np.minimum(np.abs(rows.actual), np.abs(rows.actual - 1))
    bound = Bound("must be 0 or 1", 0, closed=True, remedy="in [0, 1]")
    return Constraint("actual", -distance, bound, advice, shown=rows.actual)
