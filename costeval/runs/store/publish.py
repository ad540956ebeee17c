"""Writing a run folder: staged, synced and renamed into place, so that it appears whole or not at all."""

import shutil
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from costeval.analysis.outcome import Outcome, results_json
from costeval.config.load import Config
from costeval.errors import RunError
from costeval.report import exports
from costeval.runs.store import checksums, disk, overview
from costeval.runs.store.folder import CONFIG, LEDGER, MANIFEST, REPORT, RESULTS, WORKBOOK
from costeval.runs.store.manifest import Manifest, manifest_of
from costeval.runs.store.previous import all_gates, since_previous
from costeval.runs.store.project import Project


class Published(NamedTuple):
    folder: Path
    manifest: Manifest
    digest: str
    """The SHA-256 of SHA256SUMS, and so of every file."""


def refuse_clashes(config: Config, out: Path) -> None:
    """With another config's runs, or with files that are not costeval's."""
    project = Project(out, config.name)
    project.refuse_stranger(config)
    overview.refuse_foreign_pages(out, project.folder)


def publish(outcome: Outcome, out: Path) -> Published:
    """The caller brings the index up to date, since a batch does that less often."""
    project = Project(out, outcome.config.name)
    try:
        with disk.lock(out, project.name):
            refuse_clashes(outcome.config, out)
            return _publish(outcome, project)
    except OSError as error:
        raise RunError(f"{project.folder}: cannot be written: {error.strerror or error}.") from None


def _publish(outcome: Outcome, project: Project) -> Published:
    settings, resolved = outcome.config.settings, outcome.config.resolved()
    manifest = manifest_of(outcome, resolved, project.folder)
    manifest["previous"] = since_previous(project, manifest, settings, resolved, outcome.results)
    manifest["gates"] = all_gates(settings, outcome.results, manifest["previous"])
    stage, folder = project.folder / ".staging", project.folder / manifest["run"]
    shutil.rmtree(stage, ignore_errors=True)  # the lock is ours, so it is what a killed run left
    try:
        stage.mkdir(parents=True)
        _write_files(outcome, manifest, resolved, stage)
        digest = checksums.digest_of(stage / checksums.SUMS)
        disk.sync_folder(stage)
        stage.rename(folder)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
    project.link_latest()
    disk.sync_folder(project.folder)
    overview.note_attempt(project, manifest["as_of"], None)
    return Published(folder, manifest, digest)


def _write_files(outcome: Outcome, manifest: Manifest, resolved: str, stage: Path) -> None:
    def write(name: str, content: bytes) -> None:
        with disk.synced(stage / name) as file:
            file.write(content)

    results, outputs = outcome.results, manifest["outputs"]
    if "html" in outputs:
        from costeval.report.page import render

        write(REPORT, render(outcome, manifest).encode(errors="replace"))
    for name, table in exports.CSV_FILES.items() if "csv" in outputs else ():
        write(name, exports.csv_bytes(table(results)))
    if "xlsx" in outputs:
        write(WORKBOOK, exports.workbook_bytes(results))
    if outcome.ledger:
        outcome.ledger.seek(0)
        with disk.synced(stage / LEDGER) as file:
            shutil.copyfileobj(outcome.ledger, file, 1 << 20)
    write(CONFIG, resolved.encode())
    write(RESULTS, results_json(results, indent=1))
    write(MANIFEST, to_json(manifest, indent=1) + b"\n")
    write(checksums.SUMS, checksums.sums_of(stage))
