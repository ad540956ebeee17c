"""What scheduling costs: a batch, a long history, and the report."""

import costeval as library
from benchmarks.synthetic import plain, standard_job
from benchmarks.timing import Command, Desk, Table, chosen, costeval, desk, in_turn


def _batch(here: Desk, scale: float) -> list[Command]:
    """Return a run of 200 small configs, and a run of one."""
    job = standard_job(plain(1000, "csv")) | {"outputs": "csv"}
    configs = [here.config(job, f"project-{number}") for number in range(200)]
    return [costeval("run", *configs, "--out", here.out), costeval("run", configs[0], "--out", here.folder / "alone")]


def _history(here: Desk, scale: float) -> list[Command]:
    """Return a run of a project that has 1,000 runs already, and a run of a new project."""
    job = standard_job(plain(1000, "csv")) | {"outputs": "csv"}
    for number in range(1000):
        library.evaluate(job | {"name": "old", "title": str(number)}).write(here.out)
    return [here.run(job | {"name": "old"}), here.run(job, "young")]


def _report(here: Desk, scale: float) -> list[Command]:
    """Return a large run that writes the report, and the same run without it."""
    job = standard_job(plain(int(10e6 * scale), models=10), 10)
    return [here.run(job | {"outputs": "html"}), here.run(job, "bare")]


def table(only: str, scale: float) -> Table:
    """Yield the time that each job takes with its extra work, and without."""
    cases = {
        "200 small configs without HTML, against one": _batch,
        "a run after 1,000 others, against a new project's": _history,
        "the report for 10 models and 10M rows, against none": _report,
    }
    yield ["comparison", "with", "without", "ratio"]
    for name, make in chosen(cases, only):
        with desk() as here:
            more, less = (timing.seconds for timing in in_turn(*make(here, scale), rounds=5))
        yield [name, f"{more:.2f} s", f"{less:.2f} s", f"{more / less:.2f}x"]
