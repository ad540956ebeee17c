"""What the metrics share. All of them are weighted."""

from collections.abc import Iterator
from typing import ClassVar, Self

from costeval.measures.bounds import FINITE, Bound
from costeval.measures.measure import Constraint, Measure, in_domain
from costeval.measures.rows import Rows

MEAN = "Σ weight × loss / Σ weight"
ROOT_MEAN = f"√({MEAN})"


class Metric(Measure):
    """A metric's docstring is what the report says of it, unless it has `words` of its own."""

    name: ClassVar[str]
    label: ClassVar[str]
    unit: ClassVar[str] = ""
    arithmetic: ClassVar[tuple[str, str]]
    """A row's loss, and how the value follows from the rows."""
    objective: ClassVar[str | None] = None
    """What to train for."""
    domain: ClassVar[tuple[Bound | None, Bound | None]] = (None, None)
    """The ranges of the actual and of the prediction."""
    instead: ClassVar[str] = "mae"
    """What to use where the data leave it undefined."""
    undefined_when: ClassVar[str] = "what it divides by adds up to zero"
    errors_suffice: ClassVar[bool] = False

    @property
    def heading(self) -> str:
        """Return what tables call it: its label, with any parameter."""
        return self.label

    @property
    def advice(self) -> str:
        return f"{self.name} is undefined there. Use {self.instead} instead"

    def constraints(self, rows: Rows) -> Iterator[Constraint]:
        return in_domain(rows, *self.domain, self.advice)

    @property
    def prediction_bound(self) -> Bound:
        return self.domain[1] or FINITE

    @property
    def needs_actual(self) -> bool:
        return not self.errors_suffice

    def words(self) -> list[str]:
        return [" ".join((self.__doc__ or "").split())]

    def formula(self) -> list[str]:
        return [f"loss = {self.arithmetic[0]}", f"{self.heading} = {self.arithmetic[1]}"]

    def train_for(self) -> str | None:
        return self.objective


class MetricFamily(Metric):
    """A metric that is written with a parameter in brackets, such as `within(10%)`."""

    example: ClassVar[str]
    """A typical parameter, for messages and the law tests."""

    @classmethod
    def with_parameter(cls, text: str) -> Self:
        """Return the metric for the text in its brackets, or raise a ValueError that says what it "needs"."""
        raise NotImplementedError
