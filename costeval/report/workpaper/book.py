"""The workpaper's three sheets: the tie-out, the rates and the rows."""

import io
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np
import xlsxwriter

from costeval.analysis.results import Results
from costeval.analysis.results.overall import Score
from costeval.analysis.scores import is_total
from costeval.config.output_rules import can_be_reperformed
from costeval.data.model import columns
from costeval.data.model.column_id import MAIN_PLACE
from costeval.data.model.part import Part
from costeval.data.model.plan import Plan
from costeval.errors import DataError, printable
from costeval.report.workpaper.columns import FIRST_ROW, ROWS, Columns
from costeval.report.workpaper.traced_rows import RATES, Terms, TracedRows
from costeval.report.workpaper.tracing import ROW, Traced

TIE_OUT = "Tie-out"
_MOST_COLUMNS = 16_384
_HEADINGS = ["Measure", "Model", "Total", "Reported total", "Value", "Reported value", "Agrees"]
_GUIDE = [
    f"Blue cells are inputs, and black ones are formulas. Change a cell on {RATES} or {ROWS}, and the totals follow.",
    "Total is the sum of weight × loss over the scored rows. Agrees allows for rounding, at one part in a billion.",
]


class Formula(NamedTuple):
    text: str
    value: float | str


Cell = Formula | float | str


class Workpaper:
    def __init__(self, plan: Plan, part: Part, results: Results) -> None:
        self.plan, self.sheet = plan, Columns(len(part))
        self._describe_rows(part)
        actual, weight = self.sheet.inputs("Actual", part.actual), self.sheet.inputs("Weight", part.weight)
        self.terms = Terms(plan, part, self.sheet)
        self._figures: dict[tuple[str, str], tuple[Traced, Traced]] = {}
        for line, model in enumerate(plan.model_names):
            rows = TracedRows(self.terms, line, actual, weight)
            for name in (name for name, measure in self.terms.measures.items() if can_be_reperformed(measure)):
                self._figures[name, model] = self._total_and_value(name, model, rows, weight)
        if len(self.sheet.columns) > _MOST_COLUMNS:
            raise DataError(
                f"The workpaper would have more than {_MOST_COLUMNS:,} columns. Use fewer models or measures."
            )
        self._tie_out = [self._tied_out(row, score) for row, score in enumerate(results["scores"], FIRST_ROW)]

    def _describe_rows(self, part: Part) -> None:
        plan = self.plan
        self.sheet.labels("Read from", [plan.places.words(place) for place in part.table[MAIN_PLACE].to_pylist()])
        classed = [axis.column for axes in plan.segment_axes.values() for axis in axes]
        described = [*(plan.sum_by or plan.key), *plan.series.group, *filter(None, [plan.time]), *classed]
        for column_id in {own.name: own for own in described}.values():
            self.sheet.labels(column_id.name, columns.shown(part.table, column_id, np.arange(len(part))))

    def _total_and_value(self, name: str, model: str, rows: TracedRows, weight: Traced) -> tuple[Traced, Traced]:
        sheet, settings, measure = self.sheet, self.plan.settings, self.terms.measures[name]
        losses = Traced.of(measure.losses(rows))
        loss = sheet.formulas(
            f"{model}: loss under {name}", -losses if measure.signed and settings.sign < 0 else losses
        )
        total = sheet.total(sheet.formulas(f"{model}: weight × loss under {name}", weight * loss))
        if is_total(settings, name):
            return total, total
        base = (
            sheet.formulas(f"{model}: weight × base of {name}", weight * measure.base(rows))
            if measure.is_ratio
            else weight
        )
        return total, Traced.of(measure.headline(cast(float, total), cast(float, sheet.total(base))))

    def _tied_out(self, row: int, score: Score) -> list[Cell]:
        named: list[Cell] = [score["measure"], score["model"]]
        if (found := self._figures.get((score["measure"], score["model"]))) is None:
            return [*named, "", "", "", score["value"], "Not worked here: it is no sum over single rows"]
        total, value = (Formula(own.text, float(own.values)) for own in found)
        allowed = 1e-9 * (abs(score["under"]) + abs(score["over"]))
        agrees = Formula(
            f'IF(ABS(C{row}-D{row})<={allowed:.3E},"Yes","No")',
            "Yes" if abs(float(total.value) - score["total"]) <= allowed else "No",
        )
        return [*named, total, score["total"], value, score["value"], agrees]

    def _rows(self) -> Iterator[list[Cell]]:
        yield [column.heading for column in self.sheet.columns]
        for index in range(self.sheet.rows):
            number = str(FIRST_ROW + index)
            yield [
                own.values[index]
                if own.formula is None
                else Formula(own.formula.replace(ROW, number), own.values[index])
                for own in self.sheet.columns
            ]

    def sheets(self) -> dict[str, Iterator[Sequence[Cell]]]:
        tie_out: list[Sequence[Cell]] = [_HEADINGS, *self._tie_out, [], *[[line] for line in _GUIDE]]
        rates: list[Sequence[Cell]] = [["Cost", "Key", "Value"], *self.terms.rates]
        return {TIE_OUT: iter(tie_out), RATES: iter(rates), ROWS: self._rows()}

    def as_bytes(self) -> bytes:
        packed = io.BytesIO()
        with xlsxwriter.Workbook(packed, {"constant_memory": True}) as book:
            heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"})
            typed = book.add_format({"font_color": "#0b4f9e"})
            for name, rows in self.sheets().items():
                sheet = book.add_worksheet(name)
                sheet.freeze_panes(1, 1)
                sheet.set_column(0, len(self.sheet.columns) if name == ROWS else len(_HEADINGS), 20)
                for line, row in enumerate(rows):
                    for column, cell in enumerate(row):
                        if isinstance(cell, Formula):
                            is_error = isinstance(cell.value, float) and not math.isfinite(cell.value)
                            sheet.write_formula(line, column, cell.text, None, "#NUM!" if is_error else cell.value)
                        elif isinstance(cell, str):
                            sheet.write_string(line, column, printable(cell, 3000), None if line else heading)
                        else:
                            sheet.write_number(line, column, cell, typed)
        return packed.getvalue()
