"""Holding the files of a run to each other, and to fresh figures. Each check yields its differences, in words."""

import csv
import io
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from costeval.analysis.lookup import ranking_of
from costeval.analysis.outcome import Outcome
from costeval.analysis.results.gates import GateOutcome
from costeval.arrays import floats, whole
from costeval.errors import printable
from costeval.expressions.spelling import as_text
from costeval.report import exports
from costeval.runs.store import changes, checksums
from costeval.runs.store import manifest as manifests
from costeval.runs.store.folder import ALWAYS, LEDGER, MANIFEST, OUTPUTS, RESULTS, WORKBOOK, Run
from costeval.runs.store.project import Project
from costeval.runs.store.run_id import RunId
from costeval.runs.store.yardstick import change_rules, in_config_order
from costeval.runs.verify import format_1
from costeval.runs.verify.compare import CLOSE, Comparer, wording_to_skip


def of_results(run: Run, fresh: Outcome, unknown: tuple[str, ...] = ()) -> Iterator[str]:
    """Hold the results to fresh ones, apart from the keys that those cannot know."""
    optional = format_1.later_fields() if run.results["format"] == 1 else ()
    return Comparer(RESULTS, unknown + wording_to_skip(run), optional).differences(run.results, fresh.results)


def of_manifest(run: Run) -> Iterator[str]:
    """Hold what the manifest repeats or derives to the folder's other files."""
    stored, results, settings = run.manifest, run.results, run.config().settings
    fingerprint = manifests.fingerprint(stored["inputs"], run.resolved, results["window"])
    derived = {
        "format": results["format"],
        "fingerprint": fingerprint,
        "run": str(RunId.of(stored["as_of"], stored["created"], fingerprint)),
        "window": results["window"],
        "outputs": list(settings.outputs),
        "headline": manifests.headline(results),
        "doubts": results.get("doubts"),
        "gates": in_config_order(settings, results, _change_outcomes(run)),
    }
    recorded = {key: stored.get(key) for key in derived}
    yield from Comparer(MANIFEST, wording_to_skip(run)).differences(recorded, derived)


def _change_outcomes(run: Run) -> list[GateOutcome]:
    """Return the outcomes of the `change` gates, given the yardsticks that the run recorded."""
    settings, manifest = run.config().settings, run.manifest
    if run.results["format"] == 1:
        return format_1.change_outcomes(settings, run.results, manifest["previous"])
    recorded = [gate for gate in manifest["gates"] if gate["check"] == "change"]
    outcomes = []
    for rule, gate in zip(change_rules(settings), recorded, strict=True):
        own = rule.figure_in(run.results, run.id, run.id.as_of)
        assert own is not None
        outcomes.append(rule.outcome(own, gate["yardstick"], manifest.get("config_change") or gate["held"]))
    return outcomes


def of_earlier_runs(run: Run) -> Iterator[str]:
    """Hold this run's side of each comparison to its results; and the other side too, if that run is at hand."""
    settings, comparer = run.config().settings, Comparer(MANIFEST)
    if previous := run.manifest["previous"]:
        now = {move["model"]: [move["rank"], move["value"]] for move in previous["moves"] if move["value"] is not None}
        due = {score["model"]: [score["rank"], score["value"]] for score in ranking_of(run.results)}
        yield from comparer.differences(now, due, "/previous/moves")
        if earlier := _sound_neighbour(run, previous["run"]):
            derived = previous | {"moves": changes.ranking_moves(earlier.results, run.results)}
            if run.results["format"] == 1:
                derived["gated"] = format_1.gated_values(settings, earlier.results)
            yield from comparer.differences(previous, derived, "/previous")
    recorded = [(index, gate) for index, gate in enumerate(run.manifest["gates"]) if gate["check"] == "change"]
    for rule, (index, gate) in zip(change_rules(settings), recorded, strict=True):
        if (yardstick := gate.get("yardstick")) and (earlier := _sound_neighbour(run, yardstick["run"])):
            figure = rule.figure_in(earlier.results, earlier.id, earlier.id.as_of, yardstick["approved"])
            yield from comparer.differences(yardstick, figure, f"/gates/{index}/yardstick")


def _sound_neighbour(run: Run, run_id: str) -> Run | None:
    """Return another run of the project, if it lies beside this one and matches its checksums."""
    project = Project.holding(run)
    if run_id in project.run_ids() and not any(checksums.differences(project.folder / run_id)):
        return project.run(run_id)
    return None


def of_files(run: Run) -> Iterator[str]:
    """Hold the folder's files to the config's `outputs`."""
    expected = {*ALWAYS, *(name for output in run.manifest["outputs"] for name in OUTPUTS[output])}
    for name in sorted(expected ^ {path.name for path in checksums.members(run.folder)}):
        yield f"{printable(name, 100)} is {'absent' if name in expected else 'not an output of this config'}."


def of_exports(run: Run) -> Iterator[str]:
    """Hold the CSV files and the workbook to the results."""
    if "csv" in run.manifest["outputs"]:
        for name, table in exports.CSV_FILES.items():
            if (stored := run.file(name).read_bytes()) != (fresh := exports.csv_bytes(table(run.results))):
                yield from Comparer(name).differences(_csv_rows(stored), _csv_rows(fresh))
    if "xlsx" in run.manifest["outputs"]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_path(run.file(WORKBOOK))
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
        except CalamineError:
            sheets = {}
        cells = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
        yield from Comparer(WORKBOOK).differences(cells, dict(exports.sheets(run.results)))


def _csv_rows(content: bytes) -> list[list[str]]:
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig", "replace"), newline="")))


def of_ledger(stored: pa.Table | None, fresh: pa.Table | None) -> Iterator[str]:
    """Hold one part of the ledger to the same part worked out again."""
    if stored is None or fresh is None or len(stored) != len(fresh) or stored.column_names != fresh.column_names:
        yield f"{LEDGER}: does not have the rows or the columns that it should."
        return
    for name in fresh.column_names:
        ours, theirs = whole(stored[name]), whole(fresh[name])
        if ours.equals(theirs) or (pa.types.is_dictionary(theirs.type) and as_text(ours).equals(as_text(theirs))):
            continue
        if ours.type == theirs.type == pa.float64():
            was, due = floats(ours), floats(theirs)
            same = np.isclose(was, due, CLOSE, 1e-13 * np.abs(np.nan_to_num(due)).max(), equal_nan=True)
        else:
            same = np.array([a == b for a, b in zip(ours.to_pylist(), theirs.to_pylist(), strict=True)])
        if not same.all():
            row = int(same.argmin())
            path = f"/{name} for line {fresh['line'][row]}"
            yield from Comparer(LEDGER).differences(str(ours[row]), str(theirs[row]), path)
