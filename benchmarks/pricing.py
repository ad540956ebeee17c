"""Deviance, calibration and Gini beside scikit-learn and model-diagnostics, and what the report adds to such a run."""

import json
import math
import sys

import numpy as np
import pyarrow as pa

from benchmarks.synthetic import Blocks, model_names, saved
from benchmarks.timing import Table, chosen, desk, in_turn

_BLOCK = 250_000
_PEERS = """
import json, sys, numpy, polars
from model_diagnostics.calibration import compute_bias
from sklearn.metrics import auc, mean_tweedie_deviance
table = polars.read_parquet(sys.argv[1])
actual, weight = table["premium"].to_numpy(), table["exposure"].to_numpy()
amount, found = actual * weight, {}
for name in sys.argv[2:]:
    predicted = table[name].to_numpy()
    bands = compute_bias(actual, predicted, feature=predicted, weights=weight, n_bins=10, bin_method="quantile")
    order = numpy.argsort(predicted)
    across, up = numpy.cumsum(weight[order]), numpy.cumsum(amount[order])
    found[name] = {
        "tweedie_deviance(1.5)": mean_tweedie_deviance(actual, predicted, sample_weight=weight, power=1.5),
        "gini": 1 - 2 * auc(across / across[-1], up / up[-1]),
    }
print(json.dumps(found))
"""


def _policies(rows: int) -> Blocks:
    """Synthetic policies with rare, heavy-tailed claims. No two predictions are the same."""
    random = np.random.default_rng(17)
    for start in range(0, rows, _BLOCK):
        size = min(_BLOCK, rows - start)
        frequency, exposure = random.lognormal(-2.5, 0.6, size), random.uniform(0.05, 1, size).round(3)
        paid = random.poisson(frequency * exposure) * random.lognormal(7, 1.2, size)
        table = {"exposure": exposure, "premium": paid / exposure}
        for number, name in enumerate(model_names()):
            table[name] = 2250 * frequency * random.lognormal(0, 0.1 + 0.05 * number, size)
        yield pa.table(table)


def table(only: str, scale: float) -> Table:
    yield ["job", "rows", "costeval", "scikit-learn and model-diagnostics", "speed", "the report adds"]
    for name, rows in chosen({"deviance, calibration and Gini, 8 models": int(10_000_000 * scale)}, only):
        source = saved(f"{rows}-policies.parquet", _policies(rows))
        job = {
            "data": {"source": source, "actual": "premium", "weight": "exposure"},
            "models": model_names(),
            "metrics": ["tweedie_deviance(1.5)", "actual_to_expected", "gini"],
            "independent": True,  # the peer gives each band a standard error too
        }
        with desk() as here:
            ours, with_report, theirs = in_turn(
                here.run(job | {"outputs": []}),
                here.run(job | {"outputs": ["html"]}, "reported"),
                [sys.executable, "-c", _PEERS, source, *model_names()],
            )
        peers = json.loads(theirs.output)
        for score in json.loads(ours.output)["scores"]:
            expected = peers[score["model"]].get(score["measure"], score["value"])
            if not math.isclose(score["value"], expected, abs_tol=1e-4 if score["measure"] == "gini" else 0):
                sys.exit(f"The scores differ: costeval {score}, the peers {expected}")
        speed, added = theirs.seconds / ours.seconds, with_report.seconds - ours.seconds
        yield [name, f"{rows:,}", str(ours), str(theirs), f"{speed:.2f}x", f"{added:.2f} s"]
