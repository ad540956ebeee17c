"""The previous run, which the report says what has changed since."""

from costeval.analysis.results import Results
from costeval.report.record import SincePrevious
from costeval.runs.store import changes
from costeval.runs.store.folder import REPORT, RESULTS
from costeval.runs.store.manifest import Manifest
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import RunId


def page_of(manifest: Manifest) -> str:
    """Return the file that a link to a run should open."""
    return REPORT if "html" in manifest["outputs"] else RESULTS


def since_previous(project: Project, manifest: Manifest, resolved: str, results: Results) -> SincePrevious | None:
    """Return what has changed since the previous run, if there is one."""
    if (run_id := _previous_id(project, RunId(manifest["run"]))) is None:
        return None
    run = project.run(run_id)
    return SincePrevious(
        run=run_id,
        as_of=run.manifest["as_of"],
        page=page_of(run.manifest),
        changes=changes.in_words(run.manifest, manifest, changes.settings_changes(run.resolved, resolved)),
        moves=changes.ranking_moves(run.results, results),
    )


def _previous_id(project: Project, now: RunId) -> str | None:
    """Return the newest earlier run that differs. A retry keeps its first try's, even after a backfill between."""
    earlier = [run_id for run_id in project.run_ids() if run_id < now]
    if earlier and (earlier[0].as_of, earlier[0].fingerprint) == (now.as_of, now.fingerprint):
        tried = project.run(earlier[0]).manifest["previous"]
        if tried is None:
            return None
        if tried["run"] in earlier:
            return tried["run"]
    return next((run_id for run_id in earlier if run_id.fingerprint != now.fingerprint), None)
