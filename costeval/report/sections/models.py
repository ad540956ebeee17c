"""Which models the charts and segment tables can show, and which they show at first."""

from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.report.styles import SHOWN_AT_FIRST, Styles

MOST_UPSETS = 3
"""How many levels the text names, of those in which another model beats the leader."""
_MOST_BARS = 10


def foremost(results: Results, most: int) -> list[str]:
    """Return the best ranked models, with the baseline always among them."""
    ranked = [score["model"] for score in ranking_of(results)]
    baseline = results["baseline"]
    return ranked[:most] if baseline is None or baseline in ranked[:most] else [*ranked[: most - 1], baseline]


def with_bars(results: Results) -> list[str]:
    """Return the models that a bar chart shows at first. It has room for more than a line chart."""
    return foremost(results, _MOST_BARS)


def styles_of(results: Results) -> Styles:
    """Return styles for the foremost models, then for those that the page names as winners, then for the next best."""
    winners: dict[str, list[str]] = {}
    for upset in results["upsets"]:
        winners.setdefault(upset["by"], []).append(upset["winner"])
    in_order = [
        *foremost(results, SHOWN_AT_FIRST),
        *with_bars(results),
        *(winner for names in winners.values() for winner in names[:MOST_UPSETS]),
        *(span["model"] for span in results["break_even"]),
        *(score["model"] for score in ranking_of(results)),
    ]
    return Styles(list(dict.fromkeys(in_order)))


def drawn_models(results: Results, styles: Styles) -> list[str]:
    """Return the models that can be drawn, in the order of the ranking."""
    return [score["model"] for score in ranking_of(results) if score["model"] in styles.numbers]
