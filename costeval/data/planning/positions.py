"""Sources that are joined by position, on `number_rows` or on `unpivot`'s `index`, and whether they can be."""

import re
from collections.abc import Collection, Sequence

from costeval.data.planning.open_source import OpenSource
from costeval.data.read.header import normalised
from costeval.errors import DataError, printable

_COUNTED_ROWS = 1 << 16
Lengths = dict[str, int]
"""The number of rows in each run of files that is numbered from 1, by a label for the run."""


def number_rows(source: OpenSource, model_columns: Collection[str]) -> Lengths:
    """Give each file the number of its first row, and return the lengths.

    The numbers run on through a glob. They start again where the path names another model, or has another `{name}`.
    """
    restarting = {
        normalised(name) for name in (*re.findall(r"\{([^{}]+)\}", source.settings.path or ""), *model_columns)
    }
    lengths: Lengths = {}
    labels: dict[tuple[str, ...], str] = {}
    for number, (reader, _) in enumerate(source.files):
        from_path = range(len(reader.header) - reader.path_columns, len(reader.header))
        positions = [at for at in from_path if normalised(reader.header[at]) in restarting]
        rows, values = 0, tuple[str, ...]()
        for cells in reader.scan(positions or [0], _COUNTED_ROWS):
            if len(cells.lines):
                rows, values = rows + len(cells.lines), tuple(cells.columns[at][0].as_py() for at in positions)
        label = labels.setdefault(values, reader.label if positions else source.label)
        source.first_rows[number] = lengths.get(label, 0) + 1
        lengths[label] = lengths.get(label, 0) + rows
    return lengths


def is_row_number(source: OpenSource, name: str) -> bool:
    return normalised(source.settings.number_rows or "") == normalised(name)


def refuse_other_lengths(name: str, left: Lengths, right: Lengths) -> None:
    """Refuse two sources that are joined on their rows' numbers, but are not equally long."""
    if len(left) > 1 and len(right) > 1 and set(left.values()) == set(right.values()):
        return
    for label, rows in right.items():
        for other, its_rows in left.items():
            if rows != its_rows and (len(left) == 1 or rows not in left.values()):
                raise DataError(
                    f"{label}: has {rows:,} rows, but {other} has {its_rows:,}, so they cannot be matched by position "
                    f'on "{name}".\nA lost row would shift all those after it. Save the same rows in both, or join on '
                    "a key that names them."
                )


def refuse_other_numbers(name: str, sides: Sequence[OpenSource]) -> None:
    """Refuse sources that are joined on `unpivot`'s index, but give one heading two numbers."""
    seen: dict[str, tuple[int, str]] = {}
    for source in sides:
        unpivot = source.settings.unpivot
        if not unpivot or normalised(unpivot.index or "") != normalised(name) or not source.columns.is_own(name):
            continue
        for number, heading in enumerate(source.layout.headings, 1):
            earlier, label = seen.setdefault(normalised(heading), (number, source.label))
            if earlier != number:
                raise DataError(
                    f'{source.label}: `unpivot` numbers the column "{printable(heading)}" {number}, but in {label} it '
                    f'is {earlier}, so a join on "{name}" would pair different columns.\n'
                    f"Join on the headings: write `heading: {name}` in place of `index` in both sources."
                )
