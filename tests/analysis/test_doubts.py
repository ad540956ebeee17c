"""Each doubt is raised where it should be, and its mend settles it."""

import io
import re
from datetime import date

import numpy as np
import pandas as pd
import pytest

from benchmarks.doubts import doubts_of_sound_configs
from costeval.pipeline.verify import verify

PLAIN = "data: {source: d.csv, actual: y}\nmodels: [A, B]\n"
WEIGHTED = PLAIN.replace("actual: y", "actual: y, weight: w")
DROPPING = PLAIN.replace("actual: y", "actual: y, missing: drop") + "segments: g\n"
random = np.random.default_rng(3)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def doubts(results):
    return {doubt["kind"]: doubt["words"] for doubt in results["doubts"]}


def mend(words, start):
    """Return the piece of config in a doubt's words that starts so."""
    return re.search(rf"`({re.escape(start)}.*?)`", words)[1]


EXPOSURE, RATE = random.uniform(0.05, 1, 3000), random.gamma(4, 0.05, 3000)
COUNTS = csv(y=random.poisson(RATE * EXPOSURE), w=EXPOSURE, A=RATE, B=0.7 * RATE)
WORTH = random.lognormal(5, 0.5, 400)
PRICES = WORTH * random.lognormal(0, 0.2, 400)
RISK = random.beta(1, 4, 400)
LOANS = csv(y=1 * (random.random(400) < RISK), A=RISK, B=1 * (random.random(400) < RISK))
CLAIMS = random.gamma(4, 25, 500).round()
ONE_CLAIM = csv(y=[*CLAIMS, 90_000], A=[*CLAIMS + 11, 9000], B=[*CLAIMS + 10, 100])
GAPS = csv(y=10, A=[9, 9, 9, 9, 9], B=[None, None, 8, 8, None], g=["north", "north", "south", "south", "south"])


def test_counts_against_rates(project):
    results = project.results(WEIGHTED + "metrics: poisson_deviance\nindependent: true", COUNTS)
    [words] = doubts(results).values()
    assert results["scores"][0]["model"] == "B" and results["verdict"][0] == words
    assert not re.search("rule[d]? out", " ".join(results["verdict"]))
    source = f"source: {{path: d.csv, {mend(words, 'columns')}}}, {mend(words, 'actual')}"
    mended = project.results(WEIGHTED.replace("source: d.csv, actual: y", source) + "metrics: poisson_deviance")
    assert (mended["scores"][0]["model"], mended["doubts"]) == ("A", [])


def test_a_few_rows_show_amounts_where_the_weights_are_large(project):
    rows = "y,w,A,B\n95,1000,0.1,0.08\n230,1100,0.2,0.19\n260,900,0.3,0.33\n"
    assert list(doubts(project.results(WEIGHTED, rows))) == ["counts_against_rates"]


@pytest.mark.parametrize(("rival", "named"), [(RATE, True), (np.full(3000, 4.2), False)])
def test_one_model_of_rates_among_amounts_is_named_but_a_flat_benchmark_is_not(project, rival, named):
    years = 40 * EXPOSURE
    rows = csv(y=np.random.default_rng(1).poisson(RATE * years), w=years, A=RATE * years, B=rival)
    words = doubts(project.results(WEIGHTED + "metrics: mse", rows)).get("counts_against_rates", "")
    assert ("B * w" in words) == named


@pytest.mark.parametrize(
    ("size", "logarithm"), [(1, np.log), (1, np.log10), (0.05, np.log1p), (0.001, np.log), (1e6, np.log)]
)
def test_log_scale(project, size, logarithm):
    words = doubts(project.results(PLAIN, csv(y=size * PRICES, A=size * WORTH * 1.1, B=logarithm(size * WORTH))))
    mended = project.results(PLAIN.replace("B", mend(words["log_scale"], "{")))
    assert mended["doubts"] == []
    assert mended["scores"][0]["value"] == pytest.approx(size * np.abs(PRICES - WORTH).mean())


