"""What `verify` and `diff` show."""

from costeval.cli import terminal
from costeval.figures import figure, percent
from costeval.pipeline.verify import Verification
from costeval.report.record import move_digits
from costeval.runs.diff.attribution import CAUSES
from costeval.runs.diff.explain import Diff, causes_of


def show_verification(path: str, found: Verification) -> int:
    """Print what `verify` found, and return the exit code."""
    terminal.say(*found.confirmed)
    if found.differences:
        terminal.say(*found.unsigned, *found.differences, f"{path} DIFFERS from what was recorded.")
        return 1
    terminal.warn(*(line for reason in found.unchecked for line in reason.splitlines()))
    if found.unsigned:
        terminal.say(*found.unsigned, f"{path} FAILS on its sign-off.")
        return 1
    if found.unchecked:
        terminal.warn(f"{path} cannot be checked.")
        return 3
    source = "from the inputs" if found.worked_from == "inputs" else "only from the ledger"
    terminal.say(f"{path} is verified. Its figures came {source}.")
    return 0


def _signed(text: str) -> str:
    return text if text.startswith(("-", "n/a")) or text in ("0", "0%") else f"+{text}"


def show_diff(found: Diff) -> None:
    """Print what changed between two runs, and why the totals moved."""
    for name, side in (("Old", found["old"]), ("New", found["new"])):
        terminal.say(f"{name}: {side['run']}, {side['rows']['scored']:,} of {side['rows']['read']:,} rows scored")
    terminal.say("", *(found["changes"] or ["The settings, inputs and window are the same."]))
    lines = []
    for measure in dict.fromkeys([found["measure"], *(move["measure"] for move in found["moves"])]):
        moves = [move for move in found["moves"] if move["measure"] == measure]
        digits = move_digits(moves)
        for move in moves:
            ranks = [str(rank or "") for rank in (move["rank_before"], move["rank"])]
            values = [figure(value, digits) for value in (move["value_before"], move["value"])]
            lines.append([measure, move["model"], *ranks, *values, _signed(percent(move["change"]))])
    terminal.show_table(["Measure", "Model", "Old rank", "New rank", "Old value", "New value", "Change"], lines, left=2)
    if found["attribution"] is None:
        terminal.say("", f"The change is not split by cause, because {found['why_no_attribution']}.")
        return
    terminal.say("", f"Why each model's total of {found['measure']} moved:")
    headings = ["Model", "Old total", *(cause.replace("_", "\n").capitalize() for cause in CAUSES), "New total"]
    lines = [
        [
            own["model"],
            figure(own["total_before"], 6),
            *(_signed(figure(cause)) for cause in causes_of(own)),
            figure(own["total"], 6),
        ]
        for own in found["attribution"]
    ]
    terminal.show_table(headings, lines, left=1)
