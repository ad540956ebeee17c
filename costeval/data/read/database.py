"""A query on an SQLAlchemy URL. It runs once, read-only, and its rows are streamed to a scratch file."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from costeval.arrays import whole
from costeval.config.sources import Source
from costeval.data.model.scratch import Scratch, pack
from costeval.data.read.environment import VARIABLE, Environment, scrub
from costeval.data.read.header import tidy
from costeval.data.read.objects import column_of
from costeval.data.read.reader import Cells, Reader, ReadRequest, ReadTask, in_hand
from costeval.errors import DataError, RunError
from costeval.redaction import mask_url

_SECONDS = 10
_FETCH_CELLS = 1 << 18
_NOT_CODE = re.compile(r"""'(?:[^']|'')*'|"[^"]*"|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_WRITES = r"\b(?:insert\s+into|update\s+\S+\s+set|delete\s+from|merge\s+into|into)\b"
_READ_ONLY = {
    "postgresql": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "sqlite": "PRAGMA query_only = ON",
}


class Database(Reader):
    def __init__(self, source: Source, folder: Path, environment: Environment, scratch: Scratch) -> None:
        self.label = f"the query on {mask_url(source.url or '')}"
        self.scratch = scratch
        self.extents: list[tuple[int, int]] = []
        self.estimate = self.size = 0
        query = _one_select(source.query or "", environment)
        digest = hashlib.sha256()
        with self._connection(environment.expand(source.url or ""), folder, environment) as connection:
            result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
            self.header = [tidy(name) or f"column {index + 1}" for index, name in enumerate(result.keys())]
            for rows in result.partitions(max(_FETCH_CELLS // len(self.header), 1)):
                columns = [column_of(values) for values in zip(*rows, strict=True)]
                packed = pack(pa.table(columns, self.header))
                digest.update(packed)
                self.extents.append(scratch.put(packed))
                self.estimate += len(rows)
                self.size += packed.size
        self.sha256 = digest.hexdigest()

    @contextmanager
    def _connection(self, location: str, folder: Path, environment: Environment) -> Iterator[Any]:
        try:
            import sqlalchemy as sa
        except ImportError:
            raise RunError('Reading a database needs SQLAlchemy. Install it with: pip install ".[sql]"') from None

        def cause(error: Exception) -> str:
            return scrub(" ".join(str(getattr(error, "orig", error)).split()), environment.given)

        try:
            url = sa.make_url(re.sub("^postgres://", "postgresql://", location))
            backend = url.get_backend_name()
            if backend == "sqlite":
                path = folder / (url.database or "").removeprefix("file:")
                if not path.is_file():
                    raise DataError(f"{self.label}: no such database file.")
                url = url.set(database=path.absolute().as_uri(), query={"mode": "ro", "uri": "true"})
            elif backend in ("postgresql", "mysql", "mariadb") and "connect_timeout" not in url.query:
                url = url.update_query_dict({"connect_timeout": str(_SECONDS)})
            engine = sa.create_engine(url, poolclass=sa.NullPool)
        except ImportError as error:
            package = '".[postgres]"' if error.name == "psycopg" else error.name
            raise RunError(
                f"{self.label}: its driver is not installed. Install it with: pip install {package}"
            ) from None
        except sa.exc.NoSuchModuleError:
            raise environment.error(
                f"names the database kind {backend}, for which no SQLAlchemy dialect is installed."
            ) from None
        except (sa.exc.ArgumentError, ValueError):
            raise environment.error(
                "has a `url` that is not an SQLAlchemy URL, such as postgresql://user@host/name."
            ) from None
        try:
            connection = engine.connect()
        except Exception as error:  # drivers raise their own kinds
            raise RunError(f"{self.label}: cannot connect: {cause(error)}") from None
        with connection:  # closing it rolls back; nothing is ever committed
            try:
                if backend in _READ_ONLY:
                    connection.exec_driver_sql(_READ_ONLY[backend])
                yield connection
            except sa.exc.DBAPIError as error:
                outage = error.connection_invalidated or (
                    isinstance(error, sa.exc.OperationalError) and backend != "sqlite"
                )
                outage = outage or "database is locked" in str(error.orig)
                raise (RunError if outage else DataError)(f"{self.label} failed: {cause(error)}") from None

    def tasks(self, request: ReadRequest) -> Iterator[ReadTask]:
        first = 1
        for extent in self.extents:
            table = self.scratch.get(extent)
            for start in range(0, len(table), request.rows):
                rows = table.slice(start, request.rows)
                columns = {position: whole(rows.column(position)) for position in request.positions}
                yield in_hand(Cells(columns, np.arange(first, first + len(rows))))
                first += len(rows)


def _one_select(written: str, environment: Environment) -> str:
    """The query with its variables filled in as text or as plain words, if it is a single statement that only reads."""
    quoted = [found.span() for found in _NOT_CODE.finditer(written) if found[0].startswith("'")]

    def fill(found: re.Match[str]) -> str:
        value = environment.value(found[1])
        if any(start < found.start() < end for start, end in quoted) and "\\" not in value:
            return value.replace("'", "''")
        if not re.fullmatch(r"[\w.]+", value):
            raise environment.error(
                f"has {found[0]} in its query with a value that could change the query. Outside quotes it must be one "
                f"name or number; write '{found[0]}' for text, which may not hold a backslash."
            )
        return value

    query = VARIABLE.sub(fill, written).strip().rstrip("; \n")
    code = _NOT_CODE.sub(" _ ", query).lower()
    if not re.match(r"[\s(_]*(select|with|values|table)\b", code) or re.search(rf";[\s_]*[^\s_]|{_WRITES}", code):
        raise environment.error("has a `query` that is not a single SELECT. costeval never writes to a database.")
    return query
