"""Refusing more rows than a workpaper can hold, before any is scored."""

from costeval.data.model.part import Part
from costeval.data.model.stream import Stream
from costeval.errors import DataError
from costeval.scoring.job import Job
from costeval.workers import Workers

MOST_ROWS = 100_000
MOST_LOSSES = 2_000_000
"""Rows × models × measures. Each takes two formulas or more."""


def limit_workpaper(job: Job, parts: Stream[Part], workers: Workers) -> tuple[Job, Stream[Part]]:
    """Count the rows, and stop reading as soon as they pass the limit."""
    settings = job.plan.settings
    most, rows = min(MOST_ROWS, MOST_LOSSES // (len(job.plan.models) * len(settings.measures))), 0
    for count in parts.map(len, workers) if "workpaper" in settings.outputs else ():
        if (rows := rows + count) > most:
            raise DataError(
                f"{job.plan.labels[0]}: has more than {most:,} rows to score, the limit for a workpaper with these "
                "models and measures.\nChoose fewer rows with `where`, or ask for `ledger` in place of `workpaper`."
            )
    return job, parts
