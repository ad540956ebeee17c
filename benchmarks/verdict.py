"""What the verdict costs: beside the `arch` package's confidence set, and as a share of a run."""

import sys

from benchmarks.synthetic import plain, standard_job
from benchmarks.timing import Desk, Table, chosen, desk, in_turn, timed

_DEPENDENCE: dict[str, dict[str, object]] = {
    "independent": {"independent": True},
    "time": {"time": "day"},
    "cluster": {"cluster": "shelf"},
}
_ARCH = """
import sys, time, numpy, pandas
from arch.bootstrap import MCS
table = pandas.read_parquet(sys.argv[1])
gaps = table.filter(like="model_").rsub(table.actual, axis=0)
losses = numpy.maximum(3 * gaps, -gaps).mul(table.exposure, axis=0).to_numpy()
started = time.perf_counter()
MCS(losses, size=0.05, reps=1000, seed=1).compute()
print(time.perf_counter() - started)
"""


def table(only: str, scale: float) -> Table:
    """Yield the time of runs that have a verdict, beside the time of what they are compared with."""
    yield ["comparison", "rows", "costeval", "beside", "ratio"]
    with desk() as here:
        for name, rows in chosen({"against arch": int(1e6 * scale)}, only):
            yield from _against_arch(here, name, rows)
        rows = int(10e6 * scale)
        for name, dependence in chosen(_DEPENDENCE, only):
            job = standard_job(plain(rows, extras=True)) | {"independent": False}
            timings = in_turn(here.run(job | dependence), here.run(job, "bare"), rounds=7)
            full, bare = (timing.seconds for timing in timings)
            yield [f"`{name}`, against none", f"{rows:,}", f"{full:.2f} s", f"{bare:.2f} s", f"{full / bare - 1:+.0%}"]


def _against_arch(here: Desk, name: str, rows: int) -> Table:
    """Yield the time of two whole runs, beside the time of arch's confidence set alone."""
    job = standard_job(plain(rows))
    one_cost = job | {"costs": {"linear": job["costs"]["linear"]}, "metrics": [], "segments": []}
    theirs = float(timed([sys.executable, "-c", _ARCH, plain(rows)]).output)
    timings = in_turn(here.run(job), here.run(one_cost, "one"), rounds=5)
    for words, timing in zip(("the standard job", "its linear cost alone"), timings, strict=True):
        ours = timing.seconds
        yield [f"{words}, {name}", f"{rows:,}", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f}x as fast"]
