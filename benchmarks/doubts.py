"""How often a sound config raises a doubt, on synthetic data with light tails."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import costeval
from costeval.arrays import Array

CONFIGS = 500
ROWS = (100, 200, 500, 2000)
SEED = 13

Case = tuple[pd.DataFrame, dict[str, object]]
Random = np.random.Generator
LINEAR = {"c": {"type": "linear", "under": 4, "over": 1}}


def _models(random: Random, truth: Array, spread: float = 0.1) -> dict[str, Array]:
    """Return two to five models. In half of the cases they are all equally good."""
    count = random.integers(2, 6)
    spreads = spread * (np.ones(count) if random.random() < 0.5 else random.uniform(0.5, 2, count))
    return {f"m{index}": truth * random.lognormal(-(own**2) / 2, own, len(truth)) for index, own in enumerate(spreads)}


def _sales(random: Random, rows: int) -> pd.DataFrame:
    level = random.gamma(8, 12, rows)
    return pd.DataFrame({"y": level * random.gamma(25, 0.04, rows), **_models(random, level)})


def sales_by_metric(random: Random, rows: int) -> Case:
    return _sales(random, rows), {"metrics": random.choice(["mae", "rmse", "wape", "smape", "rmsle"]).item()}


def sales_by_weighted_cost(random: Random, rows: int) -> Case:
    return _sales(random, rows).assign(w=random.uniform(0.1, 1, rows)), {"costs": LINEAR, "data": {"weight": "w"}}


def sales_with_gaps(random: Random, rows: int) -> Case:
    table = _sales(random, rows).assign(region=random.choice(list("NESW"), rows))
    table["m0"] = table.m0.mask(random.random(rows) < 0.1)
    cost = {"type": "threshold", "threshold": "10%", "under": 5, "over": 2}
    return table, {"costs": {"c": cost}, "segments": "region", "data": {"missing": "drop"}}


def gains_and_losses(random: Random, rows: int) -> Case:
    signal = random.normal(0, 1, rows)
    models = {f"m{index}": signal + random.normal(0, 0.5, rows) for index in range(3)}
    return pd.DataFrame({"y": signal + random.normal(0, 1, rows), **models}), {"metrics": "mse"}


def small_counts(random: Random, rows: int) -> Case:
    level = random.gamma(6, random.uniform(0.2, 1.5), rows)
    return pd.DataFrame({"y": random.poisson(level), **_models(random, level)}), {"metrics": "poisson_deviance"}


def low_quantiles(random: Random, rows: int) -> Case:
    """Under a cost that makes a surplus dear, good forecasts are about as small as the actuals' logarithms."""
    level = random.gamma(6, 0.8, rows)
    table = pd.DataFrame({"y": random.poisson(level), **_models(random, np.maximum(level - 1.2 * level**0.5, 0))})
    return table, {"costs": {"c": {"type": "linear", "under": 1, "over": 8}}}


def frequencies(random: Random, rows: int) -> Case:
    rate, years = random.gamma(8, 0.025, 5 * rows), random.uniform(0.1, 1, 5 * rows)
    table = pd.DataFrame({"y": random.poisson(rate * years) / years, "w": years, **_models(random, rate)})
    return table, {"metrics": "poisson_deviance", "data": {"weight": "w"}}


def probabilities(random: Random, rows: int) -> Case:
    risk = random.beta(4, 10, rows)
    models = {name: line.clip(0.01, 0.99) for name, line in _models(random, risk).items()}
    table = pd.DataFrame({"y": 1 * (random.random(rows) < risk), **models})
    return table, {"metrics": random.choice(["log_loss", "mse"]).item()}


def stated_logarithms(random: Random, rows: int) -> Case:
    worth = random.lognormal(12, 0.3, rows)
    table = pd.DataFrame({"y": worth * random.lognormal(0, 0.2, rows), **_models(random, worth)})
    return table.assign(m0=np.log(table.m0)), {"models": [{"column": "m0", "holds": "log"}, "m1"], "metrics": "rmsle"}


def days_in_a_window(random: Random, rows: int) -> Case:
    table = _sales(random, rows).assign(day=pd.date_range(end="2026-06-29", periods=rows))
    return table, {"costs": LINEAR, "time": "day", "independent": False, "data": {"window": {"last": "120 days"}}}


KINDS: tuple[Callable[[Random, int], Case], ...] = (
    sales_by_metric,
    sales_by_weighted_cost,
    sales_with_gaps,
    gains_and_losses,
    small_counts,
    low_quantiles,
    frequencies,
    probabilities,
    stated_logarithms,
    days_in_a_window,
)


def doubts_of_sound_configs(configs: int, seed: int = SEED) -> dict[str, list[list[str]]]:
    """Return the kinds of doubt that each run raised, by the kind of config."""
    found: dict[str, list[list[str]]] = {}
    for index in range(configs):
        random, kind = np.random.default_rng([seed, index]), KINDS[index % len(KINDS)]
        rows, own = kind(random, int(random.choice(ROWS)))
        config = {"models": [name for name in rows if name[0] == "m"], "independent": True, "improve": False} | own
        config["data"] = {"actual": "y", **own.get("data", {})}  # type: ignore[dict-item]
        results = costeval.evaluate(config, rows, as_of="2026-06-30").to_dict()
        found.setdefault(kind.__name__.replace("_", " "), []).append([doubt["kind"] for doubt in results["doubts"]])
    return found


def table(only: str, scale: float) -> Iterator[list[str]]:
    found = doubts_of_sound_configs(round(CONFIGS * scale))
    found["all"] = [kinds for runs in found.values() for kinds in runs]
    yield ["sound configs", "runs", "with a doubt", "doubts"]
    for name, runs in found.items():
        if re.search(only, name):
            seen = Counter(kind for kinds in runs for kind in kinds)
            listed = ", ".join(f"{kind} ({times})" for kind, times in seen.most_common())
            yield [name, str(len(runs)), str(sum(map(bool, runs))), listed]
