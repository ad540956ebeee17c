"""Opening the right reader for each of a source's files."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from costeval.config.document import Keys
from costeval.config.load import FRAME, Config
from costeval.config.sources import Source
from costeval.data.model.scratch import Scratch
from costeval.data.read import finding
from costeval.data.read.environment import Environment
from costeval.data.read.file_formats import Format, format_of, is_packed
from costeval.data.read.files import File, Stamp, is_url
from costeval.data.read.frame import Frames
from costeval.data.read.path_columns import with_path_columns
from costeval.data.read.reader import Reader
from costeval.data.read.stores import is_web

Stamps = dict[File, Stamp]


def open_readers(
    source: Source,
    config: Config,
    keys: Keys,
    wanted: Collection[str],
    scratch: Scratch,
    stamps: Stamps,
    frames: Frames | None = None,
    on_cluster: bool = False,
) -> list[Reader]:
    """Return a reader for each table of a source. `wanted` holds the normalised names by which a header is known.

    Each file is stamped before it is first read, so that a change during the run can be seen.
    """
    environment = Environment(partial(config.error, keys))
    folder = config.folder / (source.folder or "")
    if source.frame or source.path == FRAME:
        return [(frames or Frames(None, scratch)).reader(source.frame)]
    if source.path is None:
        from costeval.data.read.database import Database

        return [Database(source, folder, environment, scratch)]
    found = finding.search(source.path, folder, environment)
    readers: list[Reader] = []
    for member in found.members:
        file, kind = member.file, format_of(member.file, source)
        workers_open_it = on_cluster and kind == "parquet" and not is_web(file.location)
        if file in stamps:
            file = replace(file, fetched=stamps[file].fetched)
        elif is_url(file.location) and not workers_open_it:
            file = file.fetch(scratch)
        size = stamps.setdefault(file, file.stamp()).size
        if kind not in ("text", "jsonl") and is_packed(file):
            file = file.unpack(scratch)
        tables = _open_file(file, kind, size, source, environment, wanted)
        readers += [with_path_columns(reader, member) for reader in tables]
    readers[0].skipped = found.skipped
    return readers


def _open_file(
    file: File, kind: Format, size: int, source: Source, environment: Environment, wanted: Collection[str]
) -> list[Reader]:
    """Return the readers of one file. Each format's libraries are imported only when it is met."""
    match kind:
        case "text":
            from costeval.data.read.delimited import Delimited

            return [Delimited(file, size, source, wanted)]
        case "jsonl":
            from costeval.data.read.json_lines import JsonLines

            return [JsonLines(file, source)]
        case "parquet":
            from costeval.data.read.parquet import Parquet

            return [Parquet(file)]
        case "feather":
            from costeval.data.read.feather import Feather

            return [Feather(file)]
        case "workbook":
            from costeval.data.read.workbook import open_sheets

            return open_sheets(file, [environment.expand(name) for name in source.sheet], source.skip_footer, wanted)
