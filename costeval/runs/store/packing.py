"""A run and its decisions as one zip, and unpacking one that has been received."""

import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from costeval.errors import ConfigError, DataError, printable
from costeval.runs.store import checksums, decisions, disk
from costeval.runs.store.folder import Run

MOST_MEMBERS = 10_000
MOST_BYTES = 50 * 10**9
MOST_RATIO, BYTES_AT_ANY_RATIO = 100, 200 * 10**6
"""A zip may unpack to this many times its own size, or to this many bytes if that is more."""
_ALREADY_DENSE = (".parquet", ".xlsx")
_UNSAFE_NAME = re.compile(r"(?i)\.{0,2}|.*[\\:\0].*|.*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.DOTALL)


def pack(run: Run, target: Path | None) -> Path:
    """Write a zip of the run and its decisions, laid out as they are in the project's folder, and return its path."""
    run.refuse_newer()
    if difference := next(checksums.differences(run.folder), None):
        raise DataError(f"{run.folder}: {difference}\nIt would not verify. Restore it first.")
    name = re.sub(r"[^\w.-]+", "-", run.manifest["project"]).lstrip(".-") + f"_{run.id}.zip"
    target = Path(name) if target is None else target / name if target.is_dir() else target
    if run.folder in target.resolve().parents:
        raise ConfigError(f"{target} is inside the run, which must not change. Give another --out.")
    if target.exists() and not _is_a_pack_of(target, run):
        raise ConfigError(f"{target} exists, and is not a zip of this run. Move it, or give another --out.")
    members = {f"{run.id}/{path.name}": path for path in checksums.members(run.folder)}
    for path in sorted(decisions.folder_of(run).glob("[!.]*.json*")):
        if checksums.is_plain_file(path):
            members[f"{decisions.DECISIONS}/{run.id}/{path.name}"] = path
    target.parent.mkdir(parents=True, exist_ok=True)
    with disk.draft_of(target) as draft:
        with disk.synced(draft) as file, zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            for member, path in members.items():
                archive.write(
                    path, member, zipfile.ZIP_STORED if path.suffix in _ALREADY_DENSE else zipfile.ZIP_DEFLATED
                )
        draft.replace(target)
    return target


def _is_a_pack_of(path: Path, run: Run) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        folders = (f"{run.id}/", f"{decisions.DECISIONS}/{run.id}/")
        return all(name.startswith(folders) for name in archive.namelist())


class UnpackedRun(Run):
    """A run in a scratch folder, which says nothing about where its inputs are."""

    def __init__(self, folder: Path, archive: Path, scratch: Path) -> None:
        super().__init__(folder)
        self.archive, self.scratch = archive, scratch

    @property
    def homes(self) -> list[Path]:
        """Return the zip's own folder, and where the config's folder was."""
        return list(dict.fromkeys([self.archive.absolute().parent, *super().homes[:1]]))

    def strays(self) -> list[str]:
        """Return the zip's files that are neither the run's nor its decisions."""
        own = (self.folder, decisions.folder_of(self))
        files = (path for path in self.scratch.rglob("*") if path.is_file() and not checksums.is_desktop_file(path))
        return sorted(path.relative_to(self.scratch).as_posix() for path in files if path.parent not in own)


@contextmanager
def unpacked(path: Path) -> Iterator[UnpackedRun]:
    """Unpack a zip into a scratch folder that is removed afterwards, and give the one run that it holds."""
    with tempfile.TemporaryDirectory(prefix="costeval-") as temporary:
        scratch = Path(temporary).resolve() / "zip"
        try:
            with zipfile.ZipFile(path) as archive:
                for member in _checked_members(path, archive):
                    target = scratch.joinpath(*member.filename.split("/"))
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # zipfile gives no more bytes than the member's stated size, which has been checked.
                    with archive.open(member) as source, target.open("xb") as file:
                        shutil.copyfileobj(source, file, 1 << 20)
        except (FileExistsError, NotADirectoryError):
            raise DataError(f"{path}: has two members of one name.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
            raise DataError(f"{path}: cannot be read as a zip: {printable(str(error), 200)}.") from None
        folders = [sums.parent for sums in scratch.rglob(checksums.SUMS)]
        if len(folders) != 1:
            raise DataError(f"{path}: holds {len(folders) or 'no'} runs. `costeval pack RUN` writes a zip of one.")
        yield UnpackedRun(folders[0], path, scratch)


def _checked_members(path: Path, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """Return the zip's files, having refused it if any could land outside the scratch folder, or fill the disk."""
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if len(members) > MOST_MEMBERS:
        raise DataError(f"{path}: has {len(members):,} files; the limit is {MOST_MEMBERS:,}.")
    limit = min(max(BYTES_AT_ANY_RATIO, MOST_RATIO * path.stat().st_size), MOST_BYTES)
    if (size := sum(member.file_size for member in members)) > limit:
        raise DataError(
            f"{path}: would unpack to {size:,} bytes; the limit for a zip of its size is {limit:,}.\n"
            "If you trust it, unzip it yourself and verify the folder."
        )
    for member in members:
        name, steps = printable(member.filename, 100), member.filename.split("/")
        if len(steps) > 8 or any(len(step.encode()) > 255 or _UNSAFE_NAME.fullmatch(step) for step in steps):
            raise DataError(f'{path}: has a member "{name}", whose name could lead outside the zip\'s folder.')
        if stat.S_ISLNK(member.external_attr >> 16):
            raise DataError(f'{path}: has a member "{name}" that is a link.')
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without a bound
            raise DataError(f'{path}: has a member "{name}" that is compressed by another method than deflate.')
    return members
