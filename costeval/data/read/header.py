"""Finding the header among the first rows, and columns in the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from costeval.errors import DataError

SEARCHED_ROWS = 200


class Choice(NamedTuple):
    """The row that is most likely to be the header."""

    row: int
    matched: int
    """How many of the wanted names it holds."""
    width: int

    @property
    def fit(self) -> tuple[int, int]:
        """Return what choices are compared by."""
        return self.matched, self.width


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b\0").strip()


def normalised(name: str) -> str:
    """Return a name as it is compared, without regard to case and spaces."""
    return " ".join(tidy(name).casefold().split())


def column_names(names: Iterable[str]) -> list[str]:
    """Return the names tidied, with a nameless column called by its position."""
    return [tidy(name) or f"column {number}" for number, name in enumerate(names, 1)]


def names_of(cells: Sequence[str]) -> list[str]:
    """Return the columns that a header row names. Nameless ones at its end are no columns at all."""
    width = len(cells)
    while width and not tidy(cells[width - 1]):
        width -= 1
    return column_names(cells[:width])


def choose(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Choice:
    """Return the first row with the most of the wanted names, which are already normalised.

    If no row has any, it is the first that is as wide as the table, so that the error which follows can suggest the
    right names.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    scores = [_count_wanted(row, wanted) for row in rows]
    if best := max(scores, default=0):
        index = scores.index(best)
        if best == 1:  # a title may be just one of the names
            near = [row for row, score in enumerate(scores[: index + 3]) if score]
            index = max(near, key=lambda row: filled[row] > 1)
        return Choice(index, best, filled[index])
    widths = Counter(len(names_of(row)) for row, cells in zip(rows, filled, strict=True) if cells)
    width = max(widths, key=lambda width: widths[width] * width, default=0)
    full = [index for index, cells in enumerate(filled) if cells >= max(width - 1, min(width, 2), 1)]
    return Choice(full[0] if full else 0, 0, width)


def _count_wanted(cells: Sequence[str], wanted: Collection[str]) -> int:
    """Return how many of the wanted names a row holds. Names such as `column 1` count only beside a real one."""
    held = {name for name in map(normalised, names_of(cells)) if name in wanted}
    return 0 if all(re.fullmatch(r"column \d+", name) for name in held) else len(held)


def position(header: Sequence[str], name: str, label: str) -> int | None:
    """Return where a name stands: exactly or, failing that, without regard to case and spaces."""
    alike = _positions_by_name(tuple(header)).get(normalised(name), [])
    found = [index for index in alike if header[index] == name] or alike
    if len(found) > 1:
        places = " and ".join(str(index + 1) for index in found[:2])
        raise DataError(f'{label}: the column name "{name}" stands twice, as columns {places}.\nRename one of them.')
    return found[0] if found else None


@lru_cache(64)
def _positions_by_name(header: tuple[str, ...]) -> dict[str, list[int]]:
    positions: dict[str, list[int]] = {}
    for index, name in enumerate(header):
        positions.setdefault(normalised(name), []).append(index)
    return positions
