"""A project's folder in OUT: its runs in order, and `latest`."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from costeval.errors import DataError
from costeval.runs.store import disk
from costeval.runs.store.checksums import sums_of
from costeval.runs.store.folder import LATEST, LATEST_TEXT, Run
from costeval.runs.store.run_id import RunId, run_ids_in


class Project:
    def __init__(self, out: Path, name: str) -> None:
        self.out, self.name, self.folder = out, name, out / name

    @classmethod
    def all_in(cls, out: Path) -> list[Self]:
        return [cls(out, path.name) for path in sorted(out.glob("[!.]*/"))]

    @classmethod
    def holding(cls, run: Run) -> Self:
        """Return the folder that a run lies in, as a project."""
        return cls(run.folder.parent.parent, run.folder.parent.name)

    def run_ids(self) -> list[RunId]:
        """Return the names of the runs, the newest first."""
        return run_ids_in(self.folder)

    def run(self, run_id: str) -> Run:
        return Run(self.folder / run_id)

    def runs(self, by_writing: bool = False) -> Iterator[Run]:
        """Yield the runs, the newest or the last written first, passing over any whose manifest cannot be read."""
        run_ids = self.run_ids()
        if by_writing:
            run_ids.sort(key=lambda run_id: run_id.written, reverse=True)
        for run in map(self.run, run_ids):
            with suppress(DataError, OSError):
                if run.id and run.as_of:
                    yield run

    def link_latest(self) -> None:
        """Point `latest` at the newest run or, where links cannot be made, name it in `latest.txt`. Hold the lock."""
        run_ids, latest, text = self.run_ids(), self.folder / LATEST, self.folder / LATEST_TEXT
        with suppress(DataError, OSError):  # a tool that follows links has made it a second copy of a run
            if not latest.is_symlink() and self._is_copy(latest):
                shutil.rmtree(latest)
        if run_ids and self._link(latest, run_ids[0]):
            text.unlink(missing_ok=True)
            return
        if latest.is_symlink():
            latest.unlink()
        if run_ids:
            disk.replace_text(text, f"{run_ids[0]}\n")
        else:
            text.unlink(missing_ok=True)

    def _is_copy(self, folder: Path) -> bool:
        run_id = Run(folder).id
        return run_id in self.run_ids() and sums_of(folder) == sums_of(self.folder / run_id)

    @staticmethod
    def _link(link: Path, target: str) -> bool:
        """Make or move a link to a folder, and return whether this system lets us."""
        with disk.draft_of(link) as draft:
            try:
                draft.symlink_to(target, target_is_directory=True)
            except OSError:  # most Windows accounts, and many network drives
                return False
            try:
                draft.replace(link)
            except PermissionError:  # Windows will not rename over a link to a folder
                if not os.path.islink(link):  # noqa: PTH114 (never raises)
                    raise
                link.unlink()
                draft.rename(link)
        return True
