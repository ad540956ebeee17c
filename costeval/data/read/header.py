"""Finding the header among the first rows, and columns in the header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from costeval.errors import DataError

SEARCHED_ROWS = 200


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().strip("\ufeff\u200b\0").strip()


def normalised(name: str) -> str:
    return " ".join(tidy(name).casefold().split())


def names_of(cells: Sequence[str]) -> list[str]:
    """A nameless column is called by its position. Nameless ones at the end are no columns at all."""
    names = [tidy(cell) for cell in cells]
    while names and not names[-1]:
        names.pop()
    return [name or f"column {index + 1}" for index, name in enumerate(names)]


def matches(cells: Sequence[str], wanted: Collection[str]) -> int:
    """How many of the wanted names, already folded, a row holds."""
    return len({normalised(name) for name in names_of(cells)}.intersection(wanted))


def choose(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The row most likely to be the header, and how well it fits: by names matched, then by width.

    It is the first row with the most of the wanted names. If no row has any, it is the first that is as wide as the
    table and has no number in it, so that the error which follows can suggest the right names.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    named = {name for name in wanted if not re.fullmatch(r"column \d+", name)}
    scores = [matches(row, wanted) if matches(row, named) else 0 for row in rows]
    if best := max(scores, default=0):
        index = scores.index(best)
        if best == 1:  # a title may be just one of the names
            index = max((i for i, score in enumerate(scores[: index + 3]) if score), key=lambda i: filled[i] > 1)
        return index, (best, filled[index])
    widths = Counter(len(names_of(row)) for row, cells in zip(rows, filled, strict=True) if cells)
    width = max(widths, key=lambda width: widths[width] * width, default=0)
    full = [index for index, cells in enumerate(filled) if cells >= max(width - 1, min(width, 2), 1)]
    return (full[0] if full else 0), (0, width)


def position(header: Sequence[str], name: str, label: str) -> int | None:
    """Exactly or, failing that, without regard to case and spaces."""
    if header.count(name) == 1:
        return header.index(name)
    found = [index for index, cell in enumerate(header) if cell == name]
    found = found or [index for index, cell in enumerate(header) if normalised(cell) == normalised(name)]
    if len(found) > 1:
        places = " and ".join(str(index + 1) for index in found[:2])
        raise DataError(f'{label}: the column name "{name}" stands twice, as columns {places}.\nRename one of them.')
    return found[0] if found else None
