"""The verdict in a few plain sentences, for the terminal and the report alike."""

from collections.abc import Iterator

from costeval.analysis.intervals.comparison import advantage
from costeval.analysis.lookup import digits_of, info_of, leaders_of, ranking_of, rate_ratio
from costeval.analysis.results import Results
from costeval.analysis.results.overall import MeasureInfo
from costeval.analysis.tallied import Tallied
from costeval.config.settings import Settings
from costeval.errors import listing
from costeval.figures import brief, digits_apart, figure, percent
from costeval.scoring.accumulators.weights import WeightSums

_NAMED = 5


def _with_unit(text: str, info: MeasureInfo) -> str:
    return f"{text}{'' if info['unit'] == '%' else ' '}{info['unit']}".rstrip()


def verdict(settings: Settings, results: Results, negative_share: float) -> list[str]:
    sentences = [_lead(results)]
    if len(results["models"]) > 1:
        sentences += [*_saving(results), _certainty(results), *_by_mae(results), *_sensitivity(settings, results)]
    return [*sentences, *_zeros(settings, results, negative_share)]


def _lead(results: Results) -> str:
    info, leaders = info_of(results), leaders_of(results)
    value = _with_unit(figure(ranking_of(results)[0]["value"], digits_of(results)), info)
    what = info["label"]
    if info["kind"] == "cost":
        several = sum(other["kind"] == "cost" for other in results["measures"]) > 1
        what = f"{info['summary']} cost" + f" ({info['name']})" * several
        value += f" per {info['per']}" if info["per"] else ""
    if len(results["models"]) == 1:
        return f"{leaders[0]}'s {what} is {value}."
    return f"{listing(leaders, _NAMED)} {'has' if len(leaders) == 1 else 'tie for'} the lowest {what}: {value}."


def _saving(results: Results) -> Iterator[str]:
    comparison, ranking, leaders = results["comparison"], ranking_of(results), leaders_of(results)
    baseline, info = results["baseline"], info_of(results)
    if baseline in leaders:
        yield f"No model beats {baseline}, the baseline."
    rival = next(
        (s for s in ranking if s["rank"] != 1 and (s["model"] == baseline or baseline in (None, *leaders))), None
    )
    if rival is None:
        return
    amount = rival["value"] - ranking[0]["value"]
    gain, low, high = advantage(comparison, leaders[0], rival["model"])
    level = f"{100 * comparison['confidence']:g}%"
    interval = [] if low is None else [f"{level} interval {figure(low, 3)} to {figure(high, 3)}"]
    squares = comparison["quantity"] == "mean square" and interval
    share = [percent(amount / abs(rival["value"]))] if rival["value"] else []
    aside = "; ".join(share + ([] if squares else interval))
    size = (
        figure(amount, 3)
        + (" points" if info["unit"] == "%" else f" {info['unit']}".rstrip())
        + f" ({aside})" * bool(aside)
    )
    whom = f"{rival['model']}, {'the baseline' if rival['model'] == baseline else 'the next best'}"
    subject = "Each" if len(leaders) > 1 else leaders[0] if baseline in leaders else "It"
    yield f"{subject} saves {size} against {whom}." if info["kind"] == "cost" else f"{subject} is {size} below {whom}."
    if squares:
        yield f"In mean squares, the difference is {figure(gain, 3)} ({interval[0]})."


def _certainty(results: Results) -> str:
    comparison, leaders = results["comparison"], leaders_of(results)
    if comparison["best"] is None:
        return f"The ranking describes these rows only. There is no interval, because {comparison['why_none']}."
    if close := [model for model in comparison["best"] if model not in leaders]:
        return f"{listing(close, _NAMED)} {'is' if len(close) == 1 else 'are'} too close to call."
    if len(leaders) == len(results["models"]):
        return "The data cannot tell them apart."
    return f"At {100 * comparison['confidence']:g}% confidence, the data rule out every other model."


def _by_mae(results: Results) -> Iterator[str]:
    # WAPE is MAE over a constant, so it ranks alike.
    name = next(
        (i["name"] for i in results["measures"] if i["kind"] == "metric" and i["name"] in ("mae", "wape")), None
    )
    if name and not set(others := leaders_of(results, name)) & set(leaders_of(results)):
        yield f"By {info_of(results, name)['label']}, {listing(others, _NAMED)} would come first."


def _sensitivity(settings: Settings, results: Results) -> Iterator[str]:
    leaders = leaders_of(results)
    span = next((span for span in results["break_even"] if span["model"] == leaders[0]), None)
    if span is None or len(leaders) > 1 or info_of(results)["kind"] != "cost":
        return
    if span["from"] == 0 and span["to"] is None:
        yield f"{leaders[0]} stays cheapest however under is priced against over."
        return
    ratio = rate_ratio(settings)
    ends = [end * (ratio or 1) for end in (span["from"], span["to"]) if end]
    digits = max(digits_apart(enumerate({*ends, ratio or 1}), fewest=2), 3)
    shown = [brief(end, digits) for end in ends]
    reach = " to ".join(shown) if len(ends) == 2 else f"{'more' if span['to'] is None else 'less'} than {shown[0]}"
    if ratio:
        yield f"{leaders[0]} stays cheapest while a unit under costs {reach} times a unit over."
    else:
        yield f"{leaders[0]} stays cheapest while underpredictions cost {reach} times what the config says."


def _zeros(settings: Settings, results: Results, negative_share: float) -> Iterator[str]:
    zeros, quantile = results["data"]["zero_share"] or 0, settings.measures[results["rank_by"]].quantile
    if quantile is not None and zeros > 0.5 and negative_share <= quantile <= negative_share + zeros:
        rewarded = "the median" if quantile == 0.5 else f"the {quantile:.3g} quantile"
        yield (
            f"{percent(zeros)} of the actuals are zero, and {info_of(results)['label']} rewards {rewarded}, "
            "which is zero: predicting nothing at all would win against any forecast that cannot tell "
            "which rows are not zero. For counts, rank by poisson_deviance."
        )


def add_verdict(tallied: Tallied, results: Results) -> None:
    weights = tallied.sums[WeightSums]
    if tallied.job.format > 1:
        results["doubts"], results["accepted_doubts"] = [], []
    results["verdict"] = verdict(tallied.settings, results, weights.of_negative_actuals / weights.total)
