"""`costeval verify`: the checksums, the decisions, the inputs, and then every figure worked out again."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from costeval.analysis.outcome import Outcome
from costeval.errors import ConfigError, CostevalError, DataError, RunError, printable
from costeval.pipeline.recompute import MOST_DIFFERENCES, LedgerCheck, against_inputs, against_ledger
from costeval.pipeline.stages import Options, run_stages
from costeval.runs.store import checksums
from costeval.runs.store.folder import LATEST_TEXT, Run
from costeval.runs.store.packing import UnpackedRun, unpacked
from costeval.runs.verify import agreement
from costeval.runs.verify.locate_inputs import Search, changed_words, search
from costeval.runs.verify.sign_off import check_sign_off, read_digest


@dataclass(frozen=True)
class Demands:
    """What a run is held to, beyond agreeing with itself."""

    digest: str | None = None
    signers: Path | None = None
    """A file of OpenSSH's allowed signers, one of whom must have approved it."""
    strict: bool = False
    """Whether the figures must come from the inputs, and not only from the ledger."""


@dataclass
class Verification:
    confirmed: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    unsigned: list[str] = field(default_factory=list)
    """What is wrong with its decisions."""
    unchecked: list[str] = field(default_factory=list)
    """Why the figures could not be worked out again."""
    worked_from: Literal["inputs", "ledger"] | None = None

    def differs(self, found: Iterator[str]) -> bool:
        """Note the first few differences, and return whether there are any. An unreadable file is one too."""
        try:
            self.differences += islice(found, MOST_DIFFERENCES)
        except DataError as error:
            self.differences.append(str(error))
        return bool(self.differences)


def verify(
    path: Path,
    home: Path | None = None,
    connect: bool = False,
    workers: int | None = None,
    demands: Demands = Demands(),
) -> Verification:
    """Verify a run folder, or a zip of one. `home` is where its config's folder is now."""
    if demands.digest is not None:
        read_digest(demands.digest)
    if demands.signers and not demands.signers.is_file():
        raise ConfigError(f"--signers {demands.signers}: no such file.")
    if path.is_file() and path.name != LATEST_TEXT and (path.suffix.lower() == ".zip" or _starts_like_a_zip(path)):
        with unpacked(path) as run:
            return _verify(run, home, connect, workers, demands)
    return _verify(Run.at(path), home, connect, workers, demands)


def _starts_like_a_zip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK"


def _verify(run: Run, home: Path | None, connect: bool, workers: int | None, demands: Demands) -> Verification:
    found = Verification()
    run.refuse_newer()
    if found.differs(checksums.differences(run.folder)):
        return found
    found.confirmed.append(f"The files match {checksums.SUMS}, whose digest is {run.digest}.")
    found.confirmed += [
        f"{printable(path.name, 100)} was left by a desktop, and is no part of the run."
        for path in sorted(run.folder.iterdir())
        if checksums.is_desktop_file(path)
    ]
    if demands.digest is not None:
        if read_digest(demands.digest) != run.digest:
            found.differences.append(f"That is not the digest given, {read_digest(demands.digest)}.")
            return found
        found.confirmed.append("That is the digest given.")
    if found.differs(_among_themselves(run)):
        return found
    sign_off = check_sign_off(run, demands.signers)
    found.confirmed += sign_off.lines
    found.unsigned += sign_off.faults
    outputs = run.manifest["outputs"]
    options = Options(
        run.as_of, workers, excerpts="html" in outputs, ledger="ledger" in outputs, format=run.results["format"]
    )
    _recompute(run, found, search(run, home, connect), options, demands.strict)
    return found


def _among_themselves(run: Run) -> Iterator[str]:
    if isinstance(run, UnpackedRun):
        yield from (f"{printable(name, 100)} is in the zip, but is no part of the run." for name in run.strays())
    try:
        for check in (agreement.of_manifest, agreement.of_files, agreement.of_earlier_runs, agreement.of_exports):
            yield from check(run)
    except (LookupError, ValueError, RuntimeError, AssertionError, StopIteration):  # say, a gate without a score
        yield "The manifest, the results and the config do not fit together."


def _recompute(run: Run, found: Verification, inputs: Search, options: Options, strict: bool) -> None:
    """Work the figures out again: from the inputs if they are as they were, and otherwise from the ledger."""
    ledger = LedgerCheck(run, inputs.config)
    try:
        fresh = _run_again(run, inputs, replace(options, ledger_sink=ledger.take))
    except (ConfigError, DataError) as refusal:
        found.unchecked += ["This version of costeval refuses the input that the run read:", str(refusal)]
        return
    if fresh:
        found.confirmed.append("The inputs are those that the run read.")
        if not found.differs(against_inputs(run, fresh, options, ledger)):
            found.worked_from = "inputs"
            found.confirmed.append("Worked out again from the inputs, every figure agrees.")
    elif options.ledger and not strict:
        found.confirmed += [f"Not checked: {reason}" for reason in inputs.changed + inputs.unreached]
        found.confirmed.append("Not checked: the inputs' sizes, unused joined rows, and what the dropped rows lacked.")
        if not found.differs(against_ledger(run, inputs.config, options)):
            found.worked_from = "ledger"
            found.confirmed.append(
                "Worked out again from the ledger, since the inputs have changed or are out of reach, "
                "every figure agrees."
            )
    else:
        reason = "--strict does not let the ledger stand in" if options.ledger else "The run has no ledger to work from"
        found.differences += inputs.changed
        advice = "If its config's folder has moved, give --inputs."
        if any(entry["kind"] == "frame" for entry in run.manifest["inputs"]):
            advice = "A run that is made from a table in Python can be verified only from its ledger."
        found.unchecked += [*inputs.unreached, f"{reason}. {advice}"]


def _run_again(run: Run, inputs: Search, options: Options) -> Outcome | None:
    """Return the outcome of the run's own inputs, or None with the reasons in `inputs`. Raise if they are refused."""
    if inputs.changed or inputs.unreached:
        inputs.hash_files()
        return None
    try:
        fresh = run_stages(inputs.config, options)
    except CostevalError as error:
        inputs.hash_files()
        if not (inputs.changed or inputs.unreached) and _is_refusal(run, error):
            raise
        if not inputs.changed:
            inputs.unreached.append(str(error))
        return None
    recorded = {(entry["role"], entry["sha256"]) for entry in run.manifest["inputs"]}
    labelled = {(entry["role"], entry["label"]): entry["sha256"] for entry in run.manifest["inputs"]}
    for entry in fresh.inputs:
        was = labelled.get((entry["role"], entry["label"]), entry["sha256"])
        if was != entry["sha256"] or (entry["role"], entry["sha256"]) not in recorded:
            inputs.changed.append(changed_words(entry))
    return None if inputs.changed else fresh


def _is_refusal(run: Run, error: CostevalError) -> bool:
    """Return whether an error is about inputs that may well be unchanged, rather than about reaching them."""
    if any(entry["kind"] == "query" for entry in run.manifest["inputs"]):
        # Whether a query's rows have changed cannot be told until they have been read.
        return isinstance(error, DataError) and run.results["format"] == 1
    return not isinstance(error, RunError)
