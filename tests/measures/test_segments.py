"""Banded and crossed segments, and the order in which levels are listed."""

import numpy as np
import pandas as pd
import pytest

from costeval.errors import ConfigError, DataError
from tests.measures.scoring_helpers import results


def levels(values, segment="x", fields=("level",), options=None, **columns):
    frame = pd.DataFrame({"y": 1.0, "A": 2.0, "x": values, **columns})
    found = results(frame, options, segments=[segment])["segments"]
    return [
        tuple(record.get(field, "absent") for field in fields) if fields[1:] else record[fields[0]] for record in found
    ]


def test_a_band_holds_its_lower_edge_and_a_blank_is_kept():
    found = levels(
        [50, 25, None, 24.9, -3, 35], {"column": "x", "edges": [25, 35, 40]}, ("level", "from", "to", "rows")
    )
    assert found == [
        ("below 25", None, 25, 2),
        ("25 to 35", 25, 35, 1),
        ("35 to 40", 35, 40, 1),
        ("40 and over", 40, None, 1),
        ("(blank)", "absent", "absent", 1),
    ]


@pytest.mark.parametrize("values", [np.array([0.7, 0.69], np.float32), [1.4 - 0.7000000000000001, 0.69]])
def test_a_value_on_the_edge_as_typed_is_in_the_upper_band(values):
    assert levels(values, {"column": "x", "edges": [0.7]}) == ["below 0.7", "0.7 and over"]


def test_bands_of_dates():
    days = pd.to_datetime(["2025-12-31 23:00", "2026-01-01 00:00", "2026-03-05 12:00", "2026-04-01 09:00"])
    stated = levels(days, {"column": "x", "edges": ["2026-01-01"]}, ("level", "from", "rows"))
    assert stated == [("before 2026-01-01", None, 1), ("2026-01-01 and later", "2026-01-01", 3)]
    assert levels(days, {"column": "x", "bands": 2}) == ["before 2026-03-05", "2026-03-05 and later"]


def test_equal_values_stay_in_one_band():
    assert levels([0] * 19 + [7], {"column": "x", "bands": 4}, ("level", "rows")) == [
        ("below 7", 19),
        ("7 and over", 1),
    ]
    assert levels([3, 3], {"column": "x", "bands": 4}) == ["all"]
    assert levels([np.nan, np.nan], {"column": "x", "bands": 4}) == ["(blank)"]


def test_a_crossing_is_ordered_by_each_axis_in_turn():
    segment = [{"column": "x", "edges": [5, 10], "name": "size"}, "z"]
    found = levels([12, 1, 7, 1, None], segment, ("by", "level"), z=["a", "b", None, "a", "a"])
    expected = ["below 5 × a", "below 5 × b", "5 to 10 × (blank)", "10 and over × a", "(blank) × a"]
    assert found == [("size × z", level) for level in expected]


def test_a_cross_inside_a_label_joins_no_levels():
    assert levels(["a × b", "a"], ["x", "z"], ("rows",), z=["c", "b × c"]) == [1, 1]


@pytest.mark.parametrize(
    "ordered",
    [
        ["-10", "-2", "0.25", "0.5", "1e1", "11", "unknown", "(blank)"],
        ["0,25", "0,5", "2"],
        ["1.9999", "2.1111"],
        ["999", "1,000", "12,000"],
        ["<25", "25-34", "35-100", "101+"],
        ["Jan", "Feb", "Mar", "Dec"],
        ["Monday", "Tuesday", "Sunday"],
        ["Nov 2025", "Jan 2026", "Feb 2026"],
        ["31/12/2025", "02/01/2026", "01/02/2026"],
        ["12/31/2025", "01/02/2026", "02/01/2026"],
        ["Q4 2025", "Q1 2026"],
        ["2025-12-31", "2026-01-02"],
        ["line 2", "Line 10"],
    ],
)
def test_levels_come_in_their_own_order(ordered):
    assert levels(ordered[::-1]) == ordered


def test_format_1_keeps_the_order_of_its_text():
    assert levels(["-2", "-10", "0.25", "0.5"], options={"format": 1}) == ["0.5", "0.25", "-2", "-10"]


@pytest.mark.parametrize(
    ("segments", "words"),
    [
        ([{"column": "x", "edges": [2, 1]}], "has the edge 1 after 2"),
        ([{"column": "x", "edges": [1, "old"]}], "all numbers, or all dates"),
        ([{"column": "x", "edges": ["1e999"]}], "not a finite number"),
        ([{"column": "x", "edges": []}], "must not be empty"),
        ([{"column": "x", "edges": [1], "bands": 2}], "Keep one"),
        ([{"column": "x", "bands": 1}], "greater than or equal to 2"),
        ([{"column": "x", "band": 2}], 'Did you mean "bands"'),
        (["x", {"column": "x", "bands": 2}], "give one of them a `name`"),
        ([["x", "x"]], "with itself"),
    ],
)
def test_a_mistake_is_named(segments, words):
    with pytest.raises(ConfigError, match=words):
        results(pd.DataFrame({"y": [1], "A": [1], "x": [1]}), segments=segments)


def test_text_cannot_be_banded():
    with pytest.raises(DataError, match='"x"'):
        levels(["1", "many"], {"column": "x", "bands": 2})
