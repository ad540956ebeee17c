"""Real processes that are killed, starved of disk, or run all at once."""

import multiprocessing
import os
import random
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

from costeval.runs.store import checksums

CONFIG = "data: {source: d.csv, actual: y}\nmodels: A\noutputs: [csv, ledger]"
# Children are forked from a process that has loaded costeval, which spares each of them the start-up.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["costeval.cli.batch"])


def child(folder, before, *arguments):
    from costeval.cli import main

    os.chdir(folder)
    os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 2)
    before[0](*before[1:])
    main(["run", "case.yaml", "--out", "out", *arguments])


def start(project, *before, arguments=()):
    process = FORKS.Process(target=child, args=(project.folder, before or (int,), *arguments))
    process.start()
    return process


def finish(process):
    process.join(60)
    return process.exitcode


def sound_runs(project):
    """Fails unless every run is whole, and `latest` and the pages are too."""
    home = project.folder / "out" / "case"
    runs = {path.name for path in home.glob("2*")}
    for name in runs:
        assert list(checksums.differences(home / name)) == []
    assert (home / "latest").resolve().name in runs
    for page in (home / "index.html", home.parent / "index.html"):
        assert page.read_text("utf-8").endswith("</html>\n")
    return runs


def leftovers(project):
    return [path.name for path in (project.folder / "out").rglob(".*") if path.name not in (".costeval", ".lock")]


@pytest.fixture
def first(project):
    project.config(CONFIG, "y,A\n1,2\n3,5\n")
    assert finish(start(project)) == 0
    return sound_runs(project)


def signal_at(moment, number, path="out"):
    """Sends the signal at the `moment`th thing that the process does to the output folder."""
    left = [moment]

    def hook(event, arguments):
        if event.startswith(("open", "os.", "shutil.")) and arguments and str(arguments[0]).startswith(path):
            left[0] -= 1
            if left[0] == 0:
                os.kill(os.getpid(), number)

    sys.addaudithook(hook)


def test_killed_at_50_moments(project, first):
    runs, endings = first, []
    for moment in random.Random(6).sample(range(1, 81), 50):
        endings.append(finish(start(project, signal_at, moment, signal.SIGKILL)))
        assert runs <= (runs := sound_runs(project))
    assert endings.count(-signal.SIGKILL) >= 45 and len(runs) > 1
    assert finish(start(project)) == 0
    assert leftovers(project) == []


def test_a_killed_run_shows_in_the_index(project, first):
    finish(start(project, signal_at, 1, signal.SIGKILL, "out/case/.staging"))
    assert "Latest attempt has not finished" in (project.folder / "out/index.html").read_text("utf-8")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopped_while_writing(project, first, number):
    for moment in range(5, 50, 6):
        assert finish(start(project, signal_at, moment, number)) == 128 + number
        assert first <= sound_runs(project) and leftovers(project) == []


def test_stopped_while_scoring(project):
    pd.DataFrame(np.ones((100_000, 2)), columns=["y", "A"]).to_parquet(project.folder / "0.parquet")
    for copy in range(1, 3000):
        project.write(f"{copy}.parquet", (project.folder / "0.parquet").read_bytes())
    project.config(CONFIG.replace("d.csv", "'*.parquet'"))
    for name in ("out", "scratch"):
        (project.folder / name).mkdir()
    command = [sys.executable, "-m", "costeval", "run", "case.yaml", "--out", "out"]
    environment = os.environ | {"TMPDIR": str(project.folder / "scratch")}
    with subprocess.Popen(command, cwd=project.folder, env=environment, stderr=subprocess.PIPE) as process:
        while not (project.folder / "out/index.html").exists() and process.poll() is None:
            time.sleep(0.05)
        time.sleep(1.5)
        process.terminate()
        assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 143)
    assert list((project.folder / "scratch").iterdir()) == [] and not (project.folder / "out/case").exists()


def limit_file_size(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size", [0, 600, 3000])
def test_a_disk_that_fills_up(project, first, size):
    assert finish(start(project, limit_file_size, size)) == 4
    assert sound_runs(project) == first and leftovers(project) == []


def lose_privileges():
    import ctypes

    if os.geteuid() == 0:  # root may write anywhere, as long as it has its capabilities
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0


def test_a_read_only_disk(project, first):
    paths = [project.folder / "out", *(project.folder / "out").rglob("*")]
    for path in paths:
        path.chmod(0o555)
    code = finish(start(project, lose_privileges))
    for path in paths:
        path.chmod(0o755)
    assert code == 4 and "out/case: cannot be written: Permission denied" in (project.folder / "log").read_text()
    assert sound_runs(project) == first


def test_8_runs_at_once(project, first):
    processes = [start(project, arguments=["--set", f"title=try {number}"]) for number in range(8)]
    assert [finish(process) for process in processes] == [0] * 8
    runs, home = sound_runs(project), project.folder / "out" / "case"
    assert len(runs) == 9 and (home / "latest").resolve().name == max(runs) and leftovers(project) == []
    assert max(runs) in (home.parent / "index.html").read_text("utf-8")
    assert (home / "latest").stat().st_mode == home.stat().st_mode
