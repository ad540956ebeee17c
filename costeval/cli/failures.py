"""Whatever goes wrong ends as a message and an exit code. Left alone, Python would exit 1, like a failed gate."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from costeval.errors import CostevalError, RunError


class Exit(NamedTuple):
    code: int
    message: str = ""


class Stopped(BaseException):
    """By Ctrl-C or SIGTERM. It unwinds the run, so that what was half written is removed."""


_signals: list[int] = []


def stop(number: int, frame: object) -> None:
    _signals.append(number)
    raise Stopped(128 + number)


def _unless_stopped(work: Callable[[], int]) -> int:
    """A signal can arrive inside a library that swallows the exception, or wraps it in one of its own."""
    try:
        return work()
    finally:
        if _signals:
            raise Stopped(128 + _signals[0])


def guarded(work: Callable[[], int]) -> Exit:
    try:
        return Exit(_unless_stopped(work))
    except CostevalError as error:
        failure = error
    except MemoryError:
        failure = RunError("There is not enough memory. Try fewer --workers.")
    except OSError as error:
        failure = RunError(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("COSTEVAL_DEBUG"):
            raise
        failure = RunError(
            f"costeval failed on something that it should have handled: {type(error).__name__}: {error}\n"
            "Please report this. COSTEVAL_DEBUG=1 shows where it happened."
        )
    with suppress(OSError):  # the log may be on the disk that is full
        print(failure, file=sys.stderr)
    return Exit(failure.exit_code, str(failure))
