"""Keeping the index honest during a batch: it shows each attempt that has failed or has not finished."""

import os
import time
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from costeval.config.consistency import is_folder_name
from costeval.config.load import Config
from costeval.errors import ConfigError
from costeval.runs.store import disk, overview
from costeval.runs.store.project import Project

_SECONDS_BETWEEN = 3


class Attempts:
    """A folder that cannot be written is not reported here: the run's own error says more."""

    def __init__(self, out: Path, count: int) -> None:
        self.out, self.started = out, datetime.now(UTC).isoformat(timespec="seconds")
        self.is_wanted = count > 1 or os.path.isdir(out)  # noqa: PTH112 (never raises)
        """A lone first run that fails leaves nothing: there is no earlier report to be mistaken for its own."""
        self._shown = -float("inf")

    def _projects(self, config: Config | Path) -> list[Project]:
        if isinstance(config, Config):
            return [Project(self.out, config.name)]
        # A config that cannot be loaded has no name, but its earlier runs know its file.
        known = [project for project in Project.all_in(self.out) if project.run_ids() and project.comes_from(config)]
        if known or not (is_folder_name(config.stem) and config.is_file()):
            return known
        namesake = Project(self.out, config.stem)
        return [] if any(map(os.path.exists, namesake.config_paths() or ())) else [namesake]  # a new or a moved config

    def note(self, config: Config | Path, as_of: date, message: str) -> None:
        attempt = overview.Attempt(started=self.started, as_of=as_of.isoformat(), message=message)
        with suppress(OSError, ConfigError):
            for project in self._projects(config) if self.is_wanted else ():
                with disk.lock(self.out, project.name):
                    overview.note_attempt(project, attempt["as_of"], attempt)

    def show(self) -> None:
        """Now and then only, or a batch of n projects would read n² manifests."""
        if self.is_wanted and time.monotonic() - self._shown > _SECONDS_BETWEEN:
            with suppress(OSError, ConfigError):
                overview.write_index(self.out)
            self._shown = time.monotonic()

    def finish(self, has_published: bool) -> int:
        self._shown = -float("inf")
        overview.write_index(self.out) if has_published else self.show()
        return 0
