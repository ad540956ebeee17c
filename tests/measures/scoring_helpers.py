"""Running a config on a frame, for the tests of measures and bands."""

from datetime import date

from costeval.config.load import load
from costeval.pipeline.stages import Options, run_stages


def outcome(frame, options=None, **config):
    """Score the columns y and A, with the weight w if the frame has one."""
    data = {"actual": "y", **({"weight": "w"} if "w" in frame else {}), **config.pop("data", {})}
    settings = load({"data": data, "models": "A", **config}, with_frame=True)
    return run_stages(settings, Options(date(2026, 1, 1), **(options or {})), frame)


def results(frame, options=None, **config):
    return outcome(frame, options, **config).results


def value(found, measure, model="A"):
    return next(s["value"] for s in found["scores"] if (s["measure"], s["model"]) == (measure, model))
