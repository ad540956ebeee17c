"""Connecting to an SQLAlchemy URL: read-only, and with instants in UTC."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from costeval.data.read.database_errors import cause, is_outage
from costeval.data.read.environment import Environment
from costeval.errors import CostevalError, DataError, RunError
from costeval.redaction import conceal

CONNECT_SECONDS = 10
_DRIVERS_WITH_TIMEOUT = ("psycopg", "psycopg2", "pymysql", "mysqldb", "mysqlconnector", "mariadbconnector")
_MYSQL_SETUP = ("SET time_zone = '+00:00'", "SET SESSION TRANSACTION READ ONLY")
SETUP = {
    "postgresql": ("SET TRANSACTION READ ONLY", "SET LOCAL TIME ZONE 'UTC'"),
    "mysql": _MYSQL_SETUP,
    "mariadb": _MYSQL_SETUP,
    "oracle": ("SET TRANSACTION READ ONLY", "ALTER SESSION SET TIME_ZONE = 'UTC'"),
    "sqlite": ("PRAGMA query_only = ON",),
    "duckdb": ("SET TimeZone = 'UTC'",),
}


class Server:
    """A database server, or a file that stands for one."""

    def __init__(self, written: str, label: str, folder: Path, environment: Environment) -> None:
        self.label, self.folder, self.environment = label, folder, environment
        try:
            self.url = sa.make_url(re.sub("^postgres://", "postgresql://", environment.expand(written)))
        except (sa.exc.ArgumentError, ValueError):
            raise self._not_a_url() from None
        conceal(self.url.password or "")
        self.backend = self.url.get_backend_name()

    def _not_a_url(self) -> CostevalError:
        return self.environment.error("has a `url` that is not an SQLAlchemy URL, such as postgresql://user@host/name.")

    def _file(self) -> Path:
        path = self.folder / Path((self.url.database or "").removeprefix("file:")).expanduser()
        if not path.is_file():
            raise DataError(f"{self.label}: no such database file.")
        return path.absolute()

    def _engine(self) -> sa.Engine:
        url, arguments = self.url, dict[str, object]()
        try:
            if self.backend == "sqlite":
                url = url.set(database=self._file().as_uri(), query={"mode": "ro", "uri": "true"})
            elif self.backend == "duckdb" and not re.match(r":memory:|md:|$", url.database or ""):
                url, arguments = url.set(database=str(self._file())), {"read_only": True}
            elif url.get_driver_name() in _DRIVERS_WITH_TIMEOUT and "connect_timeout" not in url.query:
                url = url.update_query_dict({"connect_timeout": str(CONNECT_SECONDS)})
            return sa.create_engine(url, poolclass=sa.NullPool, connect_args=arguments)
        except ImportError as error:
            package = '".[postgres]"' if error.name == "psycopg" else error.name
            raise RunError(
                f"{self.label}: its driver is not installed. Install it with: pip install {package}"
            ) from None
        except sa.exc.NoSuchModuleError:
            problem = f"names the database kind {self.backend}, for which no SQLAlchemy dialect is installed."
            raise self.environment.error(problem) from None
        except (sa.exc.ArgumentError, ValueError):
            raise self._not_a_url() from None

    @contextmanager
    def connect(self) -> Iterator[sa.Connection]:
        """Give a connection that cannot write. Closing it rolls back: nothing is ever committed."""
        engine = self._engine()
        try:
            connection = engine.connect()
        except Exception as error:  # drivers raise their own kinds
            raise self.unreachable(getattr(error, "orig", error)) from None
        with connection:
            try:
                for statement in SETUP.get(self.backend, ()):
                    connection.exec_driver_sql(statement)
                if self.backend == "duckdb":  # the files that a query names start from the config's folder too
                    folder = str(self.folder.absolute()).replace("'", "''")
                    connection.exec_driver_sql(f"SET file_search_path = '{folder}'")
                yield connection
            except sa.exc.DBAPIError as error:
                seems_outage = isinstance(error, sa.exc.OperationalError)
                raise self.failure(error.orig or error, seems_outage, error.connection_invalidated) from None

    def unreachable(self, error: BaseException) -> RunError:
        return RunError(f"{self.label}: cannot connect: {cause(error, self.environment.given)}")

    def failure(self, error: BaseException, seems_outage: bool, is_cut_off: bool = False) -> CostevalError:
        """Return the error for a query that failed. `seems_outage` decides where the driver gives no code."""
        outage = is_outage(error, self.backend)
        kind = RunError if is_cut_off or (seems_outage if outage is None else outage) else DataError
        return kind(f"{self.label} failed: {cause(error, self.environment.given)}")
