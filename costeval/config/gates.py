"""The conditions that a run must meet to exit 0."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from costeval.config.document import Keys
from costeval.config.fields import Name, Names, Share
from costeval.config.segments import CROSS
from costeval.errors import listing, suggest
from costeval.measures.values import Section

if TYPE_CHECKING:
    from costeval.config.settings import Settings

_DURATION = re.compile(r"([0-9]{1,6}) *(hour|day|week)s?")


class BaseGate(Section):
    level: Literal["fail", "warn"] = "fail"
    """With `warn`, a gate that does not pass is shown in amber, and the run still exits 0."""


class ScoreGate(BaseGate):
    """A model's value stays within limits, overall or in each level of a segment."""

    check: Literal["score"]
    model: Name
    measure: Name | None = None
    """By default `rank_by`."""
    at_least: float | None = None
    at_most: float | None = None
    """Standing alone, it holds bias by its size, and actual_to_expected on both sides of 1."""
    by: Names = []
    """One of the `segments`, each of whose levels is held to the limits."""
    min_weight: NonNegativeFloat = 0
    """Levels with less weight than this are not held to the limits."""

    @model_validator(mode="after")
    def _has_limits(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("needs `at_most`, `at_least` or both")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("has `at_least` above `at_most`, so it could never pass")
        if self.min_weight and not self.by:
            raise ValueError("has `min_weight`, which chooses among the levels of `by`, but no `by`")
        return self

    @property
    def segment(self) -> str:
        """Return `by` as the results spell it."""
        return CROSS.join(self.by)


class AmongBestGate(BaseGate):
    """A model is in the confidence set. Fails when there are no intervals."""

    check: Literal["among_best"]
    model: Name


class SavingGate(BaseGate):
    """The low end of a model's saving against the baseline is high enough. Fails when there are no intervals."""

    check: Literal["saving"]
    model: Name
    at_least: Share
    """As a share of the baseline's value."""


class ExcludedGate(BaseGate):
    """Few enough of the rows that pass `where` are dropped as missing."""

    check: Literal["excluded"]
    at_most: Share


class FreshGate(BaseGate):
    """The last scored time is close enough to the as-of date."""

    check: Literal["fresh"]
    at_most: Name
    """So many hours, days or weeks: `2 days`."""

    @field_validator("at_most")
    @classmethod
    def _is_a_duration(cls, text: str) -> str:
        if not _DURATION.fullmatch(text):
            raise ValueError(f'must be a number of hours, days or weeks, such as "2 days", not "{text}"')
        return text

    @property
    def longest(self) -> timedelta:
        """Return `at_most` as a length of time."""
        number, unit = _DURATION.findall(self.at_most)[0]
        return timedelta(**{f"{unit}s": int(number)})


class ChangeGate(BaseGate):
    """A model's value has not worsened too far since an earlier run."""

    check: Literal["change"]
    model: Name
    measure: Name | None = None
    """By default `rank_by`."""
    at_most: Share
    against: Literal["previous", "approved"] = "previous"
    """The newest earlier run that kept to this limit or was approved, or only one that was approved."""


Gate = Annotated[
    ScoreGate | AmongBestGate | SavingGate | ExcludedGate | FreshGate | ChangeGate, Field(discriminator="check")
]


def gate_problems(settings: "Settings") -> Iterator[tuple[Keys, str]]:
    """Yield the place and the problem of each gate that asks for something which the rest of the config lacks."""
    for index, gate in enumerate(settings.gates):
        if isinstance(gate, FreshGate) and not settings.time:
            yield ("gates", index), "is a `fresh` gate, which needs `time`, the column of dates."
        elif isinstance(gate, SavingGate) and settings.baseline is None:
            yield ("gates", index), "is a `saving` gate, which needs a `baseline` to measure the saving against."
        elif isinstance(gate, SavingGate) and gate.model == settings.baseline:
            yield ("gates", index, "model"), "is the baseline, which saves nothing against itself."
        elif isinstance(gate, ScoreGate) and gate.by and gate.segment not in settings.segments:
            known = list(settings.segments)
            hint = suggest(gate.segment, known) or " Add it to `segments`."
            problem = f'is "{gate.segment}", which is not one of the segments ({listing(known) or "there are none"}).'
            yield ("gates", index, "by"), problem + hint
