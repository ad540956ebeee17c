"""How often nominal 95% intervals hold the true difference, and how the confidence set behaves. Seeded and synthetic.

Every repeat goes through `costeval.evaluate`. In most settings the models hold errors that are all positive, so MAE's
losses are the simulated numbers themselves.
"""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from scipy.signal import lfilter

import costeval
from benchmarks.timing import Table, chosen
from costeval.analysis.results.comparison import Comparison
from costeval.arrays import Array

REPEATS = 2000
_LEVEL, _WARM_UP, _HORIZON = 1000.0, 100, 21
Random = np.random.Generator
Noise = Callable[[Random, int], Array]


@dataclass(frozen=True)
class Sample:
    """Models that are equally good, and how to score them. The weight is `w`, the period `t` and the cluster `c`."""

    models: dict[str, Array]
    columns: dict[str, ArrayLike] = field(default_factory=dict)
    metric: str = "mae"

    def comparison(self) -> Comparison:
        """Return what costeval makes of the sample. Without an actual `y`, the models' columns are their errors."""
        holds = {} if "y" in self.columns else {"holds": "error"}
        view = {key: column for key, column in (("time", "t"), ("cluster", "c")) if column in self.columns}
        config: dict[str, object] = {
            "data": {"weight": "w"} if holds else {"weight": "w", "actual": "y"},
            "models": [{"column": name, **holds} for name in self.models],
            "metrics": self.metric,
            "improve": False,
            **(view or {"independent": True}),
        }
        frame = pd.DataFrame({"w": 1.0, **self.models, **self.columns})
        return costeval.evaluate(config, frame, workers=1).to_dict()["comparison"]


class Backtest(Sample):
    """Forecasts of `series` from each `origin`. The rows before origin 0 are only history."""

    def comparison(self) -> Comparison:
        """Return what costeval makes of the forecasts, each of which has quantiles at a fixed distance."""
        frame = pd.DataFrame({**self.models, **self.columns})
        models = []
        for name in self.models:
            frame[f"{name}_low"], frame[f"{name}_high"] = frame[name] - frame["reach"], frame[name] + frame["reach"]
            quantiles = {0.1: f"{name}_low", 0.5: name, 0.9: f"{name}_high"}
            models.append({"column": name, "quantiles": quantiles} if self.metric == "wis" else {"column": name})
        data = {"actual": "y", "series": "series", "origin": "origin", "where": "origin >= 0"}
        config = {"data": data, "models": models, "metrics": self.metric, "time": "t", "improve": False}
        return costeval.evaluate(config, frame, workers=1).to_dict()["comparison"]


def _differing_by(difference: Array, **columns: ArrayLike) -> Sample:
    return Sample({"a": _LEVEL + difference, "b": np.full(len(difference), _LEVEL)}, columns)


def normal(random: Random, size: int) -> Array:
    return random.standard_normal(size)


def student(random: Random, size: int) -> Array:
    return random.standard_t(3, size)


def lognormal(sigma: float) -> Noise:
    return partial(_centred_lognormal, sigma)


def _centred_lognormal(sigma: float, random: Random, size: int) -> Array:
    return random.lognormal(0, sigma, size) - np.exp(sigma**2 / 2)


def pareto(random: Random, size: int) -> Array:
    return random.pareto(2, size) - 1


def drifting(random: Random, size: int, shocks: Noise = normal) -> Array:
    return lfilter([1], [1, -0.8], shocks(random, size + _WARM_UP))[_WARM_UP:]


def overlapping(random: Random, size: int, shocks: Noise = normal) -> Array:
    """Return the errors of forecasts made every step for the sum of the next 21 steps."""
    return np.convolve(shocks(random, size + _HORIZON - 1), np.ones(_HORIZON), "valid") / np.sqrt(_HORIZON)


def rows(count: int, noise: Noise, random: Random, weight_sigma: float = 0) -> Sample:
    return _differing_by(noise(random, count), w=random.lognormal(0, weight_sigma, count))


def clusters(count: int, noise: Noise, random: Random) -> Sample:
    cluster = np.repeat(np.arange(count), np.ceil(random.lognormal(2.5, 0.8, count)).astype(int))
    return _differing_by(noise(random, count)[cluster] + normal(random, len(cluster)), c=cluster)


