"""Fitting the config's fitted models, and filling in their predictions."""

from costeval.data.model.stream import Stream
from costeval.scoring.job import Job
from costeval.workers import Workers


def fit_models(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    return job, parts
