"""Whatever goes wrong ends as a message and an exit code. Left alone, Python would exit 1, like a failed gate."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from costeval.errors import CostevalError, RunError


class Stopped(BaseException):
    """Raised by Ctrl-C or SIGTERM. It unwinds the run, so that what was half written is removed."""

    def __init__(self, signal_number: int) -> None:
        self.exit_code = 128 + signal_number


class Unexpected(RunError):
    """A bug. Its message may hold anything, so only its `kind` is fit to be kept or sent."""

    def __init__(self, error: Exception) -> None:
        self.kind = f"costeval failed on something that it should have handled: {type(error).__name__}"
        super().__init__(f"{self.kind}: {error}\nPlease report this. COSTEVAL_DEBUG=1 shows where it happened.")


STUCK = threading.Event()
"""Set once a library has been left waiting for an answer, so that the process exits without waiting for its threads."""
_signals: list[int] = []


def stop(number: int, frame: object) -> None:
    """Handle a signal."""
    _signals.append(number)
    raise Stopped(number)


def failure_of(work: Callable[[], object]) -> CostevalError | None:
    """Do the work, and return whatever went wrong as one of costeval's errors."""
    try:
        try:
            work()
        finally:
            if _signals:  # a library may have swallowed the exception, or wrapped it in one of its own
                raise Stopped(_signals[0])
    except CostevalError as error:
        return error
    except MemoryError:
        return RunError("There is not enough memory. Try fewer --workers.")
    except OSError as error:
        return RunError(f"{error.filename or 'Input or output failed'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("COSTEVAL_DEBUG"):
            raise
        return Unexpected(error)
    return None


def complain(message: str) -> None:
    """Print an error, if that can be done: the log may be on the disk that is full."""
    with suppress(OSError):
        print(message, file=sys.stderr)


def guarded(work: Callable[[], object]) -> int:
    """Do the work, and return 0, or else print what went wrong and return its exit code."""
    if failure := failure_of(work):
        complain(str(failure))
        return failure.exit_code
    return 0
