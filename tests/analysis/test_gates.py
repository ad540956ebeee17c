"""The gates that a run settles by itself."""

import math
from datetime import date

import pytest

from costeval import ConfigError

AREAS = "area,sex,age,w,y,A,B\nN,F,20,10,12,10,12\nN,M,40,10,10,10,10\nS,F,20,20,9,10,9\nW,M,40,1,30,10,30\n"
BY_AREA = "data: {source: d.csv, actual: y, weight: w}\nmodels: [A, B]\nmetrics: [mae, bias, actual_to_expected]\n"
DAYS = "t,y,A\n2026-03-01,1,2\n2026-03-09,1,2\n"


def gate(project, rule, rows=AREAS, config=BY_AREA, **options):
    return project.results(f"{config}\ngates: [{{{rule}}}]", rows, **options)["gates"][0]


@pytest.mark.parametrize(
    ("actual", "limits", "passed"),
    [
        (105, "at_most: 1.05", True),
        (106, "at_most: 1.05", False),
        (96, "at_most: 1.05", True),
        (95, "at_most: 1.05", False),  # 1 / 1.05 is 0.952
        (50, "at_least: 0, at_most: 1.05", True),
        (50, "at_most: 0.9", True),
        (200, "at_least: 0.9", True),
        (89, "at_least: 0.9", False),
    ],
)
def test_a_lone_limit_on_actual_to_expected_is_mirrored(project, actual, limits, passed):
    found = gate(
        project, f"check: score, model: A, measure: actual_to_expected, {limits}", f"w,y,A,B\n1,{actual},100,1\n"
    )
    assert (found["passed"], found["measured"]) == (passed, pytest.approx(actual / 100))


@pytest.mark.parametrize(
    ("limits", "measured", "passed"),
    [("at_most: 2", 3, False), ("at_least: -4, at_most: 2", -3, True), ("at_least: -2", -3, False)],
)
def test_bias_counts_by_its_size_only_under_a_lone_upper_limit(project, limits, measured, passed):
    found = gate(project, f"check: score, model: A, measure: bias, {limits}", "w,y,A,B\n1,7,10,1\n")
    assert (found["measured"], found["passed"]) == (measured, passed)


def test_each_level_that_is_heavy_enough_is_held_to_the_limits(project):
    # N is 220 / 200, S is 0.9, and W, whose weight is 1, is 3.
    rule, config = (
        "check: score, model: A, measure: actual_to_expected, at_least: 0.95, at_most: 1.1, by: area",
        (f"{BY_AREA}segments: area"),
    )
    assert gate(project, rule, config=config)["failed_levels"] == ["S", "W"]
    found = gate(project, f"{rule}, min_weight: 20, level: warn", config=config)
    assert (found["failed_levels"], found["measured"], found["level"]) == (["S"], pytest.approx(0.9), "warn")
    assert found["words"] == (
        "A's actual_to_expected is out of bounds in 1 of 2 levels of area: S (0.9000); the limits are 0.95 to 1.1. "
        "1 other level had too little weight to be checked."
    )
    assert gate(project, rule.replace("model: A", "model: B"), config=config)["passed"]


def test_a_gate_that_can_check_nothing_does_not_pass(project):
    rule, config = (
        "check: score, model: A, measure: actual_to_expected, at_most: 9, by: area",
        f"{BY_AREA}segments: area",
    )
    found = gate(project, f"{rule}, min_weight: 21", config=config)
    assert not found["passed"] and "was not checked" in found["words"]
    assert gate(project, rule, AREAS.replace("30,10,30", "30,0,30"), config)["failed_levels"] == ["W"]


SAVING = "data: {source: d.csv, actual: y}\nmodels: [A, B]\nbaseline: B\n"
SAVING_ROWS = "y,A,B\n" + "".join(f"0,{7 + n % 3},{10 + n % 2}\n" for n in range(60))


def test_a_saving_is_held_by_the_low_end_of_its_interval(project):
    config = f"{SAVING}independent: true"
    low = project.results(config, SAVING_ROWS)["savings"][0]["low"]
    assert 0.21 < low / 10.5 < 0.23 < 2.5 / 10.5
    found = gate(project, "check: saving, model: A, at_least: 21%", SAVING_ROWS, config)
    assert (found["passed"], found["measured"]) == (True, pytest.approx(low / 10.5))
    assert not gate(project, "check: saving, model: A, at_least: 23%", SAVING_ROWS, config)["passed"]
    assert not gate(project, "check: saving, model: A, at_least: 1%", SAVING_ROWS, SAVING)["passed"]


def test_a_saving_in_a_root_is_a_share_of_the_root(project):
    config = f"{SAVING}independent: true\nmetrics: rmse"
    nearest = project.results(config, SAVING_ROWS)["comparison"]["pairs"][0]["high"]
    found = gate(project, "check: saving, model: A, at_least: 1%", SAVING_ROWS, config)
    assert found["measured"] == pytest.approx(1 - math.sqrt((110.5 + nearest) / 110.5))