def series(periods: int, noise: Noise, random: Random, most_rows: int = 1) -> Sample:
    time = np.repeat(np.arange(periods), random.integers(1, most_rows + 1, periods))
    difference = noise(random, periods)[time]
    if most_rows > 1:
        difference += normal(random, len(time))
    return _differing_by(difference, t=time)


def panel(random: Random, periods: int = 100, shocks: Noise = normal) -> Sample:
    time, cluster = np.divmod(np.arange(periods * 30), 30)
    difference = drifting(random, periods, shocks)[time] + shocks(random, 30)[cluster] + normal(random, len(time))
    return _differing_by(difference, t=time, c=cluster)


def forecasts(periods: int, random: Random) -> Sample:
    """Return two 21-step forecasts of one series, ranked by their squared errors."""
    models = {name: 0.5 * overlapping(random, periods) for name in "ab"}
    return Sample(models, {"y": overlapping(random, periods), "t": np.arange(periods)}, "rmse")


def claims(policies: int, sigma: float, random: Random) -> Sample:
    """Return a tariff that is too cheap and one that is too dear, whose expected Tweedie deviances are equal."""
    expected = 0.07 * random.lognormal(0, 0.4, policies)
    owners = np.repeat(np.arange(policies), random.poisson(expected))
    paid = np.bincount(owners, random.lognormal(-(sigma**2) / 2, sigma, len(owners)), policies)
    return Sample({"a": expected / 1.3, "b": expected * 1.3}, {"y": paid}, "tweedie_deviance(1.5)")


def backtest(metric: str, random: Random) -> Sample:
    """Return 50 series from 20 daily origins at 7 horizons. The series, and each model's errors, share shocks."""
    count, history, origins, horizons = 50, 30, 20, 7
    size, days = random.lognormal(0, 0.7, count), history + origins + horizons
    actual = drifting(random, days) + random.standard_normal((count, days))
    origin = np.r_[np.arange(-history, 0), np.repeat(np.arange(origins), horizons)]
    time = origin + np.r_[np.ones(history, int), np.tile(np.arange(1, horizons + 1), origins)]

    def forecast() -> Array:
        known = 0.8 ** (time - origin) * actual.mean(axis=0)[origin + history]
        error = 0.4 * drifting(random, days)[origin + history] + 0.5 * random.standard_normal((count, len(time)))
        return (size[:, None] * (known + error)).ravel()

    columns: dict[str, ArrayLike] = {
        "y": (size[:, None] * actual[:, time + history]).ravel(),
        "series": np.repeat(np.arange(count), len(time)),
        "reach": np.repeat(2 * size, len(time)),
        "origin": np.tile(origin, count),
        "t": np.tile(time, count),
    }
    return Backtest({"a": forecast(), "b": forecast()}, columns, metric)


