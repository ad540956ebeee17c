"""The record of what a run read, with a digest of each input."""

import threading
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from costeval.data.model.line_count import LineCount
from costeval.data.model.row_counts import FileCount, RowCounts
from costeval.data.planning.catalog import Catalog
from costeval.data.planning.open_source import OpenSource
from costeval.data.read.database import Database
from costeval.data.read.files import File
from costeval.data.read.frame import PythonTable
from costeval.data.read.patterns import Skipped
from costeval.data.read.reader import Reader
from costeval.errors import DataError
from costeval.redaction import mask_urls
from costeval.workers import Workers


class Lines(TypedDict):
    """What each line of a text file, or each row of a sheet, was taken for."""

    titles: int
    header: int
    rows: int
    """The lines that the rows take up, which outnumber them if a quoted field runs over several."""
    blanks: int
    notes: int


class Input(TypedDict):
    """A file, query or DataFrame that the run read."""

    role: str
    """Its place in the config, such as data.source."""
    kind: Literal["file", "query", "frame"]
    label: str
    query: str | None
    sha256: str
    """The digest of a file's bytes, of the rows that a query returned, or of a DataFrame's columns in use."""
    size: int | None
    """A file's size in bytes."""
    rows: int | None
    ignored: list[str]
    """The lines at the end that were not taken as rows."""
    left_out: NotRequired[int]
    """The rows that the source's own `where` left out."""
    lines: NotRequired[Lines]
    sheets: NotRequired[list[str]]
    """The sheets of a workbook that were read."""
    skipped: NotRequired[list[Skipped]]
    """What the source's wildcards passed over. Its first file holds the list."""


class Digests:
    """The digests of a run's files, each taken where the file is read."""

    def __init__(self, catalog: Catalog, cluster: Workers | None, pool: ThreadPoolExecutor) -> None:
        self.catalog, self.cluster, self.stop = catalog, cluster, threading.Event()
        # Which files a cluster reads is known only when it has read them. Otherwise they are hashed alongside the run.
        self._early = None if cluster else pool.submit(self._hash_here, list(catalog.stamps))

    def _hash_here(self, files: list[File]) -> dict[File, str]:
        return {file: file.sha256(self.stop) for file in files}

    def result(self) -> dict[File, str]:
        if self._early:
            return self._early.result()
        assert self.cluster is not None
        sent = [reader.file for reader in self.catalog.readers if reader.file and reader.is_read_by_cluster]
        found = dict(zip(sent, self.cluster.map(File.sha256, sent), strict=True))
        return found | self._hash_here([file for file in self.catalog.stamps if file not in found])


@contextmanager
def digests(catalog: Catalog, cluster: Workers | None) -> Iterator[Digests]:
    """Give the digests of the catalog's files, and stop working on them when the run ends."""
    with ThreadPoolExecutor(1, "costeval-digest") as pool:
        pending = Digests(catalog, cluster, pool)
        try:
            yield pending
        finally:
            pending.stop.set()


def refuse_changed(catalog: Catalog) -> None:
    """Raise if a file has been written since it was opened."""
    for file, stamp in catalog.stamps.items():
        if file.stamp() != stamp:
            raise DataError(
                f"{file.label}: changed while it was being read.\nRun again when it has been written in full."
            )


def record(catalog: Catalog, counts: RowCounts, sha256: Mapping[File, str]) -> list[Input]:
    """Return an entry for each file, query and frame. The stacked sheets of a workbook share one."""

    def of_file(role: str, file: File) -> Input:
        return _entry(role, "file", file.label, sha256[file]) | {"size": catalog.stamps[file].size}

    inputs: list[Input] = []
    for source in catalog.sources:
        numbered = enumerate((reader for reader, _ in source.files), source.first_file)
        for file, group in groupby(numbered, key=lambda pair: pair[1].file):
            readers = dict(group)
            entry = of_file(source.role, file) if file else _without_file(source)
            inputs.append(_counted(entry, readers, counts))
    if catalog.schema_file:
        inputs.append(of_file("data.schema", catalog.schema_file))
    return inputs


def _entry(role: str, kind: Literal["file", "query", "frame"], label: str, sha256: str) -> Input:
    return Input(role=role, kind=kind, label=label, query=None, sha256=sha256, size=None, rows=None, ignored=[])


def _without_file(source: OpenSource) -> Input:
    reader, layout = source.files[0]
    if isinstance(reader, PythonTable):
        return _entry(source.role, "frame", reader.label, reader.sha256(list(layout.wanted(source.definitions.names))))
    assert isinstance(reader, Database)
    return _entry(source.role, "query", reader.label, reader.sha256) | {"query": mask_urls(source.settings.query or "")}


def _counted(entry: Input, readers: Mapping[int, Reader], counts: RowCounts) -> Input:
    """Return the entry with what was counted in its tables, whose readers are given by their numbers."""
    counted = [counts.files.get(number, FileCount(0)) for number in readers]
    entry["rows"] = sum(count.rows for count in counted)
    entry["ignored"] = [note for count in counted for note in count.ignored]
    if left_out := sum(count.filtered for count in counted):
        entry["left_out"] = left_out
    lines = sum((count.lines for count in counted), LineCount())
    if lines.total:
        entry["lines"] = Lines(
            titles=lines.titles, header=lines.header, rows=lines.rows, blanks=lines.blanks, notes=lines.notes
        )
    if sheets := [reader.sheet for reader in readers.values() if reader.sheet]:
        entry["sheets"] = sheets
    if skipped := [passed for reader in readers.values() for passed in reader.skipped]:
        entry["skipped"] = skipped
    return entry
