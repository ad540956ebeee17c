"""The `change` gate: how far a figure has worsened since its yardstick. The run store chooses the yardstick."""

from dataclasses import dataclass
from typing import NamedTuple

from costeval.analysis.gates.limits import beside, rise, within
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome, Yardstick
from costeval.config.gates import ChangeGate
from costeval.config.settings import Settings
from costeval.figures import digits_apart, figure


class Worsening(NamedTuple):
    before: float
    now: float
    per: str | None
    """The period that both figures are per, if they are totals over different numbers of periods."""
    share: float | None
    """Negative for an improvement, and None for a move from zero."""
    passed: bool


@dataclass(frozen=True)
class ChangeRule:
    """A `change` gate, with what the config says about its measure."""

    gate: ChangeGate
    settings: Settings

    @property
    def measure(self) -> str:
        return self.gate.measure or self.settings.ranked_by

    def figure_in(self, results: Results, run: str, as_of: str, approved: bool = False) -> Yardstick | None:
        """Return what the gate looks at in one run's results, or None if they lack it."""
        for score in results["scores"]:
            if (score["measure"], score["model"]) == (self.measure, self.gate.model):
                return Yardstick(
                    run=run,
                    as_of=as_of,
                    approved=approved,
                    mean=score["mean"],
                    total=score["total"],
                    value=score["value"],
                    periods=_periods_covered(results),
                )
        return None

    def worsening(self, yardstick: Yardstick, own: Yardstick) -> Worsening:
        """Return how far a run's figure is worse than its yardstick's."""
        before, now, per = self._value(yardstick), self._value(own), None
        if self.measure in self.settings.costs and self.settings.summary == "total":
            unit = next((unit for unit in own["periods"] if yardstick["periods"].get(unit)), None)
            if unit and yardstick["periods"][unit] != own["periods"][unit]:
                before, now, per = before / yardstick["periods"][unit], now / own["periods"][unit], unit
        was, has_become = self._badness(before), self._badness(now)
        return Worsening(
            before, now, per, rise(was, has_become), within(has_become, was + self.gate.at_most * abs(was))
        )

    def outcome(self, own: Yardstick, yardstick: Yardstick | None, held: str | None) -> GateOutcome:
        """Return the gate's outcome. `held` says why it fails until a run is approved, if it does."""
        gate, share, passed = self.gate, None, self.gate.against == "previous"
        words = f"{gate.model}'s {self.measure} is {figure(self._value(own))}."
        if yardstick:
            worsening = self.worsening(yardstick, own)
            share, passed, words = worsening.share, worsening.passed, self._words(yardstick, worsening)
        elif gate.against == "approved":
            words += " No earlier run with this figure has been approved: approve one with `costeval sign`."
        elif not held:
            words += " There is no previous run with this figure to compare it with."
        return GateOutcome(
            check=gate.check,
            passed=passed and not held,
            model=gate.model,
            measured=share,
            limit=gate.at_most,
            words=f"{words} {held} The gate fails until a run is approved with `costeval sign`." if held else words,
            level=gate.level,
            measure=self.measure,
            against=gate.against,
            yardstick=yardstick,
            held=held,
        )

    def _value(self, found: Yardstick) -> float:
        """Return the figure as this config shows it, so that a mean is never compared with a total."""
        return found[self.settings.summary] if self.measure in self.settings.costs else found["value"]

    def _badness(self, value: float) -> float:
        """Return the value turned so that higher is worse."""
        measure = self.settings.measures[self.measure]
        if measure.target is not None:
            return abs(value - measure.target)
        return -value if measure.direction == "higher" else value

    def _words(self, yardstick: Yardstick, worsening: Worsening) -> str:
        measure, limit = self.settings.measures[self.measure], 100 * self.gate.at_most
        digits = digits_apart(enumerate({worsening.before, worsening.now}))
        subject = f"{self.gate.model}'s {self.measure}"
        if worsening.per:
            subject += f" per {worsening.per}"
        when = f"as of {yardstick['as_of']}"
        if yardstick["approved"]:
            when += " and approved"
        words = f"{subject} went from {figure(worsening.before, digits)}, {when}, to {figure(worsening.now, digits)}"
        if worsening.share is not None:
            sign = -1 if measure.direction == "higher" else 1
            change = sign * 100 * worsening.share + 0.0
            words += f", a change of {'+' if change > 0 else ''}{beside(change, sign * limit)}%"
        if measure.target is not None:
            distance = f"its distance from {measure.target:g}"
            if worsening.share is not None:
                return f"{words} in {distance}; the limit is a rise of {limit:g}%."
            return f"{words}; the limit is a rise of {limit:g}% in {distance}."
        return f"{words}; the limit is a {'fall' if measure.direction == 'higher' else 'rise'} of {limit:g}%."


def _periods_covered(results: Results) -> dict[str, int]:
    """Return how many periods have rows. Format 1 does not record that, but its table of periods may show it."""
    if "periods_covered" in results:
        return results["periods_covered"]
    labels, length = [period["period"] for period in results["periods"]], results["period_length"]
    if length in ("instant", "hour"):
        return {"period": len({label[:10] for label in labels})}
    # Weeks or months stand for days only where the days were too many to list, which takes 18 weeks or more.
    if length in ("day", "period") or (length == "week" and len(labels) < 18):
        return {"period": len(labels)}
    if length in ("month", "quarter", "year") and len(labels) < {"month": 28, "quarter": 41, "year": 31}[length]:
        return {"period": len(labels)}
    return {}
