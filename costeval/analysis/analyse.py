"""Putting the results together from the tally, one step after another."""

from typing import cast

from costeval.analysis.break_even import add_break_even
from costeval.analysis.breakdown import add_breakdowns
from costeval.analysis.calibration import add_calibration
from costeval.analysis.covers import add_covers
from costeval.analysis.decisions import add_decisions
from costeval.analysis.facts import add_facts
from costeval.analysis.gates import add_gates
from costeval.analysis.improvements.find import add_improvements
from costeval.analysis.intervals.comparison import add_comparison
from costeval.analysis.privacy import keep_private
from costeval.analysis.quantiles import add_quantiles
from costeval.analysis.results import Results
from costeval.analysis.scores import add_scores
from costeval.analysis.statistics import add_orders
from costeval.analysis.tallied import Tallied
from costeval.analysis.verdict import add_verdict

STEPS = (
    add_facts,
    add_scores,
    add_breakdowns,
    add_calibration,
    add_orders,
    add_decisions,
    add_comparison,
    add_break_even,
    add_quantiles,
    add_covers,
    add_improvements,
    add_gates,
    keep_private,
    add_verdict,
)
"""Each step adds its fields to the results, and may read those that the steps before it added."""


def analyse(tallied: Tallied) -> Results:
    """Return all that goes into results.json."""
    results = cast(Results, {})
    for step in STEPS:
        step(tallied, results)
    return results
