"""From a file or a dict, through `extends` and `--set`, to checked settings."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from costeval.config import consistency, document, strict_yaml
from costeval.config.document import Keys, Spot, Text, Tree
from costeval.config.messages import validated
from costeval.config.settings import Settings
from costeval.errors import ConfigError, printable
from costeval.redaction import conceal, conceal_url, mask_url, mask_urls, mask_whole_url, redact

FRAME = "<DataFrame>"
"""Stands in `data.source.path` when the rows come from Python."""
MOST_FILES = 32


@dataclass(frozen=True)
class Config:
    settings: Settings
    tree: Tree
    """What was written, merged, with relative paths starting from `folder`."""
    spot: Spot
    files: tuple[tuple[Path, str], ...] = ()
    """The config and those it extends, each with its SHA-256."""
    overrides: tuple[str, ...] = ()
    """The `--set` arguments, without secrets."""
    default_name: str = "evaluation"

    @property
    def folder(self) -> Path:
        return self.spot.folder

    @property
    def name(self) -> str:
        return self.settings.name or self.default_name

    @property
    def path(self) -> Path | None:
        return self.files[0][0] if self.files else None

    @property
    def names_itself(self) -> bool:
        """Return whether it has a `name` of its own. One from `extends` is not, since every heir would have it."""
        return "name" in self.tree and self.tree["name"].spot.file in (self.spot.file, "--set")

    def error(self, keys: Keys, problem: str) -> ConfigError:
        spot, found = document.locate(self.tree, keys, self.spot)
        return spot.error(problem, found)

    def resolved(self) -> str:
        """Return the whole config as YAML that can be run again, without secrets."""
        masks = {"source": mask_url, "history": mask_url, "query": mask_urls, "columns": str, "where": str}
        tree = _masked(self.tree, masks)
        if "notify" in tree:
            tree["notify"] = _masked(tree["notify"], {"to": mask_whole_url})
        return strict_yaml.dump(tree)


def load(
    given: str | os.PathLike[str] | Mapping[str, object],
    overrides: Sequence[str] = (),
    *,
    with_frame: bool = False,
    folder: Path | None = None,
    name: str | None = None,
) -> Config:
    """Return the checked config. `with_frame` says that a table from Python takes the place of `data.source`.

    For a config that has been moved, `folder` is where relative paths start from, and `name` is its old stem.
    """
    files: list[tuple[Path, str]] = []
    tree, spot = _merged(given, overrides, files)
    tree = _masked(tree, dict.fromkeys(("title", "about", "basis"), mask_urls))
    if with_frame and isinstance(data := tree.setdefault(Text.at("data", spot), {}), dict):
        source = data.get("source")
        kept = (
            "decimal",
            "date_format",
            "missing_values",
            "rename",
            "unpivot",
            "columns",
            "where",
            "number_rows",
            "totals",
        )
        options = {key: value for key, value in source.items() if key in kept} if isinstance(source, dict) else {}
        data[Text.at("source", spot)] = {Text.at("path", spot): Text.at(FRAME, spot), **options}
    _rebase(tree, spot.folder)
    spot = Spot(spot.file, folder or spot.folder)
    name = name or (files[0][0].stem if files else Config.default_name)
    shown = tuple(map(_without_secrets, overrides))
    config = Config(validated(Settings, tree, spot), tree, spot, tuple(files), shown, name)
    for keys, problem in consistency.problems(config.settings):
        raise config.error(keys, problem)
    if not consistency.is_folder_name(config.name):
        raise spot.error("has a file name that cannot be a folder's. Give the project a `name`.")
    return config


def merged_tree(given: str | os.PathLike[str], overrides: Sequence[str] = ()) -> Tree:
    """Return what a config says after `extends` and `--set`, unchecked."""
    return _merged(given, overrides, [])[0]


def _merged(
    given: str | os.PathLike[str] | Mapping[str, object], overrides: Sequence[str], files: list[tuple[Path, str]]
) -> tuple[Tree, Spot]:
    if isinstance(given, Mapping):
        spot = Spot("config", Path.cwd())
        tree = document.from_python(given, spot)
    else:
        spot = Spot(os.fspath(given), Path(given).absolute().parent)
        tree = _read(Path(given), spot.file, files)
    tree = _extended(tree, files)
    for override in overrides:
        tree = _overridden(tree, override)
    if "extends" in tree:
        raise ConfigError("--set cannot change `extends`. Write a config that extends the other file.")
    _conceal_addresses(tree.get("notify"))
    return document.without_nulls(tree), spot


def _conceal_addresses(notify: object) -> None:
    """Keep the URLs under `notify` out of messages, wherever in that section they were put, and however cut short."""
    if isinstance(notify, dict | list):
        for inner in [*notify, *notify.values()] if isinstance(notify, dict) else notify:
            _conceal_addresses(inner)
    elif isinstance(notify, str) and re.search("[:/@]", notify):
        for spelling in (notify, printable(notify, 80)):
            conceal(spelling, mask_whole_url(notify))


def _without_secrets(override: str) -> str:
    """Return a `--set` argument as it may be shown."""
    if found := re.fullmatch(r"(\s*notify(?:\s*\.\s*to[\s.\d]*)?\s*[=: ]\s*)(.*)", override, re.DOTALL):
        return found[1] + (found[2] if found[2] in ("null", "~") else mask_whole_url(found[2]))
    return redact(override)


def _read(path: Path, label: str, files: list[tuple[Path, str]]) -> Tree:
    tree, content = strict_yaml.read_file(path, label)
    if not isinstance(tree, dict):
        problem = "is empty" if tree is None else "is not a mapping of `key: value`"
        raise ConfigError(f"{label}: {problem}. A config needs `data` and `models`; `costeval init DATA` writes one.")
    files.append((Path(os.path.abspath(path)), hashlib.sha256(content).hexdigest()))  # noqa: PTH100 (keeps links)
    return tree


def _extended(tree: Tree, files: list[tuple[Path, str]]) -> Tree:
    base = tree.get("extends")
    spot = document.locate(tree, ["extends"], Spot("config", Path()))[0]
    tree = {key: value for key, value in tree.items() if key != "extends"}
    if base is None:
        return tree
    if not isinstance(base, Text) or not base.strip() or "\0" in base:
        raise spot.error("must be the path of one config.", ["extends"])
    path = base.spot.folder / base
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        raise spot.error(f"names {base}, which does not exist.", ["extends"])
    if any(path.samefile(seen) for seen, _ in files):
        chain = " extends ".join([*(seen.name for seen, _ in files), path.name])
        raise spot.error(f"makes a loop: {chain}.", ["extends"])
    if len(files) >= MOST_FILES:
        raise spot.error(f"makes a chain of more than {MOST_FILES} configs, the limit.", ["extends"])
    label = os.path.normpath(Path(spot.file).parent / base)
    below = _extended(_read(path, label, files), files)
    _spell_out_source(below.get("data"), tree.get("data"))
    return document.merge(below, tree)


def _spell_out_source(base_data: object, top_data: object) -> None:
    """Write the base's source as a mapping if the config on top only adds options to it, so that the two merge."""
    if not (isinstance(base_data, dict) and isinstance(top_data, dict)):
        return
    path, options = base_data.get("source"), top_data.get("source")
    if isinstance(path, Text) and isinstance(options, dict) and not options.keys() & {"path", "url", "query", "frame"}:
        base_data["source"] = {Text.at("path", path.spot): path}


