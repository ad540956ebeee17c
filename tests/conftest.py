import os
import subprocess
import sys
import textwrap
from datetime import date

import pytest
from hypothesis import HealthCheck, settings

from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages
from costeval.runs.store.publish import publish

settings.register_profile(
    "quick", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=3000)
settings.load_profile(os.environ.get("COSTEVAL_FUZZ", "quick"))


class Project:
    """A folder with a config and its files."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def config(self, text, data=None, name="case.yaml"):
        """Writes the config and, as d.csv, the data."""
        if data is not None:
            self.write("d.csv", data)
        return self.write(name, textwrap.dedent(text))

    def outcome(self, text, data=None, *, overrides=(), as_of=date(2026, 6, 30), **options):
        return run_stages(load(self.config(text, data), overrides), Options(as_of, **options))

    def publish(self, text, data=None, *, name="case.yaml", as_of=date(2026, 6, 30), **options):
        """Writes a run under out/, and gives its folder."""
        config = load(self.config(text, data, name))
        outputs = config.settings.outputs
        options = Options(as_of, excerpts="html" in outputs, ledger="ledger" in outputs, **options)
        return publish(run_stages(config, options), self.folder / "out").folder

    def results(self, text, data=None, **options):
        return self.outcome(text, data, **options).results

    def values(self, text, data=None, measure=None, field="value", **options):
        """One field of one measure's scores, by model."""
        results = self.results(text, data, **options)
        return {s["model"]: s[field] for s in results["scores"] if s["measure"] == (measure or results["rank_by"])}

    def refusal(self, kind, text, data=None, **options):
        with pytest.raises(kind) as caught:
            self.results(text, data, **options)
        return str(caught.value).replace(f"{self.folder}{os.sep}", "")

    def command(self, *arguments, env=None):
        """Runs the real command in the folder."""
        done = subprocess.run(
            [sys.executable, "-m", "costeval", *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def unavailable():
    """Call it with the reason when a test's server or browser is not installed. In CI that is a failure."""
    return lambda reason: (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
