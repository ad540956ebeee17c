"""Looking for each kind of doubt in turn."""

from collections.abc import Callable

from costeval.analysis.doubts import absent_rows, ill_posed, leader
from costeval.analysis.results import Results
from costeval.analysis.results.verdict import Doubt
from costeval.analysis.tallied import Tallied
from costeval.config.doubts import DoubtKind

_FINDERS: dict[DoubtKind, Callable[[Tallied, Results], str | None]] = {
    "counts_against_rates": ill_posed.counts_against_rates,
    "log_scale": ill_posed.log_scale,
    "probabilities": ill_posed.probabilities,
    "weight_twice": ill_posed.weight_twice,
    "few_rows": leader.few_rows,
    "level": leader.level,
    "lost_level": absent_rows.lost_level,
    "short_window": absent_rows.short_window,
}
"""Each returns the words of its doubt, or None if it sees no reason for it."""


def add_doubts(tallied: Tallied, results: Results) -> None:
    """Add the doubts that stand, and those that the config accepts. Format 1 has neither."""
    if tallied.job.format == 1:
        return
    seen = {kind: words for kind, finder in _FINDERS.items() if (words := finder(tallied, results))}
    accepted = tallied.settings.accept_doubts
    if any(kind in seen and kind not in accepted for kind in ("counts_against_rates", "log_scale")):
        seen.pop("level", None)  # the totals differ for that reason, and scaling a model would only hide it
    results["doubts"] = [Doubt(kind=kind, words=words) for kind, words in seen.items() if kind not in accepted]
    results["accepted_doubts"] = [Doubt(kind=kind, words=words) for kind, words in seen.items() if kind in accepted]
