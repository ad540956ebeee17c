"""`run` and `check` over several configs. One that fails does not stop the others."""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from pathlib import Path

from pydantic import ValidationError

from costeval.analysis.lookup import leaders_of
from costeval.analysis.outcome import Outcome
from costeval.cli import terminal
from costeval.cli.failures import Stopped, complain, failure_of, guarded
from costeval.cli.notify import Notifier, unset_variables
from costeval.cli.task import Task
from costeval.config.load import Config, load, merged_tree
from costeval.config.notify import Notify
from costeval.errors import ConfigError, RunError, listing
from costeval.figures import count
from costeval.pipeline.api import read_day
from costeval.pipeline.stages import Options, run_stages
from costeval.runs.store.batch_log import BatchLog
from costeval.runs.store.folder import REPORT
from costeval.runs.store.publish import publish, refuse_clashes
from costeval.runs.store.run_id import refuse_future
from costeval.scoring.ledger import ledger_schema


@dataclass
class Invocation:
    """The options that `run` and `check` share."""

    paths: list[str]
    overrides: list[str]
    given_day: str | None
    workers: int | None
    scheduler: str | None
    as_of: date = field(default_factory=date.today)

    def load(self) -> list[Task]:
        """Return a task for each config. Those that cannot be loaded, or that share a name, have failed already."""
        tasks = [Task(path) for path in self.paths]
        for task in tasks:
            if error := failure_of(partial(self._load, task)):
                task.fail(error)
        by_name = defaultdict(list)
        for task in tasks:
            if task.config:
                by_name[task.name.casefold()].append(task)  # some file systems ignore case
        for namesakes in by_name.values():
            if len({os.path.realpath(task.path) for task in namesakes}) > 1:
                for task in namesakes:
                    others = listing((other.path for other in namesakes if other.path != task.path), 3)
                    problem = f'{task.path}: has the name "{task.name}", and so has {others}.'
                    task.fail(ConfigError(f"{problem}\nGive each project a `name` of its own."))
        return tasks

    def _load(self, task: Task) -> None:
        self._read_day()
        task.config = load(task.path, self.overrides)

    def _read_day(self) -> None:
        """Read `--as-of`. It is read for each config, so that a bad date fails each, and each has its line of JSON."""
        if self.given_day is not None:
            refuse_future(day := read_day(self.given_day))
            self.as_of = day

    def is_misused(self, task: Task) -> bool:
        """Return whether it is the command line's fault that a config could not be loaded."""
        if task.config:
            return False
        if failure_of(self._read_day):
            return True
        return bool(self.overrides) and failure_of(partial(load, task.path)) is None

    def evaluate(self, config: Config, keeps_rows: bool) -> Outcome:
        """Score a config, keeping the rows that its outputs need if asked to."""
        outputs = config.settings.outputs if keeps_rows else []
        with terminal.progress_bar(config.name) as progress:
            options = Options(
                self.as_of, self.workers, self.scheduler, "html" in outputs, "ledger" in outputs, progress
            )
            return run_stages(config, options)


def check(invocation: Invocation) -> int:
    """Validate each config and its data, and return the highest exit code."""

    def validate(path: str, config: Config) -> None:
        outcome = invocation.evaluate(config, keeps_rows=False)
        if "ledger" in config.settings.outputs:
            ledger_schema(outcome.plan)  # which refuses two columns of one name
        terminal.warn(*(f"{path}: {note}" for note in outcome.notes))
        terminal.warn(*(f"{path}: {doubt['words']}" for doubt in outcome.results.get("doubts", [])))
        rows, models = outcome.results["rows"], count(len(outcome.results["models"]), "model")
        terminal.say(f"{path}: valid. {rows['scored']:,} of {rows['read']:,} rows to score, for {models}.")

    tasks = invocation.load()
    for task in tasks:
        if task.config and not task.exit_code and (error := failure_of(partial(validate, task.path, task.config))):
            task.fail(error)
    return max(task.exit_code for task in tasks)


