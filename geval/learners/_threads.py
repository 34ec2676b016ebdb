"""Share a loop of compiled code among threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from joblib import effective_n_jobs

from geval._base.checks import check_jobs

_Result = TypeVar("_Result")


def in_threads(task: Callable[[int, int], _Result], count: int, n_jobs: Any) -> list[_Result]:
    """Call ``task(start, stop)`` on one stretch of ``range(count)`` per thread."""
    check_jobs(n_jobs)
    n_threads = min(effective_n_jobs(n_jobs), count)
    edges = [count * i // n_threads for i in range(n_threads + 1)]
    others = _pool().map(task, edges[1:-1], edges[2:])
    # The caller takes a stretch too, which spares it a sleep.
    return [task(0, edges[1]), *others]


@cache
def _pool() -> ThreadPoolExecutor:
    """Keep the threads between calls: starting them costs a tenth of a small forest's time."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="geval-forest")


if hasattr(os, "register_at_fork"):
    # A forked child inherits the pool without its threads, and would wait for them for ever.
    os.register_at_fork(after_in_child=_pool.cache_clear)
