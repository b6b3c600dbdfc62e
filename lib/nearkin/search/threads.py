"""Work split into blocks, and blocks spread over threads."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import joblib

Result = TypeVar("Result")

# Cost is counted in feature comparisons; a core makes some ten billion a second or more.
_WORTH_A_THREAD = 10**7
_CELLS_WORTH_A_THREAD = 500_000
_BLOCK_COST = 4 * 10**9  # After Ctrl-C, the blocks that have started still finish.
_BLOCK_ITEMS = 1536

_local = threading.local()


@cache
def _cores(omp_limit: str, loky_limit: str) -> int:
    """Keyed on the variables that limit a process, as counting cores reads files."""
    cores = joblib.cpu_count()
    return max(1, min(cores, int(omp_limit))) if omp_limit.isdigit() else cores


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`. None, like -1, is every core that this process may use."""
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = _cores(os.getenv("OMP_NUM_THREADS", ""), os.getenv("LOKY_MAX_CPU_COUNT", ""))
    return max(1, cores + 1 + (n_jobs or -1))


def _threads_up_to(worthwhile: int, n_jobs: int | None) -> int:
    return min(thread_count(n_jobs), worthwhile) if worthwhile > 1 else 1


def map_blocks(
    work: Callable[[slice], Result],
    n_items: int,
    item_cost: float,
    n_jobs: int | None,
    largest: int = _BLOCK_ITEMS,
) -> list[Result]:
    """Call `work` on consecutive slices of `range(n_items)`, and list the results in order."""
    threads = _threads_up_to(int(n_items * item_cost / _WORTH_A_THREAD), n_jobs)
    largest = max(1, min(largest, int(_BLOCK_COST / item_cost)))
    n_blocks = min(n_items, threads * -(-n_items // (largest * threads)))
    return _map(work, n_items, n_blocks, threads)


def map_pass(
    work: Callable[[slice], Result], n_items: int, item_cells: int, n_jobs: int | None
) -> list[Result]:
    """As `map_blocks`, for one quick pass over a table: a slice for each thread."""
    threads = _threads_up_to(min(n_items, n_items * item_cells // _CELLS_WORTH_A_THREAD), n_jobs)
    return _map(work, n_items, threads, threads)


def _map(
    work: Callable[[slice], Result], n_items: int, n_blocks: int, threads: int
) -> list[Result]:
    if n_blocks == 1:
        return [work(slice(0, n_items))]
    blocks = [
        slice(n_items * i // n_blocks, n_items * (i + 1) // n_blocks) for i in range(n_blocks)
    ]
    if threads == 1:
        return [work(block) for block in blocks]
    if n_blocks != threads:
        return list(_pool(threads).map(work, blocks))
    others = _pool(threads).map(work, blocks[1:])
    return [work(blocks[0]), *others]  # In a short job, it counts that the caller is awake already.


def _pool(threads: int) -> ThreadPoolExecutor:
    """A pool for each calling thread, so that nested calls never wait for each other.

    A forked child inherits the pool without its threads, and so needs a new one.
    """
    key = os.getpid(), threads
    if getattr(_local, "key", None) != key:
        _local.key, _local.pool = key, ThreadPoolExecutor(threads)
    return _local.pool