@dataclass
class Runner:
    invocation: Invocation
    out: Path
    as_json: bool
    notifier: Notifier = field(default_factory=Notifier)

    @cached_property
    def log(self) -> BatchLog:
        return BatchLog(self.out, len(self.invocation.paths))

    def run(self) -> int:
        """Evaluate each config and write its run, and return the highest exit code."""
        tasks = self.invocation.load()
        for task in tasks:  # all are noted before the first starts, so that the index shows those that a kill cuts off
            self._admit(task)
        self.log.show()
        for number, task in enumerate(tasks):
            try:
                self._run_one(task)
            except Stopped as stopped:
                self._announce_stop(tasks[number:], stopped)
                raise
            self._conclude(task)
            if task is not tasks[-1]:
                self.log.show()
        index_code = guarded(partial(self.log.finish, any(task.published for task in tasks)))
        if len(tasks) > 1:
            lines = [(task.path, task.leaders, task.outcome, str(task.exit_code)) for task in tasks]
            terminal.show_table(["Config", "Leader", "Outcome", "Exit code"], lines, left=3, stderr=self.as_json)
        return max(index_code, *(task.exit_code for task in tasks))

    def _admit(self, task: Task) -> None:
        """Hold a config to the output folder, and note its attempt."""
        task.notify = task.config.settings.notify if task.config else self._notify_of_a_bad_config(task.path)
        if task.config and not task.exit_code and (error := failure_of(partial(refuse_clashes, task.config, self.out))):
            task.fail(error)
        if task.config and not task.exit_code:
            self.log.note(task.config, self.invocation.as_of, "")
        elif not self.invocation.is_misused(task):  # by its file, since its name may be another project's
            self.log.note(Path(task.path), self.invocation.as_of, task.summary)

    def _notify_of_a_bad_config(self, path: str) -> Notify | None:
        """Return the `notify` of a config that is wrong elsewhere, so that its failure is still reported."""
        for overrides in (self.invocation.overrides, []):
            with suppress(ConfigError, ValidationError, OSError):
                written = merged_tree(path, overrides).get("notify")
                return Notify.model_validate(written) if written else None
        return None

    def _run_one(self, task: Task) -> None:
        if task.config and not task.exit_code and (error := failure_of(partial(self._publish, task, task.config))):
            task.fail(error)
            if not task.published:
                self.log.note(task.config, self.invocation.as_of, task.summary)

    def _publish(self, task: Task, config: Config) -> None:
        outcome = self.invocation.evaluate(config, keeps_rows=True)
        folder, manifest, digest = published = publish(outcome, self.out)
        task.succeed(published, outcome.results)
        task.leaders = listing(leaders_of(outcome.results), 3)
        notes = filter(None, [manifest.get("config_change"), *manifest["notes"]])
        terminal.warn(*(f"{config.name}: {note}" for note in notes))
        if self.as_json:
            doubts = [doubt["words"] for doubt in outcome.results.get("doubts", [])]
            terminal.warn(
                *(f"{config.name}: {line}" for line in [*doubts, *map(terminal.gate_line, manifest["gates"])])
            )
        else:
            terminal.show_run(config.settings.title or config.name, outcome.results, manifest["gates"])
        written = folder / REPORT if "html" in manifest["outputs"] else folder
        terminal.warn(f"Wrote {written}", f"Digest sha256:{digest}")

    def _conclude(self, task: Task) -> None:
        """Send the message, and then print the line of JSON, whose exit code depends on that."""
        if task.notify and (error := failure_of(partial(self._notify, task, task.notify))):
            complain(str(error))
            task.exit_code, task.failure = task.exit_code or error.exit_code, task.failure or str(error)
        if self.as_json:
            task.exit_code = max(task.exit_code, guarded(partial(terminal.write_bytes, task.json_line())))
        task.results = None

    def _notify(self, task: Task, notify: Notify) -> None:
        message = task.message(self.invocation.as_of)
        if not message.is_due(notify):
            terminal.warn(*(f"{task.name}: {problem}" for problem in unset_variables(notify)))
        elif problems := self.notifier.send(notify, message):
            raise RunError("\n".join(f"{task.name}: {problem}" for problem in problems))

    def _announce_stop(self, unfinished: list[Task], stopped: Stopped) -> None:
        """Report the configs that a signal has cut off, as when a scheduler's time runs out."""
        for task in unfinished:
            if not task.exit_code:
                task.exit_code = stopped.exit_code
                task.summary = task.failure = "The run was stopped by a signal before it had finished."
            with suppress(Exception):
                if task.notify:
                    self._notify(task, task.notify)
            with suppress(OSError):
                if self.as_json:
                    terminal.write_bytes(task.json_line())
