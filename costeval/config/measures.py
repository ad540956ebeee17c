"""How a config names its costs and metrics."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field, WithJsonSchema

from costeval.measures.cost import Cost
from costeval.measures.costs import COSTS
from costeval.measures.metrics import FAMILIES, example_names, metric_named

__all__ = ["AnyCost", "MetricName", "metric_named"]

if TYPE_CHECKING:
    AnyCost = Cost
else:
    AnyCost = Annotated[reduce(operator.or_, COSTS.values()), Field(discriminator="type")]


def _names_a_metric(text: str) -> str:
    if not text.strip():
        raise ValueError("has no value. Give it one, or take the key out")
    metric_named(text.strip())
    return text.strip()


_ANY_PARAMETER = {"type": "string", "pattern": rf"^({'|'.join(FAMILIES)}) *\(.+\)$"}
MetricName = Annotated[
    str, AfterValidator(_names_a_metric), WithJsonSchema({"anyOf": [{"enum": example_names()}, _ANY_PARAMETER]})
]
