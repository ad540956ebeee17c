"""What each section of the report says and draws, read from the page and from its charts' descriptions."""

import re

import numpy as np
import pandas as pd
import pytest

import costeval
from costeval.figures import figure
from costeval.report.html import environment
from costeval.report.page import render
from costeval.report.sections import models, periods, rule, segments
from tests.report.samples import LINEAR, evaluation, frame_of, words

TEN = [f"Model number {number}" for number in range(10)]


def page_of(evaluated):
    return render(evaluated._outcome, None)


def describe(chart_of, evaluated):
    outcome = evaluated._outcome
    return chart_of(outcome.results, outcome.plan.settings, models.styles_of(outcome.results))


def daily(days, **config):
    """Return a run in which A misses by 1 each day, and the baseline by 3."""
    frame = pd.DataFrame({"t": days, "y": 10, "A": 9, "B": 7, "w": 2})
    return evaluation(["A", "B"], frame=frame, segments=[], costs={"c": LINEAR}, **config)


def test_the_same_run_gives_the_same_page():
    assert len({page_of(evaluation(TEN[:3], costs={"c": LINEAR})) for _ in range(2)}) == 1


def test_ten_models_stay_under_a_megabyte_however_much_is_asked_for():
    frame = frame_of(TEN).assign(**{f"s{size}": np.arange(600) % size for size in (5, 24, 36, 150, 199)})
    metrics = ["poisson_deviance", "actual_to_expected", "gini", "rmsle", "wape", "smape"]
    by = ["g", "s5", "s24", "s36", "s150", "s199"]
    page = page_of(evaluation(TEN, frame=frame, costs={"The cost of a miss": LINEAR}, metrics=metrics, segments=by))
    assert len(page.encode()) < 1_000_000


@pytest.mark.parametrize(
    ("first", "last", "parts"),
    [
        ("2024-01-04", "2026-06-30", ["2024-01"]),
        ("2026-01-01", "2026-06-30", ["2026-W01", "2026-W27"]),
        ("2026-01-05", "2026-06-28", []),
    ],
)
def test_part_periods_stand_apart_from_the_line(first, last, parts):
    chart = describe(periods.over_time, daily(pd.date_range(first, last), summary="total"))
    assert [point.place.split()[0] for point in chart.lines[0].points if point.is_apart] == parts


@pytest.mark.parametrize("frequency", ["D", "W-SAT", "W-MON", "MS"])
def test_a_whole_period_with_few_rows_is_no_part_period(frequency):
    days = pd.date_range("2025-01-01", periods=12, freq=frequency).repeat(3)[1:-1]
    assert not any(point.is_apart for point in describe(periods.over_time, daily(days)).lines[0].points)


def test_a_line_of_config_keeps_the_backticks_round_a_name():
    coded = environment().filters["coded"]("Add `value: 2 * `My model``, or use `where` or `holds: log`.")
    assert coded == "Add <code>value: 2 * `My model`</code>, or use <code>where</code> or <code>holds: log</code>."


@pytest.mark.parametrize("summary", ["mean", "total"])
def test_the_saving_accumulates_in_money(summary):
    evaluated = daily(pd.date_range("2026-01-01", periods=3), summary=summary, data={"actual": "y", "weight": "w"})
    (line,) = describe(periods.cumulative_saving, evaluated).lines
    assert (line.name, [point.y for point in line.points]) == ("A", [12, 24, 36])


@pytest.mark.parametrize(
    "levels",
    [
        [str(number) for number in range(-2, 18)],
        ["Jan", "Feb", "Mar", "Apr", "May"],
        ["2025Q3", "2025Q4", "2026Q1", "2026Q2"],
    ],
)
def test_levels_with_an_order_keep_it_and_are_drawn_as_a_line(levels):
    frame = frame_of(["A", "B"]).assign(g=np.resize(levels[::-1], 600))
    (view,) = describe(segments.segment_views, evaluation(["A", "B"], frame=frame))
    assert [row.level.label for row in view.tables[0].rows if not row.is_minor] == levels
    assert [tick.label for tick in view.charts[0].x.ticks] == levels


def test_under_wape_the_level_with_most_of_the_total_is_shown():
    small = [(f"shop {letter}", 1, 2) for letter in "abcdefghijklmnopqrst"]
    frame = pd.DataFrame([*small, ("warehouse", 10_000, 10_180)], columns=["g", "y", "A"])
    evaluated = costeval.evaluate({"data": {"actual": "y"}, "models": "A", "metrics": "wape", "segments": "g"}, frame)
    (view,) = describe(segments.segment_views, evaluated)
    assert (view.tables[0].rows[0].level.label, view.tables[0].rows[0].is_minor) == ("warehouse", False)
    assert "total loss, 90%, arises in warehouse" in words(page_of(evaluated))


def test_a_winner_that_the_text_names_has_a_column():
    frame = frame_of(TEN).assign(g=np.where(np.arange(600) < 9, "niche", "rest"))
    frame.loc[:8, TEN[8]] = frame.y[:9]
    page = page_of(evaluation(TEN, frame=frame, metrics="mae"))
    assert f"loses most in niche (to {TEN[8]} )" in words(page)
    headings = re.findall(r'<th scope="col" data-model="\d+"( data-off)?>.*?<bdi>(.*?)<', page)
    assert {name: bool(off) for off, name in headings}[TEN[8]] is False


def test_a_deviance_has_no_rates_to_vary_and_a_root_says_that_it_compares_squares():
    assert "rates were different" not in page_of(evaluation(TEN[:2], metrics="poisson_deviance"))
    assert "compares mean squares, of which RMSLE is the root" in page_of(evaluation(TEN[:2], metrics="rmsle"))


