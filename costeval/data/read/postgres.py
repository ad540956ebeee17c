"""PostgreSQL's rows straight into Arrow, through ADBC.

The columns are made the same, byte for byte, as those that another driver's rows give. A query's digest then does not
depend on which driver read it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from costeval.arrays import floats, mask, whole
from costeval.data.read.connection import CONNECT_SECONDS, SETUP, Server
from costeval.data.read.objects import column_of, mixed
from costeval.errors import DataError

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Cursor

_TYPES = b"int2 int4 int8 float4 float8 numeric bool text varchar bpchar date timestamp timestamptz".split()
_DAYS = range((date.min - date(1970, 1, 1)).days, (date.max - date(1970, 1, 1)).days + 1)
_MICROSECONDS_IN_A_DAY = 86_400_000_000


@contextmanager
def arrow_rows(server: Server, query: str) -> Iterator[pa.RecordBatchReader | None]:
    """Give the query's rows, or None, without running it, if its server or one of its columns needs SQLAlchemy."""
    url = server.url
    lists_hosts = "host" in url.query or any(isinstance(value, tuple) for value in url.query.values())
    if url.drivername != "postgresql" or lists_hosts or not find_spec("adbc_driver_postgresql"):
        yield None
        return
    with _cursor(server) as cursor:
        query += "\n"  # the driver puts a bracket after it, which a last comment would swallow
        if all((field.metadata or {}).get(b"POSTGRESQL:type") in _TYPES for field in cursor.adbc_execute_schema(query)):
            cursor.execute(query)
            yield cursor.fetch_record_batch()
        else:
            yield None


@contextmanager
def _cursor(server: Server) -> Iterator["Cursor"]:
    from adbc_driver_postgresql import dbapi

    url = server.url
    settings = {"connect_timeout": CONNECT_SECONDS, **url.translate_connect_args(username="user", database="dbname")}
    quoted = {
        key: str(value).replace("\\", "\\\\").replace("'", "\\'") for key, value in {**settings, **url.query}.items()
    }
    try:
        connection = dbapi.connect(" ".join(f"{key}='{value}'" for key, value in quoted.items()))
    except dbapi.Error as error:
        raise server.unreachable(error) from None
    try:
        with connection, connection.cursor() as cursor:  # closing it rolls back
            for statement in SETUP["postgresql"]:
                cursor.execute(statement)
            yield cursor
    except (dbapi.Error, OSError, pa.ArrowException) as error:  # the last two come from the stream of rows
        raise server.failure(error, seems_outage=True) from None


def as_from_python(column: pa.ChunkedArray, name: str, label: str) -> pa.Array:
    """Return a column as `column_of` would make it from another driver's values."""
    values = whole(column)
    if values.null_count == len(values):
        return column_of([None] * len(values))
    nulls = mask(values.is_null()) if values.null_count else None
    if isinstance(values, pa.ExtensionArray):
        return _from_numeric(values.storage)
    if pa.types.is_temporal(values.type):
        return _from_times(values, name, label)
    if values.type == pa.float32():  # as it was typed
        values = values.cast(pa.string()).cast(pa.float64())
    if values.type == pa.string():
        return pa.concat_arrays([values])
    if values.type == pa.bool_():
        return pa.array(mask(values), mask=nulls)
    wide = pa.int64() if pa.types.is_integer(values.type) else pa.float64()
    return pa.array(values.cast(wide).fill_null(0).to_numpy(), mask=nulls)


def _from_numeric(texts: pa.Array) -> pa.Array:
    numbers = floats(texts.fill_null("0"))
    if (np.abs(numbers) >= 2**53).any():  # these may be long ids
        return column_of([text and Decimal(text) for text in texts.to_pylist()])
    nulls = mask(texts.is_null()) if texts.null_count else None
    return mixed(pa.array(numbers, mask=nulls), pa.nulls(len(texts), pa.string()))


def _from_times(values: pa.Array, name: str, label: str) -> pa.Array:
    is_date = values.type == pa.date32()
    for extreme in pc.min_max(values.view(pa.int32() if is_date else pa.int64())).as_py().values():
        if (extreme if is_date else extreme // _MICROSECONDS_IN_A_DAY) not in _DAYS:
            raise DataError(
                f'{label}: column "{name}" holds infinity, or a time outside the years 1 to 9999.\n'
                f"Bound it in the query, as with least({name}, '9999-12-31')."
            )
    if is_date:
        return pa.concat_arrays([values.cast(pa.string())])
    texts = pc.replace_substring(values.cast(pa.timestamp("us")).cast(pa.string()), ".000000", "")
    if values.type.tz:
        return pc.binary_join_element_wise(texts, "+00:00", "")
    return pc.replace_substring_regex(texts, " 00:00:00$", "")
