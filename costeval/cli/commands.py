"""The command line. Each command imports what it needs when it is run, so that help is quick."""

import gc
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from costeval.cli.failures import Stopped, guarded, stop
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
    from costeval.cli.batch import ConfigRunner

    raise typer.Exit(ConfigRunner(overrides or [], as_of, workers, scheduler).run(configs, out, json))


@app.command()
def check(
    configs: Configs,
    overrides: Overrides = None,
    as_of: AsOf = None,
    workers: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Validate each config and its data. Nothing is written."""
    from costeval.cli.batch import ConfigRunner

    raise typer.Exit(ConfigRunner(overrides or [], as_of, workers, scheduler).check(configs))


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
def verify(
    folder: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder, such as reports/NAME/latest.")],
    inputs: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the config's folder is now.")] = None,
    connect: Annotated[bool, typer.Option("--connect", help="Contact the databases and URLs that it names.")] = False,
    workers: Threads = None,
) -> None:
    """Check a run's files and inputs, and work its figures out again."""
    from costeval.cli.audit import show_verification
    from costeval.pipeline.verify import verify

    raise typer.Exit(show_verification(str(folder), verify(folder, inputs, connect, workers)))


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


def _dispatch(arguments: Sequence[str] | None) -> int:
    try:
        app(arguments, prog_name="costeval")
    except SystemExit as end:
        if isinstance(end.__context__, BrokenPipeError):  # Typer would exit 1, like a failed gate
            raise end.__context__ from None
        return int(end.code or 0)
    return 0


def main(arguments: Sequence[str] | None = None) -> None:
    # The libraries make a million objects that live to the end. Looking through them for garbage, and starting BLAS
    # threads that costeval never uses, would take a fifth of a small run.
    gc.set_threshold(200_000, 5, 50)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "-1")  # Arrow would hand back memory that the next part needs again
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        code = guarded(partial(_dispatch, arguments)).code
    except Stopped as stopped:
        os._exit(stopped.args[0])  # without waiting for the workers, which hold nothing that outlives them
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Python would try again on its way out, and exit 120
            os._exit(4)
    gc.freeze()
    sys.exit(code)
