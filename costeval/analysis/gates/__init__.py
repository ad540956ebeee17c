"""Holding the results to the config's gates."""

from costeval.analysis.gates.checks import add_gates

__all__ = ["add_gates"]
