"""`costeval diff`: what changed between two runs, and why the figures moved."""

import math
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from costeval.analysis.results.overall import RowTotals
from costeval.errors import ConfigError, DataError, listing
from costeval.measures.quantile_metrics import QuantileMetric
from costeval.measures.series_metrics import SeriesAverage
from costeval.report.record import Move
from costeval.runs.diff.attribution import CAUSES, attribute
from costeval.runs.diff.matching import key_of
from costeval.runs.store import changes
from costeval.runs.store.folder import LEDGER, Run
from costeval.runs.store.ledger_reader import Ledger


class Side(TypedDict):
    run: str
    as_of: str
    rows: RowTotals


class Diff(TypedDict):
    old: Side
    new: Side
    changes: list[str]
    settings: list[changes.SettingChange]
    inputs: list[changes.InputChange]
    moves: list[Move]
    measure: str
    """The one whose totals are attributed."""
    attribution: list[dict[str, Any]] | None
    """For each model in both runs: `total_before`, `total`, `change`, and the causes, which add up to it."""
    why_no_attribution: str | None


def diff(old_folder: Path, new_folder: Path, measure: str | None = None) -> Diff:
    old, new = Run.at(old_folder), Run.at(new_folder)
    sides = [Side(run=run.manifest["run"], as_of=run.manifest["as_of"], rows=run.results["rows"]) for run in (old, new)]
    if measure and measure not in (names := [info["name"] for info in new.results["measures"]]):
        raise ConfigError(f'--measure is "{measure}", which is not one of {listing(names)}.')
    measure = measure or new.results["rank_by"]
    try:
        settings = changes.settings_changes(old.resolved, new.resolved)
    except ConfigError as error:
        raise DataError(str(error)) from None
    found = _attribution(old, new, measure)
    return Diff(
        old=sides[0],
        new=sides[1],
        changes=changes.in_words(old.manifest, new.manifest, settings),
        settings=settings,
        inputs=changes.input_changes(old.manifest, new.manifest),
        moves=changes.moves(old.results, new.results),
        measure=measure,
        attribution=None if isinstance(found, str) else found,
        why_no_attribution=found if isinstance(found, str) else None,
    )


def _attribution(old: Run, new: Run, measure: str) -> list[dict[str, Any]] | str:
    """Return each model's change, split by cause; or else the reason why it cannot be split."""
    then, now = ({s["model"]: s for s in run.results["scores"] if s["measure"] == measure} for run in (old, new))
    if not (models := [model for model in now if model in then]):
        return f"no model has {measure} in both runs"
    if not all((run.folder / LEDGER).exists() for run in (old, new)):
        return "both runs need a ledger. Add `ledger` to `outputs`"
    ledgers = [Ledger(run.file(LEDGER), run.config(), run.as_of) for run in (old, new)]
    for rule in (ledger.plan.settings.measures[measure] for ledger in ledgers):
        if not rule.adds_up or isinstance(rule, SeriesAverage | QuantileMetric):
            return f"{measure} does not price each row's one prediction on its own. Choose another with --measure"
    if not key_of(ledgers[0]) or key_of(ledgers[0]).keys() != key_of(ledgers[1]).keys():
        return "both runs need the same `data.key`, or the same `sum_by`, to match their rows"
    records = []
    for model, causes in zip(models, attribute(ledgers[0], ledgers[1], measure, models).T.tolist(), strict=True):
        change = now[model]["total"] - then[model]["total"]
        size = sum(abs(score[side]) for score in (then[model], now[model]) for side in ("under", "over"))
        if not abs(rounding := change - math.fsum(causes)) <= 1e-9 * (size + sum(map(abs, causes))):
            raise DataError(f"The ledgers do not add up to {model}'s totals. Check both runs with `costeval verify`.")
        causes[max(range(len(causes)), key=lambda index: abs(causes[index]))] += rounding * any(causes)
        totals = {"model": model, "total_before": then[model]["total"], "total": now[model]["total"], "change": change}
        records.append(totals | {name: cause + 0.0 for name, cause in zip(CAUSES, causes, strict=True)})
    return records
