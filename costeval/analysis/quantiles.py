"""The quantile forecasts: how well each level is calibrated, and what acting on it would cost."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from costeval.analysis.lookup import info_of, leaders_of
from costeval.analysis.results import Results
from costeval.analysis.results.quantiles import ImpliedQuantile, QuantileScore
from costeval.analysis.scores import numbers, tied, values
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.data.model import columns
from costeval.figures import brief, digits_apart, exact, figure
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.quantiles import QuantileSums
from costeval.scoring.accumulators.weights import WeightSums


def add_quantiles(tallied: Tallied, results: Results) -> None:
    if results["format"] == 1:
        return
    plan, sums = tallied.plan, tallied.sums.get(QuantileSums)
    results["quantiles"], results["implied_quantiles"] = [], []
    results["data"]["crossed_quantiles"] = dict(sums.crossed) if sums else {}
    for model in (model for model in plan.models if sums and model.quantiles):
        assert sums
        *by_level, implied = _values(tallied, sums.totals[model.name])
        shares = np.minimum(sums.below[model.name] / results["weight"], 1).tolist()
        results["quantiles"] += [
            QuantileScore(model=model.name, level=level, below=share, value=value)
            for (level, _), share, value in zip(model.quantiles, shares, by_level, strict=True)
        ]
        if level := plan.implied_level:
            constant = None if columns.used_by(level) else float(columns.work_out(level, pa.table({"row": [0]}))[0])
            results["implied_quantiles"].append(ImpliedQuantile(model=model.name, level=constant, value=implied))


def _values(tallied: Tallied, totals: Array) -> list[float | None]:
    """Return the ranking measure's values from its totals. The base of a ratio that can rank is the same for all."""
    layer, sums = tallied.job.ranking_layer, tallied.sums[LossSums]
    by_layer = {own: sums.total(own)[:1] for own in sums.unit_layers} | {layer: totals}
    return numbers(values(tallied.settings, layer.measure, by_layer, tallied.sums[WeightSums].total))


def quantile_sentences(results: Results) -> Iterator[str]:
    """Yield the verdict's sentence if, for the leader, another level than the rates imply would have been cheaper."""
    leader, info = leaders_of(results)[0], info_of(results)
    implied = next((own for own in results.get("implied_quantiles", ()) if own["model"] == leader), None)
    costs = {
        own["level"]: own["value"]
        for own in results.get("quantiles", ())
        if own["model"] == leader and own["value"] is not None
    }
    if implied is None or implied["value"] is None or not costs:
        return
    level, usual = min(costs, key=costs.__getitem__), implied["value"]
    if costs[level] < usual and not tied(costs[level], usual):
        digits = digits_apart(enumerate([costs[level], usual]))
        unit = " ".join(filter(None, [info["unit"], info["per"] and f"per {info['per']}"]))
        amount = f"{figure(costs[level], digits)} {unit}".rstrip()
        other = "the levels" if implied["level"] is None else f"the {brief(implied['level'])}"
        yield (
            f"On these rows, acting on {leader}'s {exact(level)} quantile would have cost {amount}, "
            f"against {figure(usual, digits)} at {other} that the rates imply."
        )
