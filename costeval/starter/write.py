"""`costeval init`: a commented config for a table, or for a forecast hub's folder."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from costeval.analysis.config_text import in_yaml
from costeval.config.load import Config, load
from costeval.data.model.scratch import Scratch
from costeval.data.read.files import is_url
from costeval.data.read.open_readers import open_readers
from costeval.errors import ConfigError, DataError, listing, printable
from costeval.redaction import mask_url
from costeval.starter.draft import Draft, Setting
from costeval.starter.guess import guess
from costeval.starter.hub import guess_hub, is_hub
from costeval.starter.sample import MOST_CELLS, Sample, read_sample, stacked

_READING = ("delimiter", "encoding", "format", "sheet")
_MOST_FILES_READ = 40


def write_starter(data: str, out: Path | None = None, overrides: Sequence[str] = ()) -> Path:
    """Write the config and return its path, which by default is in the working folder and named after the data."""
    stem = re.sub(r"[^\w -]", "", Path(data.partition("?")[0]).name.partition(".")[0]).strip()
    out = out or Path(f"{stem or 'project'}.yaml")
    taken = ConfigError(f"{out} exists already, and init never overwrites a file. Name another with --out.")
    if os.path.lexists(out):
        raise taken
    options = _config_for(data, overrides).settings.data.source.model_dump(include=set(_READING), exclude_unset=True)
    if len(options) < len(overrides):
        raise ConfigError(f"init's --set takes data.source.KEY=VALUE, where KEY is {listing(_READING, last='or')}.")
    is_fixed = is_url(data) or Path(data).is_absolute() or data.startswith(("${", "~"))
    path = mask_url(data) if is_fixed else Path(os.path.relpath(data, out.resolve().parent)).as_posix()
    if not is_url(data) and is_hub(Path(data)):
        draft = guess_hub(Path(data), path, lambda file, cells: _sample_of(str(file), overrides, cells))
    else:
        draft = guess(_sample_of(data, overrides))
        draft.source["path"] = path
    draft.source |= options
    text = _render(draft)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise taken from None
    return out


def _config_for(data: str, overrides: Sequence[str]) -> Config:
    return load({"data": {"source": data, "actual": "actual"}, "models": "model"}, overrides)


def _sample_of(data: str, overrides: Sequence[str], cells: int = MOST_CELLS) -> Sample:
    """Return the top of a file, or of several files spread over a folder or a pattern."""
    config = _config_for(data, overrides)
    with Scratch() as scratch:
        try:
            readers = open_readers(config.settings.data.source, config, ("data", "source"), (), scratch, {})
            readers = [reader for reader in readers if reader.estimate] or readers[:1]
            readers = readers[:: len(readers) // _MOST_FILES_READ + 1]
            return stacked(readers[0].label, [read_sample(reader, cells // len(readers)) for reader in readers])
        except DataError as error:
            named = next((key for key in _READING if f"`{key}" in str(error)), None)
            raise DataError(f"{error}\nHere, add --set data.source.{named}=VALUE." if named else str(error)) from None


def _as_yaml(setting: Setting) -> str:
    """Return a setting as YAML on one line."""
    if isinstance(setting, dict):
        return "{" + ", ".join(f"{in_yaml(key)}: {_as_yaml(value)}" for key, value in setting.items()) + "}"
    if isinstance(setting, list):
        return f"[{', '.join(map(in_yaml, setting))}]"
    return in_yaml(setting)


def _render(draft: Draft) -> str:
    source = dict(draft.source)
    if draft.columns:
        source["columns"] = draft.columns
    if draft.source_where:
        source["where"] = " and ".join(draft.source_where)
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {
        "yaml": _as_yaml,
        "printable": printable,
        "listing": lambda items: printable(listing(items, 6)),
    }
    template = files("costeval.starter").joinpath("starter.yaml.j2").read_text("utf-8")
    return environment.from_string(template).render(draft=draft, source=source)
