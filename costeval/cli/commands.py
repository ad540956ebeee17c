"""The command line. Each command imports what it needs when it is run, so that help is quick."""

import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from costeval import tuning
from costeval.cli.failures import STUCK, Stopped, guarded, stop
from costeval.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

Configs = Annotated[list[str], typer.Argument(metavar="CONFIG...", help="YAML configs, one for each project.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting, such as data.source=new.csv."),
]
AsOf = Annotated[
    str | None, typer.Option(metavar="DATE", help="The day that a rolling window ends on. Default: today.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, metavar="N", help="Threads. Default: one a core, up to 8.")
]
RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, such as reports/NAME/latest.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")]


def _version(asked: bool) -> None:
    if asked:
        print(f"costeval {__version__}")
        raise typer.Exit


@app.callback()
def costeval(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Rank competing models by what their misses cost.

    Exit codes: 0 done; 1 a gate failed, or verify found a difference; 2 bad usage or config; 3 bad data;
    4 anything else.
    """


@app.command()
def run(
    configs: Configs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the run folders go.")] = Path("reports"),
    overrides: Overrides = None,
    as_of: AsOf = None,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON, one line a config.")] = False,
    workers: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Evaluate each config, and write its run folder."""
    from costeval.cli.batch import Invocation, Runner

    raise typer.Exit(Runner(Invocation(configs, overrides or [], as_of, workers, scheduler), out, json).run())


@app.command()
def check(
    configs: Configs,
    overrides: Overrides = None,
    as_of: AsOf = None,
    workers: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Validate each config and its data. Nothing is written."""
    from costeval.cli.batch import Invocation, check

    raise typer.Exit(check(Invocation(configs, overrides or [], as_of, workers, scheduler)))


@app.command()
def init(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A CSV, Parquet file or workbook.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: named after the data.")] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="How to read it, such as data.source.encoding=cp1252."),
    ] = None,
) -> None:
    """Write a commented config for a table."""
    from costeval.starter.write import write_starter

    path = write_starter(data, out, overrides or [])
    print(f"Wrote {path}. Check its guesses, state the cost, then: costeval run {shlex.quote(str(path))}")


@app.command()
def sign(
    folder: RunFolder,
    by: Annotated[str, typer.Option(metavar="NAME", help="Who decides.")],
    role: Annotated[str, typer.Option(metavar="TEXT", help="In what capacity.")] = "",
    reject: Annotated[bool, typer.Option("--reject", help="Reject the run, rather than approve it.")] = False,
    comment: Annotated[str, typer.Option(metavar="TEXT", help="The reason, or any conditions.")] = "",
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="Sign it with this OpenSSH key.")] = None,
) -> None:
    """Record an approval or a rejection, beside the run."""
    from costeval.cli import terminal
    from costeval.runs.store.decisions import decide
    from costeval.runs.store.folder import Run
    from costeval.runs.store.overview import refresh_pages_about
    from costeval.runs.verify.sign_off import alarms_of, describe

    run = Run.at(folder)
    decision = decide(run, by, role, comment, reject, key)
    refresh_pages_about(run)
    terminal.say(f"Run {run.id}, digest sha256:{run.digest}", *alarms_of(run))
    terminal.say(describe(decision, "signed" if key else "unsigned"))
    terminal.warn(f"Wrote {decision.path}")


@app.command()
def pack(
    folder: RunFolder,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: named after the run.")] = None,
) -> None:
    """Write one zip of a run and its decisions."""
    from costeval.cli import terminal
    from costeval.runs.store.folder import Run
    from costeval.runs.store.packing import pack

    run = Run.at(folder)
    terminal.say(str(pack(run, out)))
    terminal.warn(f"Digest sha256:{run.digest}")


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, or a zip from `costeval pack`.")],
    inputs: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the config's folder is now.")] = None,
    connect: Annotated[bool, typer.Option("--connect", help="Contact the databases and URLs that it names.")] = False,
    digest: Annotated[str | None, typer.Option(metavar="SHA256", help="The digest that the run must have.")] = None,
    signers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="OpenSSH's allowed signers, one of whom must have approved it.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Do not let the ledger stand in for the inputs.")] = False,
    workers: Threads = None,
) -> None:
    """Check a run or a zip, and work its figures out again."""
    from costeval.cli.audit import show_verification
    from costeval.pipeline.verify import Demands, verify

    found = verify(path, inputs, connect, workers, Demands(digest, signers, strict))
    raise typer.Exit(show_verification(str(path), found))


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier run folder.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later one.")],
    measure: Annotated[
        str | None, typer.Option(metavar="NAME", help="Split this measure's change by cause. Default: rank_by.")
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Explain what changed between two runs."""
    from pydantic_core import to_json

    from costeval.cli.audit import show_diff
    from costeval.runs.diff.explain import diff

    found = diff(old, new, measure)
    if json:
        print(to_json(found, ensure_ascii=True).decode())
    else:
        show_diff(found)


def _dispatch(arguments: Sequence[str] | None) -> None:
    try:
        app(arguments, prog_name="costeval")
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer would exit 1, like a failed gate
            raise end.__context__ from None
        raise


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with one of the documented codes."""
    tuning.start_command()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = guarded(lambda: _dispatch(arguments))
    except SystemExit as end:
        code = int(end.code or 0)
    except Stopped as stopped:
        os._exit(stopped.exit_code)  # without waiting for the workers, which hold nothing that outlives them
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and exit 120
            os._exit(4)
    if STUCK.is_set():
        os._exit(code)
    tuning.end_command()
    sys.exit(code)
