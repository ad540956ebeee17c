"""What every cost and metric has in common. A measure gives a loss per row and describes itself; it never adds up."""

from collections.abc import Iterator
from typing import Any, ClassVar, NamedTuple

from costeval.arrays import Array
from costeval.measures.bounds import ABOVE_MINUS_ONE, POSITIVE, Bound
from costeval.measures.rows import Rows
from costeval.measures.values import Section, Value

SCALE_DOMAINS = {"log1p": ABOVE_MINUS_ONE, "log": POSITIVE}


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
    tested: Any
    bound: Bound
    advice: str = ""
    shown: Any = None
    """The number to print for a row, if not `tested`."""


class Measure(Section):
    ranked: ClassVar[bool] = True
    signed: ClassVar[bool] = False
    """Its loss is the gap, and takes its sign from the error convention."""
    root: ClassVar[bool] = False
    """Its value is the root of the mean loss."""

    def losses(self, rows: Rows) -> Array:
        """(models, rows)."""
        raise NotImplementedError

    def base(self, rows: Rows) -> Array:
        """For a ratio: what is summed, with the weights, to give its denominator."""
        raise NotImplementedError

    @property
    def is_ratio(self) -> bool:
        return type(self).base is not Measure.base

    def headline(self, total: Any, base: Any) -> Any:
        """The usual value, from the summed loss and the summed base (or weight)."""
        return (total / base) ** 0.5 if self.root else total / base

    def terms(self) -> Iterator[Term]:
        return iter(())

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        return iter(())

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
        """What a unit under and a unit over cost, where the loss is just that."""
        return None

    @property
    def quantile(self) -> float | None:
        """The quantile that a model does best to predict, where there is one."""
        return self.rates[0] / sum(self.rates) if self.rates and min(self.rates) >= 0 and sum(self.rates) else None

    def words(self) -> list[str]:
        """The rule, in sentences."""
        raise NotImplementedError

    def formula(self) -> list[str]:
        """The rule as lines of arithmetic, in which `miss` is the size of the error."""
        raise NotImplementedError

    def train_for(self) -> str | None:
        """The training objective that suits it."""
        if self.quantile is None or self.quantile in (0, 1):
            return None
        return f"Predict the {self.quantile:.3g} quantile, under / (under + over): fit with the pinball loss."


def in_domain(rows: Rows, actual: Bound | None, predicted: Bound | None, advice: str) -> Iterator[Constraint]:
    if actual:
        yield Constraint("actual", rows.actual, actual, advice)
    if predicted:
        yield Constraint("predicted", rows.predicted, predicted, advice)
