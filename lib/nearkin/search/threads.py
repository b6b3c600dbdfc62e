"""Work split into blocks, and blocks spread over threads."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import joblib

Result = TypeVar("Result")

# Cost is counted in feature comparisons; a core makes some ten billion a second or more.
_WORTH_A_THREAD = 10**7
_BLOCK_COST = 4 * 10**9  # Ctrl-C waits for the running blocks.
_BLOCK_ITEMS = 1536  # Bounds the memory that one block's neighbors take.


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


def map_blocks(
    work: Callable[[slice], Result], n_items: int, item_cost: float, n_jobs: int | None
) -> list[Result]:
    """Call `work` on consecutive slices of `range(n_items)`, and list the results in order."""
    worthwhile = int(n_items * item_cost / _WORTH_A_THREAD)
    threads = min(thread_count(n_jobs), worthwhile) if worthwhile > 1 else 1
    largest = max(1, min(_BLOCK_ITEMS, int(_BLOCK_COST / item_cost)))
    n_blocks = min(n_items, threads * -(-n_items // (largest * threads)))
    blocks = [
        slice(n_items * i // n_blocks, n_items * (i + 1) // n_blocks) for i in range(n_blocks)
    ]
    if threads == 1:
        return [work(block) for block in blocks]
    # A pool for each call, as a forked child would inherit a shared pool without its threads.
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, blocks))
