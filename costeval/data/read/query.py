"""Filling a query's variables in, and making sure that it is one statement which only reads."""

import re

from costeval.data.read.environment import VARIABLE, Environment

MYSQL = ("mysql", "mariadb")
_TEXT = r"'(?:[^']|'')*'"
_TEXT_WITH_ESCAPES = r"'(?:[^'\\]|\\.|'')*'"
_COMMENT = r"--[^\n]*|/\*.*?\*/"
_NESTED_COMMENT = r"--[^\n]*|/\*(?:(?!/\*|\*/).|/\*.*?\*/)*\*/"
_DOLLAR_QUOTED = r"(?<![\w$])\$(?P<tag>(?:[^\W\d]\w*)?)\$.*?\$(?P=tag)\$"
_WRITES = r"(?<![\w.@$])(?:update\s+\S+\s+set|delete\s+from|into)\b"


def _not_code(backend: str) -> re.Pattern[str]:
    """Return a pattern for the text, quoted names and comments of a database's dialect."""
    if backend in MYSQL:  # here `/*! ... */` is run, and `--` needs a blank after it
        forms = [_TEXT_WITH_ESCAPES, r'"(?:[^"\\]|\\.)*"', "`[^`]*`", r"(?:#|--(?=\s))[^\n]*", r"/\*(?!M?!).*?\*/"]
    elif backend in ("postgresql", "duckdb"):
        forms = [rf"(?<=\b[eE]){_TEXT_WITH_ESCAPES}", _TEXT, '"[^"]*"', _DOLLAR_QUOTED, _NESTED_COMMENT]
    else:
        forms = [_TEXT, '"[^"]*"', "`[^`]*`", r"\[[^\]']*\]", _DOLLAR_QUOTED, _COMMENT]
    return re.compile("|".join(forms), re.DOTALL)


def one_select(written: str, backend: str, environment: Environment) -> str:
    """Return the query with its variables filled in as text or as plain words, if it is a single SELECT."""
    not_code = _not_code(backend)
    texts = [found.span() for found in not_code.finditer(written) if found[0].startswith("'")]

    def fill(found: re.Match[str]) -> str:
        value = environment.value(found[1])
        if any(start < found.start() < end for start, end in texts) and "\\" not in value:
            return value.replace("'", "''")
        if not re.fullmatch(r"[\w.]+", value):
            raise environment.error(
                f"has {found[0]} in its query with a value that could change the query. Outside quotes it must be one "
                f"name or number; write '{found[0]}' for text, which may not hold a backslash."
            )
        return value

    query = VARIABLE.sub(fill, written).strip()
    code = not_code.sub(lambda found: "_".center(len(found[0])), query)  # each character keeps its place
    statement, _, rest = code.partition(";")
    reads = re.match(r"[\s(_]*(select|with|values|table|from)\b", statement, re.IGNORECASE)
    if not reads or re.search(r"[^\s_;]", rest) or re.search(_WRITES, statement, re.IGNORECASE):
        raise environment.error("has a `query` that is not a single SELECT. costeval never writes to a database.")
    return query[: len(statement)].rstrip()
