"""Names and levels as an expression must have them."""

import re
from collections.abc import Collection, Sequence

_RESERVED = ("and", "or", "not", "in", "true", "false")


def as_operand(name: str) -> str:
    """Return a model's or a column's name, in backticks if it needs them."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _RESERVED else f"`{name}`"


def is_one_of(column: str, models: Collection[str], labels: Sequence[str]) -> str | None:
    """Return the condition that a column holds one of these labels, of which "" is the blank.

    There is none if a model's name hides the column's, or if a label has both kinds of quotation mark.
    """
    if column in models or any('"' in label and "'" in label for label in labels):
        return None
    quoted = [f"'{label}'" if '"' in label else f'"{label}"' for label in labels]
    if len(quoted) == 1:
        return f"{as_operand(column)} == {quoted[0]}"
    return f"{as_operand(column)} in [{', '.join(quoted)}]"
