"""Running one function over many parts, with the results in order and few parts in flight."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from costeval.tuning import one_blas_thread, start_run

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Submit = Callable[[Any], "Future[Any]"]


@dataclass(frozen=True)
class Workers:
    """Threads here, or a cluster. `prepare` hands them a function once and gives a way to submit items to it."""

    prepare: Callable[[Callable[[Any], Any]], Submit]
    count: int
    remote: bool = False

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Yield the function's result for each item, in order."""
        submit = self.prepare(function)
        waiting: deque[Future[Outcome]] = deque()
        try:
            for item in items:
                waiting.append(submit(item))
                if len(waiting) > self.count + 1:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()


@contextmanager
def threads(count: int | None = None) -> Iterator[Workers]:
    """Give a pool of threads: by default one a core, up to 8, since each holds a part and so takes memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = count or min(cores, 8)
    pool = ThreadPoolExecutor(count, "costeval")
    start_run()
    with one_blas_thread():
        try:
            yield Workers(lambda function: lambda item: pool.submit(function, item), count)
        finally:  # after Ctrl-C, a worker that is compiling or downloading is not waited for
            pool.shutdown(wait=isinstance(sys.exception(), Exception | None), cancel_futures=True)
