"""What a run shows in the terminal."""

import errno
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from costeval.analysis.lookup import basis_of, digits_of, findings_of, ranking_of
from costeval.analysis.results import Results
from costeval.analysis.results.gates import GateOutcome, has_warned
from costeval.errors import printable
from costeval.figures import figure

_QUIET_SECONDS = 1.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Raise, where Rich would exit 1, like a failed gate, and end the batch."""
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def text(words: str, style: str = "") -> Text:
    """Return users' words in a form that the terminal will show and not obey."""
    return Text(printable(words), style)


def show(*things: Table | Text, stderr: bool = False) -> None:
    """Print tables and text. In a log no line is wrapped, and a table is never squeezed until a figure is cut."""
    console = _Console(highlight=False, stderr=stderr)
    for thing in things:
        if isinstance(thing, Table):
            needed = console.measure(thing, options=console.options.update_width(100_000)).maximum
            _Console(highlight=False, stderr=stderr, width=max(needed, console.width)).print(thing, crop=False)
        else:
            console.print(thing, soft_wrap=not console.is_terminal)


def plain_table() -> Table:
    return Table(box=None, pad_edge=False, header_style="bold")


def show_table(headings: Sequence[str], lines: Iterable[Sequence[str]], left: int, stderr: bool = False) -> None:
    """Print a table whose first `left` columns are words, and the rest figures."""
    table = plain_table()
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < left else "right")
    for line in lines:
        table.add_row(*map(text, line))
    show(Text(), table, stderr=stderr)


def ranking_table(results: Results) -> Table:
    """Return each model's rank, and its value under every measure."""
    table = plain_table()
    table.add_column("Rank", justify="right")
    table.add_column("Model")
    cells = []
    for info in sorted(results["measures"], key=lambda info: info["name"] != results["rank_by"]):
        basis = Text("\n".join(map(printable, basis_of(info).split(", "))), "dim not bold")
        table.add_column(Text.assemble(text(info["label"]), "\n", basis), justify="right")
        digits = digits_of(results, info["name"])
        cells.append({score["model"]: figure(score["value"], digits) for score in ranking_of(results, info["name"])})
    for score in ranking_of(results):
        model = score["model"]
        style = "bold" if score["rank"] == 1 else ""
        table.add_row(str(score["rank"]), text(model), *(own[model] for own in cells), style=style)
    return table


def show_run(title: str, results: Results, gates: list[GateOutcome]) -> None:
    """Print the ranking, the doubts, the rest of the verdict, and the gates."""
    rows, blank = results["rows"], Text()
    counts = f"{rows['scored']:,} of {rows['read']:,} rows scored; error = {results['error']}"
    show(text(title, "bold"), text(counts, "dim"), blank, ranking_table(results), blank)
    if doubts := results.get("doubts"):
        show(*(text(f"Doubt: {doubt['words']}", "yellow") for doubt in doubts), blank)
    show(*map(text, findings_of(results)))
    for gate in gates:
        show(text(gate_line(gate), "green" if gate["passed"] else "yellow" if has_warned(gate) else "red"))


def gate_line(gate: GateOutcome) -> str:
    """Return a gate's outcome as a sentence."""
    outcome = "passed" if gate["passed"] else "WARNED" if has_warned(gate) else "FAILED"
    return f"Gate {gate['check']} {outcome}: {gate['words']}"


def say(*lines: str) -> None:
    """Print lines to stdout."""
    for line in lines:
        print(printable(line), flush=True)


def warn(*lines: str) -> None:
    """Print lines to stderr."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def write_bytes(content: bytes) -> None:
    """Write to stdout as it is, whatever the console's encoding."""
    sys.stdout.buffer.write(content)
    sys.stdout.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Give a function that moves a bar, which shows only on a terminal and once the work has proved to be long."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task, started = bar.add_task(printable(label), total=1), time.monotonic()

    def advance(share: float) -> None:
        bar.update(task, completed=share)
        if time.monotonic() - started > _QUIET_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
