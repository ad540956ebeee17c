"""`costeval diff`: what changed between two runs, and why the figures moved."""

import math
from pathlib import Path
from typing import cast

from typing_extensions import TypedDict

from costeval.analysis.results.overall import RowTotals, Score
from costeval.errors import ConfigError, DataError, listing
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.series_metrics import SeriesAverage
from costeval.report.record import Move
from costeval.runs.diff.attribution import CAUSES, attribute
from costeval.runs.diff.matching import key_columns
from costeval.runs.store import changes
from costeval.runs.store.folder import LEDGER, Run
from costeval.runs.store.ledger_reader import Ledger


class Side(TypedDict):
    """One of the two runs."""

    run: str
    as_of: str
    rows: RowTotals


class Attribution(TypedDict):
    """The change in one model's total, and the causes, which add up to it."""

    model: str
    total_before: float
    total: float
    change: float
    added_rows: float
    removed_rows: float
    restated_actuals: float
    changed_predictions: float
    changed_weights: float
    changed_costs: float


class Diff(TypedDict):
    """What `costeval diff --json` prints."""

    old: Side
    new: Side
    changes: list[str]
    settings: list[changes.SettingChange]
    inputs: list[changes.InputChange]
    moves: list[Move]
    measure: str
    """The measure whose totals are attributed."""
    attribution: list[Attribution] | None
    """There is one for each model that is in both runs."""
    why_no_attribution: str | None


def causes_of(attribution: Attribution) -> list[float]:
    """Return one model's figure for each of `CAUSES`."""
    figures = cast(dict[str, float], attribution)
    return [figures[cause] for cause in CAUSES]


def diff(old_folder: Path, new_folder: Path, measure: str | None = None) -> Diff:
    """Return what changed between two run folders. By default the measure is the one that ranks the new run."""
    old, new = Run.at(old_folder), Run.at(new_folder)
    if measure and measure not in (names := [info["name"] for info in new.results["measures"]]):
        raise ConfigError(f'--measure is "{measure}", which is not one of {listing(names)}.')
    measure = measure or new.results["rank_by"]
    try:
        settings = changes.settings_changes(old.resolved, new.resolved)
    except ConfigError as error:
        raise DataError(str(error)) from None
    found = _attribution(old, new, measure)
    return Diff(
        old=_side(old),
        new=_side(new),
        changes=changes.in_words(old.manifest, new.manifest, settings),
        settings=settings,
        inputs=changes.input_changes(old.manifest, new.manifest),
        moves=[_without_idle_share(move) for move in changes.moves(old.results, new.results)],
        measure=measure,
        attribution=None if isinstance(found, str) else found,
        why_no_attribution=found if isinstance(found, str) else None,
    )


def _side(run: Run) -> Side:
    return Side(run=run.manifest["run"], as_of=run.manifest["as_of"], rows=run.results["rows"])


def _scores_by_model(run: Run, measure: str) -> dict[str, Score]:
    return {score["model"]: score for score in run.results["scores"] if score["measure"] == measure}


def _attribution(old: Run, new: Run, measure: str) -> list[Attribution] | str:
    """Return each model's change, split by cause; or else the reason why it cannot be split."""
    before, after = _scores_by_model(old, measure), _scores_by_model(new, measure)
    if not (models := [model for model in after if model in before]):
        return f"no model has {measure} in both runs"
    if not all((run.folder / LEDGER).exists() for run in (old, new)):
        return "both runs need a ledger. Add `ledger` to `outputs`"
    old_ledger, new_ledger = (Ledger(run.file(LEDGER), run.config(), run.as_of) for run in (old, new))
    for ledger in (old_ledger, new_ledger):
        rule = ledger.plan.settings.measures[measure]
        if not rule.adds_up or isinstance(rule, SeriesAverage | QuantileMetric):
            return f"{measure} does not price each row's one prediction on its own. Choose another with --measure"
    if not key_columns(old_ledger) or key_columns(old_ledger).keys() != key_columns(new_ledger).keys():
        return "both runs need the same `data.key`, or the same `sum_by`, to match their rows"
    by_model = attribute(old_ledger, new_ledger, measure, models).T.tolist()
    return [_reconciled(before[model], after[model], causes) for model, causes in zip(models, by_model, strict=True)]


def _without_idle_share(move: Move) -> Move:
    """Return a move with no relative change if its measure does not rank: a share of a bias, say, means nothing."""
    return move if move["rank"] is not None else move | {"change": None}


def _reconciled(before: Score, after: Score, causes: list[float]) -> Attribution:
    """Return one model's attribution, in which the largest cause takes up the rounding so that they add up."""
    model = after["model"]
    change = after["total"] - before["total"]
    rounding = change - math.fsum(causes)
    size = sum(abs(side) for score in (before, after) for side in (score["under"], score["over"]))
    if not abs(rounding) <= 1e-9 * (size + sum(map(abs, causes))):
        raise DataError(f"The ledgers do not add up to {model}'s totals. Check both runs with `costeval verify`.")
    if any(causes):
        largest = max(range(len(causes)), key=lambda index: abs(causes[index]))
        causes[largest] += rounding
    totals = {"model": model, "total_before": before["total"], "total": after["total"], "change": change}
    by_cause = {name: cause + 0.0 for name, cause in zip(CAUSES, causes, strict=True)}  # adding 0 turns -0 into 0
    return cast(Attribution, totals | by_cause)
