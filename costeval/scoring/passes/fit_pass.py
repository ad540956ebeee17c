"""Fitting the config's fitted models, and filling in their predictions."""

from dataclasses import replace
from functools import partial

import numpy as np

from costeval.data.model.part import Part
from costeval.data.model.stream import Stream
from costeval.fitting.fits import Fits, FittedModels
from costeval.fitting.late_models import fill_in, fit_late_models
from costeval.fitting.options import is_wanted
from costeval.fitting.sample import Sample, Sampler
from costeval.scoring.job import Job
from costeval.workers import Workers


def fit_models(job: Job, parts: Stream, workers: Workers) -> tuple[Job, Stream]:
    """Return the job with its fits, and the parts with every model's predictions. Only fitted models cost a pass."""
    plan, fitted = job.plan, None
    if plan.late_models:
        fitted = _fit(job, parts, workers)
        parts = parts.then(partial(fill_in, plan, fitted))
    sampler = Sampler.of(plan, len(plan.segments)) if job.format > 1 and is_wanted(plan) else None
    return replace(job, fits=Fits(fitted, sampler)), parts


def _fit(job: Job, parts: Stream, workers: Workers) -> FittedModels | None:
    sample = None
    for piece in parts.map(partial(_piece, Sampler.of(job.plan)), workers):
        if sample and piece:
            sample.merge(piece)
        sample = sample or piece
    with np.errstate(all="ignore"):
        return fit_late_models(job.plan, sample.part()) if sample else None


def _piece(sampler: Sampler, part: Part) -> Sample | None:
    return sampler.take(part) if len(part) else None
