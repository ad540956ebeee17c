"""Splitting a few lines into cells, leniently, since titles obey no rules."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from costeval.config.sources import SPACE

_MOST_LINES_IN_A_ROW = 20


class Row(NamedTuple):
    cells: list[str]
    first_line: int
    last_line: int


def split_lines(lines: Sequence[str], delimiter: str) -> list[Row]:
    """Return the rows that these lines hold. A quote may run over a few lines, as in a wrapped heading."""
    if delimiter == SPACE:
        lines, delimiter = [line.replace("\t", " ").strip() + "\n" for line in lines], " "
    rows, start = [], 0
    while start < len(lines):
        following = lines[start : start + _MOST_LINES_IN_A_ROW]
        reader = csv.reader(following, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, used = next(reader), reader.line_num
        except csv.Error:
            cells, used = _split_anyhow(lines[start].rstrip("\r\n"), delimiter), 1
        rows.append(Row(cells, start + 1, start + used))
        start += used
    return rows


def _split_anyhow(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return line.split(delimiter)
