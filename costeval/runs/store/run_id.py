"""The names of run folders, and their order."""

import os
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Self

from costeval.errors import ConfigError

_PATTERN = re.compile(r"\d{4}-\d\d-\d\d_\d{8}T\d{6}\.\d{6}Z_[0-9a-f]{12}", re.ASCII)


class RunId(str):
    """A run folder's name. Sorted as text, runs are in order: by as-of date, and then by time of writing."""

    @classmethod
    def of(cls, as_of: str, created: str, fingerprint: str) -> Self:
        return cls(f"{as_of}_{datetime.fromisoformat(created):%Y%m%dT%H%M%S.%f}Z_{fingerprint[:12]}")

    @property
    def as_of(self) -> str:
        return self.split("_")[0]

    @property
    def written(self) -> str:
        """Return the time of writing, as text that sorts."""
        return self.split("_")[1]

    @property
    def fingerprint(self) -> str:
        return self.split("_")[2]


def is_run_id(name: str) -> bool:
    return bool(_PATTERN.fullmatch(name))


def run_ids_in(folder: Path) -> list[RunId]:
    """Return the runs in a project's folder, the newest first. One that is dated in the future comes last."""
    with suppress(FileNotFoundError, NotADirectoryError):
        names, last_day = os.listdir(folder), last_possible_day().isoformat()  # noqa: PTH208 (quicker)
        found = [RunId(name) for name in names if is_run_id(name)]
        return sorted(found, key=lambda run_id: (run_id.as_of <= last_day, run_id), reverse=True)
    return []


def refuse_future(as_of: date) -> None:
    """Refuse an as-of date that would keep its run the latest, whatever was run after it."""
    if as_of > last_possible_day():
        raise ConfigError(f"The as-of date {as_of} is more than a day ahead: today is {date.today()}.")


def last_possible_day() -> date:
    """Return tomorrow, which has begun in other time zones."""
    return date.today() + timedelta(days=1)
