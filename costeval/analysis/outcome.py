"""Everything that a run found, as the report and the run folder need it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import IO

from pydantic_core import to_json

from costeval.analysis.results import Results
from costeval.analysis.results.pricing import ReportDistributions
from costeval.config.load import FRAME, Config
from costeval.data import Input, lookalikes_among, rules_described
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import RowCounts
from costeval.errors import listing, printable
from costeval.figures import count
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.accumulators.quantiles import QuantileSums

_MOST_NOTES_OF_A_KIND = 10


@dataclass(frozen=True)
class Outcome:
    config: Config
    plan: Plan
    results: Results
    as_of: date
    inputs: list[Input]
    notes: list[str]
    """What a reader should know about the data, though it stops nothing."""
    checks: list[str]
    """The rules that the data were held to. All passed, or there would be no outcome."""
    sample: Part | None = None
    """Up to a few thousand of the scored rows, drawn evenly and always the same."""
    costliest: Part | None = None
    """Each model's costliest rows under `rank_by`, all together."""
    ledger: IO[bytes] | None = None
    """A scratch file with the ledger in it."""
    scored_rows: Part | None = None
    """Every scored row, for the workpaper."""
    distributions: ReportDistributions | None = None
    """The calibration and errors of all the rows, for the report."""


def results_json(results: Results, indent: int | None = None) -> bytes:
    """Return the results as JSON. On one line it is ASCII, so that any terminal or pipe passes it on intact."""
    return to_json(results, indent=indent, ensure_ascii=indent is None) + b"\n"


def notes_on(plan: Plan, sums: Sums, counts: RowCounts, inputs: list[Input]) -> Iterator[str]:
    """Yield what a reader should know about the data, though it stops nothing."""
    yield from _lookalike_notes(plan, sums[LossSums], counts)
    for entry in [entry for entry in inputs if entry["ignored"]][:_MOST_NOTES_OF_A_KIND]:
        unread = f"{entry['label']}: {count(len(entry['ignored']), 'line')} at the end left unread"
        first = entry["ignored"][0]
        yield f'{unread}, starting "{printable(first, 60)}".' if first else f"{unread}."
    if dropped := counts.rows["missing"]:
        lacked = counts.lacking + Counter({f"a prediction by {m}": rows for m, rows in counts.lacking_models.items()})
        commonest = sorted(lacked, key=lambda name: (-lacked[name], name))[:3]
        what = listing(f"{name} ({lacked[name]:,})" for name in commonest)
        yield f"{count(dropped, 'row')} left out for every model. Most often missing: {what}."
    if (quantiles := sums.get(QuantileSums)) and quantiles.crossed.total():
        crossed = [f"{model} ({count(rows, 'row')})" for model, rows in quantiles.crossed.items() if rows]
        yield f"Quantiles cross in {listing(crossed, 5)}. They are scored as given."
    for source in sorted({model.point.source for model in plan.models} - {0}):
        if unasked := counts.unasked[source]:
            yield f"{plan.labels[source]}: {count(unasked, 'row')} matched no row of the data, and went unused."


def _lookalike_notes(plan: Plan, losses: LossSums, counts: RowCounts) -> Iterator[str]:
    """Yield the labels that look alike, as far as they may be named. Those in the counts are keys."""
    fewest = plan.settings.privacy.fewest_rows
    alike = lookalikes_among("", plan.model_names) | (counts.alike if fewest == 1 else set())
    for name, levels in losses.segments.items():
        labels = levels.labels.filter(losses.by_segment(name).rows >= fewest)
        alike |= lookalikes_among(name, labels.drop_null().to_pylist())
    for name, labels in sorted(alike)[:_MOST_NOTES_OF_A_KIND]:
        quoted = listing(f'"{printable(label, 60)}"' for label in labels)
        subject = f'In column "{name}", the labels' if name else "The model names"
        yield f"{subject} {quoted} look alike, and are kept apart."


def checks_on(plan: Plan, sample: Part | None, schema: list[str]) -> Iterator[str]:
    """Yield each check that was made and held. Where rows are dropped, it is what held of those that were scored."""
    data = plan.settings.data
    rows = "scored row" if data.missing == "drop" or plan.where else "row"
    yield f"every cell that a {rows} uses can be read as its kind: number, date or label"
    yield f"nothing that a {rows} needs is missing"
    if plan.key:
        yield f"each {rows} has a key ({', '.join(column_id.name for column_id in plan.key)}), and no two share it"
    may_stand_in = any(model.fallback for model in plan.settings.models)
    for partner in plan.sources.partners.values():
        if data.missing == "drop" or may_stand_in:
            yield f"no {rows} has more than one partner in {partner.label}"
        else:
            yield f"each {rows} has one partner in {partner.label}"
    if sample:
        yield from rules_described(plan, sample)
    yield from (f"by the schema, {rule}" for rule in schema)
    if plan.actual and data.source.totals == "refuse":
        yield "no scored row is labelled as a total and is the sum of the rows beside it"
    if data.source.path not in (None, FRAME):
        yield "no input file changed during the run"
