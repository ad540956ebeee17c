"""Paths with wildcards: what they pass over, and the columns that they give."""

import fnmatch
import re
from collections.abc import Mapping
from urllib.parse import unquote

from typing_extensions import TypedDict

_NAMED = r"\{[^\W\d][\w -]*\}"
_WILDCARD = re.compile(rf"({_NAMED}|(?<![^/])\*\*/|\*+|\?|\[!?\]?[^\]/]*\])")
_MARKER = re.compile(r"_[^.]*|~\$.*|.*\.crc|.*_\$folder\$|Thumbs\.db|desktop\.ini")
_HIVE_FOLDER = re.compile(r"([^=]+)=(.*)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"

PathColumns = Mapping[str, str | None]


class Skipped(TypedDict):
    """A file or folder that a wildcard reached, and that was not read."""

    label: str
    reason: str


def has_wildcards(path: str) -> bool:
    return _WILDCARD.search(path) is not None


def fixed_start(path: str) -> str:
    """Return the folders that come before the first wildcard."""
    start = _WILDCARD.split(path, maxsplit=1)[0]
    return start[: start.rfind("/") + 1]


class PathPattern:
    """A glob in which `{name}` matches as `*` does. Its folders are separated by `/`."""

    def __init__(self, pattern: str) -> None:
        self.glob = re.sub(rf"\*?(?:{_NAMED}\*?)+", "*", pattern)
        self._names: list[str] = []
        pieces = _WILDCARD.split(re.sub("/+", "/", pattern))
        self._regex = re.compile("".join(map(self._translate, pieces)), re.DOTALL | re.IGNORECASE)

    def _translate(self, piece: str) -> str:
        if not _WILDCARD.fullmatch(piece):
            return re.escape(piece)
        if piece.startswith("{"):
            name = piece[1:-1].strip()
            if name in self._names:
                return f"(?:\\{self._names.index(name) + 1})"
            self._names.append(name)
            return "([^/]*)"
        if piece.startswith("["):
            return fnmatch.translate(piece).removesuffix(r"\Z").removesuffix(r"\z")
        return {"**/": "(?:.*/)?", "**": ".*", "?": "[^/]"}.get(piece, "[^/]*")

    def named_columns(self, path: str) -> PathColumns | None:
        """Return what each `{name}` stands for in a path that the glob found, or None if a repeated name differs."""
        if not self._names:
            return {}
        found = self._regex.fullmatch(re.sub("/+", "/", path))
        return dict(zip(self._names, found.groups(), strict=True)) if found else None

    def passes_over(self, path: str) -> Skipped | None:
        """Return the folder or file that makes this path no part of the data, if there is one."""
        *folders, name = path.split("/")
        for depth, folder in enumerate(folders):
            if folder.startswith(("_", ".")) and not self._spells_out(folder):
                reason = f"a folder that starts with {folder[0]}"
                return Skipped(label="/".join(folders[: depth + 1]), reason=reason)
        if (name.startswith(".") or _MARKER.fullmatch(name)) and not self._spells_out(name):
            return Skipped(label=path, reason="a marker or a hidden file")
        if self.named_columns(path) is None:
            return Skipped(label=path, reason="a name that stands twice in the path has two values")
        return None

    def _spells_out(self, name: str) -> bool:
        """Return whether the pattern asks for this name by its first character, and not by a wildcard alone."""
        return any(part[:1] == name[:1] and fnmatch.fnmatch(name, part) for part in self.glob.split("/"))


def hive_columns(path: str) -> PathColumns:
    """Return the columns that folders such as `region=N/` stand for."""
    matches = filter(None, map(_HIVE_FOLDER.fullmatch, path.split("/")[:-1]))
    return {unquote(found[1]): None if found[2] == _HIVE_NULL else unquote(found[2]) for found in matches}
