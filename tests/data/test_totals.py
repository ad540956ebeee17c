"""Totals and subtotal rows, wherever they stand."""

import io

import pandas as pd
import pytest

from costeval import DataError

CONFIG = "data: {source: {path: d.csv, %s}, actual: y, %s}\nmodels: A"
SALES = [("Jan", "N", 100), ("Jan", "S", 210), ("Feb", "N", 130), ("Feb", "S", 270), ("Mar", "N", 90), ("Mar", "S", 55)]
TOTALS = [("Jan", "Total", 310), ("Feb", "Total", 400), ("Mar", "Total", 145)]
GRAND = ("All", "", 855)


def text(rows):
    return "month,region,y,A\n" + "".join(f"{month},{region},{y},{y + 1}\n" for month, region, y in rows)


LAYOUTS = {
    "under each group": ([*SALES[:2], TOTALS[0], *SALES[2:4], TOTALS[1], *SALES[4:], TOTALS[2]], 4),
    "over each group": ([TOTALS[0], *SALES[:2], TOTALS[1], *SALES[2:4], TOTALS[2], *SALES[4:]], 2),
    "in a block of their own": ([*sorted(SALES, key=lambda row: row[1]), *TOTALS], 8),
    "one subtotal": ([*SALES[:2], ("Subtotal", "", 310), *SALES[2:]], 4),
    "of one row each": ([SALES[0], ("", "N Total", 100), SALES[1], ("", "S Total", 210)], 3),
    "first": ([GRAND, *SALES], 2),
    "in the middle": ([*SALES[:3], GRAND, *SALES[3:]], 5),
    "blank, before an average": ([*SALES, ("", "", 855), ("Average", "", 142.5)], 8),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("part_cells", [8, 1 << 21])
def test_a_total_is_refused_wherever_it_stands(project, layout, part_cells):
    rows, line = LAYOUTS[layout]
    message = project.refusal(DataError, CONFIG % ("", ""), text(rows), part_cells=part_cells)
    assert f"line {line} looks like a totals row" in message
    assert project.results(CONFIG % ("totals: keep", ""))["rows"]["scored"] == len(rows)


@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_the_label_may_be_in_a_typed_column_that_is_not_in_use(project, ending):
    frame = pd.read_csv(io.StringIO(text(SALES + TOTALS)))
    getattr(frame, {"parquet": "to_parquet", "xlsx": "to_excel"}[ending])(project.folder / f"d.{ending}", index=False)
    assert "Total: 310 is the sum of 2" in project.refusal(DataError, (CONFIG % ("", "")).replace("csv", ending))


@pytest.mark.parametrize(
    ("where", "scored"), [("region != 'Total'", 6), ("region == 'Total'", 3), ("region != 'S'", 6)]
)
def test_only_rows_that_are_scored_together_count(project, where, scored):
    assert project.results(CONFIG % ("", f'where: "{where}"'), text(SALES + TOTALS))["rows"]["scored"] == scored


@pytest.mark.parametrize("label", ["SUBTOTAL", "Ost Ergebnis", "ИТОГО", "小計", "Σ", "i alt", "Yhteensä"])
@pytest.mark.parametrize("rest", ["", "\nsegments: [month, region]"])
def test_words_for_a_total(project, label, rest):
    rows = text([("1", "N", 100), ("1", "S", 210), ("1", label, 310), ("2", "N", 7)])
    assert "line 4 looks like a totals row" in project.refusal(DataError, CONFIG % ("", "") + rest, rows)


def test_a_brand_called_total_may_add_up_by_chance(project):
    rows = [*SALES, TOTALS[0], ("Feb", "Total", 77), ("Mar", "Total", 301)]
    assert project.results(CONFIG % ("", ""), text(rows))["rows"]["scored"] == 9


def test_a_total_in_a_later_file_and_under_unpivot(project):
    project.write("d/1.csv", "sku,A,h1,h2\na,1,10,20\n")
    project.write("d/2.csv", "sku,A,h1,h2\nb,1,10,20\nc,1,5,7\nSum,2,15,27\nd,1,9,9\n")
    config = "data: {source: {path: d/*.csv, unpivot: {columns: h1..h2, index: h, value: y}}, actual: y}\nmodels: A"
    assert "2.csv: line 4 looks like a totals row" in project.refusal(DataError, config)


def test_a_total_of_actuals_that_come_from_a_join(project):
    project.write("t.csv", "k,y\na,10\nb,20\nTotal,30\n")
    config = "data: {source: d.csv, actual: y, join: {source: t.csv, key: k}}\nmodels: A"
    assert "line 4 looks like a totals row" in project.refusal(DataError, config, "k,A\na,1\nb,2\nTotal,50\n")
