"""Running a case through costeval: it agrees with the reference, or is refused for a reason that the reference sees."""

from dataclasses import replace

from costeval import ConfigError, DataError
from costeval.pipeline.verify import verify
from costeval.runs.diff.explain import diff
from tests.scoring.reference import checks, files
from tests.scoring.reference.metrics import weight
from tests.scoring.reference.rows import select


def compare(project, case, **options):
    """Return the outcome, having held it to the reference, or None if it was rightly refused."""
    selection = select(case)
    try:
        outcome = project.outcome(files.write(project, case), ledger=True, **options)
    except (ConfigError, DataError) as refusal:
        if _has_an_answer(case, selection) and 'undefined for model "Fit' not in str(refusal):
            raise
        return None
    assert "missing" in case.config["data"] or not selection.left_as_missing
    checks.check(case, selection, outcome)
    return outcome


def _has_an_answer(case, selection):
    rows = selection.rows
    if not weight(rows) or (selection.left_as_missing and "missing" not in case.config["data"]):
        return False
    if checks.size([row for row in rows if row["w"]]) < case.config.get("privacy", {}).get("min_rows", 0):
        return False
    return all(
        checks.value_or_none(case.config, measure, rows, model["name"]) is not None
        for measure in checks.measures(case)
        for model in case.models
        if not case.is_fitted(model)
    )


def audit(project, case):
    """Write the case and a later run of it with every output, verify both, and explain their difference."""
    outputs = ["html", "csv", "xlsx"]
    if "privacy" not in case.config:
        outputs += ["ledger", "workpaper"] if case.config["rank_by"] == "c" else ["ledger"]
    old = project.publish(files.write(project, case, outputs=outputs))
    found = verify(old)
    assert (found.differences, found.unchecked, found.worked_from) == ([], [], "inputs")
    if len(case.table) < 3:  # too few to take one away and keep the same files
        return
    later = replace(case, table=[row | {"A": row["B"]} if row["id"] % 3 else row for row in case.table[1:]])
    config = files.write(project, later, outputs=outputs)
    if "ledger" in outputs:
        found = verify(old)
        assert (found.differences, found.unchecked, found.worked_from) == ([], [], "ledger")
    if not _has_an_answer(later, select(later)):
        return
    new = project.publish(config)
    for measure in dict.fromkeys(["c", case.config["rank_by"], case.config["metrics"][0]]):
        explained = diff(old, new, measure)  # it raises unless the causes add up to the change
        assert explained["attribution"] or explained["why_no_attribution"]
        assert explained["attribution"] or measure != "c" or "ledger" not in outputs
