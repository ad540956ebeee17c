"""Seeded random cases: a table in exact fractions, and a config that mixes features. All of it is synthetic."""

import os
from dataclasses import dataclass, field
from datetime import date, timedelta
from fractions import Fraction
from random import Random

LEVELS = ("0.1", "0.5", "0.9")
VALUES = {
    "(A + B) / 2": lambda row: (row["A"] + row["B"]) / 2,
    "max(A, B)": lambda row: max(row["A"], row["B"]),
    "where(r > 0.5, A, B)": lambda row: row["A"] if row["r"] > Fraction(1, 2) else row["B"],
}
CLOCKS = {
    "number": int,
    "day": lambda step: str(date(2024, 2, 20) + timedelta(step)),
    "month": lambda step: f"{2023 + step // 12}-{step % 12 + 1:02}-01",
}
_ANYWHERE = ["mae", "rmse", "mse", "bias", "smape", "wape", "r2", "mdae", "within(25%)", "actual_to_expected", "gini"]
_METRICS = {
    "signed": [*_ANYWHERE, "tweedie_deviance(0)"],
    "positive": [*_ANYWHERE, "mape", "mdape", "rmsle", *(f"tweedie_deviance({p})" for p in (1, 1.5, 2, 3))],
    "events": [*_ANYWHERE, "log_loss", "log_loss", "auc", "auc", "tweedie_deviance(1.5)"],
}
_NEVER_RANK = ("bias", "r2", "mdae", "mdape", "within", "actual_to_expected", "gini", "auc", "coverage")
_NEED_ALL_ROWS = ("r2", "mdae", "mdape", "gini", "auc")


@dataclass
class Case:
    """Times `t` and origins `o` are whole steps. The columns w, r, k and x are looked up by g."""

    config: dict = field(default_factory=dict)
    """All but the sources and the models, which depend on the layout."""
    models: list = field(default_factory=list)
    table: list = field(default_factory=list)
    history: list = field(default_factory=list)
    layout: str = "wide"
    clock: str = "number"
    has_quantiles: bool = False
    holds: str = "prediction"
    storage: str = "csv"
    first_step: int = 0

    def passes(self, row):
        where = self.config["data"].get("where", "")
        if "horizon" in where and row["horizon"] >= 4:
            return False
        return not where or (row["keep"] > 0 and row["t"] >= self.first_step)

    @property
    def is_long(self):
        return self.layout.startswith("long")

    def is_fitted(self, model):
        return model["name"].startswith("Fit")


class Dice(Random):
    def chance(self, share):
        return self.random() < share

    def one(self, *choices):
        return self.choice(choices)

    def some(self, share, **entries):
        return {key: entry for key, entry in entries.items() if self.chance(share)}


def seeds(first, count):
    """Return a few seeds, or ten times as many under COSTEVAL_FUZZ=long."""
    return range(first, first + count * (10 if os.environ.get("COSTEVAL_FUZZ") == "long" else 1))


def draw(seed):
    dice, case = Dice(seed), Case()
    kind = dice.one("signed", "positive", "positive", "events")
    is_backtest = kind != "events" and dice.chance(0.45)
    is_summed = kind != "events" and dice.chance(0.08 if is_backtest else 0.25)
    case.layout, case.clock = dice.one("wide", "joined", "long", "long joined"), dice.choice(list(CLOCKS))
    case.has_quantiles = not is_summed and dice.chance(0.3)
    case.storage = dice.one("csv", "csv", "glob", "jsonl", "parquet")
    data = {"actual": "y", "key": ["id"], "weight": "w"} | dice.some(0.85, missing="drop")
    case.config = {"data": data} | dice.some(0.25, summary="total", error="predicted - actual", baseline="B")
    if dice.chance(0.5):
        case.first_step = dice.one(0, 6)
        data["where"] = f"keep > 0 and step >= {case.first_step}"
    if is_summed:
        data["sum_by"] = "g"
    if is_backtest:
        data |= {"series": "s"} | dice.some(0.5, origin="o", history="history.csv", season=dice.one(2, 3))
        case.config["time"] = "t"
    views = [{"cluster": "g"}, {"time": "t"}, {"time": "t", "cluster": "g"}, {}]
    case.config |= dice.choice(views if is_backtest else [*views, {"independent": True}, {"independent": True}])
    if "where" in data and "time" in case.config and case.clock != "number" and dice.chance(0.5):
        data |= {"where": "keep > 0", "window": {"from": CLOCKS[case.clock](case.first_step)}}
    if "where" in data and "origin" in data and dice.chance(0.5):
        data["where"] += " and horizon < 4"
    _add_measures(dice, case, kind)
    _add_segments(dice, case)
    _add_models(dice, case, kind)
    _add_gates(dice, case)
    _add_rows(dice, case, kind)
    return case


