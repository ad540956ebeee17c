"""What would cost less, and the formulas of the fitted models."""

import math

import numpy as np

from costeval.analysis.improvements import words
from costeval.analysis.improvements.formulas import formula_fields
from costeval.analysis.improvements.savings import Savings
from costeval.analysis.lookup import ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.improvements import FittedModel, Improvement, ImprovementSearch, Skipped
from costeval.analysis.tallied import Tallied
from costeval.config.fit_rules import ranks_by_quantiles
from costeval.figures import count
from costeval.fitting.fits import FittedModels
from costeval.fitting.fitter import Fitter
from costeval.fitting.folds import SampleFolds
from costeval.fitting.options import Option, Search
from costeval.measures.series_metrics import needs_whole_series
from costeval.scoring.accumulators.search_sample import SearchSample
from costeval.scoring.accumulators.weights import WeightSums

ABOUT_AS_GOOD = 0.8
"""The share of the best saving that a simpler change must reach to be named in its place."""
_ROUNDING = 1e-9
"""A saving below this share of the leader's figure is no saving."""


def add_improvements(tallied: Tallied, results: Results) -> None:
    """Add the fitted models and the improvements that were tried."""
    fits = tallied.job.fits
    if fits and fits.models:
        results["fitted"] = _fitted(tallied, fits.models)
    kept = tallied.sums.get(SearchSample)
    if kept is None or (results["comparison"]["method"] == "none" and not tallied.settings.improve):
        return
    record = ImprovementSearch(
        against=ranking_of(results)[0]["model"],
        tested="",
        tested_on=words.units_in_folds(tallied.plan),
        rows=0,
        sampled=False,
        times=[],
        chosen=None,
        skipped=[],
    )
    results["improvements"], results["improvement_search"] = [], record
    if why := _why_nothing_can_be_tried(tallied, results, kept):
        record["skipped"].append(Skipped(what="Every change", why=why))
        return
    with np.errstate(all="ignore"):
        results["improvements"] = _search(tallied, results, kept, record)


def _fitted(tallied: Tallied, fitted: FittedModels) -> list[FittedModel]:
    plan, found = tallied.plan, []
    for model in plan.settings.models:
        if model.fit:
            first = "the first block is left as it was" if model.adjust else "the first block is the models' average"
            tested = words.how_tested(
                plan, len(fitted.folds), first, fitted.sample_rows, tallied.sums[WeightSums].count
            )
            written = fitted.written[plan.model_names.index(model.label)]
            fields = formula_fields(tallied.job, model.fit, written, model.by)
            found.append(FittedModel(model=model.label, **fields, tested=tested))
    return found


def _why_nothing_can_be_tried(tallied: Tallied, results: Results, kept: SearchSample) -> str | None:
    plan, name = tallied.plan, results["rank_by"]
    measure = plan.settings.measures[name]
    if plan.actual is None:
        return "without `data.actual`, the predictions themselves are not known"
    if ranks_by_quantiles(plan.settings):
        return f"{name} scores quantiles, and only single predictions are adjusted"
    if needs_whole_series(measure) and kept.sample.offered > kept.sample.size:
        return f"{name} needs every row of a series, and the search keeps only {kept.sample.size:,} rows"
    if ranking_of(results)[0]["mean"] == 0:
        return f"{ranking_of(results)[0]['model']} costs nothing"
    return None


def _search(tallied: Tallied, results: Results, kept: SearchSample, record: ImprovementSearch) -> list[Improvement]:
    plan, ranking, sample = tallied.plan, ranking_of(results), kept.sample.part()
    folds = SampleFolds.of(plan, sample)
    is_tested = np.isin(folds.predicting, np.flatnonzero(folds.training.any(axis=1)))
    record["rows"], record["sampled"] = len(sample), len(sample) < kept.sample.offered
    if not sample.weight[is_tested].any():
        record["skipped"].append(Skipped(what="Every change", why="no row has earlier or other rows to learn from"))
        return []
    search = Search(plan, sample, folds, Fitter.of(plan, sample, folds))
    search.run([score["model"] for score in ranking])
    record["skipped"] += [Skipped(what=what, why=why) for what, why in search.untried]
    if not search.options:
        return []
    savings = Savings(tallied, ranking[0], search, is_tested)
    tried = []
    for option, saving in zip(search.options, savings.of_options(), strict=True):
        if not math.isfinite(saving.amount):
            record["skipped"].append(
                Skipped(what=words.change_words(plan, option), why="its cost is undefined on some rows")
            )
            continue
        size = abs(ranking[0]["value"])
        improvement = Improvement(
            words=words.change_words(plan, option),
            **formula_fields(tallied.job, option.kind, option.written, option.by),
            config=words.config_line(plan, option),
            saving=saving.amount,
            share=saving.amount / size,
            low=saving.low,
            high=saving.high,
            recommended=saving.low is not None and saving.low > _ROUNDING * size,
            accumulated=saving.accumulated,
        )
        tried.append((improvement, option))
    tried.sort(key=lambda pair: -pair[0]["saving"])
    first_block = f"the first block stays with {record['against']} and saves nothing"
    record["times"], record["chosen"] = savings.times, _simplest(tried)
    if plan.time and plan.time.kind == "date":
        record["tested_on"] = words.period_word(savings.periods[0])
    record["tested"] = (
        f"{words.how_tested(plan, len(folds.folds), first_block, len(sample), kept.sample.offered)} Each saving is "
        f"against {record['against']}, and its interval allows for {count(len(search.options), 'change')} being tried."
    )
    return [improvement for improvement, _ in tried]


def _simplest(tried: list[tuple[Improvement, Option]]) -> int | None:
    """Return the place of the recommended change that is simplest, among those about as good as the best."""
    savings = {place: found["saving"] for place, (found, _) in enumerate(tried) if found["recommended"]}
    good = [place for place, saving in savings.items() if saving >= ABOUT_AS_GOOD * max(savings.values())]
    return min(good, key=lambda place: _complexity(tried[place][1]), default=None)


def _complexity(option: Option) -> int:
    """Return about how many numbers or choices someone must put in place to make the change."""
    levels, terms = len(option.written.levels), option.written.terms
    if option.kind == "route":
        return levels
    numbers = 2 if option.kind == "adjust" else 2 + sum(weight > 0 for weight in terms.weights)
    return numbers * (levels + 1)
