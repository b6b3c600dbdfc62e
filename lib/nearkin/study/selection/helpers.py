"""Processes that help with a chapter's many small jobs, on which threads would only take turns.

A process takes over a second to start. So the caller works too, and a helper gets no job until it
is ready: a short series of jobs ends as soon as it would have alone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from importlib import import_module
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from nearkin.search.threads import thread_count

Result = TypeVar("Result")
Jobs = Sequence[tuple[Any, ...]]

_MOST_HELPERS = 7  # Each holds its own copy of the library, some 300 MB.
_BATCHES_A_CORE = 16  # Enough to end together, and few enough that sending them costs little.


class _Helpers:
    """Batches of jobs queue for threads, each of which hands one at a time to the processes."""

    def __init__(self, count: int) -> None:
        self.processes = ProcessPoolExecutor(count, env={"OMP_NUM_THREADS": "1"})
        loading = [self.processes.submit(_load) for _ in range(count)]
        self.threads = ThreadPoolExecutor(count, initializer=lambda: wait(loading))

    def run(self, work: Callable[..., Result], batch: Jobs) -> list[Result]:
        return self.processes.submit(_run, work, batch).result()


def _run(work: Callable[..., Result], batch: Jobs) -> list[Result]:
    return [work(*job) for job in batch]


def _count(n_jobs: int | None) -> int:
    return min(thread_count(n_jobs) - 1, _MOST_HELPERS)


def _load() -> None:
    import_module("nearkin.study.selection.fanout")


_by_count: dict[int, _Helpers] | None = None  # A chapter's share of the cores can grow.


@contextmanager
def use_helpers(at_once: bool = False) -> Iterator[None]:
    """Give `share_out` helpers inside the block. They start when first needed, or `at_once`."""
    global _by_count
    count = _count(None)
    _by_count = started = {count: _Helpers(count)} if at_once and count else {}
    try:
        yield
    finally:
        if _by_count is started:  # A notebook's first cell may have been run again since.
            _by_count = None
        for helpers in started.values():
            helpers.processes.shutdown(wait=False, kill_workers=True)


def share_out(work: Callable[..., Result], jobs: Jobs, n_jobs: int | None = None) -> list[Result]:
    """Give ``work(*job)`` for each job, in order.

    While a `Report` is open, the jobs are shared with other processes on up to `n_jobs` cores.
    Under `use_scheduler` they go to the cluster.

    Examples
    --------
    >>> from nearkin.book import share_out
    >>> share_out(pow, [(2, 3), (3, 2)])
    [8, 9]
    """
    started, count = _by_count, _count(n_jobs)
    has_workers = effective_n_jobs(None) > 1  # A cluster, or the caller's own `parallel_config`.
    if started is None or has_workers or not count or len(jobs) < 2:
        return Parallel()(delayed(work)(*job) for job in jobs)
    if count not in started:
        started[count] = _Helpers(count)
    helpers = started[count]
    size = math.ceil(len(jobs) / (_BATCHES_A_CORE * (count + 1)))
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    futures = [helpers.threads.submit(helpers.run, work, batch) for batch in batches]
    try:
        results: list[Result] = []
        # The helpers start from the first batch, and the caller from the last.
        for future, batch in zip(reversed(futures), reversed(batches), strict=True):
            results[:0] = _run(work, batch) if future.cancel() else future.result()
        return results
    finally:
        for future in futures:
            future.cancel()