def _overridden(tree: Tree, override: str) -> Tree:
    spot = Spot("--set", Path.cwd())
    path, equals, text = override.partition("=")
    conceal_url(text)
    keys = [key.strip() for key in path.split(".")]
    if not equals or not all(keys) or len(keys) > document.MOST_DEPTH:
        raise spot.error(f'takes KEY=VALUE, such as data.source=new.csv, not "{_without_secrets(override)}".')
    # Only a list, a mapping or quotes need YAML; anything else is the text itself, even with a # or : in it.
    if re.fullmatch(r"""'[^']*'|"[^"]*"|[\[{].*""", text, re.DOTALL):
        value = strict_yaml.parse(text, spot)
    elif text in ("null", "~"):
        value = None
    else:
        value = Text.at(text, spot)

    def put(node: object, rest: list[str], parent: str) -> Any:
        if not rest:
            return value
        key = Text.at(rest[0], spot)
        if isinstance(node, list):
            if not (key.isascii() and key.isdigit() and len(key) < 9 and int(key) < len(node)):
                raise spot.error(f"has no item {key}: the list has {len(node)}, counted from 0.", [parent])
            return [put(item, rest[1:], parent) if index == int(key) else item for index, item in enumerate(node)]
        if not isinstance(node, dict):
            shorthand = {"source": "path", "models": "column"}.get(parent)
            node = {Text.at(shorthand, node.spot): node} if shorthand and isinstance(node, Text) else {}
        inner = put(node.get(key), rest[1:], key)
        return document.merge(node, {key: None}) | {key: inner} if len(rest) == 1 else node | {key: inner}

    return put(tree, keys, "")


