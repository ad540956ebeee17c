"""Holding a run to figures that have been worked out again, from its inputs or from its ledger."""

from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

import pyarrow.parquet as pq

from costeval.analysis.outcome import Outcome
from costeval.analysis.tallied import Tallied
from costeval.config.load import Config
from costeval.data.model.row_counts import RowCounts
from costeval.errors import DataError
from costeval.pipeline.stages import Options, outcome_of, prepare
from costeval.runs.store.folder import LEDGER, MANIFEST, Run
from costeval.runs.store.ledger_reader import Ledger
from costeval.runs.store.manifest import label_of
from costeval.runs.verify import agreement
from costeval.runs.verify.compare import Comparer, is_same_build
from costeval.runs.verify.report import of_report
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.merge import merge_tallies
from costeval.scoring.tally import Tally, tally
from costeval.workers import threads

MOST_DIFFERENCES = 10
_NOT_IN_A_LEDGER = ("lacking", "lacking_models", "unasked")


def against_inputs(run: Run, fresh: Outcome, options: Options) -> Iterator[str]:
    """Yield each way in which the run's files differ from a fresh run over the same inputs."""
    yield from agreement.of_results(run, fresh)
    stored, due = (
        [{**entry, "label": label_of(entry)} for entry in own] for own in (run.manifest["inputs"], fresh.inputs)
    )
    later_fields = {key for entry in due for key in entry} if options.format == 1 else ()
    # What wildcards pass over, such as a spreadsheet's lock file, comes and goes.
    yield from Comparer(MANIFEST, skipped=("skipped",), optional=later_fields).differences(stored, due, "/inputs")
    if fresh.ledger and not is_same_build(run, "pyarrow"):  # another build may order the rows otherwise
        yield from against_ledger(run, fresh.config, options)
    elif fresh.ledger:
        ledger, again = Ledger(run.file(LEDGER), fresh.config, run.as_of), pq.ParquetFile(fresh.ledger)
        for ours, theirs in zip_longest(ledger.tables(), map(again.read_row_group, range(again.num_row_groups))):
            yield from agreement.of_ledger(ours, theirs)
    if fresh.scored_rows:
        from costeval.runs.verify.workpaper import of_workpaper

        yield from of_workpaper(run, fresh)
    if "html" in run.manifest["outputs"]:
        yield from of_report(run, fresh)


def against_ledger(run: Run, config: Config, options: Options) -> Iterator[str]:
    """Yield each way in which the run's files differ from what the rows of its ledger come to."""
    ledger, counts, differences = Ledger(run.file(LEDGER), config, run.as_of), RowCounts(), list[str]()

    def compared(tallies: Iterator[Tally]) -> Iterator[Tally]:
        for stored, made in zip(ledger.tables(), tallies, strict=True):
            if len(differences) < MOST_DIFFERENCES:
                for entries in made.ledger:
                    differences.extend(agreement.of_ledger(ledger.scored(stored), ledger.scored(entries)))
            yield Tally(made.counts, made.sums)

    with threads(options.workers) as workers:
        parts = ledger.stream().then(lambda table: [ledger.part(table)])
        job, parts = prepare(ledger.plan, parts, ledger.metadata.num_rows, options, workers)
        sums = merge_tallies(job, compared(parts.map(partial(tally, job), workers)), counts.add, None)
    if counts.violation:
        raise counts.violation.error(ledger.plan.places, counts.rows["read"])
    if LossSums not in sums.kept:
        raise DataError(f"{LEDGER}: has no scored rows.")
    yield from sorted(differences)
    fresh = outcome_of(config, Tallied(job, sums, counts, {}))
    yield from agreement.of_results(run, fresh, _NOT_IN_A_LEDGER)
    if "html" in run.manifest["outputs"]:
        yield from of_report(run, fresh)
