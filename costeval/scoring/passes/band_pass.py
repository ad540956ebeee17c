"""Finding the edges of bands of equal weight."""

from costeval.data.model.stream import Stream
from costeval.scoring.job import Job
from costeval.workers import Workers


def find_bands(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    return job, parts
