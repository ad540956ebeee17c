"""The identity of a column in the tables that pass between the steps."""

from typing import Literal, Self, cast

import pyarrow as pa

Kind = Literal[
    "number",
    "truth",
    "date",
    "text",
    "match",
    "model",
    "quantile",
    "prediction",
    "restored",
    "before fallback",
    "stand-in",
    "series",
    "segment",
    "place",
    "error",
    "nameless",
]
"""How a column was read, or what it is for.

The first five are ways to read a source's cells, where `match` is a label that is spelled so that it matches other
sources' spellings. The pivot makes `model` and `quantile` columns. Those from `prediction` to `stand-in` are derived
(see derived.py), and `series` columns follow from a backtest's history. A `segment` column holds the levels of bands
or of a crossing. A `place` column says where each row came from, and an `error` column what is wrong with it.
`nameless` marks predictions that name no model or level.
"""


class ColumnId(str):
    """One column of one source, read as one kind.

    Arrow knows columns by text alone, so an id is also the text that Arrow knows it by. Only this file writes or reads
    that text; everywhere else, use the three fields.
    """

    source: int
    kind: Kind
    name: str

    def __new__(cls, source: int, kind: Kind, name: str = "") -> Self:
        made = super().__new__(cls, f"{source}:{kind}:{name}")
        made.source, made.kind, made.name = source, kind, name
        return made

    def __reduce__(self) -> tuple[type, tuple[int, Kind, str]]:
        return ColumnId, (self.source, self.kind, self.name)

    @classmethod
    def parse(cls, text: str) -> "ColumnId":
        """Return the id that Arrow, or a ledger's metadata, knows by this text."""
        source, kind, name = text.split(":", 2)
        return cls(int(source), cast(Kind, kind), name)

    @property
    def is_label(self) -> bool:
        return self.kind in ("text", "match", "segment")

    @property
    def is_read(self) -> bool:
        """Return whether it is a column that a config can name, and not one that a step has added."""
        return self.kind in ("number", "truth", "date", "text", "match")

    @property
    def place(self) -> "ColumnId":
        """Return the column that says where its source's rows came from."""
        return place_column(self.source)


def place_column(source: int, model: str = "") -> ColumnId:
    """Return the column of a source's places. In the long layout, each model has its own."""
    return ColumnId(source, "place", model)


def error_column(source: int) -> ColumnId:
    return ColumnId(source, "error")


MAIN_PLACE = place_column(0)


def columns_of_kind(table: pa.Table, kind: Kind) -> list[ColumnId]:
    """Return the table's columns of one kind, in the order of their sources."""
    found = (ColumnId.parse(name) for name in table.column_names if name[:1].isdigit())
    return sorted(column_id for column_id in found if column_id.kind == kind)
