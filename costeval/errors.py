"""The ways a run can stop, each with its exit code, and the helpers that word them."""

import difflib
from collections.abc import Iterable

from costeval.redaction import redact

_EMOJI_JOINER = "\u200d"


class CostevalError(Exception):
    """A run has stopped. The message says why, then what to do about it, and never holds a password."""

    exit_code = 4

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class ConfigError(CostevalError):
    """The config or the command line is wrong."""

    exit_code = 2


class DataError(CostevalError):
    """The data are absent, unreadable or break a rule."""

    exit_code = 3


class RunError(CostevalError):
    """Something around the run failed: a database, a disk, a cluster."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return ' Did you mean "x"?' if a known name is near to this one, and otherwise empty text."""
    folded = {option.casefold(): option for option in known}
    near = difflib.get_close_matches(name.casefold()[:200], folded, n=1)
    return f' Did you mean "{folded[near[0]]}"?' if near else ""


def listing(names: Iterable[object], most: int = 12, last: str = "and") -> str:
    """Return the names as "a, b and c". Those after the first `most` are only counted."""
    items = [str(name) for name in names]
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def printable(text: str, most: int | None = None) -> str:
    """Return a user's text on one line of up to `most` characters, with nothing in it that a terminal would obey."""
    if most is not None and len(text) > most:
        text = text[: most - 1] + "…"
    return "".join(char if char.isprintable() or char == _EMOJI_JOINER else repr(char)[1:-1] for char in text)


def encodable(text: str) -> str:
    """Return text without the stand-ins that Python gives to bytes that are not text, as a file's name may hold."""
    return text.encode(errors="replace").decode()
