from datetime import date

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages


class Runner:
    """Runs a config on a frame whose actual is `y`. By default a unit under costs 4, and a unit over 1."""

    def outcome(self, frame, models, *, cost=None, data=None, options=None, **settings):
        config = {"data": {"actual": "y", **(data or {})}, "models": models, "metrics": [], **settings}
        if not config["metrics"] or cost:
            config["costs"] = {"c": cost or {"type": "linear", "under": 4, "over": 1}}
        return run_stages(load(config, with_frame=True), Options(date(2026, 6, 30), **options or {}), frame)

    def results(self, frame, models, **settings):
        return self.outcome(frame, models, **settings).results

    def values(self, frame, models, **settings):
        results = self.results(frame, models, **{"improve": False} | settings)
        return {score["model"]: score["value"] for score in results["scores"] if score["measure"] == results["rank_by"]}

    def fitted(self, frame, models, **settings):
        """Returns the last fitted model's record."""
        return self.results(frame, models, improve=False, **settings)["fitted"][-1]

    def predictions(self, frame, models, **settings):
        """Returns each model's prediction for each row, as the ledger has it."""
        ledger = self.outcome(frame, models, improve=False, options={"ledger": True}, **settings).ledger
        ledger.seek(0)
        table = pq.read_table(ledger).to_pandas().sort_values("line", ignore_index=True)
        return table.filter(like="predicted.").rename(columns=lambda name: name.removeprefix("predicted."))


@pytest.fixture
def run():
    return Runner()


@pytest.fixture
def sales():
    """Makes synthetic rows with two forecasts of the mean, 100 periods, 30 clusters and 3 levels."""

    def make(rows=600, seed=0):
        random = np.random.default_rng(seed)
        level = random.uniform(60, 140, rows)
        return pd.DataFrame(
            {
                "y": level * random.gamma(80, 1 / 80, rows),
                "A": level + random.normal(0, 4, rows),
                "B": 0.9 * level + random.normal(0, 4, rows),
                "t": random.permutation(rows) % 100,
                "c": random.integers(0, 30, rows),
                "g": random.choice(["North", "South", "West"], rows),
                "w": random.uniform(0.2, 2, rows),
            }
        )

    return make
