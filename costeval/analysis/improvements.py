"""What would cost less, and the formulas of the fitted models."""

from costeval.analysis.results import Results
from costeval.analysis.tallied import Tallied


def add_improvements(tallied: Tallied, results: Results) -> None:
    """Add the fitted models and the improvements that were tried."""
