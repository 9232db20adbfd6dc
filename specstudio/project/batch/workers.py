"""Where the chunks are done: in processes on this machine, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from specstudio.engine.cores import one_blas_thread
from specstudio.engine.errors import InputError
from specstudio.engine.settings import About, Settings

CONNECT_SECONDS = 10
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
"""Or each worker would start a thread for each core, and use none."""

_ONE_START_AT_A_TIME = threading.Lock()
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


def may_start_processes() -> bool:
    """Not from a worker of the caller's own pool or cluster."""
    return not multiprocessing.current_process().daemon


def open_workers(work: Any, scheduler: str | None, count: int) -> AbstractContextManager[Workers]:
    # A copy has none of the original's caches.
    return _processes(count, replace(work)) if scheduler is None else _cluster(scheduler, replace(work))


def run_task(token: str, work: Any, task: Callable[[Any], Any]) -> Any:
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


@contextmanager
def _processes(count: int, work: Any) -> Iterator[Workers]:
    """loky's processes do not import the caller's script again, so that needs no guard."""
    from loky import ProcessPoolExecutor

    # loky starts them by `python -m`, which the standalone app lacks.
    context = multiprocessing.get_context("spawn") if getattr(sys, "frozen", False) else None
    lifeline, held = multiprocessing.Pipe(duplex=False)
    with _ONE_START_AT_A_TIME, _safe_path():
        pool = ProcessPoolExecutor(
            count, context=context, initializer=_start_process, initargs=(lifeline,), env=_ONE_THREAD
        )
        pool.submit(os.getpid)  # The first task starts them all.
    with lifeline, held, pool:
        try:
            yield Workers(pool, lambda: count, work)
        except BaseException:
            pool.shutdown(kill_workers=True)
            raise


@contextmanager
def _safe_path() -> Iterator[None]:
    """A new Python would otherwise import any `random.py` that lies among the user's spectra."""
    before = os.environ.get("PYTHONSAFEPATH", "")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        os.environ["PYTHONSAFEPATH"] = before


def _start_process(lifeline: Any) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it: the pipe closes when it dies."""

    def follow_parent() -> None:
        with suppress(EOFError):
            lifeline.recv_bytes()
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
