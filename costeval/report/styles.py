"""Each model's colour and mark, the same all through the page."""

from typing import NamedTuple

from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results


class Style(NamedTuple):
    colour: str
    marker: str
    """In Matplotlib's terms."""
    outline: str
    """The same shape as an SVG path in a box of 10 by 10."""


# The colours of Okabe and Ito, which colour-blind readers can tell apart.
STYLES = (
    Style("#0072b2", "o", "M5 .5a4.5 4.5 0 1 0 .01 0z"),
    Style("#d55e00", "s", "M1 1h8v8H1z"),
    Style("#009e73", "^", "M5 .5l5 9H0z"),
    Style("#cc79a7", "D", "M5 0l5 5-5 5-5-5z"),
    Style("#e69f00", "v", "M5 9.5l5-9H0z"),
    Style("#56b4e9", "P", "M3.3 0h3.4v3.3H10v3.4H6.7V10H3.3V6.7H0V3.3h3.3z"),
)
_GREYS = (
    Style("#3d4854", "<", "M.5 5l9-5v10z"),
    Style("#3d4854", ">", "M9.5 5l-9-5v10z"),
    Style("#3d4854", "X", "M2.5 0L5 2.5 7.5 0 10 2.5 7.5 5 10 7.5 7.5 10 5 7.5 2.5 10 0 7.5 2.5 5 0 2.5z"),
)
PLAIN = Style("#8a94a0", ".", "M5 2.5a2.5 2.5 0 1 0 .01 0z")


def foremost(results: Results, most: int) -> list[str]:
    """The best ranked models, with the baseline always among them."""
    ranked = [score["model"] for score in ranking_of(results)]
    baseline = results["baseline"]
    return ranked[:most] if baseline is None or baseline in ranked[:most] else [*ranked[: most - 1], baseline]


class Styles(dict[str, Style]):
    """Holds the foremost models. The rest are grey, with a mark of their own if other rates would make them win."""

    def __init__(self, results: Results) -> None:
        super().__init__(zip(foremost(results, len(STYLES)), STYLES, strict=False))
        winners = [span["model"] for span in results["break_even"] if span["model"] not in self]
        self._greys = dict(zip(winners, _GREYS, strict=False))

    def __missing__(self, model: str) -> Style:
        return self._greys.get(model, PLAIN)
