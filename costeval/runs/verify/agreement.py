"""Holding the files of a run to what has been worked out again. Each check yields its differences, in words."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from html.parser import HTMLParser
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.analysis.lookup import ranking_of
from costeval.analysis.outcome import Outcome
from costeval.analysis.results import FORMAT
from costeval.arrays import floats, whole
from costeval.errors import printable
from costeval.report import exports
from costeval.runs.store import changes, checksums
from costeval.runs.store import manifest as manifests
from costeval.runs.store.folder import ALWAYS, LEDGER, MANIFEST, OUTPUTS, REPORT, RESULTS, WORKBOOK, Run
from costeval.runs.store.previous import all_gates, gated
from costeval.runs.store.project import Project

CLOSE = 1e-9
_WORDING = ("verdict", "words", "why_none", "label")
"""Another version of costeval may put these differently."""


def compare(
    file: str, stored: Any, fresh: Any, skipped: tuple[str, ...] = (), path: str = "", floor: float = 0
) -> Iterator[str]:
    """`floor` lets a figure that is the small difference of large ones differ by their rounding."""
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        sizes = [abs(value) for key, value in fresh.items() if isinstance(value, float) and key != "p_value"]
        for key in stored | fresh:
            if key not in skipped:
                least = 1e-12 if key == "p_value" else 1e-13 * max(sizes, default=0)
                yield from compare(file, stored.get(key), fresh.get(key), skipped, f"{path}/{key}", least)
    elif isinstance(stored, list) and isinstance(fresh, list):
        for index, pair in enumerate(zip_longest(stored, fresh)):
            yield from compare(file, *pair, skipped, f"{path}/{index}")
    elif not (
        isinstance(stored, int | float)
        and isinstance(fresh, float)
        and math.isclose(stored, fresh, rel_tol=CLOSE, abs_tol=floor)
    ):
        was, due = (printable(repr(value), 120) for value in (stored, fresh))
        yield f"{file}: {printable(path[1:], 100)} is {was}, but comes to {due}."


def is_same_build(run: Run, *names: str) -> bool:
    return all(run.manifest["versions"].get(name) == manifests.versions()[name] for name in ("code", *names))


def of_results(run: Run, fresh: Outcome, unknown: tuple[str, ...] = ()) -> Iterator[str]:
    if run.results["format"] < FORMAT:
        unknown += tuple(fresh.results.keys() - run.results.keys())
    return compare(RESULTS, run.results, fresh.results, unknown + (() if is_same_build(run) else _WORDING))


def of_manifest(run: Run) -> Iterator[str]:
    """What the manifest repeats or derives, against the folder's other files."""
    stored, results, settings = run.manifest, run.results, run.config().settings
    mark = manifests.fingerprint(stored["inputs"], run.resolved, results["window"])
    derived = {
        "fingerprint": mark,
        "run": manifests.run_id(stored["as_of"], stored["created"], mark),
        "window": results["window"],
        "outputs": list(settings.outputs),
        "headline": manifests.headline(results),
        "gates": all_gates(settings, results, stored["previous"]),
    }
    yield from compare(
        MANIFEST, {key: stored.get(key) for key in derived}, derived, () if is_same_build(run) else _WORDING
    )


def of_previous(run: Run) -> Iterator[str]:
    """This run's side of the comparison; and the other side too, if that run is at hand."""
    if (previous := run.manifest["previous"]) is None:
        return
    now = {move["model"]: [move["rank"], move["value"]] for move in previous["moves"] if move["value"] is not None}
    due = {score["model"]: [score["rank"], score["value"]] for score in ranking_of(run.results)}
    yield from compare(MANIFEST, now, due, path="/previous/moves")
    project = Project(run.folder.parents[1], run.folder.parent.name) if len(run.folder.parents) > 1 else None
    if (
        project
        and previous["run"] in project.run_ids()
        and not any(checksums.differences(project.folder / previous["run"]))
    ):
        earlier = Run(project.folder / previous["run"]).results
        moves = changes.ranking_moves(earlier, run.results)
        derived = previous | {"moves": moves, "gated": gated(run.config().settings, earlier)}
        yield from compare(MANIFEST, previous, derived, path="/previous")


