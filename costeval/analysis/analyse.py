"""Putting the results together from the tally."""

from costeval.analysis import breakdown, scores
from costeval.analysis.break_even import break_even
from costeval.analysis.gates import check_gates
from costeval.analysis.intervals.comparison import compare, savings
from costeval.analysis.results import DataFacts, Results, RowTotals
from costeval.analysis.verdict import verdict
from costeval.data.model.row_counts import RowCounts
from costeval.errors import DataError
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.weights import WeightSums
from costeval.scoring.job import Job


def analyse(job: Job, sums: Sums, counts: RowCounts, roles: dict[int, str]) -> Results:
    """`roles` is each joined source's place in the config."""
    plan, settings = job.plan, job.plan.settings
    weights = sums[WeightSums]
    weight, zeros, negatives = weights.total, weights.of_zero_actuals, weights.of_negative_actuals
    if not 0 < weight < float("inf"):
        total = "zero, so there is nothing to average over" if weight == 0 else "more than a number can hold"
        raise DataError(
            f"{plan.labels[0]}: the weight `{settings.data.weight}` of the rows to be scored adds up to {total}."
        )
    models = plan.model_names
    overall = scores.overall(job, sums)
    ranking = [score for score in overall if score["measure"] == settings.ranked_by]
    segments, upsets = breakdown.segments(job, sums, [models.index(s["model"]) for s in ranking if s["rank"] == 1])
    period_length, periods = breakdown.periods(job, sums)
    comparison = compare(job, sums, ranking)
    days = [day.isoformat() if day else None for day in plan.window or ()]
    results = Results(
        format=1,
        error=settings.error,
        rank_by=settings.ranked_by,
        summary=settings.summary,
        baseline=settings.baseline,
        window={"from": days[0], "to": days[1]} if days else None,
        models=models,
        measures=scores.measure_infos(settings),
        rows=RowTotals(
            read=counts.rows["read"],
            scored=counts.rows["scored"],
            excluded={"where": counts.rows["where"], "missing": counts.rows["missing"]},
        ),
        weight=weight,
        data=DataFacts(
            groups=weights.count if plan.sum_by else None,
            excluded_weight=None
            if plan.sum_by
            else {reason: float(counts.weights[reason]) for reason in ("where", "missing")},
            lacking=dict(sorted(counts.lacking.items())),
            lacking_models={model: counts.lacking_models[model] for model in models if counts.lacking_models[model]},
            unasked={role: counts.unasked[source] for source, role in roles.items()},
            zero_share=zeros / weight if plan.actual else None,
        ),
        scores=overall,
        segments=segments,
        upsets=upsets,
        period_length=period_length,
        periods=periods,
        comparison=comparison,
        savings=savings(settings.baseline, ranking, comparison),
        break_even=break_even(ranking),
        gates=[],
        verdict=[],
    )
    results["gates"] = check_gates(settings, results)
    results["verdict"] = verdict(settings, results, negatives / weight)
    return results
