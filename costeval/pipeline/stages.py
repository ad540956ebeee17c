"""Plan, stage, map, fold, analyse."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any

from costeval.analysis.analyse import analyse
from costeval.analysis.outcome import Outcome, checks_on, notes_on
from costeval.config.load import Config
from costeval.data.flow import DataFlow
from costeval.data.model.plan import PART_CELLS, Plan
from costeval.data.model.scratch import Scratch
from costeval.data.planning import inputs
from costeval.data.planning.builder import PlanBuilder
from costeval.data.planning.catalog import Catalog
from costeval.scoring.accumulators.excerpts import excerpts_of
from costeval.scoring.engine import COMPILED_FROM
from costeval.scoring.job import Job
from costeval.scoring.merge import merge_tallies
from costeval.scoring.tally import tally
from costeval.workers import threads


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
    compiled: bool | None = None
    """By default, the size of the job decides."""


def run_stages(config: Config, options: Options, frame: Any = None) -> Outcome:
    with ExitStack() as stack:
        here = stack.enter_context(threads(options.workers))
        there = None
        if options.scheduler:
            from costeval.scoring.cluster import cluster

            there = stack.enter_context(cluster(options.scheduler))
        catalog = Catalog(config, stack.enter_context(Scratch()), frame)
        try:
            return _run(catalog, options, here, there)
        except Exception:
            inputs.refuse_changed(catalog)  # a half-written file explains whatever else went wrong
            raise


def job_for(plan: Plan, rows: int, options: Options) -> Job:
    is_large = rows * len(plan.models) * len(plan.settings.measures) >= COMPILED_FROM
    return Job(plan, is_large if options.compiled is None else options.compiled, options.excerpts, options.ledger)


def _run(catalog: Catalog, options: Options, here: Any, there: Any) -> Outcome:
    builder = PlanBuilder(catalog.config, catalog, options.as_of, options.part_cells, keeps_excluded=options.ledger)
    with inputs.digests(catalog, there) as digests:
        flow = DataFlow(catalog, builder, here, options.progress)
        plan = flow.plan
        job = job_for(plan, flow.estimate, options)
        ledger = tempfile.TemporaryFile() if options.ledger else None  # noqa: SIM115 (the outcome owns it)
        sums = merge_tallies(job, flow.parts.map(partial(tally, job), there or here), flow.absorb, ledger)
        counts = flow.conclude()
        record = inputs.record(catalog, counts, digests.result())
    inputs.refuse_changed(catalog)
    roles = {source.index: source.role for source in catalog.sources[1:]}
    sample, costliest = excerpts_of(sums)
    schema = catalog.main.recipe.checks
    return Outcome(
        config=catalog.config,
        plan=plan,
        results=analyse(job, sums, counts, roles),
        as_of=options.as_of,
        inputs=record,
        notes=[*notes_on(plan, sums, counts, record)],
        checks=[*checks_on(plan, sample, schema.words() if schema else [])],
        sample=sample,
        costliest=costliest,
        ledger=ledger,
    )
