"""What each step of the analysis is given."""

from dataclasses import dataclass

from costeval.config.settings import Settings
from costeval.data.model.plan import Plan
from costeval.data.model.row_counts import RowCounts
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.job import Job


@dataclass(frozen=True)
class Tallied:
    """All that is known about the rows once every part has been tallied."""

    job: Job
    sums: Sums
    counts: RowCounts
    roles: dict[int, str]
    """Each joined source's place in the config, by its number."""

    @property
    def plan(self) -> Plan:
        return self.job.plan

    @property
    def settings(self) -> Settings:
        return self.job.plan.settings
