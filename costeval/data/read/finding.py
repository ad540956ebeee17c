"""Finding the files that a path, folder, glob or URL names."""

import glob
import os
import re
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path
from typing import NamedTuple

from costeval.data.read import stores
from costeval.data.read.environment import Environment
from costeval.data.read.files import File, is_url
from costeval.data.read.patterns import PathColumns, PathPattern, Skipped, fixed_start, has_wildcards, hive_columns
from costeval.errors import DataError, listing
from costeval.redaction import mask_url, scrub

_ALL_BELOW = "/**/*"


class Member(NamedTuple):
    """One file of a source, and the columns that its path gives."""

    file: File
    named: PathColumns
    """What each `{name}` in the path stands for."""
    hive: PathColumns


class Found(NamedTuple):
    members: list[Member]
    """The files to read, in the order of their names."""
    skipped: list[Skipped]


def find(written: str, folder: Path, environment: Environment) -> list[File]:
    """Return the files that a source's `path` names, in the order of their names."""
    return [member.file for member in search(written, folder, environment).members]


def search(written: str, folder: Path, environment: Environment) -> Found:
    """Return the files that a source's `path` names, and what its wildcards passed over."""
    location = environment.expand(written)
    if "\0" in location:
        raise environment.error("has a NUL character in its path.")
    if is_url(location):
        found = _in_store(File(location, mask_url(written), environment.given))
    else:
        location = os.path.expanduser(location).replace(os.sep, "/")  # noqa: PTH111 (leaves an unknown ~name alone)
        found = _on_disk(File(str(folder / location), written, environment.given), location, folder)
    if not found.members:
        skipped = listing((entry["label"] for entry in found.skipped), 3)
        raise DataError(f"{mask_url(written)}: no file matches." + (f" It passes over {skipped}." if skipped else ""))
    return found


def _alone(file: File, path: str) -> Found:
    return Found([Member(file, {}, hive_columns(path))], [])


def _on_disk(whole: File, path: str, folder: Path) -> Found:
    if os.path.isdir(whole.location):  # noqa: PTH112 (never raises)
        pattern = PathPattern(glob.escape(path.rstrip("/")).replace("{", "[{]") + _ALL_BELOW)
    elif os.path.lexists(whole.location) or not has_wildcards(path):
        return _alone(whole, path)
    else:
        pattern = PathPattern(path)

    def as_file(match: str) -> File:
        return File(str(folder / match), scrub(match, whole.hidden), whole.hidden)

    matches = glob.glob(pattern.glob, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207 (absolute)
    matches = [match.replace(os.sep, "/") for match in matches if not (folder / match).is_dir()]
    return _each_once(_sifted(matches, pattern, as_file))


def _in_store(whole: File) -> Found:
    url, mark, query = whole.location.partition("?")
    if not stores.is_web(url) and re.search("[*{]", query):  # the question mark is a wildcard too
        url, mark, query = whole.location, "", ""
    with whole.explained():
        if not has_wildcards(url):
            if stores.is_web(url) or not _is_folder(whole.location):
                return _alone(whole, url)
            url, mark, query = url.rstrip("/") + _ALL_BELOW, "", ""
        pattern, start = PathPattern(url + mark + query), fixed_start(url)
        system, path = stores.file_system(pattern.glob)
        entries = system.glob(path, detail=True)
    known = len(fixed_start(path))
    urls = [start + name[known:] for name, entry in entries.items() if entry["type"] != "directory"]
    urls = [match for match in urls if not match.endswith("/")]  # some tools leave an empty object for each folder
    return _sifted(urls, pattern, lambda match: File(match, mask_url(scrub(match, whole.hidden)), whole.hidden))


def _is_folder(url: str) -> bool:
    system, path = stores.file_system(url)
    return system.info(path)["type"] == "directory"


def _sifted(paths: Sequence[str], pattern: PathPattern, as_file: Callable[[str], File]) -> Found:
    members: list[Member] = []
    skipped: dict[str, Skipped] = {}
    for path in sorted(paths):
        if passed := pattern.passes_over(path):
            label = as_file(passed["label"]).label
            skipped[label] = Skipped(label=label, reason=passed["reason"])
            if label.endswith("_delta_log"):
                _refuse_superseded_files(as_file(path))
        else:
            members.append(Member(as_file(path), pattern.named_columns(path) or {}, hive_columns(path)))
    return Found(members, list(skipped.values()))


def _refuse_superseded_files(log: File) -> None:
    """Refuse a Delta table whose folder may hold files that its log has replaced, which would count rows twice."""
    has_removals = ".checkpoint" in log.suffixes
    if log.suffixes[-1:] == [".json"]:
        with log.unpacked() as stream:
            has_removals = any(line.startswith(b'{"remove"') for line in stream)
    if has_removals:
        raise DataError(
            f"{log.label}: is the log of a Delta table, whose folder may hold rows that were replaced or deleted.\n"
            "Export the table as plain Parquet, or read it with a `query`."
        )


def _each_once(found: Found) -> Found:
    """Return the files on disk without those that links reach a second time. A file's own name is preferred."""
    firsts: dict[Hashable, Member] = {}
    repeats: list[Skipped] = []
    for member in sorted(found.members, key=lambda member: _count_links(Path(member.file.location))):
        path = Path(member.file.location)
        with member.file.explained():
            status = path.stat()
        identity = (status.st_dev, status.st_ino) if status.st_ino else path.resolve()
        if (first := firsts.setdefault(identity, member)) is not member:
            repeats.append(Skipped(label=member.file.label, reason=f"the same file as {first.file.label}"))
    return Found(sorted(firsts.values(), key=lambda member: member.file.location), found.skipped + repeats)


def _count_links(path: Path) -> int:
    return sum(step.is_symlink() for step in (path, *path.parents))
