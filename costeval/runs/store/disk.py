"""Writing so that a crash leaves the old state or the new, and nothing between."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import FileLock

PRIVATE = ".costeval"
"""The folder in OUT for locks and for attempts that left no run."""


@contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to make, which then takes the path's place. Hold a lock: the draft's name is always the same."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def replace_text(path: Path, text: str) -> None:
    with replacing(path) as draft, synced(draft) as file:
        file.write(text.encode(errors="replace"))


def lock(out: Path, project: str | None = None) -> FileLock:
    """For one project's folder, or for the index. The system lets go of it when its holder dies."""
    (out / PRIVATE).mkdir(parents=True, exist_ok=True)
    return FileLock(out / PRIVATE / (f"{project}.lock" if project else ".lock"))
