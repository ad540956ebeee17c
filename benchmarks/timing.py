"""Timing whole processes."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")
Table = Iterator[list[str]]
"""A benchmark's results: the headings, and then a line for each case."""
Command = Sequence[str | Path]

# A child's peak memory starts from its parent's size, so a small process stands between.
_WRAPPER = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1024))
sys.exit(code)
"""
_API = """
import sys, time, costeval
for _ in range(2):
    started = time.perf_counter()
    evaluation = costeval.evaluate(sys.argv[1])
    evaluation.write(sys.argv[2])
print(time.perf_counter() - started)
"""


class Timing(NamedTuple):
    """A process's wall time, its peak memory and what it printed."""

    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def chosen(cases: Mapping[str, Item], only: str) -> Iterator[tuple[str, Item]]:
    """Return the cases whose names match the pattern `only`."""
    return ((name, case) for name, case in cases.items() if re.search(only, name))


def timed(command: Command) -> Timing:
    """Run a command once and return its timing. If it fails, stop the benchmark."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", _WRAPPER, *command], capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return Timing(seconds, float(peak), output)


def in_turn(*commands: Command, rounds: int = 3) -> list[Timing]:
    """Return each command's median time and highest peak. They take turns, so that a slow spell hits them all."""
    laps = [[timed(command) for command in commands] for _ in range(rounds)]
    return [
        Timing(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[-1].output)
        for runs in zip(*laps, strict=True)
    ]


def costeval(*arguments: str | Path) -> Command:
    """Return the command that runs costeval with these arguments."""
    return [sys.executable, "-m", "costeval", *arguments]


class Desk(NamedTuple):
    """A temporary folder for configs and their runs."""

    folder: Path

    @property
    def out(self) -> Path:
        return self.folder / "out"

    def config(self, settings: Mapping[str, object], name: str = "job") -> Path:
        """Write the settings to a config, and return its path."""
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps(settings))
        return path

    def run(self, settings: Mapping[str, object], name: str = "job") -> Command:
        """Write the settings to a config, and return the command that runs it."""
        return costeval("run", self.config(settings, name), "--out", self.out, "--json")

    def through_python(self, settings: Mapping[str, object]) -> float:
        """Return the seconds that a second `evaluate` takes in one process, which leaves the start-up out."""
        return float(timed([sys.executable, "-c", _API, self.config(settings), self.out]).output)


@contextmanager
def desk() -> Iterator[Desk]:
    """Give a temporary folder for configs and their runs, and remove it afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        yield Desk(Path(folder))
