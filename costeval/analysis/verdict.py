"""The verdict in a few plain sentences, for the terminal and the report alike."""

from collections.abc import Iterator

from costeval.analysis.doubts.find import add_doubts
from costeval.analysis.doubts.signs import are_counts
from costeval.analysis.improvements.verdict import improvement_sentences
from costeval.analysis.intervals.comparison import advantage
from costeval.analysis.lookup import (
    digits_of,
    has_free_side,
    info_of,
    is_ill_posed,
    leaders_of,
    ranking_of,
    rate_ratio,
    split_best,
)
from costeval.analysis.quantiles import quantile_sentences
from costeval.analysis.results import Results
from costeval.analysis.results.overall import Score
from costeval.analysis.tallied import Tallied
from costeval.config.settings import Settings
from costeval.errors import listing
from costeval.figures import brief, digits_apart, figure, percent
from costeval.measures.decision import Decision
from costeval.scoring.accumulators.evidence import Ranges
from costeval.scoring.accumulators.weights import WeightSums

_NAMED = 5
_ZERO_ONLY_IF_EXACT = ("mae", "mse", "rmse", "rmsle", "wape", "poisson_deviance")
_TOO_MANY_TO_HIT = 30
"""On this many rows, a model that never misses is more likely the actual under another name."""


def add_verdict(tallied: Tallied, results: Results) -> None:
    """Add the doubts, and the verdict that they head."""
    add_doubts(tallied, results)
    sentences = [*(doubt["words"] for doubt in results.get("doubts", [])), _lead(results)]
    sentences += _never_misses(tallied.settings, results)
    if len(results["models"]) > 1:
        sentences += [*_saving(results), certainty(results)]
    if not is_ill_posed(results):  # advice on the wrong question would mislead
        if len(results["models"]) > 1:
            sentences += [*_by_mae(tallied.settings, results), *_sensitivity(tallied.settings, results)]
        sentences += [*improvement_sentences(results), *quantile_sentences(results), *_zeros(tallied, results)]
    results["verdict"] = sentences


def _with_unit(text: str, unit: str) -> str:
    return f"{text}%" if unit == "%" else f"{text} {unit}".rstrip()


def _lead(results: Results) -> str:
    info, leaders = info_of(results), leaders_of(results)
    value = _with_unit(figure(ranking_of(results)[0]["value"], digits_of(results)), info["unit"])
    what = info["label"]
    if info["kind"] == "cost":
        what = f"{info['summary']} cost"
        if sum(other["kind"] == "cost" for other in results["measures"]) > 1:
            what += f" ({info['name']})"
        if info["per"]:
            value += f" per {info['per']}"
    if len(results["models"]) == 1:
        return f"{leaders[0]}'s {what} is {value}."
    return f"{listing(leaders, _NAMED)} {'has' if len(leaders) == 1 else 'tie for'} the lowest {what}: {value}."


def _never_misses(settings: Settings, results: Results) -> Iterator[str]:
    """Yield a warning about the models that are too good to be true."""
    actual = settings.data.actual
    if actual and any(model.column == actual and model.source is None for model in settings.models):
        yield f"The column {actual} is both the actual and a model, which is therefore scored against itself."
        return
    if results["rows"]["scored"] < _TOO_MANY_TO_HIT:
        return
    metrics = [info["name"] for info in results["measures"] if info["kind"] != "cost"]
    metric = next((name for name in metrics if name in _ZERO_ONLY_IF_EXACT), None)
    if metric and (exact := [score["model"] for score in ranking_of(results, metric) if score["value"] == 0]):
        if len(exact) == 1:
            yield f"{exact[0]} never misses, so check that it is not a copy of the actual."
        else:
            yield f"{listing(exact, _NAMED)} never miss, so check that they are not copies of the actual."


def _rival(results: Results) -> Score | None:
    """Return the score that the saving is against: the baseline's if it is beaten, or else the next best."""
    beaten = [score for score in ranking_of(results) if score["rank"] != 1]
    return next((score for score in beaten if score["model"] == results["baseline"]), beaten[0] if beaten else None)


