"""The one runner: tasks of any kind, whose rows are kept as they finish, so that a run can resume."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from specstudio import __version__
from specstudio.engine.progress import SILENT, Progress
from specstudio.project.batch.journal import Journal, open_journal
from specstudio.project.batch.sharing import Job, Tally, share_out
from specstudio.project.batch.work import Row, Task
from specstudio.project.batch.workers import BatchSettings
from specstudio.project.codec import fingerprint


class Run:
    """Iterating gives each task's rows, in the order of the tasks, one task at a time."""

    def __init__(self, journal: Journal) -> None:
        self.journal, self.n_resumed = journal, 0
        self._keys: list[str] = []

    def __iter__(self) -> Iterator[list[Row]]:
        return (self.journal[key] for key in self._keys)

    def undone(
        self, tasks: Iterable[tuple[Task, float]], identity: str | None, tally: Tally
    ) -> Iterator[Job]:
        for task, share in tasks:
            self._keys.append(key := fingerprint(identity, task) if identity else str(len(self._keys)))
            if key in self.journal.earlier:
                self.n_resumed += len(self.journal[key])
                tally.advance(share)
            else:
                yield Job(key, task, share)


@contextmanager
def run_tasks(
    work: Any,
    tasks: Iterable[tuple[Task, float]],
    output: Path | None = None,
    settings: BatchSettings = BatchSettings(),
    progress: Progress = SILENT,
    *,
    processes: bool = True,
    finished: Callable[[list[Row]], object] = len,
) -> Iterator[Run]:
    """Call each task, which comes with its share of the whole, on `work`. Write `output` inside the block.

    Until the block succeeds, finished tasks are kept beside `output`, and a rerun does only the others.
    """
    identity = None if output is None else fingerprint(__version__, type(work).__name__, work)
    with open_journal(output) as journal:
        run, tally = Run(journal), Tally(progress)

        def keep(key: str, rows: list[Row]) -> None:
            journal[key] = rows
            finished(rows)

        share_out(work, run.undone(tasks, identity, tally), keep, tally, settings, processes=processes)
        yield run
