"""Sharing the cores: how many there are, and keeping BLAS from taking them all."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_users = 0


def usable_cores() -> int:
    """Under SLURM, that is the job's share of the node."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """Looking for them takes a millisecond, and only an import can bring a new one."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Also a decorator. Jobs may overlap: the limit holds until the last one ends.

    NumPy's and SciPy's thread pools spin against each other and against any other load, which can make work
    on many small matrices ten times slower. The cores are better spent on folds and chunks, and the digits
    then never vary.
    """
    global _users
    with _lock:
        # Applied each time, since SciPy's library may have been loaded since.
        _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