def _confidence(results: Results) -> str:
    return f"{100 * results['comparison']['confidence']:g}%"


def _saving(results: Results) -> Iterator[str]:
    leaders, baseline, info, rival = leaders_of(results), results["baseline"], info_of(results), _rival(results)
    if baseline in leaders:
        yield f"No model beats {baseline}, the baseline."
    if rival is None:
        return
    unit = "percentage points" if info["unit"] == "%" else info["unit"]
    amount = rival["value"] - ranking_of(results)[0]["value"]
    size = _with_unit(figure(amount, 3), unit)
    if rival["value"]:
        size += f" ({percent(amount / abs(rival['value']))})"
    subject = "It"
    if len(leaders) > 1:
        subject = "Each"
    elif baseline in leaders:
        subject = leaders[0]
    whom = f"{rival['model']}, {'the baseline' if rival['model'] == baseline else 'the next best'}"
    saving = f"{subject} saves {size} against {whom}" if info["kind"] == "cost" else f"{subject} is {size} below {whom}"

    gain, low, high = advantage(results["comparison"], leaders[0], rival["model"])
    whose = f"for {leaders[0]}, " if len(leaders) > 1 else ""
    interval = f"{whose}the {_confidence(results)} interval is {figure(low, 3)} to {figure(high, 3)}"
    if low is None:
        yield f"{saving}."
    elif results["comparison"]["quantity"] == "mean square":
        yield f"{saving}."
        yield f"In mean squares the difference is {figure(gain, 3)}, and {interval}."
    else:
        yield f"{saving}; {_with_unit(interval, unit)}."


def certainty(results: Results) -> str:
    """Return which models the data rule out, with the reason wherever the interval just given suggests otherwise."""
    comparison, leaders, rival = results["comparison"], leaders_of(results), _rival(results)
    if is_ill_posed(results):
        return "While the question is in doubt, this ranking is no reason to set any model aside."
    if comparison["best"] is None:
        return f"The ranking describes these rows only. There is no interval, because {comparison['why_none']}."
    if rival is None:
        return "The data cannot tell them apart."
    low = advantage(comparison, leaders[0], rival["model"])[1]
    stands_apart, name, models = low is not None and low > 0, rival["model"], len(results["models"])
    leader = leaders[0] if len(leaders) == 1 else "the leaders"
    if kept := [model for model in comparison["best"] if model not in leaders]:
        close, erratic = split_best(results)
        sentences = []
        if name in close and stands_apart:
            sentences.append(
                f"{listing(close, _NAMED)} may be as good as {leader} all the same: that interval is for one pair, "
                f"and among {models} models chance alone can open a gap of that size."
            )
        elif close:
            them = "it" if len(close) == 1 else "them"
            each = "the two" if len(close) == len(leaders) == 1 else f"{them} from {leader}"
            sentences.append(f"{listing(close, _NAMED)} may be as good as {leader}: the data cannot separate {each}.")
        if name not in kept and not stands_apart:
            sentences.append(f"Although that interval takes in zero, {name} is clearly worse than another model.")
        if erratic:
            sentences.append(_why_not_ruled_out(results, erratic, leader))
        if name in erratic and stands_apart:
            sentences.append(f"That interval is for one pair, and does not allow for there being {models} models.")
        return " ".join(sentences)
    if any(doubt["kind"] == "few_rows" for doubt in results.get("doubts", [])):
        return "With those few rows counted in, every other model is clearly worse."
    words = f"At {_confidence(results)} confidence, the data rule out every other model"
    if not stands_apart:
        return f"{words}: although that interval takes in zero, {name} is clearly worse than another model."
    return f"{words}."


