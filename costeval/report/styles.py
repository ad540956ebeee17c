"""Each model's colour and mark, which stay the same all through a page."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

SHOWN_AT_FIRST = 6
MOST_MODELS = 30
"""How many models a reader can choose from, for the charts and the segment tables."""


class Style(NamedTuple):
    colour: str
    """A variable of the style sheet, so that it follows the theme."""
    outline: str
    """The mark, as an SVG path in a box of 10 by 10. Its commands are relative, so it can be drawn anywhere."""
    is_dashed: bool = False


_COLOURS = 10
_OUTLINES = (
    "m2 5a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "m2.2 2.2h5.6v5.6h-5.6z",
    "m5 1.2l3.8 6.8h-7.6z",
    "m5 1l4 4-4 4-4-4z",
    "m5 8.8l3.8-6.8h-7.6z",
    "m4 1h2v3h3v2h-3v3h-2v-3h-3v-2h3z",
    "m1.2 5l6.8-3.8v7.6z",
    "m8.8 5l-6.8-3.8v7.6z",
    "m3 1.5l2 2 2-2 1.5 1.5-2 2 2 2-1.5 1.5-2-2-2 2-1.5-1.5 2-2-2-2z",
)
STYLES = tuple(
    Style(f"var(--model-{index % _COLOURS})", _OUTLINES[index % len(_OUTLINES)], is_dashed=index >= _COLOURS)
    for index in range(MOST_MODELS)
)
PLAIN = Style("var(--muted)", "m3.5 5a1.5 1.5 0 1 0 3 0a1.5 1.5 0 1 0-3 0")
INK = Style("var(--ink)", _OUTLINES[0])
MUTED = Style("var(--muted)", _OUTLINES[1], is_dashed=True)
"""These two are for lines that belong to no model."""


class Styles:
    """The models that a page can draw, the most important first. Any other model is grey wherever it is named."""

    def __init__(self, models: Sequence[str]) -> None:
        self.numbers = {model: number for number, model in enumerate(models[:MOST_MODELS])}
        self.shown = list(models[:SHOWN_AT_FIRST])
        """The models that are drawn until the reader chooses others."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, model: str) -> Style:
        return STYLES[self.numbers[model]] if model in self.numbers else PLAIN
