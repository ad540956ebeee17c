"""A run folder, opened for reading."""

import os
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from costeval.analysis.results import FORMAT, Results
from costeval.config.load import Config, load
from costeval.errors import ConfigError, DataError, printable
from costeval.report.exports import CSV_FILES
from costeval.runs.store.checksums import SUMS, is_plain_file
from costeval.runs.store.manifest import Manifest

RESULTS, MANIFEST, CONFIG, LATEST = "results.json", "manifest.json", "config.yaml", "latest"
REPORT, WORKBOOK, LEDGER = "report.html", "results.xlsx", "ledger.parquet"
ALWAYS = (RESULTS, MANIFEST, CONFIG, SUMS)
OUTPUTS = {"html": [REPORT], "csv": [*CSV_FILES], "xlsx": [WORKBOOK], "ledger": [LEDGER]}
_adapter = cache(TypeAdapter)


class _NewerFormat(DataError):
    """Not a damaged run, but one that this version cannot judge."""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def at(cls, path: Path) -> "Run":
        """A project's folder stands for its latest run."""
        for folder in (path, path / LATEST):
            if any((folder / name).exists() for name in (MANIFEST, RESULTS, SUMS)):
                return cls(folder.resolve())
        problem = "is not a run folder" if path.exists() else "no such folder"
        raise DataError(f"{path}: {problem}. Give one such as reports/NAME/latest.")

    def file(self, name: str) -> Path:
        if not is_plain_file(path := self.folder / name):
            raise DataError(f"{path}: is absent, or not a plain file.")
        return path

    def _read(self, name: str, shape: Any) -> Any:
        try:
            return _adapter(shape).validate_json(self.file(name).read_bytes(), strict=True)
        except ValidationError as invalid:
            errors = invalid.errors()
        for found in (error["input"] for error in errors if error["loc"] == ("format",)):
            if isinstance(found, int) and found > FORMAT:
                raise _NewerFormat(
                    f"{self.folder / name}: has format {found}, and this costeval reads up to format {FORMAT}.\n"
                    "Open it with the version that wrote it, or a later one."
                )
        where = printable("/".join(map(str, errors[0]["loc"])), 100)
        raise DataError(f"{self.folder / name}: is damaged: {where}{': ' * bool(where)}{errors[0]['msg']}.")

    def refuse_newer(self) -> None:
        """Other damage is left for the checksums to find."""
        for name in ("manifest", "results"):
            try:
                getattr(self, name)
            except DataError as error:
                if isinstance(error, _NewerFormat):
                    raise

    @cached_property
    def manifest(self) -> Manifest:
        return self._read(MANIFEST, Manifest)

    @cached_property
    def results(self) -> Results:
        return self._read(RESULTS, Results)

    @property
    def resolved(self) -> str:
        return self.file(CONFIG).read_bytes().decode(errors="replace")

    @property
    def as_of(self) -> date:
        try:
            return date.fromisoformat(self.manifest["as_of"])
        except ValueError:
            raise DataError(f"{self.folder / MANIFEST}: is damaged: `as_of` is not a date.") from None

    @property
    def homes(self) -> list[Path]:
        """Where the config's folder may be now."""
        where = self.manifest["config_folder"]
        paths = [self.folder / path for path in (where["absolute"], where["from_run"]) if path and "\0" not in path]
        return list(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))

    def config(self, home: Path | None = None) -> Config:
        try:
            return load(self.file(CONFIG), folder=home, name=self.manifest["project"])
        except ConfigError as error:
            raise DataError(str(error)) from None
