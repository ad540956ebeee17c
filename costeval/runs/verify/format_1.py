"""What format 1 did otherwise in the run folder. Its method of analysis is asked for by `Job.format`."""

from functools import cache

from pydantic import TypeAdapter

from costeval.analysis.gates.limits import rise, within
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome
from costeval.config.settings import Settings
from costeval.report.record import SincePrevious
from costeval.runs.store.yardstick import change_rules


@cache
def later_fields() -> frozenset[str]:
    """Return the names of the results' fields that format 1 lacks, which are those that are not required."""
    schema = TypeAdapter(Results).json_schema()
    records = [schema, *schema["$defs"].values()]
    return frozenset(
        name for own in records for name in own.get("properties", ()) if name not in own.get("required", ())
    )


def gated_values(settings: Settings, results: Results) -> list[float | None]:
    """Return the figure that each `change` gate looked at in these results. Only bias counted by its size."""
    costs = {info["name"] for info in results["measures"] if info["kind"] == "cost"}
    values: list[float | None] = []
    for rule in change_rules(settings):
        if (found := rule.figure_in(results, "", "")) is None:
            values.append(None)
        elif rule.measure in costs:
            values.append(found[settings.summary])
        else:
            values.append(abs(found["value"]) if rule.measure == "bias" else found["value"])
    return values


def change_outcomes(settings: Settings, results: Results, previous: SincePrevious | None) -> list[GateOutcome]:
    """Return the outcomes of the `change` gates, without words. Each held the rise since the previous run."""
    rules = change_rules(settings)
    befores = previous["gated"] if previous else [None] * len(rules)
    outcomes = []
    for rule, before, now in zip(rules, befores, gated_values(settings, results), strict=True):
        assert now is not None
        gate = rule.gate
        outcome = GateOutcome(
            check="change", passed=True, model=gate.model, measured=None, limit=gate.at_most, words=""
        )
        if before is not None:
            outcome["measured"], outcome["passed"] = rise(before, now), within(now, before + gate.at_most * abs(before))
        outcomes.append(outcome)
    return outcomes
