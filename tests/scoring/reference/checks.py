"""Holding a run's results to the reference."""

import json
import math
from bisect import bisect_right
from fractions import Fraction
from itertools import pairwise

import pyarrow.parquet as pq
import pytest

from tests.scoring.reference import costs, metrics
from tests.scoring.reference.cases import LEVELS, segment_name
from tests.scoring.reference.metrics import grouped, mean, total, weight
from tests.scoring.reference.rows import quantile_at


def close(due):
    return None if due is None else pytest.approx(float(due), rel=1e-8, abs=1e-10)


def value_or_none(config, measure, rows, model):
    try:
        return metrics.value(config, measure, rows, model) if weight(rows) else None
    except (ArithmeticError, ValueError):
        return None


def measures(case):
    return ["c", *case.config["metrics"]]


def size(rows):
    return sum(len(row["members"]) for row in rows)


def check(case, selection, outcome):
    results, rows = outcome.results, selection.rows
    json.dumps(results, allow_nan=False)
    excluded = {"where": selection.left_by_where, "missing": selection.left_as_missing}
    assert results["rows"] == {"read": len(case.table), "scored": size(rows), "excluded": excluded}
    assert results["weight"] == close(weight(rows))
    if "Fit" in results["models"]:
        rows = _with_fitted(case, rows, outcome.ledger)
    for step in (_scores, _segments, _periods, _stand_ins, _quantiles, _calibration, _decisions, _differences, _gates):
        step(case, rows, results)


def _with_fitted(case, rows, ledger):
    key = "g" if "sum_by" in case.config["data"] else "id"
    scored = [entry for entry in pq.read_table(ledger).to_pylist() if not entry["excluded"]]
    column = next(name for name in scored[0] if name.partition(" ")[0] == f"data.{key}")
    names = [model["name"] for model in case.models if case.is_fitted(model)]
    has_order = {"gini", "auc"} & set(case.config["metrics"])
    read = (lambda number: Fraction(repr(number))) if has_order else _as_typed  # rounding would make ties
    fitted = {int(entry[column]): {name: read(entry[f"predicted.{name}"]) for name in names} for entry in scored}
    rows = [row | fitted[row[key]] for row in rows]
    if "value" in case.models[-1]:
        assert [row["Fit again"] for row in rows] == [close((row["Fit"] + row["B"]) / 2) for row in rows]
    return rows


def _as_typed(number):
    """Return a float as a short decimal if only rounding sets it apart from one, and otherwise exactly."""
    short = Fraction(f"{number:.6g}")
    return short if math.isclose(short, number, rel_tol=1e-15) else Fraction(number)


def _scores(case, rows, results):
    assert {(own["measure"], own["model"]) for own in results["scores"]} == {
        (measure, model["name"]) for measure in measures(case) for model in case.models
    }
    for score in results["scores"]:
        measure, model = score["measure"], score["model"]
        assert score["value"] == close(value_or_none(case.config, measure, rows, model)), (measure, model)
        if measure == "c":
            paid = [row["w"] * costs.loss(case.config["costs"]["c"], row, row[model]) for row in rows]
            under = sum(own for own, row in zip(paid, rows, strict=True) if row["y"] > row[model])
            assert (score["total"], score["under"]) == (close(sum(paid)), close(under)), model


def _label(axis, row, records):
    if isinstance(axis, list):
        return " × ".join(_label(own, row, records) for own in axis)
    content = row[axis["column"] if isinstance(axis, dict) else axis]
    if content is None:
        return "(blank)"
    if not isinstance(axis, dict):
        return str(content)
    if "bands" in axis:  # any edges will do, so long as each row is in the band that holds it
        return next(own["level"] for own in records if own["level"] != "(blank)" and _holds(own, content))
    edges = axis["edges"]
    labels = [f"below {edges[0]}", *(f"{low} to {high}" for low, high in pairwise(edges)), f"{edges[-1]} and over"]
    return labels[bisect_right(edges, content)]


def _holds(band, number):
    low, high = (None if band[end] is None else Fraction(band[end]) for end in ("from", "to"))
    return (low is None or Fraction(float(number)) >= low) and (high is None or Fraction(float(number)) < high)


def _pooled(levels, fewest):
    """Return the levels, with the small ones pooled, and then the next smallest while the pool is too small."""
    counts = {label: size([row for row in own if row["w"]]) for label, own in levels.items()}
    pool = []
    for label in sorted(levels, key=lambda label: (counts[label], label == "(blank)", label)):
        if counts[label] < fewest or (pool and sum(counts[own] for own in pool) < fewest):
            pool.append(label)
    kept = {label: own for label, own in levels.items() if label not in pool}
    return kept | ({"(pooled)": [row for label in pool for row in levels[label]]} if pool else {})


def _segments(case, rows, results):
    privacy = case.config.get("privacy")
    for segment in case.config["segments"]:
        records = [own for own in results["segments"] if own["by"] == segment_name(segment)]
        if privacy:
            assert all(own["rows"] >= privacy["min_rows"] for own in records)
            if segment_name(segment) == "banded":
                continue  # the pool's edges are not told
        levels = grouped(rows, lambda row, segment=segment, records=records: _label(segment, row, records))
        levels = _pooled(levels, privacy["min_rows"]) if privacy else levels
        assert {own["level"] for own in records} == set(levels)
        for record in records:
            own, model = levels[record["level"]], record["model"]
            assert record["weight"] == close(weight(own))
            for measure in measures(case):
                due = value_or_none(case.config, measure, own, model)
                assert record["values"][measure] == close(due), (record["by"], record["level"], measure, model)
            if found := record.get("actual_to_expected"):
                due = [close(total(own, lambda row, name=name: row[name])) for name in ("y", model)]
                assert [found["actual"], found["expected"]] == due


