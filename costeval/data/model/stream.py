"""Rows on their way: loads that a worker can fetch, and the steps that it then puts each of their items through."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic

from typing_extensions import TypeVar

from costeval.workers import Workers

Item = TypeVar("Item", default=Any)
Made = TypeVar("Made")
Load = Callable[[], Iterable[Item]]
"""A share of the reading, which one worker does when it calls this."""
Step = Callable[..., Iterable[object]]
"""A function that turns one item into any number of items."""


@dataclass(frozen=True)
class Stream(Generic[Item]):
    """A sequence of batches, parts or tables. Nothing is read until `map` is called, and each call reads anew."""

    loads: Callable[[bool], Iterable[Load[object]]]
    """A function that returns the loads in order, given whether they will be sent to a cluster."""
    steps: tuple[Step, ...] = ()
    staged: bool = False
    """Whether the loads read this machine's scratch file, which a cluster cannot."""

    def then(self, step: Callable[[Item], Iterable[Made]]) -> "Stream[Made]":
        """Return the stream of all that the step makes from this one's items."""
        return Stream(self.loads, (*self.steps, step), self.staged)

    def map(self, function: Callable[[Item], Made], workers: Workers) -> Iterator[Made]:
        """Yield the function's result for each item, in the order of the rows, however many workers there are."""
        loads = self.loads(workers.remote)
        if self.staged and workers.remote:  # read each item here, and send it as a load of its own
            loads = (partial(iter, [item]) for load in loads for item in load())
        for results in workers.map(partial(_run_load, self.steps, function), loads):
            yield from results


def _run_load(steps: tuple[Step, ...], function: Callable[..., Made], load: Load[object]) -> list[Made]:
    """Fetch one load, put it through the steps, and return the function's result for each item that comes out."""
    items = load()
    for step in steps:
        items = _apply_step(step, items)
    return [function(item) for item in items]


def _apply_step(step: Step, items: Iterable[object]) -> Iterator[object]:
    for item in items:
        yield from step(item)