def _add_measures(dice, case, kind):
    config, data = case.config, case.config["data"]
    metrics = dice.sample(_METRICS[kind], dice.randint(1, 4))
    if "series" in data and "sum_by" not in data:
        metrics += dice.sample(["mase", "rmsse"], dice.randint(0, 2))
    if case.has_quantiles:
        metrics += dice.sample(["pinball", "wis", "coverage(80%)"], dice.randint(0, 3))
    if "sum_by" not in data and dice.chance(0.5 if "series" in data else 0.1):
        data["series"], config["average"] = "s", "series"
        metrics = [name for name in metrics if name not in _NEED_ALL_ROWS]
    config["metrics"] = list(dict.fromkeys(metrics)) or ["mae"]
    config["costs"] = {"c": _cost(dice, kind, case.has_quantiles)}
    ranking = [name for name in config["metrics"] if not name.startswith(_NEVER_RANK)]
    config["rank_by"] = dice.choice(ranking) if ranking and dice.chance(0.5) else "c"
    if config.keys() & {"time", "cluster", "independent"}:
        config["improve"] = dice.chance(0.2)
    if dice.chance(0.15):
        config["privacy"] = {"min_rows": dice.one(2, 5, 9), "rows": dice.chance(0.5)}
        config["metrics"] = [name for name in config["metrics"] if not name.startswith("md")] or ["mae"]


def _cost(dice, kind, has_quantiles):
    def tenths():
        return f"{dice.randint(1, 30) / 10:g}"  # coarse, so that misses often land on an edge

    def amount():
        return dice.one(tenths(), tenths(), "r")

    def edges():
        return dice.one(amount(), "10%", {"under": "50%", "over": amount()})

    def tiers():
        starts = sorted(dice.sample(range(30), dice.randint(0, 3)))
        return [{"above": f"{start / 10:g}", "rate": amount(), "charge": tenths()} for start in starts]

    rates, per = {"under": amount(), "over": tenths()}, dice.one("0.5", "1000")
    if kind == "events" and dice.chance(0.7):
        cost = {"type": "decision", **rates} | dice.some(0.5, cutoff=dice.one("0.25", "0.3", "0.5"))
    elif has_quantiles and dice.chance(0.6):
        return {"type": "linear", **rates}
    else:
        cost = dice.one(
            {"type": "linear", **rates} | dice.some(0.4, threshold=edges(), per=per),
            {"type": "power", **rates, "exponent": dice.choice("123")} | dice.some(0.4, threshold=edges(), per=per),
            {"type": "threshold", **rates, "threshold": edges()},
            {"type": "fixed", **rates},
            {"type": "tiered", "mode": dice.one("marginal", "whole"), "under": tiers(), "over": tiers()},
        )
    return cost | dice.some(0.2, cap=amount())


def _add_segments(dice, case):
    data = case.config["data"]
    edges = {"column": "x", "edges": [2, 4.5], "name": "edged"}
    choices = ["k", "g", edges, {"column": "x", "bands": 3, "name": "banded"}, ["k", edges]]
    if "sum_by" not in data:
        choices += ["s", ["s", "k"]]
        choices += ["horizon", ["horizon", "k"]] if "origin" in data else []
    case.config["segments"] = dice.sample(choices, dice.one(0, 1, 1, 2))