@pytest.mark.parametrize(
    ("actual", "expected", "data"),
    [
        (PRICES, WORTH, ", sum_by: g"),
        (np.r_[-20, -5, PRICES[2:]], WORTH, ""),
        (PRICES * (np.arange(400) % 3 > 0), WORTH * 2 / 3, ""),
        (np.random.default_rng(2).poisson(RATE), RATE, ""),
    ],
    ids=["summed", "refunds", "many zeros", "rare events"],
)
def test_log_scale_among_awkward_actuals(project, actual, expected, data):
    config = PLAIN.replace("actual: y", f"actual: y{data}") + "metrics: rmse"
    rows = csv(y=actual, A=expected / 4, B=np.log(expected), g=np.arange(len(actual)) // 5)
    words = doubts(project.results(config, rows))["log_scale"]
    assert words.startswith("The predictions of B look")
    assert project.results(config.replace("B", mend(words, "{")))["doubts"] == []


@pytest.mark.parametrize(
    ("measure", "advice"),
    [
        ("costs: {c: {type: fixed, under: 5, over: 1}}", "decision"),
        ("costs: {c: {type: threshold, threshold: 0, under: 5, over: 1}}", "decision"),
        ("costs: {c: {type: tiered, mode: whole, under: [{above: 0, charge: 5}], over: []}}", "decision"),
        ("metrics: mae", "log_loss"),
        ("metrics: wape", "log_loss"),
        ("costs: {c: {type: threshold, threshold: 0.5, under: 5, over: 1}}", None),
        ("costs: {c: {type: decision, under: 5, over: 1}}", None),
        ("metrics: [mse, mae]", None),
    ],
)
def test_probabilities(project, measure, advice):
    words = doubts(project.results(PLAIN + measure, LOANS)).get("probabilities")
    assert words is None if advice is None else advice in words


@pytest.mark.parametrize(
    ("cost", "is_raised"),
    [
        ("type: linear, under: 0.1 * w, over: 1", True),
        ("type: formula, loss: w * shortfall", True),
        ("type: tiered, mode: whole, under: [{above: 1, charge: w}], over: []", True),
        ("type: linear, under: 50 / w, over: 1", False),
        ("type: linear, under: 2, over: 1, cap: w, threshold: w", False),
    ],
)
def test_weight_twice(project, cost, is_raised):
    results = project.results(f"{WEIGHTED}costs: {{c: {{{cost}}}}}", "y,A,B,w\n10,8,11,100\n20,22,16,300\n")
    assert list(doubts(results)) == (["weight_twice"] if is_raised else [])


@pytest.mark.parametrize(
    ("columns", "is_raised"),
    [("m: 0.1 * w", True), ("k: 2 * w, m: k / 4", True), ("k: 2 * w, m: k / w", False), ("m: 2 / w", False)],
)
def test_weight_twice_through_new_columns(project, columns, is_raised):
    config = WEIGHTED.replace("d.csv", f"{{path: d.csv, columns: {{{columns}}}}}")
    results = project.results(config + "costs: {c: {type: linear, under: m, over: 1}}", "y,A,B,w\n10,8,11,100\n")
    assert list(doubts(results)) == (["weight_twice"] if is_raised else [])


def test_an_accepted_doubt_leaves_the_verdict_and_is_kept(project):
    config = WEIGHTED + "metrics: poisson_deviance\nindependent: true\n"
    raised = project.results(config, COUNTS)
    accepted = project.results(config + "accept_doubts: [counts_against_rates, few_rows]")
    assert (accepted["doubts"], accepted["accepted_doubts"]) == ([], raised["doubts"])
    assert accepted["verdict"][0] == raised["verdict"][1] and "rule out" in accepted["verdict"][2]


@pytest.mark.parametrize("options", [{}, {"part_cells": 40, "workers": 2}, {"compiled": True}])
@pytest.mark.parametrize("rows", ["", "independent: true"])
def test_few_rows(project, rows, options):
    # The one row's difference is 8,900 and each of the others' is 1, so it holds all but 500 of 79,210,500.
    words = doubts(project.results(PLAIN + rows, ONE_CLAIM, **options))["few_rows"]
    assert words.startswith("Just 1 of the 501 rows holds 100% of the variance of A's margin over B, and without it B")


@pytest.mark.parametrize(
    ("gains", "count", "size"),
    [((900, 500, 300), 200, 3), ((900, 100), 200, 1), ((900,), 50, None), ((300,) * 9, 200, None)],
)
def test_few_rows_are_five_or_fewer_of_a_hundred_or_more(project, gains, count, size):
    rows = csv(y=1000, A=[999] * count + [1000] * len(gains), B=[1000] * count + [1000 - gain for gain in gains])
    words = doubts(project.results(PLAIN, rows)).get("few_rows")
    assert (words and int(words.split()[1])) == size


def test_a_large_row_that_does_not_decide_raises_nothing(project):
    assert project.results(PLAIN, csv(y=1000, A=[999] * 200 + [1000], B=[998] * 200 + [0]))["doubts"] == []


@pytest.mark.parametrize(("factor", "seen"), [(0.75, "25% less"), (1.2, "20% more"), (0.85, None)])
def test_level(project, factor, seen):
    rows = csv(y=CLAIMS, A=factor * CLAIMS, B=2 * CLAIMS)
    words = doubts(project.results(PLAIN, rows)).get("level")
    assert project.results(PLAIN + "costs: {c: {type: linear, under: 1, over: 3}}")["doubts"] == []
    if seen is None:
        assert words is None
    else:
        assert seen in words and "retransformation" not in words
        assert project.results(PLAIN.replace("B", mend(words, "{name")))["doubts"] == []


def test_level_names_retransformation_bias(project):
    days = WORTH * np.random.default_rng(1).lognormal(0, 1, 400)
    results = project.results(
        PLAIN.replace("A,", "{column: A, holds: log},"), csv(y=days, A=np.log(WORTH), B=3 * WORTH)
    )
    assert "retransformation bias" in doubts(results)["level"]


@pytest.mark.parametrize("options", [{}, {"part_cells": 3}])
def test_lost_level(project, options):
    words = doubts(project.results(DROPPING, GAPS, **options))["lost_level"]
    assert '"north" in g' in words and "B has no prediction" in words and "south" not in words


def test_padding_is_no_level_but_north_america_is(project):
    assert project.results(DROPPING, "y,A,B,g\n10,9,9,EU\n10,,,NA\n10,9,,\n")["doubts"] == []
    assert '"NA"' in doubts(project.results(DROPPING, "y,A,B,g\n10,9,9,EU\n10,9,,NA\n"))["lost_level"]


def test_a_small_lost_level_is_not_named(project):
    words = doubts(project.results(DROPPING + "privacy: {min_rows: 3}", GAPS + "10,9,8,south\n"))["lost_level"]
    assert "1 level in g" in words and "north" not in words


@pytest.mark.parametrize(
    ("times", "window", "is_raised"),
    [
        (pd.date_range("2026-06-01", "2026-06-20"), "{last: 30 days}", True),
        (pd.date_range("2026-06-01", "2026-06-28"), "{last: 7 days}", False),
        (pd.bdate_range("2026-06-01", "2026-06-26"), "{from: 2026-06-22, to: 2026-06-29}", False),
        (pd.date_range("2026-01-01", "2026-06-01", freq="MS"), "{from: 2026-04-01, to: 2026-06-30}", False),
        (pd.date_range("2026-01-01", "2026-06-01", freq="MS"), "{from: 2026-06-01, to: 2026-06-30}", False),
        (pd.date_range("2026-01-01", "2026-03-01", freq="MS"), "{from: 2026-01-01, to: 2026-06-30}", True),
        (pd.date_range("2026-06-01", "2026-06-20"), "{from: 2026-06-01}", False),
    ],
)
def test_short_window(project, times, window, is_raised):
    config = f"data: {{source: d.csv, actual: y, window: {window}}}\nmodels: A\ntime: t"
    found = doubts(project.results(config, csv(t=times, y=10, A=9), as_of=date(2026, 6, 30)))
    assert list(found) == (["short_window"] if is_raised else [])
    if is_raised:
        assert (
            project.results(config.replace(f"window: {window}", mend(found["short_window"], "window")))["doubts"] == []
        )


@pytest.mark.parametrize(
    ("config", "rows"),
    [
        (WEIGHTED, COUNTS),
        (PLAIN, ONE_CLAIM),
        (DROPPING, GAPS),
        (DROPPING.replace("B]", "{column: B, holds: log}]"), GAPS),
        (DROPPING.replace("drop", "drop, sum_by: k"), pd.read_csv(io.StringIO(GAPS)).rename_axis("k").to_csv()),
    ],
    ids=["counts", "few rows", "lost level", "lost by logarithms", "lost groups"],
)
def test_the_ledger_gives_the_same_doubts(project, config, rows):
    folder = project.publish(config + "outputs: ledger", rows, part_cells=4 if len(rows) < 200 else 2000)
    assert '"doubts": []' not in (folder / "results.json").read_text().replace('"accepted_doubts": []', "")
    (project.folder / "d.csv").unlink()
    found = verify(folder)
    assert found.differences == [] and "from the ledger" in found.confirmed[-1]


def test_format_1_has_no_doubts(project):
    results = project.results(WEIGHTED, COUNTS, format=1)
    assert "doubts" not in results and "lowest" in results["verdict"][0]


def test_sound_configs_hardly_ever_raise_a_doubt():
    raised = [kinds for runs in doubts_of_sound_configs(100).values() for kinds in runs if kinds]
    assert len(raised) < 2
