"""A config as it was written: mappings, lists and text, where every piece of text knows its file and line.

Scalars stay text, so that `NO` and `010` are what they look like; each field reads its own type later.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from numbers import Number
from pathlib import Path
from typing import Any, TypeVar, cast

from costeval.errors import ConfigError, printable

MOST_DEPTH = 32
MOST_NODES = 100_000

Keys = tuple[str | int, ...]
"""The way from the top of a config to one of its values: the keys of mappings, and the indexes of lists."""
Tree = dict[str, Any]
"""A config as it was written: mappings, lists and text, to any depth."""
Key = TypeVar("Key", bound=str)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Spot:
    """Where something was written."""

    file: str
    folder: Path
    """The folder that its relative paths start from."""
    line: int | None = None

    def error(self, problem: str, keys: Iterable[str | int] = ()) -> ConfigError:
        """Return an error such as "job.yaml, line 3: `models[0].column` has no value"."""
        where = f"{self.file}, line {self.line}" if self.line else self.file
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{printable(key, 80)}" for key in keys).lstrip(".")
        if not path:
            return ConfigError(f"{where}: {problem}")
        return ConfigError(f"{where}: `{path}` {problem}")


class Text(str):
    """A key or a scalar of a config, which knows where it was written."""

    spot: Spot
    bare: bool
    """Whether it was written without quotes."""

    @classmethod
    def at(cls, text: str, spot: Spot, bare: bool = False) -> "Text":
        made = cls(text)
        made.spot, made.bare = spot, bare
        return made


def check_limits(spot: Spot, depth: int, nodes: int) -> None:
    """Refuse a config that has grown too deep or too large."""
    if depth > MOST_DEPTH:
        raise spot.error(f"is nested more than {MOST_DEPTH} levels deep, the limit for a config.")
    if nodes > MOST_NODES:
        raise spot.error(f"has more than {MOST_NODES:,} nodes with its aliases expanded, the limit for a config.")


def from_python(given: Mapping[str, object], spot: Spot) -> Tree:
    """Return a dict from a program as if it had been typed, with all its scalars as text."""
    nodes = 0

    def convert(value: object, depth: int) -> object:
        nonlocal nodes
        nodes += 1
        check_limits(spot, depth, nodes)
        if isinstance(value, Mapping):
            return {Text.at(str(key), spot): convert(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [convert(item, depth + 1) for item in value]
        if value is None:
            return None
        if isinstance(value, bool):
            return Text.at(str(value).lower(), spot)
        if isinstance(value, str | os.PathLike | Number | date):
            return Text.at(str(value), spot)
        raise spot.error(
            f"holds a {type(value).__name__}. Use text, numbers, lists and dicts; a DataFrame goes in `data=`."
        )

    return cast(Tree, convert(given, 0))


def merge(base: Mapping[Key, object], top: Mapping[Key, object]) -> dict[Key, object]:
    """Return `top` laid over `base`. Mappings merge, key by key, and anything else is replaced."""
    top_keys = {key: key for key in top}  # a key of `top` equals that of `base`, but has the later spot
    merged = {top_keys.get(key, key): value for key, value in base.items()}
    for key, value in top.items():
        below = base.get(key)
        merged[key] = merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged


def without_nulls(tree: Value) -> Value:
    """Return the tree without the keys whose value is null, at any depth."""
    if isinstance(tree, dict):
        return cast(Value, {key: without_nulls(value) for key, value in tree.items() if value is not None})
    if isinstance(tree, list):
        return cast(Value, [without_nulls(item) for item in tree])
    return tree


def locate(tree: object, keys: Iterable[str | int], fallback: Spot) -> tuple[Spot, Keys]:
    """Return the spot of the last of these keys that was really written, and the keys that lead to it."""
    spot = fallback
    found: list[str | int] = []
    for key in keys:
        if isinstance(tree, dict) and key in tree:
            spot = next(written for written in tree if written == key).spot
            tree = tree[key]
        elif isinstance(tree, list) and isinstance(key, int) and key < len(tree):
            tree = tree[key]
            first_text = next(iter(tree), None) if isinstance(tree, dict) else tree
            spot = getattr(first_text, "spot", spot)
        else:
            continue
        found.append(key)
    return spot, tuple(found)