_HEAVY_DRIFT, _SKEWED_DRIFT = partial(drifting, shocks=student), partial(drifting, shocks=lognormal(1.5))
SETTINGS: dict[str, Callable[[Random], Sample]] = {
    "400 normal rows": partial(rows, 400, normal),
    "30 normal rows": partial(rows, 30, normal),
    "24 independent periods": partial(series, 24, normal),
    "200 independent periods": partial(series, 200, normal),
    "400 normal rows, lognormal weights": partial(rows, 400, normal, weight_sigma=1),
    "40 clusters of unequal size": partial(clusters, 40, normal),
    "AR(1) at 0.8, 200 periods": partial(series, 200, drifting),
    "the same with 1 to 9 rows a period": partial(series, 200, drifting, most_rows=9),
    "30 clusters over 100 such periods": panel,
    "400 lognormal losses, σ = 1.5": partial(rows, 400, lognormal(1.5)),
    "Tweedie deviance, 3,000 policies, claims with σ = 1.2": partial(claims, 3000, 1.2),
    "150 unequal clusters, lognormal with σ = 1.5": partial(clusters, 150, lognormal(1.5)),
    "AR(1) at 0.8, 24 periods": partial(series, 24, drifting),
    "the same 24 with 1 to 9 rows a period": partial(series, 24, drifting, most_rows=9),
    "12 independent periods": partial(series, 12, normal),
    "AR(1) at 0.8, 12 periods": partial(series, 12, drifting),
    "heavier: 60 lognormal losses, σ = 1.5": partial(rows, 60, lognormal(1.5)),
    "heavier: 400 lognormal losses, σ = 2, lognormal weights": partial(rows, 400, lognormal(2), weight_sigma=1),
    "heavier: 400 Pareto losses, α = 2": partial(rows, 400, pareto),
    "heavier: Tweedie deviance, 1,000 policies, claims with σ = 2": partial(claims, 1000, 2),
    "heavier: 150 unequal clusters, lognormal with σ = 2": partial(clusters, 150, lognormal(2)),
    "heavier: 40 unequal clusters, lognormal with σ = 1.5": partial(clusters, 40, lognormal(1.5)),
    "heavier: AR(1) at 0.8, 24 periods, Student's shocks": partial(series, 24, _HEAVY_DRIFT),
    "heavier: AR(1) at 0.8, 24 periods, lognormal shocks": partial(series, 24, _SKEWED_DRIFT),
    "heavier: AR(1) at 0.8, 200 periods, lognormal shocks": partial(series, 200, _SKEWED_DRIFT),
    "heavier: 30 clusters over 100 periods, Student's shocks": partial(panel, shocks=student),
    "21-step overlap in the differences, 24 periods": partial(series, 24, overlapping),
    "21-step overlap in the differences, 200 periods": partial(series, 200, overlapping),
    "21-step forecasts by RMSE, 100 periods": partial(forecasts, 100),
    **{f"backtest of 50 × 20 × 7 by {metric}": partial(backtest, metric) for metric in ("mase", "rmsse", "wis")},
    "weak: 21-step overlap under noise, 24 periods": partial(series, 24, overlapping, most_rows=9),
    "weak: AR(1) at 0.8, 9 periods": partial(series, 9, drifting),
}


class Outcome(NamedTuple):
    covers: bool
    plain_covers: bool
    relative_width: float
    kept: list[bool]
    """Whether each model is in the confidence set."""


def _outcome(draw: Callable[[Random], Sample], random: Random) -> Outcome | None:
    sample = draw(random)
    comparison = sample.comparison()
    pair, best = comparison["pairs"][0], comparison["best"] or []
    if pair["low"] is None or pair["high"] is None:
        return None
    plain = stats.t.ppf(0.975, comparison["degrees_of_freedom"]) * pair["standard_error"]
    return Outcome(
        covers=pair["low"] <= 0 <= pair["high"],
        plain_covers=abs(pair["difference"]) <= plain,
        relative_width=(pair["high"] - pair["low"]) / (2 * plain),
        kept=[name in best for name in sample.models],
    )


def _first_is_kept(noise: Noise, standard_errors: float, random: Random) -> bool:
    """Return whether the set holds the first of eight models, which is worse by so many standard errors."""
    losses = _LEVEL + noise(random, 8 * 400).reshape(8, 400)
    losses[0] += standard_errors * np.sqrt(2 / 400)
    return "m0" in (Sample({f"m{number}": line for number, line in enumerate(losses)}).comparison()["best"] or [])


EIGHT_MODELS = {
    "one of 8 equally good models": partial(_first_is_kept, normal, 0),
    "the same with lognormal losses, σ = 1.5": partial(_first_is_kept, lognormal(1.5), 0),
    "one of 8 that is 5 standard errors worse": partial(_first_is_kept, normal, 5),
}


def table(only: str, scale: float) -> Table:
    yield ["setting", "repeats with an interval", "plain covers", "covers", "median width", "stays in `best`"]

    def seeds(name: str) -> list[Random]:
        return np.random.default_rng(list(name.encode())).spawn(int(REPEATS * scale))

    with ProcessPoolExecutor() as pool:
        for name, draw in chosen(SETTINGS, only):
            found = [outcome for outcome in pool.map(partial(_outcome, draw), seeds(name), chunksize=50) if outcome]
            covers, plain_covers, widths, kept = zip(*found, strict=True)
            rates = [f"{np.mean(plain_covers):.1%}", f"{np.mean(covers):.1%}"]
            yield [name, f"{len(found):,}", *rates, f"{np.median(widths):.2f}x", f"{np.mean(kept, axis=0).min():.1%}"]
        for name, trial in chosen(EIGHT_MODELS, only):
            stays = list(pool.map(trial, seeds(name), chunksize=50))
            yield [name, f"{len(stays):,}", "", "", "", f"{np.mean(stays):.1%}"]
