"""Adding the tallies up in the order of their parts, so that the number of workers cannot change a figure."""

from collections.abc import Callable, Iterable

import numpy as np

from costeval.data.model.row_counts import RowCounts
from costeval.scoring.accumulators.base import Sums
from costeval.scoring.accumulators.losses import LossSums, refuse_many_levels
from costeval.scoring.job import Job
from costeval.scoring.ledger import LedgerSink
from costeval.scoring.tally import Tally


def merge_tallies(
    job: Job, tallies: Iterable[Tally], absorb: Callable[[RowCounts], None], ledger: LedgerSink | None
) -> Sums:
    """Return the sums of all the parts. Each part's counts go to `absorb`, and its rows to the ledger."""
    total = Sums()
    with np.errstate(all="ignore"):
        for tally in tallies:
            absorb(tally.counts)
            for table in tally.ledger:
                if ledger:
                    ledger(table)
            if tally.sums:
                total.merge(tally.sums)
            if LossSums in total.kept:
                levels = {name: len(own.labels) for name, own in total[LossSums].segments.items()}
                refuse_many_levels(job.plan, levels)
    return total
