"""Totals and subtotal rows, wherever they stand."""

import io

import numpy as np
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


@pytest.mark.parametrize(
    ("files", "says"),
    [
        ({"1": "i,y,A\na,1,2\nb,5,6\n", "2": "i,y,A\nc,7,2\n", "3": "i,y,A\nTotal,13,9\n"}, "3/d.csv: line 2"),
        (
            {"r=N": "i,y,A\na,1,2\nb,5,6\n", "r=S": "i,y,A\na,7,2\nb,9,6\n", "r=Total": "i,y,A\na,8,4\nb,14,9\n"},
            "Total: 8",
        ),
    ],
)
def test_a_file_may_hold_the_totals_of_the_others(project, files, says):
    for folder, content in files.items():
        project.write(f"g/{folder}/d.csv", content)
    assert says in project.refusal(DataError, "data: {source: g/*/d.csv, actual: y}\nmodels: A")


@pytest.mark.parametrize(
    ("data", "rows", "says"),
    [
        ("missing: drop", "a,1,100,9\nb,1,200,9\nc,1,50,\nTotal,1,350,9\n", "Total: 350 is the sum of 3"),
        ("weight: w", "a,10,0.1,1\nb,30,0.3,1\nTotal,40,0.25,1\n", "Total: 40 is the sum of 2"),
        ("where: i != 'E Total'", "a,1,1,1\nb,1,2,1\nE Total,1,3,1\nc,1,50,1\nd,1,80,1\nW Total,1,130,1\n", "W Total"),
    ],
)
def test_a_total_beside_weights_and_rows_that_are_left_out(project, data, rows, says):
    assert says in project.refusal(DataError, CONFIG % ("", data), "i,w,y,A\n" + rows)


def test_a_subtotal_is_found_among_many_names_with_such_a_word(project):
    names = [f"Total Care {number},{10 + number * number * 7 % 89},3\n" for number in range(60)]
    assert project.results(CONFIG % ("", ""), "i,y,A\n" + "".join(names))["rows"]["scored"] == 60
    rows = "".join([*names[:30], "a,1000,1\nb,2300,1\nSubtotal,3300,2\n", *names[30:]])
    assert "line 34 looks like a totals row" in project.refusal(DataError, CONFIG % ("", ""), "i,y,A\n" + rows)


def test_a_subtotal_of_a_block_with_no_marked_start(project):
    rows = "i,y,A\nX,17,18\nY,23,20\na,100,110\nb,200,190\nSubtotal,300,300\nZ,5,6\n"
    assert "Subtotal: 300 is the sum of 2" in project.refusal(DataError, CONFIG % ("", ""), rows)


def test_summer_is_no_sum(project):
    assert project.results(CONFIG % ("", ""), "i,y,A\nWinter,10,1\nSpring,20,1\nSummer,30,1\n")["rows"]["scored"] == 3


def test_subtotals_of_joined_actuals_whose_forecasts_do_not_add_up(project):
    project.write("t.csv", "k,y\na,10\nb,20\nE Total,30\nc,5\nd,8\nW Total,13\n")
    config = "data: {source: d.csv, actual: y, join: {source: t.csv, key: k}}\nmodels: A"
    message = project.refusal(DataError, config, "k,A\na,1\nb,2\nE Total,50\nc,1\nd,1\nW Total,9\n")
    assert "t.csv: line 4 looks like a totals row" in message


def test_a_column_of_totals_under_unpivot(project):
    source, data = (
        "unpivot: {columns: Jan..Total, heading: m, value: y}",
        "s,A,Jan,Feb,Total\na,1,10,20,30\nb,2,5,6,11\n",
    )
    assert 'column "Total" totals others' in project.refusal(DataError, CONFIG % (source, ""), data)
    assert project.results(CONFIG % (source, "where: m != 'Total'"))["rows"]["scored"] == 4


@pytest.mark.parametrize("rows", [12, 40, 300])
def test_small_counts_that_add_up_by_luck_are_scored(project, rows):
    random = np.random.default_rng(rows)
    for _ in range(5):
        cover, area = random.choice(["All risks", "Fire", "Total loss"], rows), random.choice(list("ABCD"), rows)
        frame = pd.DataFrame({"cover": cover, "area": area, "y": random.poisson(0.3, rows), "A": random.random(rows)})
        assert project.results(CONFIG % ("", ""), frame.to_csv(index=False))["rows"]["scored"] == rows


def test_a_list_that_is_not_in_use_is_no_label(project):
    project.write("d.jsonl", '{"y":1,"A":1,"tags":[]}\n{"y":2,"A":1}\n{"y":3,"A":1}\n')
    assert project.values("data: {source: d.jsonl, actual: y}\nmodels: A") == {"A": 1}
