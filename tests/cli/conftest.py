import json
from dataclasses import dataclass

import pytest

from costeval.cli.batch import Invocation, Runner


@dataclass
class Ran:
    code: int
    lines: list[dict]
    stderr: str


@pytest.fixture
def run(project, monkeypatch, capsys):
    """Call it to do what `costeval run --json --out out` does, in this process."""
    monkeypatch.chdir(project.folder)

    def call(*paths, overrides=(), as_of=None):
        code = Runner(
            Invocation([*paths] or ["case.yaml"], [*overrides], as_of, 1, None), project.folder / "out", True
        ).run()
        stdout, stderr = capsys.readouterr()
        return Ran(code, [json.loads(line) for line in stdout.splitlines()], stderr)

    return call
