"""Finding things in the results, for the verdict, the terminal and the report."""

from costeval.analysis.results import Results
from costeval.analysis.results.overall import MeasureInfo, Score
from costeval.config.doubts import ILL_POSED
from costeval.config.models import Model
from costeval.config.settings import Settings
from costeval.figures import digits_apart
from costeval.measures.decision import Decision, break_even


def ranking_of(results: Results, measure: str | None = None) -> list[Score]:
    """Return a measure's scores, the best first. Here and below, the measure is `rank_by` unless one is named."""
    return [score for score in results["scores"] if score["measure"] == (measure or results["rank_by"])]


def leaders_of(results: Results, measure: str | None = None) -> list[str]:
    """Return the models that come first, of which there are several only in a tie."""
    return [score["model"] for score in ranking_of(results, measure) if score["rank"] == 1]


def info_of(results: Results, measure: str | None = None) -> MeasureInfo:
    """Return a measure's label, unit and kind of summary."""
    return next(info for info in results["measures"] if info["name"] == (measure or results["rank_by"]))


def digits_of(results: Results, measure: str | None = None) -> int:
    """Return the number of digits with which a measure's values are shown everywhere."""
    return digits_apart((score["rank"], score["value"]) for score in ranking_of(results, measure))


def findings_of(results: Results) -> list[str]:
    """Return the verdict's sentences without the doubts that head it."""
    return results["verdict"][len(results.get("doubts", [])) :]


def is_ill_posed(results: Results) -> bool:
    """Return whether a doubt stands under which no model may be said to be ruled out."""
    return any(doubt["kind"] in ILL_POSED for doubt in results.get("doubts", []))


def basis_of(info: MeasureInfo) -> str:
    """Return what a figure is, such as `USD, mean per policy-year`."""
    summary: str = "ratio of totals" if info["summary"] == "ratio" else info["summary"]
    if info["per"]:
        summary = f"{summary} per {info['per']}"
    return f"{info['unit']}, {summary}" if info["unit"] else summary


def entry_of(settings: Settings, model: str) -> Model:
    """Return the entry of `models` that a model comes from: its own, or else the first in the long layout."""
    own = [entry for entry in settings.models if not entry.names_from and entry.label == model]
    return (own or [entry for entry in settings.models if entry.names_from])[0]


def rate_ratio(settings: Settings) -> float | None:
    """Return what a unit under costs, as a multiple of a unit over, where the ranking measure is that simple."""
    rates = settings.measures[settings.ranked_by].rates
    return rates[0] / rates[1] if rates and min(rates) > 0 else None


def common_cutoff(settings: Settings, measure: str) -> float | None:
    """Return the measure's cut-off, if it is a decision that has the same one for every row."""
    cost = settings.costs.get(measure)
    if not isinstance(cost, Decision):
        return None
    if cost.cutoff is not None:
        return cost.cutoff.number if cost.cutoff.share is None else cost.cutoff.share
    under, over = cost.under.number, cost.over.number
    return None if under is None or over is None else float(break_even(under, over))


def has_free_side(settings: Settings, results: Results) -> bool:
    """Return whether under or over may be priced at zero. The break-even, being a multiple, then says nothing."""
    if rate_ratio(settings):
        return False
    ranking = ranking_of(results)
    return not any(score["under"] for score in ranking) or not any(score["over"] for score in ranking)


def split_best(results: Results) -> tuple[list[str], list[str]]:
    """Return the confidence set's models behind the leaders: those ahead of all that it rules out, and the rest."""
    best, ranking = results["comparison"]["best"] or [], ranking_of(results)
    first_out = min((score["rank"] or 0 for score in ranking if score["model"] not in best), default=len(ranking))
    ranks = {score["model"]: score["rank"] or 0 for score in ranking if score["model"] in best and score["rank"] != 1}
    close = [model for model, rank in ranks.items() if rank <= first_out]
    return close, [model for model in ranks if model not in close]