def _holders(tree: Tree) -> Iterator[Tree]:
    """Yield each mapping that may have a `source`."""
    data = tree.get("data")
    for group in (data, data.get("join") if isinstance(data, dict) else None, tree.get("models")):
        yield from (holder for holder in (group if isinstance(group, list) else [group]) if isinstance(holder, dict))


def _is_relative(location: str) -> bool:
    """Return whether a path starts from a folder.

    Others must not take one on, or the same command from another working folder would seem another config.
    """
    location = re.sub(r"^(sqlite|duckdb)[+\w]*:///(file:)?", "", os.path.expandvars(location))
    return not ("://" in location or location.startswith("~") or Path(location).is_absolute())


def _rebase(tree: Tree, folder: Path) -> None:
    """Give each relative path that was written in another folder that folder, since it starts from there."""
    for holder in _holders(tree):
        if isinstance(schema := holder.get("schema"), Text) and (between := _steps_to(schema, folder)):
            holder["schema"] = Text.at(Path(between, schema).as_posix(), schema.spot)
        for key in ("source", "history"):
            if key in holder:
                holder[key] = _rebased(holder[key], folder)


def _rebased(source: object, folder: Path) -> object:
    mapping = {Text.at("path", source.spot): source} if isinstance(source, Text) else source
    if not isinstance(mapping, dict):
        return source
    location = mapping.get("path") or mapping.get("url")
    conceal_url(str(location))
    anchor = mapping.get("folder", location)
    if isinstance(anchor, Text) and _is_relative(anchor) and (between := _steps_to(anchor, folder)):
        start = Path(between, str(mapping.get("folder", ""))).as_posix()
        return mapping | {Text.at("folder", anchor.spot): Text.at(start, anchor.spot)}
    return source


def _steps_to(text: Text, folder: Path) -> str | None:
    """Return the way from a folder to the one in which some text was written, or None if they are the same."""
    start, end = os.path.realpath(folder), os.path.realpath(text.spot.folder)
    return None if start == end else os.path.relpath(end, start)


def _masked(tree: object, masks: dict[str, Callable[[str], str]], mask: Callable[[str], str] | None = None) -> Any:
    """Return the tree with the secrets out of the URLs under these keys. Elsewhere, a URL may be a label."""
    if isinstance(tree, dict):
        return {key: _masked(value, masks, masks.get(key, mask)) for key, value in tree.items()}
    if isinstance(tree, list):
        return [_masked(item, masks, mask) for item in tree]
    return Text.at(mask(tree), tree.spot, tree.bare) if mask and isinstance(tree, Text) else tree
