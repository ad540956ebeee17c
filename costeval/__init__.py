"""Rank competing models by what their misses cost."""

from importlib import import_module
from typing import TYPE_CHECKING

from costeval.errors import ConfigError, CostevalError, DataError, RunError
from costeval.version import __version__

if TYPE_CHECKING:
    from costeval.pipeline import CostFunction, Evaluation, cost, evaluate

__all__ = [
    "ConfigError",
    "CostFunction",
    "CostevalError",
    "DataError",
    "Evaluation",
    "RunError",
    "__version__",
    "cost",
    "evaluate",
]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `costeval --help` does not wait for pandas.
    if name in ("CostFunction", "Evaluation", "cost", "evaluate"):
        return getattr(import_module("costeval.pipeline"), name)
    raise AttributeError(f"module 'costeval' has no attribute {name!r}")
