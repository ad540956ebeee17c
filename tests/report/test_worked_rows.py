"""The arithmetic that the report writes out, worked again by Python as a reader would on a calculator."""

import math
import re

import numpy as np
import pytest

import costeval
from costeval.report.sections.rows import worked
from tests.report.samples import frame_of

TIERS = [{"above": 1, "rate": "0.5 * price"}, {"above": 3, "rate": 2, "charge": 7}, {"above": 400, "rate": 9}]
COSTS = [
    {"type": "linear", "under": "price - 1", "over": 2, "threshold": "10%", "per": 5, "cap": "price"},
    {"type": "linear", "under": 3, "over": "price", "scale": "log1p"},
    {"type": "power", "under": 3, "over": "price", "exponent": 1.5, "threshold": 1},
    {"type": "threshold", "under": "price", "over": 4, "threshold": 2},
    {"type": "fixed", "under": 3, "over": 1},
    {"type": "tiered", "mode": "marginal", "under": TIERS, "over": TIERS[:1], "per": 2},
    {"type": "tiered", "mode": "whole", "under": TIERS, "over": [], "cap": 900},
    {"type": "formula", "loss": "price * shortfall + max(excess, excess * excess) / (1 + actual)"},
]
METRICS = [
    "mae",
    "rmse",
    "rmsle",
    "mape",
    "smape",
    "wape",
    "poisson_deviance",
    "gamma_deviance",
    "tweedie_deviance(1.5)",
]


def calculate(text):
    for sign, python in {"×": "*", "−": "-", "^": "**", "²": "**2", "≥": ">=", ", else": " else"}.items():
        text = text.replace(sign, python)
    return eval(re.sub(r"\|([^|]*)\|", r"abs(\1)", text), {"log": math.log})


def rows_of(frame=None, **config):
    frame = frame_of(["A"]).assign(price=np.arange(600) % 7 + 2, s=np.arange(600) % 5) if frame is None else frame
    return worked(
        costeval.evaluate({"data": {"actual": "y"}, "models": "A", "improve": False} | config, frame)._outcome
    )


def assert_checks_out(rows):
    assert sum(bool(row.loss) for row in rows) >= 2
    for row in rows:
        assert calculate(row.arithmetic or "0") == pytest.approx(row.loss, rel=1e-4), row


@pytest.mark.parametrize("cost", COSTS)
def test_each_cost(cost):
    assert_checks_out(rows_of(costs={"c": cost}))


@pytest.mark.parametrize("metric", METRICS)
def test_each_metric(metric):
    assert_checks_out(rows_of(metrics=metric))


@pytest.mark.parametrize(
    "cost", [{"costs": {"c": {"type": "decision", "under": "price", "over": 3}}}, {"metrics": "log_loss"}]
)
def test_measures_of_probabilities(cost):
    frame = frame_of(["A"]).assign(y=np.arange(600) % 2, A=np.linspace(0.01, 0.99, 600), price=4)
    assert_checks_out(rows_of(frame, **cost))


@pytest.mark.parametrize("metric", ["mase", "rmsse", "wape"])
def test_averages_over_series(metric):
    data = {"actual": "y", "series": "s", "window": {"from": "2026-03-01"}}
    frame = frame_of(["A"]).assign(s=np.arange(600) % 4, t=lambda rows: rows.t.dt.floor("D"))
    assert_checks_out(rows_of(frame, data=data, time="t", metrics=metric, average="series"))


def test_a_deviance_of_counts_with_zeros():
    assert_checks_out(rows_of(frame_of(["A"]).assign(y=np.arange(600) % 2), metrics="poisson_deviance"))


def test_quantiles():
    frame = frame_of(["A", "low", "high"])
    assert_checks_out(rows_of(frame, models=[{"column": "A", "quantiles": {0.1: "low", 0.9: "high"}}], metrics="wis"))


def test_every_tier_has_a_row_though_the_sample_misses_the_top_one():
    frame = frame_of(["A"]).sample(60_000, replace=True, random_state=1).assign(price=2).reset_index(drop=True)
    frame.loc[41_234, "y"] = 1000
    rows = rows_of(frame, costs={"c": {"type": "tiered", "mode": "marginal", "under": TIERS, "over": TIERS[:1]}})
    assert [(row.side, row.arithmetic.count("×")) for row in rows if row.loss] == [
        ("under", 1),
        ("under", 2),
        ("under", 3),
        ("over", 1),
    ]
    assert sum(not row.loss for row in rows) == 1
