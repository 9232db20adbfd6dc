"""Sharing tasks out: among threads while little is left, and otherwise among processes or a cluster."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from uuid import uuid4

from specstudio.engine.cores import one_blas_thread, usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress
from specstudio.project.batch.workers import (
    BatchSettings,
    Workers,
    may_start_processes,
    open_workers,
    run_task,
)
from specstudio.project.threads import MOST_THREADS, attempt, each_in_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

START_SECONDS = 0.8
"""What a process spends on imports and caches before it works at full speed."""
THREAD_GAIN = 1.4
"""How much quicker threads are than one: they share the interpreter, and only NumPy runs beside it."""
_POLL_SECONDS = 0.2
"""How soon a wait for the workers notices that the job is cancelled."""


class Job(NamedTuple):
    key: Any
    task: Callable[[Any], Any]
    """Called on the work. To reach a process, both must be picklable."""
    share: float


class Tally:
    """The share that is done, and the CPU time that it took in this process."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._lock = progress, threading.Lock()
        self._done = self._timed = self._seconds = 0.0

    def advance(self, share: float, seconds: float = 0.0) -> None:
        with self._lock:
            self._done += share
            self._timed += share if seconds else 0.0
            self._seconds += seconds
            self._progress.report(min(self._done, 1.0))

    def worth_processes(self, count: int) -> bool:
        """Whether they would save more than they cost. This process has paid for a start too."""
        left = (self._seconds - START_SECONDS) * (1 - self._done) / self._timed if self._timed else 0.0
        return left * (1 / THREAD_GAIN - 1 / count) > START_SECONDS


@one_blas_thread()
def share_out(
    work: Any,
    jobs: Iterator[Job],
    keep: Callable[[Any, Any], object],
    tally: Tally,
    settings: BatchSettings = BatchSettings(),
    *,
    processes: bool = True,
) -> None:
    """Call each task on `work`, and `keep` its key and result: in any order, and from any thread."""
    count = settings.workers or usable_cores()

    def do_here(job: Job) -> None:
        start = time.thread_time()
        keep(job.key, job.task(work))
        tally.advance(job.share, time.thread_time() - start)

    if settings.scheduler is None:
        if count == 1 or not (processes and may_start_processes()):
            return each_in_threads(do_here, jobs, count)
        few = iter(lambda: None if tally.worth_processes(count) else next(jobs, None), None)
        each_in_threads(do_here, few, min(count, MOST_THREADS))
    if first := next(jobs, None):
        with open_workers(work, settings.scheduler, count) as workers:
            _send(workers, chain([first], jobs), keep, tally)
    return None


def _send(workers: Workers, jobs: Iterator[Job], keep: Callable[[Any, Any], object], tally: Tally) -> None:
    """Keep two tasks in hand for each worker, so that none idles and memory stays flat."""
    running: dict[Future[Any], Job] = {}
    token, deadly = uuid4().hex, []
    try:
        while True:
            for _, job in zip(range(2 * max(workers.count(), 1) - len(running)), jobs, strict=False):
                running[workers.executor.submit(run_task, token, None, job.task)] = job
            if not running:
                break
            for future in wait(running, timeout=_POLL_SECONDS, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    if (result := future.result()) is None:
                        running[workers.executor.submit(run_task, token, workers.work, job.task)] = job
                    else:
                        keep(job.key, result)
                        tally.advance(job.share)
                except workers.gave_up:
                    deadly.append(job.task)
            tally.advance(0)
    except (BrokenExecutor, CancelledError, OSError) as error:
        raise InputError(
            "The workers were lost, perhaps for lack of memory or time. Run the same job again to resume."
        ) from error
    if deadly:
        raise InputError(
            f"Every worker that was given {deadly[0]} died, perhaps for lack of memory. "
            "The rest is done: give the workers more, and run the same command again to resume."
        )


@dataclass(frozen=True)
class Step:
    """A function as the work of a run, so that it is sent to each worker once."""

    function: Callable[..., Any]


def map_on_workers(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: Progress,
    workers: int | None = None,
    *,
    processes: bool = True,
) -> list[Result | InputError]:
    """Results in order. An item that is refused gives its error, and the rest go on."""
    results: dict[int, Result | InputError] = {}
    jobs = (Job(index, partial(_attempt, item), 1 / len(items)) for index, item in enumerate(items))
    share_out(
        Step(function),
        jobs,
        results.__setitem__,
        Tally(progress),
        BatchSettings(workers),
        processes=processes,
    )
    return [results[index] for index in range(len(items))]


def _attempt(item: object, step: Step) -> object:
    return attempt(step.function, item)