def _add_models(dice, case, kind):
    """Each model comes after those that it uses."""
    config, data = case.config, case.config["data"]
    first, second = {"name": "A"}, {"name": "B"}
    case.models = [first, second]
    if case.has_quantiles:
        is_linear = config["rank_by"] == "c" and config["costs"]["c"]["type"] == "linear"
        point = dice.some(0.6, point=dice.one("cost", "cost", "0.9") if is_linear else "0.1")
        first |= point
        second |= point
        if any(name.startswith(("pinball", "wis", "coverage")) for name in config["metrics"]):
            return
    elif not case.is_long and dice.chance(0.3):
        second["fallback"] = "A"
    if dice.chance(0.3):
        case.models.append({"name": "V", "value": dice.choice(list(VALUES))} | dice.some(0.3, fallback="A"))
    for naive in ("last", "seasonal") if "series" in data and "time" in config and kind != "events" else ():
        if dice.chance(0.4):
            case.models.append({"name": naive, "naive": naive} | dice.some(0.3, fallback="A"))
    if "improve" in config and dice.chance(0.25):
        names = [segment_name(segment) for segment in config["segments"]]
        by, other = {"by": dice.one("k", *names)}, case.models[-1]["name"]
        fit = dice.one({"adjust": other}, {"adjust": "A"} | by, {"blend": ["A", other]}, {"route": ["A", other]} | by)
        case.models.append({"name": "Fit"} | fit)
        if dice.chance(0.3):
            case.models.append({"name": "Fit again"} | dice.one({"value": "(Fit + B) / 2"}, {"adjust": "Fit"}))


def _add_gates(dice, case):
    config = case.config
    limit = {"model": "B", "measure": dice.choice(config["metrics"]), "at_least": 0.5137, "at_most": 1.4771}
    gates = [{"check": "score"} | limit | {"by": segment_name(own).split(" × ")} for own in config["segments"]]
    gates += [{"check": "score"} | limit, {"check": "change", "model": "A", "at_most": "5%"}]
    gates += [{"check": "saving", "model": "A", "at_least": "1%"}] if "baseline" in config else []
    config["gates"] = [gate for gate in gates if dice.chance(0.3)]


def segment_name(segment):
    if isinstance(segment, list):
        return " × ".join(map(segment_name, segment))
    return segment["name"] if isinstance(segment, dict) else segment


def _add_rows(dice, case, kind):
    data = case.config["data"]
    # Predictions that are worked out tie in floating point as they do in fractions only if they are in eighths.
    needs_ties = {"gini", "auc", "actual_to_expected"} & set(case.config["metrics"])
    parts = 8 if needs_ties else 10
    if dice.chance(0.15) and not case.has_quantiles:
        case.holds = "error"
    elif dice.chance(0.25) and kind == "positive" and not needs_ties:
        case.holds = dice.one("log", "log1p")
    blanks = 0.05 if "missing" in data and dice.chance(0.6) else 0

    def number(is_actual=False):
        if dice.chance(blanks / 3 if is_actual or case.has_quantiles else blanks):
            return None
        if kind == "events":
            return Fraction(dice.randint(0, 1)) if is_actual else Fraction(dice.randint(1, parts - 1), parts)
        return Fraction(dice.randint(-20 if kind == "signed" else 1, 40), parts)

    weights = dice.one([1], [1, 2, 3, 7], [0, 1, 2, 5], [0, 0, 1, 30])
    looked_up = [
        {"g": g, "w": Fraction(dice.choice(weights), 10), "r": Fraction(dice.randint(0, 9), 5)}
        | {"k": dice.one("p", "p", "q", "u", None), "x": dice.one(None, *(Fraction(n, 2) for n in range(12)))}
        for g in range(dice.one(3, 12, 25))
    ]
    steps = dice.one(8, 12, 20) if "series" in data else dice.one(1, 3, 12, 20)
    for series in "abc"[: dice.randint(1, 3)]:
        known = [t for t in range(steps) if t < 2 or dice.chance(0.92)]
        past = [{"s": series, "t": t, "y": number(is_actual=True)} for t in known]
        case.history += past
        for point in past[4 if "history" in data else 0 :]:
            origins = [point["t"] - 1]
            if "origin" in data:
                origins = [o for o in range(point["t"] - 4, point["t"]) if o % 3 == 0]
            for origin in origins:
                row = point | dice.choice(looked_up) | {"o": origin, "keep": dice.randint(0, 6)}
                for model in "AB":
                    row[model] = number()
                    quantiles = [number() for _ in LEVELS]
                    if None not in quantiles and dice.chance(0.9):
                        quantiles.sort()
                    row |= {f"{model}@{level}": own for level, own in zip(LEVELS, quantiles, strict=True)}
                case.table.append(row)
    dice.shuffle(case.table)
    for place, row in enumerate(case.table):
        row["id"] = place
