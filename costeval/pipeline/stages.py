"""A run from start to finish: plan, stage, pass over the parts, tally, analyse."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Literal

from costeval.analysis.analyse import analyse
from costeval.analysis.outcome import Outcome, checks_on, notes_on
from costeval.analysis.report_distributions import report_distributions
from costeval.analysis.results import FORMAT
from costeval.analysis.tallied import Tallied
from costeval.config.load import Config
from costeval.data.flow import DataFlow
from costeval.data.model.part import Part
from costeval.data.model.plan import PART_CELLS, Plan
from costeval.data.model.scratch import Scratch
from costeval.data.model.stream import Stream
from costeval.data.planning import inputs
from costeval.data.planning.builder import PlanBuilder
from costeval.data.planning.catalog import Catalog
from costeval.scoring.accumulators.excerpts import AllRows, excerpts_of
from costeval.scoring.engine import is_worth_compiling
from costeval.scoring.job import Job
from costeval.scoring.ledger import LedgerSink, writer
from costeval.scoring.merge import merge_tallies
from costeval.scoring.passes.band_pass import find_bands, label_segments
from costeval.scoring.passes.fit_pass import fit_models
from costeval.scoring.passes.pooling import pool_small_levels
from costeval.scoring.passes.row_limit import limit_workpaper
from costeval.scoring.tally import tally
from costeval.workers import Workers, threads


@dataclass(frozen=True)
class Options:
    as_of: date
    workers: int | None = None
    scheduler: str | None = None
    excerpts: bool = False
    """Keep the rows that the report shows."""
    ledger: bool = False
    progress: Callable[[float], None] = lambda share: None
    part_cells: int = PART_CELLS
    format: Literal[1, 2] = FORMAT
    """The format whose method is followed. Only `verify` asks for an old one."""
    compiled: bool | None = None
    """By default, the size of the job decides."""
    ledger_sink: LedgerSink | None = None
    """Takes the ledger's rows in place of a file."""


def run_stages(config: Config, options: Options, frame: object = None) -> Outcome:
    with ExitStack() as stack:
        here = stack.enter_context(threads(options.workers))
        there = None
        if options.scheduler:
            from costeval.scoring.cluster import cluster

            there = stack.enter_context(cluster(options.scheduler))
        catalog = Catalog(config, stack.enter_context(Scratch()), frame, on_cluster=bool(options.scheduler))
        try:
            return _run(catalog, options, here, there)
        except Exception:
            inputs.refuse_changed(catalog)  # a half-written file explains whatever else went wrong
            raise


def prepare(plan: Plan, parts: Stream[Part], rows: int, options: Options, workers: Workers) -> tuple[Job, Stream[Part]]:
    """Return the job, and the parts ready to be tallied, after any passes that it needs. `rows` is an estimate."""
    compiled = is_worth_compiling(plan, rows) if options.compiled is None else options.compiled
    job = Job(plan, compiled, options.excerpts, options.ledger, options.format)
    for preliminary_pass in (limit_workpaper, label_segments, pool_small_levels, fit_models, find_bands):
        job, parts = preliminary_pass(job, parts, workers)
    return job, parts


def _run(catalog: Catalog, options: Options, here: Workers, there: Workers | None) -> Outcome:
    builder = PlanBuilder(catalog.config, catalog, options.as_of, options.part_cells, keeps_excluded=options.ledger)
    with inputs.digests(catalog, there) as digests:
        flow = DataFlow(catalog, builder, here, options.progress)
        plan = flow.plan
        job, parts = prepare(plan, flow.parts, flow.estimate, options, there or here)
        is_written = options.ledger and not options.ledger_sink
        ledger = tempfile.TemporaryFile() if is_written else None  # noqa: SIM115 (the outcome owns it)
        with writer(plan, ledger) if ledger else nullcontext(options.ledger_sink) as sink:
            sums = merge_tallies(job, parts.map(partial(tally, job), there or here), flow.absorb, sink)
        counts = flow.conclude()
        record = inputs.record(catalog, counts, digests.result())
    inputs.refuse_changed(catalog)
    for entry in record if not plan.settings.privacy.rows else ():
        entry["ignored"] = [""] * len(entry["ignored"])  # `skip_footer` may have left real rows unread
    roles = {source.index: source.role for source in catalog.sources[1:] if source is not catalog.history}
    schema = catalog.main.definitions.checks
    outcome = outcome_of(catalog.config, Tallied(job, sums, counts, roles))
    return replace(
        outcome,
        inputs=record,
        notes=[*notes_on(plan, sums, counts, record), *flow.notes],
        checks=[*checks_on(plan, outcome.sample, schema.words() if schema else []), *flow.checks],
        ledger=ledger,
        scored_rows=all_rows.part() if (all_rows := sums.get(AllRows)) else None,
    )


def outcome_of(config: Config, tallied: Tallied) -> Outcome:
    """Return all that follows from the tally, whether its rows came from the inputs or from a ledger."""
    results = analyse(tallied)
    sample, costliest = excerpts_of(tallied.sums)
    return Outcome(
        config=config,
        plan=tallied.plan,
        results=results,
        as_of=tallied.plan.as_of,
        inputs=[],
        notes=[],
        checks=[],
        sample=sample,
        costliest=costliest,
        distributions=report_distributions(tallied, results),
    )
