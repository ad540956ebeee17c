"""Refusing a totals row, which would count everything twice."""

import re
from collections.abc import Iterator

import numpy as np

from costeval.data.model.row_counts import Ending, FileCount, RowCounts
from costeval.data.parse.cells import Formats
from costeval.data.parse.evidence import guess_kind
from costeval.data.parse.labels import to_labels
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.reader import Reader
from costeval.errors import DataError, printable
from costeval.figures import exact

_WORDS = r"totals?|totale?s?|totaal|totalt|sum|summe|summa|somme|suma|soma|gesamt\w*|insgesamt"
_WORDS += "|overall|ensemble|all|razem|celkem"
_TOTAL = re.compile(rf"\b({_WORDS}|yhteensä|i alt|итого|всего|toplam)\b|合计|合計|总计|總計|総計|합계|Σ", re.IGNORECASE)
_AVERAGE = re.compile(r"\b(average|avg|mean|mittel\w*|durchschnitt\w*|moyenne|media|gemiddelde?)\b", re.IGNORECASE)


def refuse_totals_rows(source: OpenSource, counts: RowCounts) -> None:
    """The sums come from the run; only a row that adds up is read again, to look at its labels."""
    for number, (reader, _) in enumerate(source.files, source.first_file):
        count, ending = counts.files.get(number), counts.endings.get(number)
        for line, value, above, later in _suspects(count, ending) if count and ending and count.rows > 1 else ():
            if abs(above - value) <= 0.02 * abs(above):  # the rows may have been rounded after the total was taken
                close = count is not None and count.rows > 2 and above != 0 and abs(above - value) <= 1e-3 * abs(above)
                if sign := _sign_of_a_total(reader, source.given, line, later, close):
                    raise DataError(
                        f"{reader.label}: {reader.unit} {line} looks like a totals row: {sign}, and its "
                        f'"{source.recipe.summed}" of {exact(value)} is the sum of those above.\n'
                        "Delete it, or leave it out with `skip_footer` in the source or with `where`."
                    )


def _suspects(count: FileCount, ending: Ending) -> Iterator[tuple[int, float, float, int | None]]:
    """A line, its figure, the sum above it, and the line of any figure that follows. Notes after it do not hide it."""
    if count.last_line in ending.late:  # the file's own column, where the actual may be a ratio
        yield count.last_line, count.last, count.total - count.last, None
    lines = sorted((line for line, value in ending.late.items() if np.isfinite(value)), reverse=True)
    rest = 0.0
    for line, later in zip(lines, [None, *lines[:1]], strict=False):
        rest += ending.late[line]
        for total in (ending.total, count.total) if ending.late[line] else ():
            yield line, ending.late[line], total - rest, later


def _sign_of_a_total(reader: Reader, formats: Formats, line: int, later: int | None, blank_counts: bool) -> str | None:
    blanks = np.zeros(len(reader.header), int)
    kinds: dict[int, str | None] = {}
    rows: dict[int | None, list[str | None]] = {}
    for cells in reader.scan(range(len(reader.header)), 1 << 14):
        if len(cells.lines):
            labels, above = [to_labels(column) for column in cells.columns.values()], int((cells.lines < line).sum())
            kinds = kinds or {at: guess_kind(column[: above or 1], formats) for at, column in cells.columns.items()}
            blanks += [column[:above].null_count for column in labels]
            for row in [0, *np.flatnonzero(np.isin(cells.lines, [line, later or line])).tolist()]:
                rows[int(cells.lines[row])] = [column[row].as_py() for column in labels]
    if later and not any(_AVERAGE.search(label or "") for label in rows[later]):
        return None
    first = next(iter(rows.values()))
    for position, (name, label) in enumerate(zip(reader.header, rows[line], strict=True)):
        if label and _TOTAL.search(label) and label != first[position]:  # "All perils" in every row is no total
            return f'it is labelled "{printable(label, 40)}"'
        is_label = kinds[position] in ("text", "date") or position == 0
        if label is None and blank_counts and not blanks[position] and is_label:
            return f'it alone is blank in column "{name}"'
    return None
