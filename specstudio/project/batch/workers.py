"""Where the chunks are done: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.settings import About, Settings
from specstudio.project.batch.work import Row, Task

CONNECT_SECONDS = 10

_known_work: dict[str, Any] = {}


@dataclass(frozen=True)
class BatchSettings(Settings):
    workers: Annotated[
        int | None,
        About("Workers", "How many chunks are done at once.", "", 1, 1024, unset="one for each core"),
    ] = None
    scheduler: Annotated[
        str | None,
        About(
            "Dask scheduler",
            "Send the work to the Dask cluster at this address. Its workers must see the same files.",
            unset="this machine",
        ),
    ] = None


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: Callable[[], int]
    """A cluster's changes as its jobs start and end."""
    work: Any
    """What stands for the work in a task."""
    gave_up: tuple[type[Exception], ...] = ()
    """Raised for a task that has killed several workers."""


@contextmanager
def open_workers(work: Any, scheduler: str | None, count: int) -> Iterator[Workers]:
    # A copy has none of the original's caches.
    work = replace(work)
    if scheduler is not None:
        with _cluster(scheduler, work) as workers:
            yield workers
        return
    executor = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_process)
    try:
        yield Workers(executor, lambda: count, work)
    finally:
        executor.shutdown(cancel_futures=True)


def run_task(token: str, work: Any, task: Task) -> list[Row] | None:
    """None if it needs the work, which is sent only then: a model may be tens of MB.

    One BLAS thread gives the same digits on every executor, and leaves the cores to the other workers.
    """
    # The first copy of a run's work to arrive is kept, with whatever it has cached.
    known = _known_work.get(token)
    if known is None:
        if work is None:
            return None
        _known_work.clear()
        known = _known_work[token] = work
    with one_blas_thread():
        return task(known)


def _start_process() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def _cluster(address: str, work: Any) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask. In specstudio's checkout, run: pip install '.[dask]'"
        ) from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Check the address.") from error
    with client:
        # The work is a task's result, not scattered data, so that it survives the loss of any worker.
        shared = client.submit(_first, (work,), pure=False)
        yield Workers(
            client.get_executor(pure=False), lambda: sum(client.nthreads().values()), shared, (KilledWorker,)
        )


def _first(values: tuple[Any]) -> Any:
    return values[0]
