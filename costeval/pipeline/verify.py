"""`costeval verify`: the checksums, the inputs, and then every figure worked out again."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import pyarrow.parquet as pq

from costeval.analysis.analyse import analyse
from costeval.analysis.outcome import Outcome
from costeval.analysis.tallied import Tallied
from costeval.config.load import Config
from costeval.data.model.row_counts import RowCounts
from costeval.errors import CostevalError, DataError
from costeval.pipeline.stages import Options, prepare, run_stages
from costeval.runs.store import checksums
from costeval.runs.store.folder import LEDGER, MANIFEST, Run
from costeval.runs.store.ledger_reader import Ledger
from costeval.runs.verify import agreement
from costeval.runs.verify.locate_inputs import search
from costeval.scoring.accumulators.excerpts import excerpts_of
from costeval.scoring.accumulators.losses import LossSums
from costeval.scoring.merge import merge_tallies
from costeval.scoring.tally import Tally, tally
from costeval.workers import threads

_MOST_DIFFERENCES = 10
_NOT_IN_A_LEDGER = ("lacking", "lacking_models", "unasked")


@dataclass
class Verification:
    confirmed: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Why the figures could not be worked out again."""

    def differs(self, found: Iterator[str]) -> bool:
        """Notes the first few. A file that cannot be read is a difference too."""
        try:
            self.differences += islice(found, _MOST_DIFFERENCES)
        except DataError as error:
            self.differences.append(str(error))
        return bool(self.differences)


def verify(folder: Path, home: Path | None = None, connect: bool = False, workers: int | None = None) -> Verification:
    run, found = Run.at(folder), Verification()
    run.refuse_newer()
    if found.differs(checksums.differences(run.folder)):
        return found
    found.confirmed.append(
        f"The files match {checksums.SUMS}, whose digest is {checksums.digest_of(run.file(checksums.SUMS))}."
    )
    if not found.differs(_among_themselves(run)):
        _recompute(run, found, home, connect, workers)
    return found


def _among_themselves(run: Run) -> Iterator[str]:
    try:
        for check in (agreement.of_manifest, agreement.of_files, agreement.of_previous, agreement.of_exports):
            yield from check(run)
    except (LookupError, ValueError, RuntimeError, AssertionError):  # say, a gate on a model that has no score
        yield "The manifest, the results and the config do not fit together."


def _recompute(run: Run, found: Verification, home: Path | None, connect: bool, workers: int | None) -> None:
    config, changed, unreached = search(run, home, connect)
    outputs = run.manifest["outputs"]
    options = Options(
        run.as_of, workers, excerpts="html" in outputs, ledger="ledger" in outputs, format=run.results["format"]
    )
    fresh = None
    if not changed and not unreached:
        try:
            fresh = run_stages(config, options)
        except CostevalError as error:
            unreached.append(str(error))
        else:
            recorded = {(entry["role"], entry["sha256"]) for entry in run.manifest["inputs"]}
            others = [entry for entry in fresh.inputs if (entry["role"], entry["sha256"]) not in recorded]
            changed += [f"{entry['label']} gives other rows than in the run." for entry in others]
    if fresh and not changed:
        found.confirmed.append("The inputs are those that the run read.")
        found.differs(_against_inputs(run, fresh, options))
        words = "Worked out again from the inputs, every figure agrees."
    elif options.ledger:
        found.confirmed += [f"Not checked: {reason}" for reason in changed + unreached]
        found.confirmed.append("Not checked: the inputs' sizes, unused joined rows, and what the dropped rows lacked.")
        found.differs(_against_ledger(run, config, options))
        words = (
            "Worked out again from the ledger, since the inputs have changed or are out of reach, every figure agrees."
        )
    else:
        found.differences += changed
        found.unchecked += [
            *unreached,
            "The run has no ledger to work from. If its config's folder has moved, give --inputs.",
        ]
        return
    found.confirmed += [words] * (not found.differences)


def _against_inputs(run: Run, fresh: Outcome, options: Options) -> Iterator[str]:
    yield from agreement.of_results(run, fresh)
    yield from agreement.compare(MANIFEST, run.manifest["inputs"], fresh.inputs, path="/inputs")
    if fresh.ledger and not agreement.is_same_build(run, "pyarrow"):  # another build may order the rows otherwise
        yield from _against_ledger(run, fresh.config, options)
    elif fresh.ledger:
        stored = Ledger(run.file(LEDGER), fresh.config, run.as_of)
        again = pq.ParquetFile(fresh.ledger)
        for ours, theirs in zip_longest(stored.tables(), map(again.read_row_group, range(again.num_row_groups))):
            yield from agreement.of_ledger(ours, theirs)
    if fresh.sample:
        yield from agreement.of_report(run, fresh)


def _against_ledger(run: Run, config: Config, options: Options) -> Iterator[str]:
    ledger, counts, differences = Ledger(run.file(LEDGER), config, run.as_of), RowCounts(), list[str]()
    with threads(options.workers) as workers:
        parts = ledger.stream().then(lambda table: [ledger.part(table)])
        job, parts = prepare(ledger.plan, parts, ledger.metadata.num_rows, options, workers)

        def compared(tallies: Iterator[Tally]) -> Iterator[Tally]:
            for stored, made in zip(ledger.tables(), tallies, strict=True):
                for entries in made.ledger if len(differences) < _MOST_DIFFERENCES else ():
                    differences.extend(agreement.of_ledger(ledger.scored(stored), ledger.scored(entries)))
                yield Tally(made.counts, made.sums)

        sums = merge_tallies(job, compared(parts.map(partial(tally, job), workers)), counts.add, None)
    if counts.violation:
        raise counts.violation.error(ledger.plan.places, counts.rows["read"])
    if LossSums not in sums.kept:
        raise DataError(f"{LEDGER}: has no scored rows.")
    yield from sorted(differences)
    fresh = Outcome(
        config, ledger.plan, analyse(Tallied(job, sums, counts, {})), run.as_of, [], [], [], *excerpts_of(sums)
    )
    yield from agreement.of_results(run, fresh, _NOT_IN_A_LEDGER)
    if fresh.sample:
        yield from agreement.of_report(run, fresh)
