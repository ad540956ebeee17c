"""Fitting words into a chart, without knowing the reader's font."""

import unicodedata

from costeval.errors import printable

TYPE_SIZE = 12


def _ems(character: str) -> float:
    if character in " .,:;|!'iljft":
        return 0.4
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…" or character > "\u0900":
        return 1.05
    return 0.8 if character.isupper() else 0.66


def width_of(text: str) -> float:
    """Return a text's width in pixels, erring on the wide side."""
    return TYPE_SIZE * sum(map(_ems, text))


def fitted(text: str, width: float) -> str:
    """Return a text that fits the width. It is cut in the middle, because long names tend to differ at their ends."""
    text = printable(text)
    keep = min(len(text), 80)
    shown = text if keep == len(text) else f"{text[:40]}…{text[-40:]}"
    while width_of(shown) > width and keep > 2:
        keep -= 1
        shown = f"{text[: keep - keep // 2]}…{text[-(keep // 2) :]}"
    return shown
