"""Telling a file's format, and naming the formats that are not read."""

from typing import Literal

from costeval.config.sources import Source
from costeval.data.read.files import File
from costeval.errors import DataError

Format = Literal["text", "jsonl", "parquet", "feather", "workbook"]

_NAMES: dict[Format, tuple[str, ...]] = {
    "text": ("csv", "tsv"),
    "jsonl": ("jsonl", "ndjson", "json"),
    "parquet": ("parquet", "pq", "parq"),
    "feather": ("feather", "arrow", "arrows", "ipc", "ftr"),
    "workbook": ("excel", "xlsx", "xlsm", "xlsb", "xls", "ods"),
}
_EXPORT = "Export the table as CSV or Parquet."
_UNPACK = "Unpack it, and name the table that it holds."
_QUERY = "Give the source a `url` and a `query` in place of `path`."
_NOT_READ: tuple[tuple[str, tuple[str, ...], tuple[bytes, ...], str], ...] = (
    # What it is called, its endings, how its bytes start, and the remedy.
    ("a Stata file", ("dta",), (b"<stata_dta>",), _EXPORT),
    ("a SAS file", ("sas7bdat", "xpt"), (b"HEADER RECORD*", bytes(12) + b"\xc2\xea\x81\x60"), _EXPORT),
    ("an SPSS file", ("sav", "zsav", "por"), (b"$FL2", b"$FL3"), _EXPORT),
    ("an RData or RDS file", ("rdata", "rda", "rds"), (b"RDX2\n", b"RDX3\n"), _EXPORT),
    ("a Python pickle", ("pkl", "pickle"), (b"\x80\x04\x95", b"\x80\x05\x95"), _EXPORT),
    ("a NumPy file", ("npy", "npz"), (b"\x93NUMPY",), _EXPORT),
    ("an HDF5 file", ("h5", "hdf5"), (b"\x89HDF",), _EXPORT),
    ("an ORC file", ("orc",), (), _EXPORT),
    ("an Avro file", ("avro",), (b"Obj\x01",), _EXPORT),
    ("a PDF document", ("pdf",), (b"%PDF-",), _EXPORT),
    ("a rar archive", ("rar",), (b"Rar!\x1a",), _UNPACK),
    ("a 7z archive", ("7z",), (b"7z\xbc\xaf",), _UNPACK),
    ("a tar archive", ("tar", "tgz"), (), _UNPACK),
    ("an SQLite database", ("sqlite", "sqlite3"), (b"SQLite format 3\0",), _QUERY),
    ("a DuckDB database", ("duckdb",), (), _QUERY),
)
_NOT_TEXT = (b"PAR1", b"ARROW1", b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd")


def format_of(file: File, source: Source) -> Format:
    """Return the format that the source states, or else the one that the file's ending does, before any packing."""
    endings = file.suffixes[:-1] if file.packing else file.suffixes
    name = source.format or "".join(endings[-1:]).removeprefix(".")
    for what, known, _, remedy in _NOT_READ:
        if name in known:
            raise _not_read(file, what, remedy)
    return next((kind for kind, names in _NAMES.items() if name in names), "text")


def refuse_binary(file: File, head: bytes) -> None:
    """Raise if the first bytes of a file that should be text show it to be something else."""
    for what, _, starts, remedy in _NOT_READ:
        if head.startswith(starts):
            raise _not_read(file, what, remedy)
    if head.startswith(_NOT_TEXT):
        raise DataError(f"{file.label}: is not text. Give the file its proper ending, or set `format`.")


def is_packed(file: File) -> bool:
    """Return whether a binary file is packed. Names such as x.parquet.gzip often tell only of the codec inside."""
    if not file.packing:
        return False
    with file.explained(), file.open() as stream:
        return not stream.read(6).startswith((b"PAR1", b"ARROW1"))


def _not_read(file: File, what: str, remedy: str) -> DataError:
    return DataError(f"{file.label}: is {what}, a format that costeval does not read.\n{remedy}")
