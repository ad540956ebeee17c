"""Workers on a Dask cluster. They run the same function on the same parts as threads do."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from costeval.errors import RunError
from costeval.redaction import mask_url
from costeval.tuning import one_blas_thread
from costeval.version import __version__
from costeval.workers import Submit, Workers

_SECONDS = 5
_PATIENCE = 60


def _run(function: Callable[[Any], Any], item: Any, version: str) -> Any:
    if version != __version__:  # a worker that joined after the run began
        raise RunError(f"A worker has costeval {__version__}, and this run {version}. Install the same on all.")
    with one_blas_thread():
        return function(item)


class _Outcome:
    """A Dask future that gives up when the cluster has no workers left, where Dask's own would wait for ever."""

    def __init__(self, client: Any, future: Any, address: str) -> None:
        self.client, self.future, self.address = client, future, address
        self.cancel = future.release

    def result(self) -> Any:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        idle = 0
        while idle < _PATIENCE:
            try:
                return self.future.result(timeout=1)
            except TimeoutError:
                idle = 0 if self.client.status == "running" and self.client.nthreads() else idle + 1
            except (KilledWorker, FutureCancelledError, ConnectionError) as error:
                raise RunError(f"The cluster at {self.address} lost a part: {error}") from None
        raise RunError(f"The cluster at {self.address} has had no workers for {_PATIENCE} seconds.")


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    shown = mask_url(address)
    try:
        from distributed import Client
    except ImportError:
        raise RunError('--scheduler needs Dask. Install it with: pip install ".[dask]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # its tracebacks repeat the errors raised here
    try:
        client = Client(address, timeout=_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"No Dask scheduler answers at {shown}: {error.__cause__ or error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=2 * _SECONDS)
        except TimeoutError:
            raise RunError(f"The Dask scheduler at {shown} has no workers.") from None
        # A lambda travels as code, so it also runs where this module is absent or different.
        versions = client.run(lambda: __import__("costeval").__version__, on_error="return")
        for worker, version in sorted(versions.items()):
            if version != __version__:
                found = f"costeval {version}" if isinstance(version, str) else "no costeval"
                raise RunError(f"The worker {worker} has {found}, and this run {__version__}. Install the same on all.")

        def prepare(function: Callable[[Any], Any]) -> Submit:
            # As a task's result, the function is sent once, and made again if the workers that hold it die.
            shared = client.submit(_unwrap, _Wrapped(function), pure=False)
            return lambda item: _Outcome(client, client.submit(_run, shared, item, __version__, pure=False), shown)  # type: ignore[return-value]

        yield Workers(prepare, 2 * sum(client.nthreads().values()), remote=True)


class _Wrapped:
    """Keeps Dask from looking inside for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unwrap(wrapped: _Wrapped) -> Any:
    return wrapped.content
