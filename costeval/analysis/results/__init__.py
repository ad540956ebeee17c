"""The shape of results.json. It depends on the config, the data and the window, and on nothing else.

A field that format 1 lacks is `NotRequired`, so that runs of every format can be read with these types.
"""

from typing import Literal

from costeval.analysis.results.breakdown import BreakdownResults
from costeval.analysis.results.comparison import ComparisonResults
from costeval.analysis.results.gates import GateResults
from costeval.analysis.results.improvements import ImprovementResults
from costeval.analysis.results.overall import OverallResults
from costeval.analysis.results.quantiles import QuantileResults
from costeval.analysis.results.verdict import VerdictResults

FORMAT: Literal[2] = 2


class Results(
    OverallResults,
    BreakdownResults,
    ComparisonResults,
    QuantileResults,
    ImprovementResults,
    GateResults,
    VerdictResults,
):
    """What a costeval run found."""
