"""How a config names its costs and metrics."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

import costeval.measures.costs  # noqa: F401  (registers the cost types)
from costeval.measures.cost import COSTS, Cost
from costeval.measures.metrics import METRICS, Metric

if TYPE_CHECKING:
    AnyCost = Cost
    MetricName = str
else:
    AnyCost = Annotated[reduce(operator.or_, COSTS.values()), Field(discriminator="type")]
    MetricName = Literal[tuple(METRICS)]


def metric_named(name: str) -> Metric:
    return METRICS[name]
