"""R's row names: `write.table` starts each row with its name, and leaves that column out of the header."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from costeval.data.model.keys import hashes
from costeval.data.read.fields import Fields
from costeval.data.read.records import QUOTE
from costeval.errors import DataError


def has_row_names(blocks: Iterable[Fields], named: int, header_is_quoted: bool, label: str) -> bool:
    """Return whether every row of a file has one field too many, the first being quoted and unique.

    Where the last field is always empty too, a trailing delimiter would look the same. R quotes its header, and by
    default numbers its rows; anything between the two is refused.
    """
    names = _Names()
    always_ends_empty = True
    for fields in blocks:
        rows = ~fields.are_blank(fields.starts, fields.ends)
        if (fields.counts[rows] != named + 1).any() or (fields.data[fields.starts[rows]] != QUOTE).any():
            return False
        spans = zip(fields.starts[rows].tolist(), fields.end_of_field(1)[rows].tolist(), strict=True)
        if not names.add([fields.block.text[start:end].decode(errors="replace") for start, end in spans]):
            return False
        always_ends_empty &= bool(fields.are_blank(fields.end_of_field(named), fields.ends).all())
    if not names.are_unique() or (always_ends_empty and not header_is_quoted):
        return False
    if always_ends_empty and not names.are_numbers:
        raise DataError(
            f"{label}: every row has one field more than the header names. The first could be R's row name, or the "
            "last, which is empty, could follow a trailing delimiter.\n"
            "Say which with one more delimiter in the header: at its start for row names, or else at its end."
        )
    return True


class _Names:
    """The rows' first fields, as hashes."""

    def __init__(self) -> None:
        self.hashes = [np.empty(0, np.uint64)]
        self.are_numbers = True

    def add(self, names: list[str]) -> bool:
        """Add some names, and return whether they differ from each other."""
        self.are_numbers = self.are_numbers and all(name.strip('"').isdigit() for name in names)
        if names:
            self.hashes.append(hashes(pa.table({"name": pa.array(names, pa.string())}), ["name"]))
        return len(set(names)) == len(names)

    def are_unique(self) -> bool:
        ordered = np.sort(np.concatenate(self.hashes))
        return not (ordered[1:] == ordered[:-1]).any()
