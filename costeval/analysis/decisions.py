"""Each decision's four outcomes, and its cost at every cut-off."""

import numpy as np

from costeval.analysis.results import Results
from costeval.analysis.results.pricing import Calls, CutoffCurve, DecisionCounts
from costeval.analysis.scores import is_total
from costeval.analysis.tallied import Tallied
from costeval.arrays import Array
from costeval.config.privacy import Privacy
from costeval.scoring.accumulators.decisions import CUTOFFS, CallSums, DecisionSums


def add_decisions(tallied: Tallied, results: Results) -> None:
    if (decisions := tallied.sums.get(DecisionSums)) is None:
        return
    models = tallied.plan.model_names
    results["decisions"] = [
        DecisionCounts(measure=name, model=model, rows=_calls(rows.astype(int)), weight=_calls(weight))
        for name, sums in decisions.costs.items()
        for model, rows, weight in zip(models, sums.rows, sums.weight, strict=True)
    ]
    results["cutoff_curves"] = []
    for name, sums in decisions.costs.items():
        divisor = 1.0 if is_total(tallied.settings, name) else results["weight"]
        shown = _shown_cutoffs(sums, tallied.settings.privacy)
        results["cutoff_curves"].append(_curve(name, models, sums, divisor, shown))


def _calls(table: Array) -> Calls:
    (cleared, false_alarms), (missed, caught) = table.tolist()
    return Calls(caught=caught, missed=missed, false_alarms=false_alarms, cleared=cleared)


def _shown_cutoffs(sums: CallSums, privacy: Privacy) -> list[int]:
    """Return the places of the cut-offs to show. Under `privacy`, no step of a curve is the cost of only a few rows."""
    by_cutoff = sums.at_stake.sum(axis=1)
    rows_below, shown = np.cumsum(by_cutoff, axis=1) - by_cutoff, [0]
    for place in range(1, len(CUTOFFS)):
        steps = np.r_[rows_below[:, place] - rows_below[:, shown[-1]], by_cutoff[:, place:].sum(axis=1)]
        is_round = round(20 * CUTOFFS[place], 6).is_integer()  # the ends of a fine curve are single rows' predictions
        if (privacy.rows or is_round) and not ((steps > 0) & (steps < privacy.fewest_rows)).any():
            shown.append(place)
    return shown


def _curve(name: str, models: list[str], sums: CallSums, divisor: float, shown: list[int]) -> CutoffCurve:
    no_event, event = sums.stakes[:, 0] / divisor, sums.stakes[:, 1] / divisor
    false_alarms = np.cumsum(no_event[:, ::-1], axis=1)[:, ::-1]
    missed = np.cumsum(np.pad(event, ((0, 0), (1, 0))), axis=1)
    return CutoffCurve(
        measure=name,
        cutoffs=CUTOFFS[shown].tolist(),
        values=dict(zip(models, (false_alarms + missed[:, :-1])[:, shown].tolist(), strict=True)),
        # These two differ between models only if a charge is worked out from the prediction.
        flag_all=float(false_alarms[:, 0].min()),
        flag_none=float(missed[:, -1].min()),
    )
