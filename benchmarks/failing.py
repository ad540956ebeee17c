"""What a batch of configs that cannot be loaded costs, in an output folder that holds their earlier runs."""

import subprocess
import time

from benchmarks.synthetic import plain, standard_job
from benchmarks.timing import Table, chosen, costeval, desk, timed


def table(only: str, scale: float) -> Table:
    yield ["batch", "time", "for each config"]
    for name, count in chosen({f"{count} failing configs": count for count in (100, 300)}, only):
        with desk() as here:
            job = standard_job(plain(1000, "csv")) | {"outputs": [], "improve": False}
            names = [f"project-{number}" for number in range(count)]
            timed(costeval("run", *(here.config(job, project) for project in names), "--out", here.out))
            configs = [here.config(job | {"sumary": "total"}, project) for project in names]
            started = time.perf_counter()
            done = subprocess.run(costeval("run", *configs, "--out", here.out), capture_output=True)
            seconds = time.perf_counter() - started
        assert done.returncode == 2, done.stderr
        yield [name, f"{seconds:.2f} s", f"{1000 * seconds / count:.0f} ms"]
