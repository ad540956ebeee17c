"""The stages in order, for the command line and for Python."""

from costeval.pipeline.api import Evaluation, evaluate
from costeval.pipeline.cost_function import CostFunction, cost

__all__ = ["CostFunction", "Evaluation", "cost", "evaluate"]
