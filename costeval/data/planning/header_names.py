"""The names that a config gives to columns, by which a header is found among a file's first rows."""

from collections.abc import Iterator
from contextlib import suppress

from costeval.config.settings import Settings
from costeval.data.read.header import normalised
from costeval.expressions.syntax import MOST_CHARACTERS, ExpressionError, Node, parse
from costeval.measures.values import Value


def values_in(settings: Settings) -> Iterator[str]:
    """Yield each column name and expression in the settings, those inside sources included."""
    yield from settings.mentioned_values()
    for source in settings.sources().values():
        yield from source.columns.values()
        yield from filter(None, [source.where])


def tree_of(value: str) -> Node | None:
    """Return a value's tree, or None if it is no expression, as a name with spaces is not."""
    with suppress(ExpressionError):
        return parse(value) if len(value) <= MOST_CHARACTERS else None
    return None


def wanted_names(settings: Settings) -> frozenset[str]:
    """Return whatever in the settings may be a column's name, normalised."""
    names: list[str] = []
    for value in values_in(settings):
        is_constant = isinstance(value, Value) and value.number is not None
        if not is_constant:
            tree = tree_of(value)
            names += [value, *(tree.names() if tree else [])]
    for source in settings.sources().values():
        names += [*source.rename, *source.rename.values()]
        for entry in source.unpivot.columns if source.unpivot else []:
            names += [entry, *entry.split("..")]
    return frozenset(map(normalised, names))
