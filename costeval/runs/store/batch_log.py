"""Keeping the index honest during a batch: it shows each attempt that has failed or has not finished."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

from costeval.config.consistency import is_folder_name
from costeval.config.load import Config
from costeval.errors import ConfigError
from costeval.runs.store import attempts, disk, overview
from costeval.runs.store.ownership import config_paths
from costeval.runs.store.project import Project

_SECONDS_BETWEEN = 3
_MOST_TIME_ON_THE_INDEX = 0.1


class BatchLog:
    """Notes the attempts of one batch. A folder that cannot be written is left for the run's own error to report."""

    def __init__(self, out: Path, count: int) -> None:
        self.out, self.started = out, datetime.now(UTC).isoformat(timespec="seconds")
        self.is_wanted = count > 1 or os.path.isdir(out)  # noqa: PTH112 (never raises)
        """A lone first run that fails leaves nothing: there is no earlier report to be mistaken for its own."""
        self._next_index = 0.0

    def note(self, config: Config | Path, as_of: date, message: str) -> None:
        """Note that a config is about to be tried or, with a message, that it has failed."""
        if not self.is_wanted:
            return
        file = os.path.realpath((config.path or "") if isinstance(config, Config) else config)
        attempt = attempts.Attempt(started=self.started, as_of=as_of.isoformat(), config=file, message=message)
        with suppress(OSError, ConfigError):
            if isinstance(config, Config) and config.path and config.path.stem != config.name:
                self._forget_stand_in(Project(self.out, config.path.stem), attempt["config"])
            for project in self._projects(config):
                with disk.lock(self.out, project.name):
                    attempts.note(project, attempt)

    def show(self) -> None:
        """Write the index, but only now and then, or a batch of n projects would read n² manifests."""
        if self.is_wanted and (start := time.monotonic()) >= self._next_index:
            with suppress(OSError, ConfigError):
                overview.write_index(self.out, with_histories=False)
            took = time.monotonic() - start
            self._next_index = start + max(_SECONDS_BETWEEN, took / _MOST_TIME_ON_THE_INDEX)

    def finish(self, has_published: bool) -> None:
        """Write the index for the last time. That it cannot be written is an error only if a run could be."""
        if has_published:
            overview.write_index(self.out)
        elif self.is_wanted and os.path.isdir(self.out):  # noqa: PTH112
            with suppress(OSError, ConfigError):
                overview.write_index(self.out)

    def _forget_stand_in(self, project: Project, config_file: str) -> None:
        """Drop the failure that was shown under a file's name while the config's own `name` could not be read."""
        if (attempt := attempts.last_attempt(project)) and attempt["config"] == config_file and not project.run_ids():
            with disk.lock(self.out, project.name):
                attempts.clear(project, attempt["as_of"])

    def _projects(self, config: Config | Path) -> list[Project]:
        if isinstance(config, Config):
            return [Project(self.out, config.name)]
        # A config that cannot be loaded has no name, but its earlier runs know its file.
        known = self._projects_by_config.get(Path(os.path.realpath(config)))
        if known or not (is_folder_name(config.stem) and config.is_file()):
            return known or []
        namesake = Project(self.out, config.stem)
        last = next(namesake.runs(by_writing=True), None)
        is_another_s = last is not None and any(map(os.path.exists, config_paths(last)))
        return [] if is_another_s else [namesake]  # the config is new, or has moved

    @cached_property
    def _projects_by_config(self) -> dict[Path, list[Project]]:
        found = defaultdict(list)
        for project in Project.all_in(self.out):
            if last := next(project.runs(by_writing=True), None):
                for path in set(config_paths(last)):
                    found[path].append(project)
        return found
