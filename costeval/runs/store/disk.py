"""Writing so that a crash leaves the old state or the new, and nothing between."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import BaseFileLock, FileLock

PRIVATE = ".costeval"
"""The folder in OUT for locks and for attempts that left no run."""
_CANNOT_SYNC = (errno.EACCES, errno.EPERM, errno.EINVAL, errno.EBADF, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)


@contextmanager
def synced(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for writing, and see its content onto the disk before closing it."""
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """See a folder's entries onto the disk, where that can be asked for: Windows and some mounts refuse."""
    try:
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC:
            raise


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Give a path beside this one, and clear it afterwards. Hold a lock, since its name is always the same."""
    draft = path.with_name(f".{path.name}.draft")
    draft.unlink(missing_ok=True)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def replace_bytes(path: Path, content: bytes) -> None:
    """Give a file this content in one step."""
    with draft_of(path) as draft:
        with synced(draft) as file:
            file.write(content)
        draft.replace(path)


def replace_text(path: Path, text: str) -> None:
    """Give a file this text in one step."""
    replace_bytes(path, text.encode(errors="replace"))


def lock(out: Path, project: str | None = None) -> BaseFileLock:
    """Return the lock on one project's folder, or on the index. The system lets go of it when its holder dies."""
    (out / PRIVATE).mkdir(parents=True, exist_ok=True)
    return FileLock(out / PRIVATE / (f"{project}.lock" if project else ".lock"))
