"""`costeval init`: a commented config for a table."""

import json
import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from costeval.config.load import load
from costeval.data.model.scratch import Scratch
from costeval.data.read.files import is_url
from costeval.data.read.open_readers import open_readers
from costeval.errors import ConfigError, DataError, listing
from costeval.redaction import mask_url
from costeval.starter.guess import guess

_READING = {"format", "sheet", "encoding", "delimiter"}


def _value(given: str | list[str]) -> str:
    """As YAML on one line, in which a name stays that name."""
    if isinstance(given, list):
        return f"[{', '.join(map(_value, given))}]"
    is_plain = re.fullmatch(r"[\w./]([\w ./-]*\w)?", given) and given.lower() != "null"
    escaped = (char if char.isprintable() else f"\\U{ord(char):08x}" for char in json.dumps(given, ensure_ascii=False))
    return given if is_plain else "".join(escaped)


def write_starter(data: str, out: Path | None = None, overrides: Sequence[str] = ()) -> Path:
    """By default into the working folder, named after the data."""
    stem = re.sub(r"[^\w -]", "", Path(data.partition("?")[0]).name.partition(".")[0]).strip()
    out = out or Path(f"{stem or 'project'}.yaml")
    taken = ConfigError(f"{out} exists already, and init never overwrites a file. Name another with --out.")
    if os.path.lexists(out):
        raise taken
    config = load({"data": {"source": data, "actual": "actual"}, "models": "model"}, overrides)
    options = config.settings.data.source.model_dump(include=_READING, exclude_unset=True)
    if len(options) < len(overrides):
        raise ConfigError(
            f"init's --set takes data.source.KEY=VALUE, where KEY is {listing(sorted(_READING), last='or')}."
        )
    with Scratch() as scratch:
        try:
            readers = open_readers(config.settings.data.source, config, ("data", "source"), (), scratch, {})
            guesses = guess(readers[0])
        except DataError as error:
            named = next((key for key in _READING if f"`{key}" in str(error)), None)
            raise DataError(f"{error}\nHere, add --set data.source.{named}=VALUE." if named else str(error)) from None
    is_fixed = is_url(data) or Path(data).is_absolute() or data.startswith(("${", "~"))
    source = mask_url(data) if is_fixed else Path(os.path.relpath(data, out.resolve().parent)).as_posix()
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters["value"] = _value
    template = files("costeval.starter").joinpath("starter.yaml.j2").read_text("utf-8")
    text = environment.from_string(template).render(g=guesses, source=source, options=options)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise taken from None
    return out
