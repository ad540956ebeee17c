"""Writing a run folder: staged, synced and renamed into place, so that it appears whole or not at all."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from pydantic_core import to_json

from costeval.analysis.outcome import Outcome, results_json
from costeval.config.load import Config
from costeval.errors import CostevalError, RunError
from costeval.report import exports
from costeval.runs.store import attempts, checksums, disk, overview, ownership
from costeval.runs.store.folder import CONFIG, LEDGER, MANIFEST, REPORT, RESULTS, WORKBOOK, WORKPAPER
from costeval.runs.store.manifest import Manifest, manifest_of
from costeval.runs.store.previous import since_previous
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import refuse_future
from costeval.runs.store.yardstick import check_changes, in_config_order


class Published(NamedTuple):
    folder: Path
    manifest: Manifest
    digest: str
    """The SHA-256 of SHA256SUMS, and so of every file."""


def refuse_clashes(config: Config, out: Path) -> None:
    """Refuse to write among another config's runs, or over files that are not costeval's."""
    project = Project(out, config.name)
    ownership.refuse_stranger(project, config)
    overview.refuse_foreign_pages(out, project.folder)


def publish(outcome: Outcome, out: Path) -> Published:
    """Write a run and its project's history page. The caller writes the index, since a batch does that less often."""
    refuse_future(outcome.as_of)
    project = Project(out, outcome.config.name)
    try:
        with disk.lock(out, project.name):
            refuse_clashes(outcome.config, out)
            return _publish(outcome, project)
    except OSError as error:
        raise RunError(f"{project.folder}: cannot be written: {error.strerror or error}.") from None


def _publish(outcome: Outcome, project: Project) -> Published:
    resolved = outcome.config.resolved()
    manifest = manifest_of(outcome, resolved, project.folder)
    _look_back(outcome, project, manifest, resolved)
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
    attempts.clear(project, manifest["as_of"])
    overview.write_history(project)
    return Published(folder, manifest, digest)


def _look_back(outcome: Outcome, project: Project, manifest: Manifest, resolved: str) -> None:
    """Fill in the parts of the manifest that depend on earlier runs."""
    settings, results = outcome.config.settings, outcome.results
    manifest["config_change"] = ownership.config_change(project, outcome.config, manifest)
    manifest["gates"] = in_config_order(settings, results, check_changes(project, manifest, settings, results))
    try:
        manifest["previous"] = since_previous(project, manifest, resolved, results)
    except CostevalError as error:
        manifest["notes"] = [*manifest["notes"], f"There is no comparison with the previous run. {error}"]


def _write_files(outcome: Outcome, manifest: Manifest, resolved: str, stage: Path) -> None:
    def write(name: str, content: bytes) -> None:
        with disk.synced(stage / name) as file:
            file.write(content)

    results, outputs = outcome.results, manifest["outputs"]
    if "html" in outputs:
        from costeval.report.page import render

        write(REPORT, render(outcome, manifest).encode(errors="replace"))
    if "csv" in outputs:
        for name, table in exports.CSV_FILES.items():
            write(name, exports.csv_bytes(table(results)))
    if "xlsx" in outputs:
        write(WORKBOOK, exports.workbook_bytes(results))
    if outcome.scored_rows:
        from costeval.report.workpaper.book import Workpaper

        write(WORKPAPER, Workpaper(outcome.plan, outcome.scored_rows, results).as_bytes())
    write(CONFIG, resolved.encode())
    write(RESULTS, results_json(results, indent=1))
    write(MANIFEST, to_json(manifest, indent=1) + b"\n")
    with ThreadPoolExecutor(1) as background, ExitStack() as syncing:
        if "ledger" in outputs and outcome.ledger:
            outcome.ledger.seek(0)
            shutil.copyfileobj(outcome.ledger, file := syncing.enter_context(disk.synced(stage / LEDGER)), 1 << 20)
            file.flush()
        sums = background.submit(checksums.sums_of, stage)  # while a large ledger makes its way to the disk
    write(checksums.SUMS, sums.result())
