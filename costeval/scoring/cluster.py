"""Workers on a Dask cluster. They run the same function on the same parts as threads do."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Generic

from costeval.errors import RunError
from costeval.redaction import mask_url
from costeval.tuning import one_blas_thread
from costeval.version import __version__
from costeval.workers import Item, Outcome, Submit, Workers

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 5
_MOST_SECONDS_WITHOUT_WORKERS = 60


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """Connect to a Dask scheduler, and give its workers once they are known to have this version of costeval."""
    shown = mask_url(address)
    try:
        from distributed import Client
    except ImportError:
        raise RunError('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its tracebacks repeat the errors raised here
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"No Dask scheduler answers at {shown}: {error.__cause__ or error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * _CONNECT_SECONDS)
        except TimeoutError:
            raise RunError(f"The Dask scheduler at {shown} has no workers.") from None
        _refuse_other_versions(client)
        yield Workers(partial(_prepare, client, shown), 2 * sum(client.nthreads().values()), remote=True)


def _refuse_other_versions(client: "Client") -> None:
    # A lambda travels as code, so it also runs where this module is absent or different.
    versions = client.run(lambda: __import__("costeval").__version__, on_error="return")
    for worker, version in sorted(versions.items()):
        if version != __version__:
            found = f"costeval {version}" if isinstance(version, str) else "no costeval"
            raise RunError(f"The worker {worker} has {found}, and this run {__version__}. Install the same on all.")


def _prepare(client: "Client", address: str, function: Callable[[Item], Outcome]) -> Submit:
    """Send a function to the cluster, and return the way to submit an item to it."""
    # As a task's result, the function is sent once, and made again if the workers that hold it die.
    shared = client.submit(_unwrap, _Wrapped(function), pure=False)

    def submit(item: Item) -> _Task[Outcome]:
        return _Task(client, client.submit(_run_on_worker, shared, item, __version__, pure=False), address)

    return submit  # type: ignore[return-value]  # a task has all of a future that Workers uses


def _run_on_worker(function: Callable[[Item], Outcome], item: Item, version: str) -> Outcome:
    if version != __version__:  # a worker that joined after the run began
        raise RunError(f"A worker has costeval {__version__}, and this run {version}. Install the same on all.")
    with one_blas_thread():
        return function(item)


@dataclass
class _Task(Generic[Outcome]):
    """A Dask future that gives up when the cluster has no workers left, where Dask's own would wait for ever."""

    client: "Client"
    future: "Future"
    address: str

    def cancel(self) -> None:
        self.future.release()

    def result(self) -> Outcome:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        seconds_without_workers = 0
        while seconds_without_workers < _MOST_SECONDS_WITHOUT_WORKERS:
            try:
                return self.future.result(timeout=1)
            except TimeoutError:
                has_workers = self.client.status == "running" and self.client.nthreads()
                seconds_without_workers = 0 if has_workers else seconds_without_workers + 1
            except (KilledWorker, FutureCancelledError, ConnectionError) as error:
                raise RunError(f"The cluster at {self.address} lost a part: {error}") from None
        raise RunError(f"The cluster at {self.address} has had no workers for {_MOST_SECONDS_WITHOUT_WORKERS} seconds.")


class _Wrapped:
    """Keeps Dask from looking inside for tasks. It is no dataclass, since Dask looks inside those."""

    def __init__(self, content: object) -> None:
        self.content = content


def _unwrap(wrapped: _Wrapped) -> object:
    return wrapped.content
