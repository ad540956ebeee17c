"""The results as tables for spreadsheets, in which users' text stays text and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from costeval.analysis.results import Results
from costeval.errors import printable
from costeval.expressions.syntax import NUMBER

Table = Iterator[list[Any]]
"""The header, then the rows."""
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 3000


def _records(records: list[Any], *fields: str) -> Table:
    yield list(fields)
    yield from ([record[field] for field in fields] for record in records)


def rankings(results: Results) -> Table:
    infos = {info["name"]: info for info in results["measures"]}
    scores = [{**infos[score["measure"]], **score} for score in results["scores"]]
    return _records(
        scores, "measure", "model", "rank", "value", "unit", "summary", "per", "total", "mean", "under", "over"
    )


def _with_values(records: list[Any], fields: list[str], names: list[str]) -> Table:
    yield fields + [f"{name} (value)" if name in fields else name for name in names]
    yield from ([*map(record.get, fields), *map(record["values"].get, names)] for record in records)


def segments(results: Results) -> Table:
    measures = [info["name"] for info in results["measures"]]
    return _with_values(results["segments"], ["by", "level", "model", "rows", "weight", "rank"], measures)


CSV_FILES = {"rankings.csv": rankings, "segments.csv": segments}


def _inert(cell: Any) -> Any:
    """A spreadsheet would take this text for a formula, unless it starts with an apostrophe."""
    is_formula = (
        isinstance(cell, str) and re.match(r"\s*[-=+@＝＋－＠]", cell) and not re.fullmatch(f"[-+]{NUMBER}", cell)
    )
    return f"'{cell}" if is_formula else cell


def csv_bytes(table: Table) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(map(_inert, row) for row in table)
    text = out.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel takes UTF-8 without the mark for ANSI


def _in_a_cell(cell: Any) -> Any:
    return "" if cell is None else printable(cell, _CELL_CHARACTERS) if isinstance(cell, str) else cell


def sheets(results: Results) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each sheet's name and rows. An empty table is left out, and one too long for a sheet goes on in the next."""
    comparison, rows = results["comparison"], results["rows"]
    facts: list[list[Any]] = [
        ["item", "value"],
        ["error", results["error"]],
        ["ranked by", results["rank_by"]],
        ["baseline", results["baseline"]],
        ["rows read", rows["read"]],
        *([f"rows excluded by {reason}", count] for reason, count in rows["excluded"].items()),
        ["rows scored", rows["scored"]],
        ["weight", results["weight"]],
        ["method", comparison["method"]],
        ["confidence", comparison["confidence"]],
        ["pairs compare the", comparison["quantity"]],
        *(["verdict", sentence] for sentence in results["verdict"]),
    ]
    tables: dict[str, Table] = {
        "Rankings": rankings(results),
        "Savings": _records(results["savings"], "model", "amount", "share", "low", "high"),
        "Pairs": _records(comparison["pairs"], "model", "against", "difference", "low", "high", "p_value"),
        "Break-even": _records(results["break_even"], "model", "from", "to"),
        "Segments": segments(results),
        "Periods": _with_values(results["periods"], ["period", "rows", "weight"], results["models"]),
        "About": iter(facts),
    }
    for name, table in tables.items():
        header, number = next(table), 0
        while body := list(islice(table, _SHEET_ROWS)):
            number += 1
            yield name + f" {number}" * (number > 1), [[_in_a_cell(cell) for cell in row] for row in (header, *body)]


def workbook_bytes(results: Results) -> bytes:
    import xlsxwriter

    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1})
        whole, large, small, tiny = (
            book.add_format({"num_format": pattern}) for pattern in ("#,##0", "#,##0.00", "0.0000##", "0.000E+00")
        )
        for name, table in sheets(results):
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for column in range(len(table[0])):
                longest = max(len(row[column]) if isinstance(row[column], str) else 14 for row in table[:200])
                sheet.set_column(column, column, min(max(longest, 8) + 2, 100))
            for line, row in enumerate(table):
                for column, cell in enumerate(row):
                    if isinstance(cell, str) and cell:
                        sheet.write_string(line, column, cell, None if line else heading)
                    elif isinstance(cell, int):
                        sheet.write_number(line, column, cell, whole)
                    elif isinstance(cell, float):
                        size = abs(cell) or 100
                        sheet.write_number(
                            line, column, cell, large if size >= 100 else small if size >= 1e-3 else tiny
                        )
    return packed.getvalue()
