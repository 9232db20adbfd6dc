"""The one runner: tasks of any kind, done by threads, processes or a cluster, and kept as they finish."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from specstudio import __version__
from specstudio.engine.cores import one_blas_thread, usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.progress import SILENT, Progress
from specstudio.project.batch.journal import Journal, open_journal
from specstudio.project.batch.work import Row, Task
from specstudio.project.batch.workers import BatchSettings, Workers, open_workers, run_task
from specstudio.project.codec import fingerprint
from specstudio.project.threads import each_in_threads

WORTH_WORKERS = 1.5
"""Seconds. Less work than this is done sooner than processes can be started for it."""


class _Job(NamedTuple):
    key: str
    task: Task
    share: float


class Run:
    """Iterating gives each task's rows, in the order of the tasks, one task at a time."""

    def __init__(self, journal: Journal, progress: Progress, finished: Callable[[list[Row]], object]) -> None:
        self.journal, self._progress, self._finished = journal, progress, finished
        self._keys: list[str] = []
        self._lock = threading.Lock()
        self.share_done, self.n_resumed = 0.0, 0

    def __iter__(self) -> Iterator[list[Row]]:
        return (self.journal[key] for key in self._keys)

    def undone(self, tasks: Iterable[tuple[Task, float]], identity: str | None) -> Iterator[_Job]:
        for task, share in tasks:
            self._keys.append(key := fingerprint(identity, task) if identity else str(len(self._keys)))
            if key in self.journal.earlier:
                self.n_resumed += len(self.journal[key])
                self.advance(share)
            else:
                yield _Job(key, task, share)

    def keep(self, job: _Job, rows: list[Row]) -> None:
        self.journal[job.key] = rows
        self._finished(rows)
        self.advance(job.share)

    def advance(self, share: float) -> None:
        with self._lock:
            self.share_done += share
            self._progress.report(min(self.share_done, 1.0))


@contextmanager
def run_tasks(
    work: Any,
    tasks: Iterable[tuple[Task, float]],
    output: Path | None = None,
    settings: BatchSettings = BatchSettings(),
    progress: Progress = SILENT,
    *,
    processes: bool = False,
    finished: Callable[[list[Row]], object] = len,
) -> Iterator[Run]:
    """Call each task, which comes with its share of the whole, on `work`. Write `output` inside the block.

    Until the block succeeds, finished tasks are kept beside `output`, and a rerun does only the others.
    Local workers are threads unless `processes` is set. Processes are quicker, but import the main module
    again, so a script must then keep its work under `if __name__ == "__main__"`.
    """
    identity = None if output is None else fingerprint(__version__, type(work).__name__, work)
    count = settings.workers or usable_cores()
    with open_journal(output) as journal:
        run = Run(journal, progress, finished)
        jobs = run.undone(tasks, identity)
        with one_blas_thread():
            if settings.scheduler is None and not (processes and count > 1):
                each_in_threads(lambda job: run.keep(job, job.task(work)), jobs, count)
            elif settings.scheduler is not None or not _finished_here(work, jobs, run):
                with open_workers(work, settings.scheduler, count) as workers:
                    _share_out(workers, jobs, run)
        yield run


def _finished_here(work: Any, jobs: Iterator[_Job], run: Run) -> bool:
    """Do tasks in this thread for as long as the rest looks too short to be worth sharing out."""
    for job in jobs:
        start = time.perf_counter()
        run.keep(job, job.task(work))
        if (time.perf_counter() - start) * (1 - run.share_done) > WORTH_WORKERS * job.share:
            return False
    return True


def _share_out(workers: Workers, jobs: Iterator[_Job], run: Run) -> None:
    """Keep two tasks in hand for each worker, so that none idles and memory stays flat."""
    running: dict[Future[list[Row] | None], _Job] = {}
    token, deadly = uuid4().hex, []
    try:
        while True:
            for _, job in zip(range(2 * max(workers.count(), 1) - len(running)), jobs, strict=False):
                running[workers.executor.submit(run_task, token, None, job.task)] = job
            if not running:
                break
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    if (rows := future.result()) is None:
                        running[workers.executor.submit(run_task, token, workers.work, job.task)] = job
                    else:
                        run.keep(job, rows)
                except workers.gave_up:
                    deadly.append(job.task)
            run.advance(0)
    except (BrokenExecutor, CancelledError, OSError) as error:
        raise InputError(
            "The workers were lost, perhaps for lack of memory or time. Run the same command again to resume."
        ) from error
    finally:
        for future in running:
            future.cancel()
    if deadly:
        raise InputError(
            f"Every worker that was given {deadly[0]} died, perhaps for lack of memory. "
            "The rest is done: give the workers more, and run the same command again to resume."
        )