@pytest.mark.parametrize(
    ("extra", "day", "limit", "age", "passed"),
    [
        ("", 11, "2 days", 2, True),
        ("", 12, "2 days", 3, False),
        ("", 16, "1 week", 7, True),
        ("", 9, "0 days", 0, True),
        ("", 10, "12 hours", 1, False),
        ("2062-03-10,1,2\n", 20, "2 days", 11, False),
    ],
)
def test_fresh(project, extra, day, limit, age, passed):
    config = "data: {source: d.csv, actual: y}\nmodels: A\ntime: t"
    found = gate(project, f"check: fresh, at_most: {limit}", DAYS + extra, config, as_of=date(2026, 3, day))
    assert (found["measured"], found["passed"]) == (age, passed)


@pytest.mark.parametrize(
    ("times", "covers", "counts"),
    [
        (["2026-03-09", "2026-03-01", "2026-03-01"], ("2026-03-01", "2026-03-09"), {"period": 2}),
        (["2026-03-01 01:00", "2026-03-01 02:00", "2026-03-02 00:00"], None, {"hour": 3, "period": 2}),
        (["2026-03-01 01:07:11", "2026-03-01 02:00:00", "2026-03-02 09:30:00"], None, {"period": 2}),
        (["3", "7", "7"], ("3", "7"), {"period": 2}),
    ],
)
def test_what_the_rows_cover(project, times, covers, counts):
    rows = "t,y,A\n" + "".join(f"{time},1,2\n" for time in times)
    results = project.results("data: {source: d.csv, actual: y}\nmodels: A\ntime: t", rows)
    assert results["periods_covered"] == counts
    assert covers in (None, (results["covers"]["from"], results["covers"]["to"]))


@pytest.mark.parametrize(
    ("rule", "extra", "words"),
    [
        ("check: score, model: A", "", "needs `at_most`, `at_least` or both"),
        ("check: score, model: A, at_least: 2, at_most: 1", "", "could never pass"),
        ("check: score, model: A, at_most: 1, min_weight: 5", "", "but no `by`"),
        ("check: score, model: A, at_most: 1, by: aera", "segments: area", 'Did you mean "area"'),
        ("check: score, model: A, at_most: 1, by: area", "", "Add it to `segments`"),
        ("check: saving, model: A, at_least: 1%", "", "needs a `baseline`"),
        ("check: saving, model: A, at_least: 1%", "baseline: A", "is the baseline"),
        ("check: fresh, at_most: 2 days", "", "needs `time`"),
        ("check: fresh, at_most: 2", "time: age", 'such as "2 days"'),
        ("check: fresh, at_most: 2 days", "time: age", "needs dates"),
        ("check: excluded, at_most: 1%, level: amber", "", "`fail`, `warn`"),
    ],
)
def test_a_gate_that_cannot_work_is_refused(project, rule, extra, words):
    assert words in project.refusal(ConfigError, f"{BY_AREA}{extra}\ngates: [{{{rule}}}]", AREAS)


@pytest.mark.parametrize(
    ("segments", "by", "failed"),
    [
        ("[[area, sex]]", "[area, sex]", ["N × F", "W × M"]),
        ("[[area, sex]]", "area × sex", ["N × F", "W × M"]),
        ("[{column: age, edges: [30]}]", "age", None),
    ],
)
def test_crossed_and_banded_segments(project, segments, by, failed):
    # The misses are 2 in N × F, 0 in N × M, 1 in S × F and 20 in W × M: 1.33 under 30, and 1.82 from 30 up.
    config = f"{BY_AREA}segments: {segments}\ngates: [{{check: score, model: A, at_most: 1.5, by: {by}}}]"
    results = project.results(config, AREAS)
    older = [own["level"] for own in results["segments"] if own["model"] == "A" and own.get("from") == 30]
    assert results["gates"][0]["failed_levels"] == (failed or older) != []


def test_a_worked_out_model_and_a_metric_where_higher_is_better(project):
    config = "data: {source: d.csv, actual: y}\nmodels: [A, B, {name: Mean, value: (A + B) / 2}]\nmetrics: [mae, r2]"
    found = gate(project, "check: score, model: Mean, measure: r2, at_least: 0.8", "y,A,B\n0,0,2\n4,4,2\n", config)
    assert (found["measured"], found["passed"]) == (0.75, False)


def test_format_1_did_not_mirror_a_limit(project):
    rule, rows = "check: score, model: A, measure: actual_to_expected, at_most: 1.05", "w,y,A,B\n1,50,100,1\n"
    found = gate(project, rule, rows, format=1)
    assert found["passed"] and found.keys() == {"check", "passed", "model", "measured", "limit", "words"}