def _periods(case, rows, results):
    if "time" not in case.config:
        return
    assert sum(own["weight"] for own in results["periods"]) == close(weight(rows))
    if "privacy" in case.config:
        assert all(own["rows"] >= case.config["privacy"]["min_rows"] for own in results["periods"])
    elif case.config["rank_by"] == "c":
        steps = sorted(grouped(rows, lambda row: row["t"]).items())
        for (_, own), period in zip(steps, results["periods"], strict=True):
            for model, found in period["values"].items():
                assert found == close(value_or_none(case.config, "c", own, model)), period


def _stand_ins(case, rows, results):
    names = [model["name"] for model in case.models if "fallback" in model]
    due = {name: sum(name in member["stood_in"] for row in rows for member in row["members"]) for name in names}
    assert results["data"]["fallbacks"] == due


def _quantiles(case, rows, results):
    ranking = case.config["rank_by"]
    assert len(results["quantiles"]) == (2 * len(LEVELS) if case.has_quantiles else 0)
    for record in results["quantiles"]:
        model, level = record["model"], Fraction(str(record["level"]))
        acted = [row | {model: row["quantiles"][model][level]} for row in rows]
        assert record["below"] == close(mean(acted, lambda row, model=model: row["y"] <= row[model]))
        if record["value"] is not None or ranking == "c":
            assert record["value"] == close(value_or_none(case.config, ranking, acted, model)), record
        ordered = [list(row["quantiles"][model].values()) for row in rows]
        assert results["data"]["crossed_quantiles"][model] == sum(own != sorted(own) for own in ordered)
    for record in results["implied_quantiles"]:
        model, cost = record["model"], case.config["costs"]["c"]
        acted = [row | {model: quantile_at(row["quantiles"][model], costs.implied_level(cost, row))} for row in rows]
        assert record["value"] == close(metrics.value(case.config, "c", acted, model))


def _calibration(case, rows, results):
    assert ("calibration" in results) == ("actual_to_expected" in case.config["metrics"])
    for model, bands in grouped(results.get("calibration", ()), lambda band: band["model"]).items():
        assert sum(band["weight"] for band in bands) == close(weight(rows))
        for band in bands if not model.startswith("Fit") and case.models[0].get("point") != "cost" else ():
            own = [row for row in rows if _holds(band, row[model])]
            due = [weight(own), *(mean(own, lambda row, name=name: row[name]) for name in ("y", model))]
            assert [band["weight"], band["actual"], band["predicted"]] == [*map(close, due)], band


def _decisions(case, rows, results):
    cost = case.config["costs"]["c"]
    assert ("decisions" in results) == (cost["type"] == "decision")
    calls = {"caught": (1, True), "missed": (1, False), "false_alarms": (0, True), "cleared": (0, False)}
    for record in results.get("decisions", ()):
        found = grouped(rows, lambda row, model=record["model"]: (row["y"], costs.is_flagged(cost, row, row[model])))
        assert record["weight"] == {name: close(weight(found.get(call, ()))) for name, call in calls.items()}
    for curve in results.get("cutoff_curves", ()):
        per = 1 if "summary" in case.config else weight(rows)
        for model, line in curve["values"].items():
            for cutoff, found in list(zip(curve["cutoffs"], line, strict=True))[::5]:
                paid = [row["w"] * costs.decision_loss(cost, row, row[model] >= Fraction(str(cutoff))) for row in rows]
                assert found == close(sum(paid) / per), (model, cutoff)


def _differences(case, rows, results):
    """Check each pair's difference and, for rows and clusters, its standard error."""
    comparison, cost = results["comparison"], case.config["costs"]["c"]
    if case.config["rank_by"] != "c" or comparison["method"] not in ("independent", "cluster"):
        return
    scale = weight(rows) if "summary" in case.config else 1
    for pair in comparison["pairs"]:
        ours, theirs = pair["model"], pair["against"]
        gaps = [row | {"gap": costs.loss(cost, row, row[ours]) - costs.loss(cost, row, row[theirs])} for row in rows]
        gap = mean(gaps, lambda row: row["gap"])
        key = "id" if comparison["method"] == "independent" else "g"
        units = [own for own in grouped(gaps, lambda row, key=key: row[key]).values() if weight(own)]
        shares = [weight(own) / weight(rows) for own in units]
        pulls = [(mean(own, lambda row: row["gap"]) - gap) * share for own, share in zip(units, shares, strict=True)]
        if key == "id":
            variance = sum(pull**2 for pull in pulls) / (1 - sum(share**2 for share in shares))
        else:
            variance = sum((pull / (1 - share)) ** 2 for pull, share in zip(pulls, shares, strict=True))
            variance *= 1 - Fraction(1, len(units))
        assert pair["difference"] == close(gap * scale)
        assert pair["standard_error"] == pytest.approx(math.sqrt(variance) * scale, rel=1e-6, abs=1e-7)


def _gates(case, rows, results):
    """Check that a gate on a score follows the values, which have been checked."""
    gates = [gate for gate in case.config["gates"] if gate["check"] != "change"]
    for gate, found in zip(gates, results["gates"], strict=True):
        if gate["check"] != "score":
            continue
        if "by" in gate:
            records = (own for own in results["segments"] if (own["by"], own["model"]) == (" × ".join(gate["by"]), "B"))
            values = {own["level"]: own["values"][gate["measure"]] for own in records if own["weight"]}
        else:
            values = {"": metrics.value(case.config, gate["measure"], rows, "B")}
        failed = {level for level, own in values.items() if own is None or not gate["at_least"] < own < gate["at_most"]}
        assert (found["passed"], set(found.get("failed_levels", failed))) == (not failed, failed), found
