"""Sending word of a run through Apprise. A service that is down or hangs costs a batch a few seconds, once."""

import logging
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from costeval.cli.failures import STUCK
from costeval.config.notify import Notify
from costeval.data.read.environment import Environment
from costeval.errors import ConfigError, printable
from costeval.redaction import conceal, redact

SECONDS_TO_DELIVER = 6.0
_MENTION = re.compile(r"@(?=everyone|here|channel|all\b|room\b)|<(?=[!@#]|\w+:)")
"""What a chat service would act on even in plain text. Apprise escapes HTML and Markdown in the body."""
_NOT_FOR_A_TITLE = re.compile(r"[^\w .,:-]")
"""Apprise passes a title on as it is, and some services read it as markup."""


@dataclass(frozen=True)
class Message:
    title: str
    lines: list[str]
    has_failed: bool
    has_warned: bool

    def is_due(self, notify: Notify) -> bool:
        """Return whether the config asks for this message to be sent."""
        occasions = {"failed": self.has_failed, "warned": self.has_warned, "always": True}
        return any(occasions[occasion] for occasion in notify.on)

    @property
    def kind(self) -> Literal["failure", "warning", "success"]:
        return "failure" if self.has_failed else "warning" if self.has_warned else "success"


class _Undeliverable(Exception):
    """Its message says why, and holds no part of the URL."""


class _Delivery(threading.Thread):
    """One message on its way to one URL. The thread can be left behind if it hangs."""

    def __init__(self, deliver: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self._deliver, self.has_arrived = deliver, False

    def run(self) -> None:
        with suppress(Exception):  # a traceback could show the URL, and the caller reports the failure
            self.has_arrived = self._deliver()


class Notifier:
    """Sends the messages of one batch."""

    def __init__(self) -> None:
        self._hung: set[str] = set()

    def send(self, notify: Notify, message: Message) -> list[str]:
        """Send a message to all the URLs at once, and return a sentence for each that it did not reach."""
        problems: dict[str, str] = {}
        threads: dict[str, _Delivery] = {}
        for written in dict.fromkeys(notify.to):
            try:
                if written in self._hung:
                    raise _Undeliverable("it did not answer earlier in this batch")
                deliver = _sender(written, message)
            except _Undeliverable as problem:
                problems[written] = str(problem)
            else:
                threads[written] = _Delivery(deliver)
        for thread in threads.values():
            thread.start()
        deadline = time.monotonic() + SECONDS_TO_DELIVER
        for written, thread in threads.items():
            thread.join(max(deadline - time.monotonic(), 0))
            if thread.is_alive():
                self._hung.add(written)
                STUCK.set()
                problems[written] = f"it did not answer within {SECONDS_TO_DELIVER:g} seconds"
            elif not thread.has_arrived:
                problems[written] = "it could not be reached, or refused the message"
        return [f"The message to {_name(notify, url)} was not delivered: {why}." for url, why in problems.items()]


def unset_variables(notify: Notify) -> list[str]:
    """Return a sentence for each URL that could not be used if a message were due."""
    problems = []
    for written in notify.to:
        try:
            _expanded(written)
        except _Undeliverable as problem:
            problems.append(f"A message to {_name(notify, written)} could not be delivered: {problem}.")
    return problems


def _name(notify: Notify, written: str) -> str:
    """Return what to call a URL, no part of which is safe to show."""
    return "`notify.to`" if len(notify.to) == 1 else f"`notify.to[{notify.to.index(written)}]`"


def _expanded(written: str) -> str:
    environment = Environment(ConfigError)
    try:
        url = environment.expand(written)
    except ConfigError as error:
        raise _Undeliverable(f"it {str(error).removesuffix('.')}") from None
    conceal(url)
    return url


def _sender(written: str, message: Message) -> Callable[[], bool]:
    """Return a function that sends the message to one URL, and says whether it arrived."""
    url = _expanded(written)
    try:
        import apprise
    except ImportError:
        raise _Undeliverable('`notify` needs Apprise. Install it with: pip install ".[notify]"') from None
    logging.getLogger("apprise").disabled = True  # its warnings quote parts of the URL
    # With a time limit of its own, Apprise would send on threads that Python waits for at exit.
    asset = apprise.AppriseAsset(async_mode=False, service_timeout=0, interpret_emojis=False, interpret_escapes=False)
    services = apprise.Apprise(asset=asset)
    if not services.add(url):
        raise _Undeliverable("Apprise does not know this kind of URL, or a part of it is missing")
    title = _NOT_FOR_A_TITLE.sub(" ", redact(message.title))
    body = "\n".join(map(_inert, message.lines))
    return lambda: bool(services.notify(body, title, message.kind, body_format=apprise.NotifyFormat.TEXT))


def _inert(line: str) -> str:
    """Return a line without secrets, in which a label cannot call a whole channel or hide a link."""
    return _MENTION.sub(lambda found: found[0] + "\N{ZERO WIDTH SPACE}", printable(redact(line)))
