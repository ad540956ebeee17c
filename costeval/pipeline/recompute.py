"""Holding a run to figures that have been worked out again, from its inputs or from its ledger."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa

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
"""The fields of the results that only the inputs can confirm."""


class LedgerCheck:
    """Holds a run's ledger to the parts of a fresh one as they are made, so that the fresh one need not be written."""

    def __init__(self, run: Run, config: Config) -> None:
        self.is_comparable = is_same_build(run, "pyarrow")
        """Another build may order the rows otherwise."""
        self._stored = self._tables(run, config)
        self._found: list[str] = []

    @staticmethod
    def _tables(run: Run, config: Config) -> Iterator[pa.Table]:
        yield from Ledger(run.file(LEDGER), config, run.as_of).tables()

    def take(self, fresh: pa.Table) -> None:
        if self.is_comparable and len(self._found) < MOST_DIFFERENCES:
            try:
                self._found += agreement.of_ledger(next(self._stored, None), fresh)
            except DataError as unreadable:  # it must not be taken for a fault of the inputs
                self._found.append(str(unreadable))

    def differences(self) -> Iterator[str]:
        yield from self._found
        if not self._found and (left_over := next(self._stored, None)) is not None:
            yield from agreement.of_ledger(left_over, None)


def against_inputs(run: Run, fresh: Outcome, options: Options, ledger: LedgerCheck) -> Iterator[str]:
    """Yield each way in which the run's files differ from a fresh run over the same inputs."""
    yield from agreement.of_results(run, fresh)
    yield from _input_differences(run, fresh, options)
    if options.ledger:
        yield from ledger.differences() if ledger.is_comparable else against_ledger(run, fresh.config, options)
    if fresh.scored_rows:
        from costeval.runs.verify.workpaper import of_workpaper

        yield from of_workpaper(run, fresh)
    if "html" in run.manifest["outputs"]:
        yield from of_report(run, fresh)


def _input_differences(run: Run, fresh: Outcome, options: Options) -> Iterator[str]:
    """Yield each way in which the manifest's record of the inputs differs from the fresh run's."""
    stored = [{**entry, "label": label_of(entry)} for entry in run.manifest["inputs"]]
    made = [{**entry, "label": label_of(entry)} for entry in fresh.inputs]
    may_be_absent = {key for entry in made for key in entry} if options.format == 1 else ()  # it has fewer fields
    # What wildcards pass over, such as a spreadsheet's lock file, comes and goes.
    comparer = Comparer(MANIFEST, skipped=("skipped",), optional=may_be_absent)
    yield from comparer.differences(stored, made, "/inputs")


def against_ledger(run: Run, config: Config, options: Options) -> Iterator[str]:
    """Yield each way in which the run's files differ from what the rows of its ledger come to."""
    ledger = Ledger(run.file(LEDGER), config, run.as_of)
    counts = RowCounts()
    differences: list[str] = []

    def compared(tallies: Iterator[Tally]) -> Iterator[Tally]:
        """Yield the tallies without their ledger rows, and note where those differ from the stored ones."""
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
