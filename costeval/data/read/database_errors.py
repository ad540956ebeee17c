"""What a database's error means, in words that hold none of the query."""

import re
from collections.abc import Mapping

from costeval.redaction import scrub

_ECHO = re.compile(
    r"\s*(\bLINE \d+:|\bQUERY:|\bCONTEXT:|\bQuery was:|\[SQL:).*|(?<= to use) near .*(?= at line)", re.DOTALL
)
_DRIVERS_PREAMBLE = re.compile(r"^(\w+: )?(\[libpq\]|Failed to) [^\n]*?\bERROR:")
_OUTAGE_WORDS = "database is locked|Out of Memory|disk I/O error|canceling statement|No space left|out of memory"
_PIECE = 8
# SQLSTATE classes: connection, rollback, resources, locks, the operator and the system.
_OUTAGE_STATES = ("08", "40", "53", "55P03", "57", "58")
# Too many connections, shutdown, no room, waits for locks, interruptions and time limits. The client's start at 2000.
_MYSQL_OUTAGES = {1021, 1037, 1038, 1040, 1041, 1053, 1114, 1205, 1213, 1317, 1927, 1969, 3024, *range(2000, 3000)}


def cause(error: BaseException, variables: Mapping[str, str]) -> str:
    """Return a driver's complaint on one line, without the server's echo of the query or a variable's value."""
    fields = _postgres_fields(error)
    text = str(fields.get("M", error))
    if _mysql_code(error) is not None:
        text = str(error.args[-1])
    text = scrub(_ECHO.sub("", _DRIVERS_PREAMBLE.sub("", text)), variables)
    for value, name in variables.items():
        text = _without_pieces(text, value, name)
    return " ".join(text.split())


def _without_pieces(text: str, value: str, name: str) -> str:
    """Return the text without what is left of a value that the server has shortened, or put in another case."""
    if len(value) < _PIECE:
        return re.sub(rf"\b{re.escape(value)}\b(?!}})", name, text, flags=re.IGNORECASE) if len(value) > 3 else text
    if "://" in value:  # its secrets are known, and its host is worth naming
        return text
    pieces = {value[start : start + _PIECE].lower() for start in range(len(value) - _PIECE + 1)}
    kept, done = "", 0
    for start in range(len(text)):
        if text[start : start + _PIECE].lower() in pieces:
            if start >= done:
                kept += text[done:start] + name
            done = start + _PIECE
    return kept + text[done:]


def is_outage(error: BaseException, backend: str) -> bool | None:
    """Return whether the server failed, and not the query; or None if the driver gives no code that tells."""
    if (code := _mysql_code(error)) is not None and backend in ("mysql", "mariadb"):
        return code in _MYSQL_OUTAGES
    if state := getattr(error, "sqlstate", None) or getattr(error, "pgcode", None) or _postgres_fields(error).get("C"):
        return state.startswith(_OUTAGE_STATES)
    if backend in ("sqlite", "duckdb") or _DRIVERS_PREAMBLE.match(str(error)):  # ADBC gives no code once rows flow
        return re.search(_OUTAGE_WORDS, str(error)) is not None
    return None


def _postgres_fields(error: BaseException) -> dict[str, str]:
    """Return the fields of PostgreSQL's reply, which pg8000 passes on as they came."""
    return error.args[0] if error.args and isinstance(error.args[0], dict) else {}


def _mysql_code(error: BaseException) -> int | None:
    return error.args[0] if len(error.args) > 1 and isinstance(error.args[0], int) else None
