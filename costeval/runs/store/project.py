"""A project's folder in OUT: its runs in order, whose it is, and `latest`."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from costeval.config.load import Config
from costeval.errors import DataError
from costeval.runs.store import disk
from costeval.runs.store.checksums import sums_of
from costeval.runs.store.folder import LATEST, Run

_RUN_ID = re.compile(r"\d{4}-\d\d-\d\d_\d{8}T\d{6}\.\d{6}Z_[0-9a-f]{12}")
_NO_LINKS = (errno.EPERM, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


class Project:
    def __init__(self, out: Path, name: str) -> None:
        self.out, self.name, self.folder = out, name, out / name

    @classmethod
    def all_in(cls, out: Path) -> list["Project"]:
        return [cls(out, path.name) for path in sorted(out.glob("[!.]*/"))]

    def run_ids(self) -> list[str]:
        """The newest first."""
        with suppress(FileNotFoundError, NotADirectoryError):
            return sorted(filter(_RUN_ID.fullmatch, os.listdir(self.folder)), reverse=True)  # noqa: PTH208 (quicker)
        return []

    def runs(self) -> Iterator[Run]:
        """The newest first, passing over any whose manifest cannot be read."""
        for run in (Run(self.folder / run_id) for run_id in self.run_ids()):
            with suppress(DataError, OSError):
                if run.manifest:
                    yield run

    def config_paths(self) -> list[str] | None:
        """Where the newest run's config may be: nowhere, if it was a dict. None if there is no run."""
        if (run := next(self.runs(), None)) is None:
            return None
        files = run.manifest["config_files"]
        return [os.path.realpath(home / files[0]["path"]) for home in run.homes if files]

    def comes_from(self, path: Path | None) -> bool:
        """Whether the newest run, if there is one, was made from this file; or, for None, from a dict."""
        paths = self.config_paths()
        return paths is None or (os.path.realpath(path) in paths if path else not paths)

    def refuse_stranger(self, config: Config) -> None:
        if not config.names_itself and not self.comes_from(config.path):
            raise config.spot.error(
                f"would write to {self.folder}, whose runs came from another config.\n"
                f"Give this project a `name` of its own. To carry on that history, write `name: {self.name}` in it."
            )

    def _is_copy(self, folder: Path) -> bool:
        run_id = Run(folder).manifest["run"]
        return run_id in self.run_ids() and sums_of(folder) == sums_of(self.folder / run_id)

    def link_latest(self) -> None:
        newest, latest = self.run_ids()[0], self.folder / LATEST
        with suppress(DataError, OSError):  # a tool that follows links has made it a second copy of a run
            if not latest.is_symlink() and self._is_copy(latest):
                shutil.rmtree(latest)
        try:
            with disk.replacing(latest) as draft:
                draft.symlink_to(newest, target_is_directory=True)
        except OSError as error:
            if error.errno not in _NO_LINKS:
                raise
            disk.replace_text(self.folder / f"{LATEST}.txt", f"{newest}\n")  # most Windows accounts cannot make links
