"""Settings of the whole process that make a run quicker, or keep its sums the same from one machine to the next."""

import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

_WHILE_LOADING, _WHILE_RUNNING = 2_000_000, 200_000
"""How many new objects it takes to set off a search for garbage."""


def start_command() -> None:
    """Tune a process that is costeval's own, before the libraries are loaded."""
    # The libraries make a million objects that live to the end. Looking through them for garbage, and starting BLAS
    # threads that costeval never uses, would take a fifth of a small run.
    gc.set_threshold(_WHILE_LOADING, 5, 50)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "-1")  # Arrow would hand back memory that the next part needs again
    # Where Hypothesis is installed, pandera would load it to make up test data, which costeval never asks for.
    sys.modules.setdefault("hypothesis", None)  # type: ignore[arg-type]


def end_command() -> None:
    """Spare a process that is about to exit the last search for garbage."""
    gc.freeze()


def start_run() -> None:
    """Tune the process for passing over parts."""
    if gc.get_threshold()[0] == _WHILE_LOADING:
        gc.freeze()
        gc.set_threshold(_WHILE_RUNNING)
    # Parts then reuse each other's pages: glibc keeps freed blocks up to the size of the largest that it has seen.
    bytes(31 << 20)


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Hold off the collector while very many records are made, which would set it off again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@cache
def _native_pools() -> "ThreadpoolController":
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _BlasLimit:
    """The setting is the whole process's, so the first thread to come sets it, and the last to leave restores it."""

    def __init__(self) -> None:
        self._lock, self._users, self._restore = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._restore.enter_context(_native_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore.close()


_BLAS_LIMIT = _BlasLimit()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread. On more it adds in another order, and fights the workers for the cores."""
    with _BLAS_LIMIT:
        yield
