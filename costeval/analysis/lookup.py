"""Finding things in the results, for the verdict, the terminal and the report."""

from costeval.analysis.results import Results
from costeval.analysis.results.overall import MeasureInfo, Score
from costeval.config.settings import Settings
from costeval.figures import digits_apart


def ranking_of(results: Results, measure: str | None = None) -> list[Score]:
    """A measure's scores, the best first; by default `rank_by`'s."""
    return [score for score in results["scores"] if score["measure"] == (measure or results["rank_by"])]


def leaders_of(results: Results, measure: str | None = None) -> list[str]:
    return [score["model"] for score in ranking_of(results, measure) if score["rank"] == 1]


def info_of(results: Results, measure: str | None = None) -> MeasureInfo:
    return next(info for info in results["measures"] if info["name"] == (measure or results["rank_by"]))


def digits_of(results: Results, measure: str | None = None) -> int:
    """The digits with which a measure's values are shown everywhere."""
    return digits_apart((score["rank"], score["value"]) for score in ranking_of(results, measure))


def findings_of(results: Results) -> list[str]:
    """Return the verdict's sentences without the doubts that head it."""
    return results["verdict"][len(results.get("doubts", [])) :]


def basis_of(info: MeasureInfo) -> str:
    """What a figure is: `USD, mean per policy-year`."""
    summary = (
        f"{info['summary']} per {info['per']}" if info["per"] else info["summary"].replace("ratio", "ratio of totals")
    )
    return ", ".join(filter(None, [info["unit"], summary]))


def rate_ratio(settings: Settings) -> float | None:
    """How many times a unit over a unit under costs, where the ranking measure is that simple."""
    rates = settings.measures[settings.ranked_by].rates
    return rates[0] / rates[1] if rates and min(rates) > 0 else None
