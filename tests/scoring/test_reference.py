"""Random configs and tables against a slow, obvious, row-by-row calculation in exact fractions."""

import json
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costeval import DataError

tenths = st.integers(0, 40).map(lambda n: f"{n / 10:g}")  # coarse, so that misses often land on an edge
amount = tenths | st.just("r")
edge = amount | st.sampled_from(["10%", "50%"])
tiers = st.lists(st.tuples(st.integers(0, 30), amount, tenths), max_size=3).map(
    lambda found: [
        {"above": f"{above / 10:g}", "rate": rate, "charge": charge} for above, rate, charge in sorted(found)
    ]
)
rated, per = {"under": amount, "over": amount}, st.sampled_from(["1", "0.5", "1000"])
edges = edge | st.fixed_dictionaries({"under": edge, "over": edge})


def rule(kind, required, **optional):
    return st.fixed_dictionaries({"type": st.just(kind), **required}, optional={"cap": amount, **optional})


costs = st.one_of(
    rule("linear", rated, threshold=edges, per=per),
    rule("power", rated | {"exponent": st.sampled_from("123")}, threshold=edges, per=per),
    rule("threshold", rated | {"threshold": edges}),
    rule("fixed", rated),
    rule("tiered", {"mode": st.sampled_from(["marginal", "whole"]), "under": tiers, "over": tiers}, per=per),
)
figure = st.integers(-20, 60).map(lambda n: f"{n / 10:g}")
rows = st.lists(
    st.fixed_dictionaries(
        {
            "y": figure,
            "A": figure,
            "B": figure | figure | st.just(""),
            "g": st.integers(0, 5),
            "keep": st.integers(0, 5),
        }
    ),
    min_size=1,
    max_size=25,
)


def loss(cost, actual, predicted, rate_column):
    def number(text):
        return rate_column if text == "r" else F(text[:-1]) / 100 * abs(actual) if "%" in text else F(text)

    if actual == predicted:
        return F(0)
    side, miss = "under" if actual > predicted else "over", abs(actual - predicted)
    per, threshold = F(cost.get("per", 1)), cost.get("threshold", "0")
    threshold = number(threshold[side] if isinstance(threshold, dict) else threshold)
    found = F(0)
    if cost["type"] == "tiered":
        tops = [F(tier["above"]) for tier in cost[side][1:]] + [miss]
        for tier, top in zip(cost[side], tops, strict=False):
            above, rate, charge = (number(tier[key]) for key in ("above", "rate", "charge"))
            if miss > above and cost["mode"] == "whole":
                found = rate * miss / per + charge
            elif miss > above:
                found += rate * (min(miss, top) - above) / per + charge
    elif cost["type"] in ("threshold", "fixed"):
        found = number(cost[side]) * (miss > threshold)
    else:
        found = number(cost[side]) * (max(miss - threshold, 0) / per) ** int(cost.get("exponent", 1))
    return min(found, number(cost["cap"])) if "cap" in cost else found


def lay_out(project, table, layout, holds_errors, sign):
    """The same rows as one wide file, with a model and the rates joined, or in the long layout."""

    def held(row, model):
        return f"{float(sign * (F(row['y']) - F(row[model]))):g}" if holds_errors and row[model] else row[model]

    def write(name, header, lines):
        project.write(name, "\n".join([header, *(",".join(map(str, line)) for line in lines)]))

    holds = {"holds": "error" if holds_errors else "prediction"}
    common = [(index, row["y"], row["g"], row["keep"]) for index, row in enumerate(table)]
    write("rates.csv", "g,w,r", [(g, g / 2, g / 5) for g in range(6)])
    if layout == "long":
        lines = [(*start, model, held(row, model)) for model in "BA" for start, row in zip(common, table, strict=True)]
        write("d.csv", "id,y,g,keep,model,p", lines)
        return [{"names_from": "model", "column": "p", **holds}]
    write(
        "d.csv", "id,y,g,keep,A,B", [(*c, held(row, "A"), held(row, "B")) for c, row in zip(common, table, strict=True)]
    )
    write("b.csv", "id,p", [(f"{index}.0", held(row, "B")) for index, row in enumerate(table)][::-1])
    second = {"name": "B", "source": "b.csv", "column": "p"} if layout == "joined" else {"column": "B"}
    return [{"column": "A", **holds}, second | holds]


@given(
    cost=costs,
    table=rows,
    layout=st.sampled_from(["wide", "joined", "long"]),
    summed=st.booleans(),
    holds_errors=st.booleans(),
    sign=st.sampled_from([1, -1]),
    part_cells=st.sampled_from([40, 1 << 21]),
)
def test_agrees_with_exact_fractions(project, cost, table, layout, summed, holds_errors, sign, part_cells):
    table = [{"y": "1", "A": "2", "B": "3", "g": 1, "keep": 1}, *table]  # so that B exists in the long layout
    data = {"source": "d.csv", "actual": "y", "key": "id", "weight": "w", "where": "keep > 0", "missing": "drop"}
    config = {
        "data": data | {"join": {"source": "rates.csv", "key": "g"}, "sum_by": ["g"] * summed},
        "models": lay_out(project, table, layout, holds_errors, sign),
        "error": "actual - predicted" if sign == 1 else "predicted - actual",
        "costs": {"c": cost},
    }
    groups = {}
    for index, row in enumerate(table):
        if row["keep"] > 0:
            groups.setdefault(row["g"] if summed else index, []).append(row)
    scored = [group for group in groups.values() if all(row["B"] for row in group)]
    weight = sum(F(group[0]["g"], 2) for group in scored)
    if not weight:
        project.refusal(DataError, json.dumps(config), part_cells=part_cells)
        return

    results = project.results(json.dumps(config), part_cells=part_cells)
    passing, kept = sum(map(len, groups.values())), sum(map(len, scored))
    excluded = {"where": len(table) - passing, "missing": passing - kept}
    assert results["rows"] == {"read": len(table), "scored": kept, "excluded": excluded}
    for score in (score for score in results["scores"] if score["measure"] == "c"):
        total = F(0)
        for group in scored:
            actual, predicted = (sum(F(row[name]) for row in group) for name in ("y", score["model"]))
            total += F(group[0]["g"], 2) * loss(cost, actual, predicted, F(group[0]["g"], 5))
        assert (score["total"], score["value"]) == pytest.approx((total, total / weight), rel=1e-9, abs=1e-12)
