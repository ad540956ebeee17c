"""Holding a run's workpaper to one that has been made again."""

import html
import io
import re
import zipfile
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook

from costeval.analysis.outcome import Outcome
from costeval.report.workpaper.book import TIE_OUT, Workpaper
from costeval.runs.store.folder import WORKPAPER, Run
from costeval.runs.verify.compare import Comparer, is_same_build

_REPORTED = (0, 1, 3, 5)
"""The tie-out's columns that repeat the results: measure, model, total and value."""


def _cells(content: bytes) -> dict[str, list[list[object]]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return {
        name: [[*row] for row in book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)]
        for name in book.sheet_names
    }


def _formulas(content: bytes) -> list[str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = sorted(name for name in archive.namelist() if name.startswith("xl/worksheets/sheet"))
        return [
            html.unescape(text)
            for name in sheets
            for text in re.findall(r"<f\b[^>]*>([^<]*)<", archive.read(name).decode())
        ]


def of_workpaper(run: Run, fresh: Outcome) -> Iterator[str]:
    """Yield the workpaper's differences. Every build checks its figures; the one that wrote it, every formula."""
    assert fresh.scored_rows
    stored = run.file(WORKPAPER).read_bytes()
    again = Workpaper(fresh.plan, fresh.scored_rows, run.results).as_bytes()
    try:
        cells, due = _cells(stored), _cells(again)
        if is_same_build(run):
            yield from Comparer(WORKPAPER).differences(cells, due)
            yield from Comparer(WORKPAPER).differences(_formulas(stored), _formulas(again), "/formulas")
        else:
            count = len(run.results["scores"]) + 1
            ours, theirs = ([[row[at] for at in _REPORTED] for row in own[TIE_OUT][1:count]] for own in (cells, due))
            yield from Comparer(WORKPAPER).differences(ours, theirs, f"/{TIE_OUT}")
    except (CalamineError, zipfile.BadZipFile, LookupError, UnicodeError):
        yield f"{WORKPAPER}: cannot be read as the workpaper."
