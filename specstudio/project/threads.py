"""The one pool of threads: many independent steps, on all cores."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from specstudio.engine.cores import usable_cores
from specstudio.engine.errors import InputError
from specstudio.engine.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = min(usable_cores(), 4)
"""Beyond a few, threads that do small steps only wait for the interpreter."""


def each_in_threads(
    work: Callable[[Item], object], items: Iterable[Item], threads: int = MOST_THREADS
) -> None:
    """Items are taken only as threads fall free. After a fault or Ctrl+C, no more are taken."""
    rest, lock, stopped = iter(items), threading.Lock(), threading.Event()
    first = list(islice(rest, threads))
    rest = chain(first, rest)

    def drain() -> None:
        try:
            while not stopped.is_set():
                with lock:
                    taken = list(islice(rest, 1))
                if not taken:
                    return
                work(*taken)
        except BaseException:
            stopped.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        helpers = [pool.submit(drain) for _ in first[1:]]
        drain()
        for helper in helpers:
            helper.result()


def attempt(work: Callable[..., Result], *arguments: object) -> Result | InputError:
    try:
        return work(*arguments)
    except InputError as error:
        # Its traceback would keep the spectrum in memory.
        for link in filter(None, (error, error.__cause__)):
            link.__traceback__ = link.__context__ = None
        return error


def map_in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress
) -> list[Result | InputError]:
    """Results in order. An item that is refused gives its error, and the rest go on."""
    results: dict[int, Result | InputError] = {}

    def one(index: int) -> None:
        progress.report(len(results) / len(items))
        results[index] = attempt(work, items[index])

    each_in_threads(one, range(len(items)))
    return [results[index] for index in range(len(items))]
