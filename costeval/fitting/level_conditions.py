"""Writing the condition that a row has one of some levels, for the formula of a fit that goes `by` a column."""

from collections.abc import Collection, Sequence

from costeval.expressions.syntax import as_operand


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
