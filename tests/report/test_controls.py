"""Every control of the report, by mouse and by keyboard, in Chromium and in Firefox."""

import json

import pytest

from tests.report.browsers import ChromiumTab
from tests.report.samples import LINEAR, evaluation

MODELS = [f"m{number}" for number in range(12)]
SEGMENT = '#origin .scroll[aria-label="c by g"]'
RANKED = "#ranking [aria-label='The ranking']"
OVER_TIME = "#origin > h2 + .pair > figure:first-child"
VIEW = f"{OVER_TIME} .view:not([hidden])"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return evaluation(MODELS, costs={"c": LINEAR}).write(tmp_path_factory.mktemp("out")) / "report.html"


@pytest.fixture(scope="module")
def results(report):
    return json.loads((report.parent / "results.json").read_bytes())


def ranking(results):
    return [score for score in results["scores"] if score["measure"] == "c"]


def number(text):
    return float(text.replace(",", ""))


def test_models_are_chosen_for_charts_and_segment_tables(tab, report, results):
    def shown():
        return tab.texts(f"{OVER_TIME} .legend li"), tab.texts(f"{SEGMENT} thead .model")

    def top_of_axis():
        return max(map(number, tab.texts(f"{VIEW} .grid + text")))

    ranked = [score["model"] for score in ranking(results)]
    tab.open(report)
    at_first, first_top = shown(), top_of_axis()
    assert at_first[0] == [*ranked[:5], "m11"]
    tab.click(".chooser summary")
    tab.click(".chooser [value=none]")
    tab.click(".chooser label:nth-child(1)")
    assert shown() == ([ranked[0]], [ranked[0]])
    assert top_of_axis() <= first_top / 2
    tab.press(*["Tab"] * 7, " ")
    assert shown() == ([ranked[0], ranked[7]], [ranked[0], ranked[7]])
    assert len(tab.texts(f"{VIEW} g")) == 2
    assert tab.texts(".chooser summary") == ["Choose the models to show (2 of 12)"]
    tab.press(*["Tab"] * 5, "Enter")
    assert shown() == (ranked, ranked)
    assert len(tab.texts(f"{VIEW} g")) == 12
    tab.press("Tab", "Tab", "Enter")
    assert (shown(), top_of_axis()) == (at_first, first_top)
    tab.focus(".chooser summary")
    tab.press("Enter")
    assert tab.texts(".chooser label") == []


def test_tables_are_sorted(tab, report, results):
    ranked = [score["model"] for score in ranking(results)]
    tab.open(report)
    tab.click(f"{RANKED} th:nth-child(2) button")
    assert tab.texts(f"{RANKED} tbody .model") == MODELS
    tab.press("Tab", "Enter", " ")
    assert tab.texts(f"{RANKED} tbody .model") == ranked[::-1]
    assert len(tab.texts(f"{RANKED} [aria-sort=descending]")) == 1
    tab.press("Tab", "Enter")
    assert tab.texts(f"{RANKED} tbody .model") == [*(model for model in ranked[::-1] if model != "m11"), "m11"]
    tab.press("Enter", "Enter")
    assert tab.texts(f"{RANKED} tbody .model") == ranked


def test_figures_are_read_on_hover_and_on_focus(tab, report, results):
    leader, periods = ranking(results)[0], results["periods"]

    def assert_reads(period):
        heading, (name, text) = tab.texts(f"{VIEW} .readout b")[0], tab.texts(f"{VIEW} .readout div")[0].split()
        assert (heading.split()[0], name) == (period["period"], leader["model"])
        assert number(text) == pytest.approx(period["values"][name], rel=1e-4)

    tab.open(report)
    tab.point_at(f"{VIEW} .chart", 0.99)
    assert_reads(periods[-1])
    tab.point_at("h1")
    assert tab.texts(".readout") == []
    tab.focus(VIEW)
    assert_reads(periods[0])
    tab.press("End", "ArrowLeft", "ArrowLeft", "ArrowRight")
    assert_reads(periods[-2])
    tab.press("Escape")
    assert tab.texts(f"{VIEW} .readout") == []

    bar = "#ranking .view:not([hidden]) .bars li"
    tab.point_at(bar)
    (hovered,) = tab.texts(f"{bar} .readout")
    assert number(hovered.split()[1].rstrip(".")) == pytest.approx(leader["under"] / 600, rel=1e-4)
    tab.point_at("#record h2")
    tab.focus(bar)
    assert tab.texts(f"{bar} .readout") == [hovered]


def test_the_what_if_ranks_as_a_rerun_at_those_rates_does(tab, report, results):
    def assert_as_rerun():
        ratio = tab.run("() => document.querySelector('.what-if [type=number]').valueAsNumber")
        rerun = ranking(evaluation(MODELS, costs={"c": LINEAR | {"under": ratio}}).to_dict())
        rows = [row.split() for row in tab.texts(".what-if tbody tr")]
        assert [(int(rank), model) for rank, model, *_ in rows] == [(each["rank"], each["model"]) for each in rerun]
        assert [number(row[2]) for row in rows] == pytest.approx([each["value"] for each in rerun], rel=5e-4)
        return ratio, rows[0][1]

    tab.open(report)
    verdict = tab.texts(".verdict, #ranking")
    assert "What-if" in tab.texts(".what-if h3")[0]
    tab.click("#ratio", 0.1)
    ratio, leader = assert_as_rerun()
    assert ratio < 0.5 and leader != ranking(results)[0]["model"]
    tab.press("End", "ArrowLeft")
    assert assert_as_rerun()[0] == 85
    tab.press("Tab", *"0.37")
    assert assert_as_rerun()[0] == 0.37
    assert tab.texts(".verdict, #ranking") == verdict
    tab.press("Tab", "Enter")
    assert assert_as_rerun()[0] == 3
    tab.click("#ratio", 0.9)
    tab.click(".what-if button")
    assert assert_as_rerun()[0] == 3


def test_folded_detail_and_minor_levels_open(tab, report):
    tab.open(report)
    at_first = len(tab.texts(f"{SEGMENT} tbody tr"))
    tab.click(".all-levels")
    assert 12 <= at_first <= 15 < len(tab.texts(f"{SEGMENT} tbody tr"))
    tab.press(" ", "Tab", "Enter")
    assert len(tab.texts(f"{SEGMENT} tbody tr")) == at_first
    assert [heading.split()[0] for heading in tab.texts("#origin h4")] == ["MAE", "RMSE", "Bias"]
    tab.click("#origin summary")
    assert tab.texts("#origin h4") == []


def test_row_names_stay_while_a_wide_table_scrolls(tab, report):
    tab.open(report, 390)
    scrolled, offset = tab.run(
        """selector => {
            const box = document.querySelector(selector);
            box.scrollLeft = 1000;
            const name = box.querySelector("tbody tr:not(.minor) th");
            return [box.scrollLeft, name.getBoundingClientRect().left - box.getBoundingClientRect().left];
        }""",
        SEGMENT,
    )
    assert scrolled > 100 and abs(offset) < 1


def test_without_scripts_every_model_has_its_segment_figures(chromium, report):
    with chromium.page.context.browser.new_context(java_script_enabled=False) as context:
        plain = ChromiumTab(context.new_page())
        plain.open(report)
        assert sorted(plain.texts(f"{SEGMENT} thead .model")) == sorted(MODELS)
        assert len(plain.texts(f"{VIEW} g")) == 6
        assert plain.texts(".chooser, .what-if") == []
        plain.click(".all-levels")
        assert len(plain.texts(f"{SEGMENT} tbody tr")) > 15