def of_files(run: Run) -> Iterator[str]:
    expected = {*ALWAYS, *(name for output in run.manifest["outputs"] for name in OUTPUTS[output])}
    for name in sorted(expected ^ {path.name for path in run.folder.iterdir()}):
        yield f"{printable(name, 100)} is {'absent' if name in expected else 'not an output of this config'}."


def of_exports(run: Run) -> Iterator[str]:
    def rows(content: bytes) -> list[list[str]]:
        return list(csv.reader(io.StringIO(content.decode("utf-8-sig", "replace"), newline="")))

    outputs = run.manifest["outputs"]
    for name, table in exports.CSV_FILES.items() if "csv" in outputs else ():
        if (stored := run.file(name).read_bytes()) != (fresh := exports.csv_bytes(table(run.results))):
            yield from compare(name, rows(stored), rows(fresh))
    if "xlsx" in outputs:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_path(run.file(WORKBOOK))
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
        except CalamineError:
            sheets = {}
        cells = {name: sheet.to_python(skip_empty_area=False) for name, sheet in sheets.items()}
        yield from compare(WORKBOOK, cells, dict(exports.sheets(run.results)))


def of_ledger(stored: pa.Table | None, fresh: pa.Table | None) -> Iterator[str]:
    if stored is None or fresh is None or len(stored) != len(fresh) or stored.column_names != fresh.column_names:
        yield f"{LEDGER}: does not have the rows or the columns that it should."
        return
    for name in fresh.column_names:
        ours, theirs = whole(stored[name]), whole(fresh[name])
        if ours.equals(theirs):
            continue
        if ours.type == theirs.type == pa.float64():
            a, b = floats(ours), floats(theirs)
            same = np.isclose(a, b, CLOSE, 1e-13 * np.abs(np.nan_to_num(b)).max(), equal_nan=True)
        else:
            same = np.array([a == b for a, b in zip(ours.to_pylist(), theirs.to_pylist(), strict=True)])
        if not same.all():
            row = int(same.argmin())
            yield from compare(LEDGER, str(ours[row]), str(theirs[row]), path=f"/{name} for line {fresh['line'][row]}")


class _Page(HTMLParser):
    """A page's text, and the pieces of it that say where in the results they come from."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.figures: list[list[str]] = []
        self._marked: str | None = None
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if path := dict(attrs).get("data-figure"):
            self.figures.append([path, ""])
            self._marked = tag

    def handle_endtag(self, tag: str) -> None:
        self._marked = None if tag == self._marked else self._marked

    def handle_data(self, data: str) -> None:
        self.texts += [data.strip()] * bool(data.strip())
        if self._marked:
            self.figures[-1][1] += data


def _is_rounding_of(text: str, results: Any, path: str) -> bool:
    try:
        for step in path.split("/", 3):
            results = results[int(step) if isinstance(results, list) else step]
        if not isinstance(results, int | float):
            return text.replace("`", "") == ("n/a" if results is None else printable(results).replace("`", ""))
        decimals, power = re.fullmatch(r"-?[\d,]+\.?(\d*)(?:e(.+))?", text).groups()  # type: ignore[union-attr]
        return abs(float(text.replace(",", "")) - results) <= 0.5001 * 10.0 ** (
            int(power or 0) - len(decimals)
        ) + 1e-15 * abs(results)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return False


def of_report(run: Run, fresh: Outcome) -> Iterator[str]:
    """The build that wrote a page can write it again, word for word. Any build can check its marked figures."""
    page = _Page(run.file(REPORT).read_bytes().decode(errors="replace"))
    if not page.figures:
        yield f"{REPORT}: shows none of the results."
    for path, text in page.figures:
        if not _is_rounding_of(text, run.results, path):
            yield f"{REPORT}: shows {printable(text, 120)} for {printable(path, 100)}, which is not what {RESULTS} has."
    if is_same_build(run, "matplotlib", "numpy", "pyyaml"):
        from costeval.report.page import render

        stored = run.manifest
        again = replace(fresh, results=run.results, inputs=stored["inputs"], checks=stored["checks"])
        for shown, due in zip_longest(page.texts, _Page(render(again, stored)).texts, fillvalue=""):
            if shown != due:
                yield f'{REPORT}: says "{printable(shown, 120)}" where it should say "{printable(due, 120)}".'
                break