def _why_not_ruled_out(results: Results, erratic: list[str], leader: str) -> str:
    """Return why the confidence set holds these models, although it rules out one that did better."""
    comparison = results["comparison"]
    out = next(score["model"] for score in ranking_of(results) if score["model"] not in (comparison["best"] or []))
    across = {"time": "over time", "cluster": "between clusters", "independent": "between rows"}
    varies = across.get(comparison["method"], "over time and between clusters")
    they, their = ("It is", "its") if len(erratic) == 1 else ("They are", "their")
    return (
        f"{listing(erratic, _NAMED)} did worse than {out}, which is ruled out. {they} not ruled out only because "
        f"{their} gap to {leader} varies so much {varies}."
    )


def _by_mae(settings: Settings, results: Results) -> Iterator[str]:
    if any(model.point not in (None, 0.5) for model in settings.models):
        return  # a point that is meant to be high or low says nothing of how accurate the forecast is
    # WAPE is MAE over a constant, so it ranks alike.
    names = [name for name in settings.metrics if name in ("mae", "wape")]
    if names and not set(others := leaders_of(results, names[0])) & set(leaders_of(results)):
        yield f"By {info_of(results, names[0])['label']}, {listing(others, _NAMED)} would come first."


def _follow_the_rates(settings: Settings) -> bool:
    """Return whether other rates would change the predictions or the flags, which the break-even holds fixed."""
    cost = settings.costs[settings.ranked_by]
    if isinstance(cost, Decision) and cost.cutoff is None:
        return True
    return any(model.fit or model.point == "cost" for model in settings.models)


def _sensitivity(settings: Settings, results: Results) -> Iterator[str]:
    """Yield how far the rates could be from the config's before another model would be cheapest."""
    leaders = leaders_of(results)
    span = next((span for span in results["break_even"] if span["model"] == leaders[0]), None)
    if span is None or len(leaders) > 1 or info_of(results)["kind"] != "cost":
        return
    if has_free_side(settings, results) or _follow_the_rates(settings):
        return
    stays, ratio = f"{leaders[0]} stays cheapest", rate_ratio(settings)
    misses = "missed events" if isinstance(settings.costs[settings.ranked_by], Decision) else "underpredictions"
    ends = [end * (ratio or 1) for end in (span["from"], span["to"]) if end]
    if not ends:
        if ratio:
            yield f"{stays} however under is priced against over."
        else:
            yield f"{stays} if {misses} cost any multiple of what the config says."
        return
    digits = max(digits_apart(enumerate({*ends, ratio or 1}), fewest=2), 3)
    reach = " to ".join(brief(end, digits) for end in ends)
    if len(ends) == 1:
        reach = f"{'more' if span['to'] is None else 'less'} than {reach}"
    if ratio:
        yield f"{stays} while a unit under costs {reach} times a unit over."
    else:
        yield f"{stays} while {misses} cost {reach} times what the config says."


def _zeros(tallied: Tallied, results: Results) -> Iterator[str]:
    """Yield a warning if so many actuals are zero that the ranking measure rewards predicting nothing."""
    weights, quantile = tallied.sums[WeightSums], tallied.settings.measures[results["rank_by"]].quantile
    zeros, negatives = results["data"]["zero_share"] or 0, weights.of_negative_actuals / weights.total
    if quantile is None or zeros <= 0.5 or not negatives <= quantile <= negatives + zeros:
        return
    rewarded = "the median" if quantile == 0.5 else f"the {quantile:.3g} quantile"
    yield (
        f"{percent(zeros)} of the actuals are zero, and {info_of(results)['label']} rewards {rewarded}, which is zero: "
        "predicting nothing at all would win against any forecast that cannot tell which rows are not zero. "
        f"{_mean_metric_advice(tallied)}"
    )


def _mean_metric_advice(tallied: Tallied) -> str:
    if tallied.sums[WeightSums].of_negative_actuals:
        return "To reward the mean instead, rank by rmse."
    if are_counts(tallied.sums[Ranges]):
        return "For counts, rank by poisson_deviance."
    return "To reward the mean instead, rank by rmse or a deviance, such as tweedie_deviance(1.5)."