def test_there_is_no_what_if_where_other_rates_would_move_the_cutoff():
    frame = frame_of(["A", "B"]).assign(y=np.arange(600) % 2, A=np.linspace(0, 1, 600), B=np.linspace(0.5, 0, 600))
    decision = LINEAR | {"type": "decision"}
    assert "Try other rates" not in page_of(evaluation(["A", "B"], frame=frame, costs={"c": decision}))
    assert "Try other rates" in page_of(evaluation(["A", "B"], frame=frame, costs={"c": decision | {"cutoff": 0.3}}))


def test_both_surfaces_of_a_log_measure_share_their_shades():
    plain, on_logs = rule.rule_charts(evaluation(TEN[:2], metrics="rmsle")._outcome)["rmsle"].surfaces
    assert (plain.levels, plain.band_names) == (on_logs.levels, on_logs.band_names)
    assert "ratio of actual + 1 to predicted + 1" in on_logs.caption


def test_doubts_head_the_verdict_and_accepted_ones_are_in_the_record():
    frame = frame_of(["A", "B"]).assign(w=np.arange(600) % 7 + 1)
    config = {"data": {"actual": "y", "weight": "w"}, "costs": {"c": LINEAR | {"under": "3 * w"}}}
    text = words(page_of(evaluation(["A", "B"], frame=frame, **config)))
    assert text.index("not to take this ranking at its word") < text.index("lowest mean cost")
    assert "rule out" not in text
    text = words(page_of(evaluation(["A", "B"], frame=frame, accept_doubts="weight_twice", **config)))
    assert "at its word" not in text and "weight_twice :" in text.partition("Doubts that the config accepts")[2]


def test_what_would_cost_less_gives_the_formula_and_the_line_of_config():
    frame = frame_of(["A", "B"]).assign(A=lambda rows: rows.A * 0.8)
    evaluated = evaluation(["A", "B"], frame=frame, costs={"c": LINEAR}, improve=True, segments=[])
    results, text = evaluated.to_dict(), words(page_of(evaluated))
    chosen = results["improvements"][results["improvement_search"]["chosen"]]
    for expected in ("What would cost less", "The saving over time", chosen["formula"], chosen["config"]):
        assert expected in text


def test_what_fallback_rows_cost_is_given():
    frame = pd.DataFrame({"y": 10, "A": [9, None, None, 8], "B": [0, 6, 7, 0]})
    config = {"data": {"actual": "y"}, "models": [{"column": "A", "fallback": "B"}, "B"], "costs": {"c": LINEAR}}
    assert "A 2 50% 21.00 70%" in words(page_of(costeval.evaluate(config, frame)))


def test_a_decision_has_its_four_counts_and_its_cutoff_curve():
    frame = pd.DataFrame({"y": [1, 1, 1, 0, 0, 0, 0, 0, 0, 0], "A": [0.9, 0.1, 0.2, 0.3, 0.4, 0.5, 0, 0, 0.1, 0.2]})
    config = {"data": {"actual": "y"}, "models": "A", "costs": {"c": LINEAR | {"type": "decision"}}}
    text = words(page_of(costeval.evaluate(config, frame)))
    for expected in ("Rightly passed rows A 1 2 3 4", "Flag all Flag none", "the config's cut-off, 0.25"):
        assert expected in text


def test_quantiles_have_their_coverage_and_the_cost_of_each_level():
    frame = frame_of(["A"]).assign(low=lambda rows: rows.A * 0.8, high=lambda rows: rows.A * 1.2)
    model = {"column": "A", "quantiles": {0.1: "low", 0.9: "high"}}
    config = {"data": {"actual": "y"}, "models": [model], "costs": {"c": LINEAR}}
    page = page_of(costeval.evaluate(config, frame))
    assert "the level that the rates imply, 0.75" in page
    assert f'"The 0.9 quantile",[[0,"{100 * (frame.y <= frame.high).mean():.3g}%"]]' in page


@pytest.mark.parametrize("cost", [LINEAR, LINEAR | {"under": "rate"}])
def test_a_private_page_holds_no_trace_of_an_extreme_row(cost):
    """Moving an amount from one such row to another keeps the totals, and so changes neither a word nor a line."""

    def page(shift):
        frame = (
            frame_of(["A", "B"])
            .drop(columns="t")
            .assign(id=[f"PX-{number}" for number in range(600)], rate=3.0)
            .round(0)
        )
        frame = frame.assign(g=frame.index // 100)
        frame.loc[[0, 1], ["y", "A", "B"]] = [[987_654 + shift, 10, 10], [500_000 - shift, 10, 10]]
        config = {"data": {"actual": "y", "key": "id"}, "metrics": "mae", "privacy": {"rows": False}}
        written = page_of(
            costeval.evaluate(config | {"models": ["A", "B"], "segments": "g", "costs": {"c": cost}}, frame)
        )
        return re.sub(r"\b[0-9a-f]{64}\b", "the digest", written)

    assert page(0) == page(300_000)
    assert not re.search(r"PX-|987,?6|\b(line|row) \d", page(0))


def test_a_private_page_has_no_level_or_band_of_one_row():
    frame = frame_of(["A", "B"])[:9].assign(g=["Hamlet", *["Village"] * 3, *["Town"] * 5])
    page = page_of(evaluation(["A", "B"], frame=frame, privacy={"rows": False}))
    assert "Town" in page and "Hamlet" not in page
    readings = re.findall(r'is predicted",\[\[\d,"([\d.]+)', page)
    assert readings and not {figure(actual, 5) for actual in frame.y} & set(readings)
