"""Opening the right reader for each of a source's files."""

from collections.abc import Collection
from functools import partial

from costeval.config.document import Keys
from costeval.config.load import FRAME, Config
from costeval.config.sources import Source
from costeval.data.model.scratch import Scratch
from costeval.data.read import files
from costeval.data.read.environment import Environment
from costeval.data.read.reader import Reader
from costeval.errors import DataError

_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".parq": "parquet"} | dict.fromkeys(
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"
)
Stamps = dict[files.File, tuple[int, str]]


def open_readers(
    source: Source, config: Config, keys: Keys, wanted: Collection[str], scratch: Scratch, stamps: Stamps
) -> list[Reader]:
    """Each file is stamped before it is first read, so that a change during the run can be seen."""
    environment = Environment(partial(config.error, keys))
    folder = config.folder / (source.folder or "")
    if source.path is None:
        from costeval.data.read.database import Database

        return [Database(source, folder, environment, scratch)]
    if source.path == FRAME:
        raise DataError("The rows came from a DataFrame, which is not here. Pass it as `data=`.")
    readers: list[Reader] = []
    for file in files.find(source.path, folder, environment):
        size = stamps.setdefault(file, file.stamp())[0]
        kind = source.format or _FORMATS.get("".join(file.suffixes[-1:]), "csv")
        if kind == "parquet":
            from costeval.data.read.parquet import Parquet

            readers.append(Parquet(file))
        elif kind in ("csv", "tsv"):
            from costeval.data.read.delimited import Delimited

            readers.append(Delimited(file, size, source, wanted))
        else:
            from costeval.data.read.workbook import Workbook

            readers.append(
                Workbook(file, source, environment.expand(source.sheet[0]) if source.sheet else None, wanted)
            )
    return readers
