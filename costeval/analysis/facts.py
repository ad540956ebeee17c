"""The facts about a run that need no arithmetic: its settings, and what became of its rows."""

import math
from datetime import date

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.results.overall import DataFacts, RowTotals
from costeval.analysis.scores import measure_infos
from costeval.analysis.tallied import Tallied
from costeval.errors import DataError
from costeval.scoring.accumulators.fallbacks import FallbackSums
from costeval.scoring.accumulators.weights import WeightSums


def add_facts(tallied: Tallied, results: Results) -> None:
    """Add the settings that shape the results, and the counts and weights of the rows."""
    plan, settings, counts = tallied.plan, tallied.settings, tallied.counts
    weight = tallied.sums[WeightSums].total
    if not 0 < weight < math.inf:
        total = "zero, so there is nothing to average over" if weight == 0 else "more than a number can hold"
        raise DataError(
            f"{plan.labels[0]}: the weight `{settings.data.weight}` of the rows to be scored adds up to {total}."
        )
    results["format"] = tallied.job.format
    results["error"] = settings.error
    results["rank_by"] = settings.ranked_by
    results["summary"] = settings.summary
    results["baseline"] = settings.baseline
    results["window"] = {"from": _iso(plan.window.first), "to": _iso(plan.window.last)} if plan.window else None
    results["models"] = plan.model_names
    results["measures"] = measure_infos(settings)
    results["rows"] = RowTotals(
        read=counts.rows["read"],
        scored=counts.rows["scored"],
        excluded={"where": counts.rows["where"], "missing": counts.rows["missing"]},
    )
    results["weight"] = weight
    results["data"] = _data_facts(tallied)
    if results["format"] > 1:
        fallbacks = tallied.sums.get(FallbackSums) or FallbackSums(np.empty(0), np.empty(0))
        results["data"]["fallbacks"] = dict(zip(plan.stand_ins, map(int, fallbacks.rows), strict=True))
        results["data"]["fallback_totals"] = dict(zip(plan.stand_ins, fallbacks.totals.tolist(), strict=True))


def _iso(day: date | None) -> str | None:
    return day.isoformat() if day else None


def _data_facts(tallied: Tallied) -> DataFacts:
    plan, counts, weights = tallied.plan, tallied.counts, tallied.sums[WeightSums]
    excluded_weight = {reason: float(counts.weights[reason]) for reason in ("where", "missing")}
    return DataFacts(
        groups=weights.count if plan.sum_by else None,
        excluded_weight=None if plan.sum_by else excluded_weight,
        lacking=dict(sorted(counts.lacking.items())),
        lacking_models={name: counts.lacking_models[name] for name in plan.model_names if counts.lacking_models[name]},
        unasked={role: counts.unasked[source] for source, role in tallied.roles.items()},
        zero_share=weights.of_zero_actuals / weights.total if plan.actual else None,
    )
