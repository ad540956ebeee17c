"""A real Dask scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
import pytest
from distributed import Client

from costeval import DataError, RunError
from costeval.analysis.outcome import results_json
from tests.scoring.reference import cases, trial

CONFIG = """
data: {source: %s, actual: y, weight: w, key: id}
models: [A, B]
costs: {c: {type: linear, under: 3, over: 1}}
segments: g
cluster: g
"""
RANDOM = np.random.default_rng(8)
FRAME = pd.DataFrame(RANDOM.gamma(3, 2, (6000, 4)), columns=list("ywAB")).assign(
    id=RANDOM.permutation(6000), g=RANDOM.choice(list("abcdefghijkl"), 6000)
)


@contextmanager
def process(*arguments, setup="pass"):
    program = f"{setup}; from dask.__main__ import main; main()"
    with subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=subprocess.DEVNULL) as running:
        try:
            yield running
        finally:
            running.kill()


def worker(address, **options):
    return process(
        "worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", **options
    )


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    listen = ["--host", "127.0.0.1", "--port", "0", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(process("scheduler", *listen, "--scheduler-file", file))
        client = stack.enter_context(Client(scheduler_file=str(file), set_as_default=False))
        for _ in range(2):
            stack.enter_context(worker(client.scheduler.address))
        client.wait_for_workers(2, timeout=60)
        yield client


@pytest.mark.parametrize("seed", cases.seeds(500, 8))
def test_random_configs_give_the_same_bytes_on_a_cluster(project, client, seed):
    case = cases.draw(seed)
    if there := trial.compare(project, case, scheduler=client.scheduler.address, part_cells=300):
        here = trial.compare(project, case, workers=1, part_cells=300)
        assert results_json(there.results) == results_json(here.results)


def test_a_cluster_on_loopback(project, client):
    """One test, in this order, because its last steps spoil the cluster."""
    address, options = client.scheduler.address, {"part_cells": 1200}
    FRAME.to_parquet(project.folder / "d.parquet", row_group_size=200)
    FRAME.to_csv(project.folder / "d.csv", index=False)
    FRAME[::-1].to_parquet(project.folder / "other.parquet")
    joined = (CONFIG % "d.parquet").replace("[A, B]", "[A, {column: B, source: other.parquet}]")
    summed = (CONFIG % "d.csv").replace("weight: w", "sum_by: g")
    for config in (CONFIG % "d.csv", joined, summed, CONFIG % "d.parquet"):
        here = project.outcome(config, workers=1, excerpts=True, ledger=True, **options)
        there = project.outcome(config, scheduler=address, excerpts=True, ledger=True, **options)
        assert (results_json(there.results), there.inputs) == (results_json(here.results), here.inputs)

    for column, value in (("w", -1.0), ("id", FRAME.id[0])):
        FRAME.assign(**{column: FRAME[column].mask(FRAME.index == 4321, value)}).to_parquet(
            project.folder / "bad.parquet"
        )
        message = project.refusal(DataError, CONFIG % "bad.parquet", scheduler=address, **options)
        assert "row 4322" in message and message == project.refusal(DataError, CONFIG % "bad.parquet", **options)

    victims, killed = list(client.run(os.getpid).values()), threading.Event()

    def kill_one(share):
        if share > 0.3 and not killed.is_set():
            os.kill(victims[0], 9)
            killed.set()

    survived = project.results(CONFIG % "d.parquet", scheduler=address, progress=kill_one, **options)
    assert killed.is_set() and results_json(survived) == results_json(here.results)

    with worker(address, setup="import costeval; costeval.__version__ = '0.0.1'"):
        client.wait_for_workers(2, timeout=60)
        assert "has costeval 0.0.1" in project.refusal(RunError, CONFIG % "d.parquet", scheduler=address)


def test_an_absent_scheduler(project):
    project.config(CONFIG % "d.csv", FRAME.to_csv())
    with socket.socket() as held:  # bound but not listening, so nothing else can be there
        held.bind(("127.0.0.1", 0))
        done = project.command("run", "case.yaml", "--scheduler", f"tcp://127.0.0.1:{held.getsockname()[1]}")
    assert done.returncode == 4 and done.stderr.startswith("No Dask scheduler answers")
