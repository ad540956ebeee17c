"""The results as tables for spreadsheets, in which users' text stays text and numbers stay numbers."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from costeval.analysis.results import Results
from costeval.analysis.results.breakdown import Period, Segment
from costeval.errors import printable
from costeval.expressions.syntax import NUMBER

Table = Iterator[list[object]]
"""The header, then the rows."""
Record = Mapping[str, object]
_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 3000
_BAND_FIELDS = ("model", "from", "to", "rows", "weight", "actual", "predicted", "low", "high")


def _records(records: Sequence[Record], *fields: str) -> Table:
    yield list(fields)
    yield from ([record[field] for field in fields] for record in records)


def rankings(results: Results) -> Table:
    infos = {info["name"]: info for info in results["measures"]}
    scores = [{**infos[score["measure"]], **score} for score in results["scores"]]
    return _records(
        scores, "measure", "model", "rank", "value", "unit", "summary", "per", "total", "mean", "under", "over"
    )


def _with_values(records: Sequence[Segment | Period], fields: list[str], names: list[str]) -> Table:
    yield [*fields, *(f"{name} (value)" if name in fields else name for name in names)]
    yield from ([*map(record.get, fields), *map(record["values"].get, names)] for record in records)


def segments(results: Results) -> Table:
    """Yield a row for each level and model. Bands have their edges, and actual against expected has its parts."""
    records, measures = results["segments"], [info["name"] for info in results["measures"]]
    edges = ["from", "to"] if any("from" in record for record in records) else []
    table = _with_values(records, ["by", "level", "model", "rows", "weight", "rank", *edges], measures)
    if not any("actual_to_expected" in record for record in records):
        yield from table
        return
    parts = ("actual", "expected", "low", "high")
    yield [*next(table), *(f"actual_to_expected.{part}" for part in parts)]
    for row, record in zip(table, records, strict=True):
        yield [*row, *map(record.get("actual_to_expected", {}).get, parts)]


def _improvements(results: Results) -> Table:
    tried = [{**one, "recommended": "yes" if one["recommended"] else "no"} for one in results.get("improvements", [])]
    return _records(tried, "words", "kind", "saving", "share", "low", "high", "recommended", "formula", "config")


def _decisions(results: Results) -> Table:
    counts = [{**record, **record["rows"]} for record in results.get("decisions", [])]
    return _records(counts, "measure", "model", "caught", "missed", "false_alarms", "cleared")


CSV_FILES = {"rankings.csv": rankings, "segments.csv": segments}


def _inert(cell: object) -> object:
    """Return the cell, with an apostrophe before any text that a spreadsheet would take for a formula."""
    is_formula = (
        isinstance(cell, str) and re.match(r"\s*[-=+@＝＋－＠]", cell) and not re.fullmatch(f"[-+]{NUMBER}", cell)
    )
    return f"'{cell}" if is_formula else cell


def csv_bytes(table: Table) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerows(map(_inert, row) for row in table)
    text = out.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel takes UTF-8 without the mark for ANSI


def _in_a_cell(cell: object) -> object:
    return "" if cell is None else printable(cell, _CELL_CHARACTERS) if isinstance(cell, str) else cell


def sheets(results: Results) -> Iterator[tuple[str, list[list[object]]]]:
    """Yield each sheet's name and rows. An empty table is left out, and one too long goes on in the next sheet."""
    comparison, rows = results["comparison"], results["rows"]
    facts: list[list[object]] = [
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
        *(list[object](["verdict", sentence]) for sentence in results["verdict"]),
    ]
    tables: dict[str, Table] = {
        "Rankings": rankings(results),
        "Savings": _records(results["savings"], "model", "amount", "share", "low", "high"),
        "Pairs": _records(comparison["pairs"], "model", "against", "difference", "low", "high", "p_value"),
        "Break-even": _records(results["break_even"], "model", "from", "to"),
        "Segments": segments(results),
        "Periods": _with_values(results["periods"], ["period", "rows", "weight"], results["models"]),
        "Improvements": _improvements(results),
        "Fitted": _records(results.get("fitted", []), "model", "formula"),
        "Quantiles": _records(results.get("quantiles", []), "model", "level", "below", "value"),
        "Calibration": _records(results.get("calibration", []), *_BAND_FIELDS),
        "Double lift": _records(results.get("double_lift", []), *_BAND_FIELDS, "baseline"),
        "Decisions": _decisions(results),
        "About": iter(facts),
    }
    for name, table in tables.items():
        header, number = next(table), 0
        while body := list(islice(table, _SHEET_ROWS)):
            number += 1
            cells = [[_in_a_cell(cell) for cell in row] for row in (header, *body)]
            yield f"{name} {number}" if number > 1 else name, cells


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
                longest = max(len(cell) if isinstance(cell := row[column], str) else 14 for row in table[:200])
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
