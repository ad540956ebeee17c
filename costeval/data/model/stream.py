"""Rows on their way: loads that a worker can fetch, and the steps that it then puts each batch through."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from costeval.workers import Workers

Outcome = TypeVar("Outcome")
Load = Callable[[], Iterable[Any]]
Step = Callable[[Any], Iterable[Any]]


@dataclass(frozen=True)
class Stream:
    loads: Callable[[bool], Iterable[Load]]
    """Called with whether they go to a cluster. It can be called again, for another pass."""
    steps: tuple[Step, ...] = ()
    staged: bool = False
    """Its loads read this machine's scratch file."""

    def then(self, step: Step) -> "Stream":
        return replace(self, steps=(*self.steps, step))

    def map(self, function: Callable[[Any], Outcome], workers: Workers) -> Iterator[Outcome]:
        """In the order of the rows, however many workers there are."""
        loads = self.loads(workers.remote)
        if self.staged and workers.remote:
            loads = (partial(iter, [batch]) for load in loads for batch in load())
        for outcomes in workers.map(partial(_work, self.steps, function), loads):
            yield from outcomes


def _work(steps: tuple[Step, ...], function: Callable[[Any], Outcome], load: Load) -> list[Outcome]:
    items = load()
    for step in steps:
        items = _through(step, items)
    return [function(item) for item in items]


def _through(step: Step, items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        yield from step(item)
