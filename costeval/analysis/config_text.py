"""Writing the lines of config that the doubts, the improvements and `costeval init` offer to be pasted."""

import json
import re

from costeval.analysis.doubts.signs import LogScale
from costeval.expressions.syntax import as_operand


def in_yaml(text: str) -> str:
    """Return text as a YAML scalar on one line, which stays that text inside brackets and braces too."""
    if re.fullmatch(r"[\w./]([\w ./*()-]*[\w)])?", text) and text.lower() != "null":
        return text
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if char.isprintable() else f"\\U{ord(char):08x}" for char in quoted)


def on_log_scale(column: str, scale: LogScale) -> str:
    """Return the entry of `models` for a column of logarithms."""
    if scale == "log10":
        return f"{{name: {in_yaml(f'{column} unlogged')}, value: {in_yaml(f'10 ** {as_operand(column)}')}}}"
    return f"{{column: {in_yaml(column)}, holds: {scale}}}"
