"""Reading and writing the YAML of a config. It allows no tags, no key twice, and no more than a config could need."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from costeval.config.document import MOST_DEPTH, Spot, Text, check_limits
from costeval.errors import ConfigError

MOST_BYTES = 1_000_000
_NULLS = ("~", "null", "Null", "NULL")
_MERGE_KEY = "<<"
_TEXT_TAG = "tag:yaml.org,2002:str"
_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SYNTAX_HINTS = {
    "```": "Remove the ``` lines of the code fence.",
    "\t": "Indent with spaces, not tabs.",
    "\u00a0": "Replace the no-break space with an ordinary one.",
    ": `": "Put quotes round a value that starts with a backtick.",
    "${": "Inside [ ] or { }, put quotes round a value that holds ${NAME}.",
    ": *": "Put quotes round a value that starts with *.",
}
"""The advice for a syntax error, by the text that is found near it."""


def read_file(path: Path, label: str) -> tuple[object, bytes]:
    """Return a YAML file's tree, and the bytes that it was made from. Errors call the file by its label."""
    spot = Spot(label, path.absolute().parent)
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, ValueError) as error:
        raise spot.error(f"cannot be read ({getattr(error, 'strerror', error)}). Check the path.") from None
    if len(content) > MOST_BYTES:
        raise spot.error("is larger than 1 MB, the limit for a config.")
    return parse(content, spot), content


def parse(content: bytes | str, spot: Spot) -> object:
    """Return the mapping, list or text that some YAML holds, or None if it is empty."""
    try:
        return _TreeBuilder(yaml.parse(content, _Loader), spot).document()
    except yaml.reader.ReaderError as error:
        raise spot.error(f"is not UTF-8 text ({error.reason}). Save it with the UTF-8 encoding.") from None
    except UnicodeError:
        raise spot.error("is not valid Unicode text.") from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # libyaml looks ahead, and has a limit of its own
            check_limits(spot, MOST_DEPTH + 1, 0)
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
        raise _syntax_error(error, text, spot) from None


def _syntax_error(error: yaml.MarkedYAMLError, text: str, spot: Spot) -> ConfigError:
    """Return the parser's error with its line and, if the text nearby shows a common slip, a hint."""
    mark = error.problem_mark or error.context_mark
    line = mark.line if mark else 0  # the parser counts lines from 0
    opening_line = error.context_mark.line if error.context_mark else line
    problem = f"is not valid YAML: {error.problem}"
    if error.context and opening_line != line:
        problem += f" {error.context} from line {opening_line + 1}"
    first_nearby = max(min(opening_line, line - 1), 0)
    nearby = "\n".join(text.splitlines()[first_nearby : line + 1])
    hint = next((f" {hint}" for sign, hint in _SYNTAX_HINTS.items() if sign in nearby), "")
    return replace(spot, line=line + 1).error(f"{problem}.{hint}")


class _Built(NamedTuple):
    """A value, with its size once its aliases are expanded."""

    value: object
    levels: int
    nodes: int


class _TreeBuilder:
    """Builds from the parser's events, so that a limit is met before the work that it guards against is done."""

    def __init__(self, events: Iterable[yaml.Event], spot: Spot) -> None:
        self.events, self.spot = iter(events), spot
        self.nodes = 0
        self.anchors: dict[str | None, _Built] = {}

    def document(self) -> object:
        """Return the one document that is not empty, or None if there is none."""
        found = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and (value := self._node(event, 1).value) != "":
                if found is not None:
                    raise self._spot_of(event).error("starts a second YAML document; a file holds one.")
                found = value
        return found

    def _spot_of(self, event: yaml.Event) -> Spot:
        if event.start_mark is None or self.spot.file == "--set":
            return replace(self.spot, line=None)
        return replace(self.spot, line=event.start_mark.line + 1)

    def _node(self, event: yaml.Event, depth: int) -> _Built:
        """Return the value that starts with this event, and take the rest of its events."""
        spot, nodes_before = self._spot_of(event), self.nodes
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor, spot, depth)
        assert isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent)
        self.nodes += 1
        check_limits(spot, depth - 1 if isinstance(event, yaml.ScalarEvent) else depth, self.nodes)
        if event.tag not in (None, "!", _TEXT_TAG):
            raise spot.error(f"has the tag {event.tag}, and tags are not allowed.")
        if isinstance(event, yaml.ScalarEvent):
            built = _Built(Text.at(event.value, spot, bare=not event.style and not event.tag), levels=0, nodes=1)
        else:
            items = []
            while not isinstance(inner := next(self.events), yaml.CollectionEndEvent):
                items.append(self._node(inner, depth + 1))
            values = [item.value for item in items]
            built = _Built(
                _mapping(values, spot) if isinstance(event, yaml.MappingStartEvent) else values,
                levels=1 + max((item.levels for item in items), default=0),
                nodes=self.nodes - nodes_before,
            )
        if event.anchor:
            self.anchors[event.anchor] = built
        return built

    def _alias(self, anchor: str | None, spot: Spot, depth: int) -> _Built:
        if anchor not in self.anchors:
            raise spot.error(f"*{anchor} names no earlier anchor. Put quotes round text that starts with *.")
        built = self.anchors[anchor]
        self.nodes += built.nodes
        check_limits(spot, depth + built.levels - 1, self.nodes)
        return built


def _mapping(keys_and_values: list[object], spot: Spot) -> dict[Text, object]:
    """Return the mapping whose keys and values alternate in this list, with whatever its `<<` key merges in."""
    mapping: dict[Text, object] = {}
    for key, value in zip(keys_and_values[::2], keys_and_values[1::2], strict=True):
        if not isinstance(key, Text):
            raise spot.error("has a key that is not plain text. Put quotes round a value that holds { or }.")
        key = Text.at(unicodedata.normalize("NFC", key), key.spot, key.bare)
        if key in mapping:
            first = next(other for other in mapping if other == key).spot.line
            raise key.spot.error(f"is given twice, here and on line {first}. Keep one.", [key])
        is_null = isinstance(value, Text) and value.bare and value in _NULLS
        mapping[key] = None if is_null else value
    bases = mapping.pop(Text(_MERGE_KEY), [])
    for base in bases if isinstance(bases, list) else [bases]:
        if not isinstance(base, dict):
            raise spot.error("takes a mapping to merge in.", [_MERGE_KEY])
        mapping |= {key: value for key, value in base.items() if key not in mapping}
    return mapping


class _Dumper(yaml.SafeDumper):
    """Quotes only the text that would mean "not set". Numbers need no quotes, since nothing is typed by its looks."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        if kind is yaml.ScalarNode and value not in (*_NULLS, "", _MERGE_KEY):
            return _TEXT_TAG
        return super().resolve(kind, value, implicit)

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_multi_representer(str, lambda dumper, text: dumper.represent_str(str(text)))


def dump(tree: object) -> str:
    """Return YAML that `parse` turns back into the same tree."""
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)
