"""A run folder, opened for reading."""

import os
from collections.abc import Hashable
from dataclasses import replace
from datetime import date
from functools import cache, cached_property
from pathlib import Path
from typing import Self, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from costeval.analysis.results import FORMAT, Results
from costeval.config.load import Config, load
from costeval.errors import ConfigError, DataError, printable
from costeval.report.exports import CSV_FILES
from costeval.runs.store.checksums import SUMS, digest_of, is_plain_file
from costeval.runs.store.manifest import Manifest
from costeval.runs.store.run_id import RunId, is_run_id, run_ids_in

RESULTS, MANIFEST, CONFIG = "results.json", "manifest.json", "config.yaml"
REPORT, WORKBOOK, LEDGER, WORKPAPER = "report.html", "results.xlsx", "ledger.parquet", "workpaper.xlsx"
LATEST, LATEST_TEXT = "latest", "latest.txt"
ALWAYS = (RESULTS, MANIFEST, CONFIG, SUMS)
OUTPUTS = {"html": [REPORT], "csv": [*CSV_FILES], "xlsx": [WORKBOOK], "ledger": [LEDGER], "workpaper": [WORKPAPER]}

Shape = TypeVar("Shape")
_adapter = cache(TypeAdapter)


class _NewerFormat(DataError):
    """Not a damaged run, but one that this version cannot judge."""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def at(cls, path: Path) -> Self:
        """Open a run folder. A project's folder, and its `latest` or `latest.txt`, stand for its newest run."""
        if any((path / name).exists() for name in (MANIFEST, RESULTS, SUMS)):
            return cls(path.resolve())
        project = path.parent if path.name in (LATEST, LATEST_TEXT) else path
        if run_ids := run_ids_in(project):
            return cls(project.resolve() / run_ids[0])
        if (path / LATEST / MANIFEST).exists():
            return cls((path / LATEST).resolve())
        problem = "is not a run folder" if path.exists() else "no such folder"
        raise DataError(f"{path}: {problem}. Give one such as reports/NAME/latest.")

    def file(self, name: str) -> Path:
        """Return the path of one of the run's files, which must not be a link."""
        if not is_plain_file(path := self.folder / name):
            raise DataError(f"{path}: is absent, or not a plain file.")
        return path

    def refuse_newer(self) -> None:
        """Refuse a run of a later format. Other damage is left for the checksums to find."""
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

    @cached_property
    def digest(self) -> str:
        """Return the SHA-256 of SHA256SUMS, which stands for every file."""
        return digest_of(self.file(SUMS))

    @property
    def id(self) -> RunId:
        """Return the name that the folder was given when it was written."""
        if not is_run_id(name := self.manifest["run"]):
            raise DataError(f"{self.folder / MANIFEST}: is damaged: `run` is not the name of a run.")
        return RunId(name)

    @property
    def resolved(self) -> str:
        """Return the text of the config, as it was after `extends` and `--set`."""
        return self.file(CONFIG).read_bytes().decode(errors="replace")

    @property
    def as_of(self) -> date:
        try:
            return date.fromisoformat(self.manifest["as_of"])
        except ValueError:
            raise DataError(f"{self.folder / MANIFEST}: is damaged: `as_of` is not a date.") from None

    @property
    def homes(self) -> list[Path]:
        """Return where the config's folder may be now: where it was, and where it was relative to the run."""
        where = self.manifest["config_folder"]
        paths = [self.folder / path for path in (where["absolute"], where["from_run"]) if path and "\0" not in path]
        return list(dict.fromkeys(Path(os.path.normpath(path)) for path in paths))

    def config(self, home: Path | None = None) -> Config:
        """Return the run's config, with its relative paths starting from `home`."""
        return replace(self._config, spot=replace(self._config.spot, folder=home)) if home else self._config

    @cached_property
    def _config(self) -> Config:
        try:
            return load(self.file(CONFIG), name=self.manifest["project"])
        except ConfigError as error:
            raise DataError(str(error)) from None

    def _read(self, name: str, shape: type[Shape]) -> Shape:
        try:
            return _adapter(cast(Hashable, shape)).validate_json(self.file(name).read_bytes(), strict=True)
        except ValidationError as invalid:
            errors = invalid.errors()
        for found in (error["input"] for error in errors if error["loc"] == ("format",)):
            if isinstance(found, int) and found > FORMAT:
                raise _NewerFormat(
                    f"{self.folder / name}: has format {found}, and this costeval reads up to format {FORMAT}.\n"
                    "Open it with the version that wrote it, or a later one."
                )
        problem = errors[0]["msg"]
        if where := printable("/".join(map(str, errors[0]["loc"])), 100):
            problem = f"{where}: {problem}"
        raise DataError(f"{self.folder / name}: is damaged: {problem}.")
