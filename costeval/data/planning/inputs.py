"""The record of what a run read, with a digest of each input."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Literal

from typing_extensions import TypedDict

from costeval.data.model.row_counts import RowCounts
from costeval.data.planning.catalog import Catalog
from costeval.data.read.files import File
from costeval.data.read.frame import Frame
from costeval.errors import DataError
from costeval.redaction import mask_urls
from costeval.workers import Workers


class Input(TypedDict):
    """A file, query or DataFrame that the run read."""

    role: str
    """Its place in the config, such as data.source."""
    kind: Literal["file", "query", "frame"]
    label: str
    query: str | None
    sha256: str
    """Of a file's bytes, of the rows that a query returned, or of a DataFrame's columns in use."""
    size: int | None
    """In bytes."""
    rows: int | None
    ignored: list[str]
    """Lines at the end that were not taken as rows."""


@contextmanager
def digests(catalog: Catalog, cluster: Workers | None) -> Iterator[Any]:
    """Hashes the files while the run goes on, and gives a future of their digests."""
    files, stop = list(catalog.stamps), threading.Event()

    def work() -> dict[File, str]:
        found = cluster.map(File.sha256, files) if cluster else (file.sha256(stop) for file in files)
        return dict(zip(files, found, strict=True))

    pool = ThreadPoolExecutor(1, "costeval-digest")
    try:
        yield pool.submit(work)
    finally:
        stop.set()
        pool.shutdown(wait=cluster is None)


def refuse_changed(catalog: Catalog) -> None:
    for file, stamp in catalog.stamps.items():
        if file.stamp() != stamp:
            raise DataError(
                f"{file.label}: changed while it was being read.\nRun again when it has been written in full."
            )


def record(catalog: Catalog, counts: RowCounts, sha256: dict[File, str]) -> list[Input]:
    inputs: list[Input] = []
    for source in catalog.sources:
        for number, (reader, layout) in enumerate(source.files, source.first_file):
            count = counts.files.get(number)
            entry = Input(
                role=source.role, kind="file", label=reader.label, query=None, sha256="", size=None,
                rows=count.rows if count else 0, ignored=list(count.ignored if count else ()),
            )  # fmt: skip
            if reader.file:
                entry |= {"sha256": sha256[reader.file], "size": catalog.stamps[reader.file][0]}
            elif isinstance(reader, Frame):
                entry |= {"kind": "frame", "sha256": reader.sha256(list(layout.wanted(source.recipe.names)))}
            else:
                entry |= {"kind": "query", "query": mask_urls(source.settings.query or ""), "sha256": reader.sha256}  # type: ignore[attr-defined]
            inputs.append(entry)
    if file := catalog.schema_file:
        size = catalog.stamps[file][0]
        inputs.append(
            Input(
                role="data.schema",
                kind="file",
                label=file.label,
                query=None,
                sha256=sha256[file],
                size=size,
                rows=None,
                ignored=[],
            )
        )
    return inputs
