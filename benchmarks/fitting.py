"""What `improve` and a fitted model cost in time, and how often `improve` gives advice. The data are seeded."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import gamma, norm

import costeval
from benchmarks.synthetic import model_names, plain, standard_job
from benchmarks.timing import Table, chosen, desk, in_turn

REPEATS, ROWS = 1000, 2000
COST = {"type": "linear", "under": 4, "over": 1}
BEST_MARGIN = 10 * norm.ppf(0.8)
"""What to add to the mean under `COST`, when errors are normal with a deviation of 10."""
MARGIN_WITH_A_TENTH_TO_SAVE = 3.9567
"""This one costs 15.55 on average, and the best costs 14.00."""
Random = np.random.Generator


class Case(NamedTuple):
    rows: pd.DataFrame
    settings: dict[str, object]


def _normal(random: Random, errors: np.ndarray, margin: float, **settings: object) -> Case:
    """The rival is the first model plus noise, so that no blend of the two is better than the best margin."""
    level = random.uniform(80, 120, len(errors))
    rows = pd.DataFrame({"y": level + 10 * errors, "A": level + margin, "g": random.integers(0, 40, len(errors))})
    rows["B"], rows["t"] = rows.A + random.normal(0, 5, len(errors)), np.arange(len(errors))
    return Case(rows, settings)


def _persistent(random: Random, periods: int, memory: float) -> np.ndarray:
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.standard_normal(periods + 200))[200:]


def _clustered(random: Random) -> Case:
    clusters = np.arange(ROWS) % 50
    errors = (random.standard_normal(50)[clusters] + random.standard_normal(ROWS)) / np.sqrt(2)
    return Case(_normal(random, errors, BEST_MARGIN).rows.assign(c=clusters), {"cluster": "c"})


def _skewed(random: Random) -> Case:
    level = random.lognormal(4, 1, ROWS)
    rows = pd.DataFrame({"y": level * random.gamma(0.5, 1, ROWS), "A": level * gamma.ppf(0.8, 0.5)})
    return Case(rows.assign(B=rows.A * random.lognormal(0, 0.5, ROWS)), {"independent": True})


def _independent(margin: float, **settings: object) -> Callable[[Random], Case]:
    return lambda random: _normal(random, random.standard_normal(ROWS), margin, **settings)


def _in_time(periods: int, memory: float, **settings: object) -> Callable[[Random], Case]:
    return lambda random: _normal(random, _persistent(random, periods, memory), BEST_MARGIN, time="t", **settings)


CASES: dict[str, Callable[[Random], Case]] = {
    "nothing to save: 2,000 independent rows": _independent(BEST_MARGIN, independent=True),
    "nothing to save: 40 segment levels": _independent(BEST_MARGIN, independent=True, segments="g"),
    "nothing to save: skewed actuals": _skewed,
    "nothing to save: 50 clusters": _clustered,
    "nothing to save: 2,000 periods, AR(1) at 0.8, 40 levels": _in_time(ROWS, 0.8, segments="g"),
    "nothing to save: 365 periods, AR(1) at 0.95": _in_time(365, 0.95),
    "nothing to save: 24 periods, AR(1) at 0.8": _in_time(24, 0.8),
    "10% to save: 2,000 independent rows": _independent(MARGIN_WITH_A_TENTH_TO_SAVE, independent=True),
    "10% to save: 40 segment levels": _independent(MARGIN_WITH_A_TENTH_TO_SAVE, independent=True, segments="g"),
    "10% to save: 2,000 periods": _independent(MARGIN_WITH_A_TENTH_TO_SAVE, time="t"),
}


def advice_rate(draw: Callable[[Random], Case], repeats: int) -> float:
    """Return the share of seeded runs in which some change is recommended."""
    advised = 0
    for seed in range(repeats):
        rows, settings = draw(np.random.default_rng(seed))
        config = {"data": {"actual": "y"}, "models": ["A", "B"], "costs": {"c": COST}, "metrics": [], **settings}
        results = costeval.evaluate(config, rows, workers=1).to_dict()
        advised += any(found["recommended"] for found in results.get("improvements", []))
    return advised / repeats


def advice(only: str, scale: float) -> Table:
    repeats = max(round(REPEATS * scale), 1)
    yield ["setting", f"runs of {repeats:,} with a recommendation"]
    for name, draw in chosen(CASES, only):
        yield [name, f"{advice_rate(draw, repeats):.1%}"]


def _seconds_that_improve_adds(rows: int, rounds: int) -> float:
    job = standard_job(plain(rows, models=10), models=10)
    laps: dict[bool, list[float]] = {False: [], True: []}
    for _ in range(rounds + 1):
        for improve, seconds in laps.items():
            started = time.perf_counter()
            costeval.evaluate(job | {"improve": improve})
            seconds.append(time.perf_counter() - started)
    return statistics.median(laps[True][1:]) - statistics.median(laps[False][1:])


def speed(only: str, scale: float) -> Table:
    yield ["job", "rows", "result"]
    for name, sizes in chosen({"improve, 10 models": (1_000, 200_000, round(20_000_000 * scale))}, only):
        for rows in sizes:
            added = _seconds_that_improve_adds(rows, rounds=25 if rows <= 1000 else 3)
            yield [name, f"{rows:,}", f"adds {1000 * added:,.0f} ms"]
    fitted: dict[str, dict[str, object]] = {
        "one adjusted model": {"adjust": "model_0"},
        "one blend of 8 models": {"blend": model_names()},
    }
    for name, model in chosen(fitted, only):
        for rows in (round(5_000_000 * scale), round(20_000_000 * scale)):
            job = standard_job(plain(rows)) | {"improve": False}
            with desk() as at:
                with_fit = job | {"models": [*model_names(), {"name": "fitted", **model}]}
                without, timing = in_turn(at.run(job, "standard"), at.run(with_fit, "fitted"))
            yield [name, f"{rows:,}", f"{timing}: {timing.seconds / without.seconds:.2f}x the standard job's {without}"]
