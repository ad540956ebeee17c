"""Holding a run's report to its results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from itertools import zip_longest

from costeval.analysis.outcome import Outcome
from costeval.analysis.results import Results
from costeval.errors import printable
from costeval.runs.store.folder import REPORT, RESULTS, Run
from costeval.runs.verify.compare import is_same_build

_FIGURE = re.compile(r"-?[\d,]+\.?(?P<decimals>\d*)(?:e(?P<power>.+))?")


def of_report(run: Run, fresh: Outcome) -> Iterator[str]:
    """Yield the report's differences. Any build can check its marked figures; the one that wrote it, every word."""
    page = _Page(run.file(REPORT).read_bytes().decode(errors="replace"))
    if not page.figures:
        yield f"{REPORT}: shows none of the results."
    for figure in page.figures:
        if not _agrees(figure, run.results):
            shown, path = printable(figure.text, 120), printable(figure.path, 100)
            yield f"{REPORT}: shows {shown} for {path}, which is not what {RESULTS} has."
    if is_same_build(run, "numpy", "pyyaml"):
        from costeval.report.page import render

        stored = run.manifest
        again = replace(fresh, results=run.results, inputs=stored["inputs"], checks=stored["checks"])
        for shown, due in zip_longest(page.texts, _Page(render(again, stored)).texts, fillvalue=""):
            if shown != due:
                yield f'{REPORT}: says "{printable(shown, 120)}" where it should say "{printable(due, 120)}".'
                break


@dataclass
class _MarkedFigure:
    path: str
    """Where in the results it says that it comes from."""
    text: str = ""


class _Page(HTMLParser):
    """A page's text, and the pieces of it that say where in the results they come from."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.figures: list[_MarkedFigure] = []
        self._marked_tag: str | None = None
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if path := dict(attrs).get("data-figure"):
            self.figures.append(_MarkedFigure(path))
            self._marked_tag = tag

    def handle_endtag(self, tag: str) -> None:
        if tag == self._marked_tag:
            self._marked_tag = None

    def handle_data(self, data: str) -> None:
        if data.strip():
            self.texts.append(data.strip())
        if self._marked_tag:
            self.figures[-1].text += data


def _agrees(figure: _MarkedFigure, results: Results) -> bool:
    """Return whether the text is what the results have at that path, or a rounding of it."""
    try:
        due = _look_up(results, figure.path)
        if not isinstance(due, int | float):
            return figure.text.replace("`", "") == ("n/a" if due is None else printable(str(due)).replace("`", ""))
        if (found := _FIGURE.fullmatch(figure.text)) is None:
            return False
        last_place = 10.0 ** (int(found["power"] or 0) - len(found["decimals"]))
        return abs(float(figure.text.replace(",", "")) - due) <= 0.5001 * last_place + 1e-15 * abs(due)
    except (LookupError, ValueError, OverflowError):
        return False


def _look_up(node: object, path: str) -> object:
    """Return what lies at a path such as `scores/0/value`. Its last key, a user's name, may itself hold slashes."""
    while path:
        step, _, rest = path.partition("/")
        if isinstance(node, list):
            node, path = node[int(step)], rest
        elif isinstance(node, dict):
            node, path = (node[path], "") if path in node else (node[step], rest)
        else:
            raise LookupError(path)
    return node
