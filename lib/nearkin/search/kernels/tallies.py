"""Loops over each query's neighbors, for the methods of `Neighbors`."""

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.scalars import smaller
from nearkin.search.kernels.ties import WIDEN


@helper(forceinline=True)
def _last_tie(distances: Floats, counts: Ints, k: int) -> tuple[int, int, float]:
    """Where one query's entries at the k-th distance start and end, and each such row's weight."""
    end = seen = 0
    while end < len(counts) and seen < k:
        seen += counts[end]
        end += 1
    if end == 0:
        return 0, 0, 0.0
    kth, k = distances[end - 1], smaller(k, seen)
    while end < len(counts) and distances[end] <= kth * WIDEN:
        seen += counts[end]
        end += 1
    first_tied, tied = end, 0
    while first_tied > 0 and distances[first_tied - 1] * WIDEN >= kth:
        first_tied -= 1
        tied += counts[first_tied]
    return first_tied, end, (k - (seen - tied)) / tied


@hot_kernel
def fill_weights(starts: Ints, distances: Floats, counts: Ints, k: int, weights: Floats) -> None:
    for query in range(len(starts) - 1):
        own = slice(starts[query], starts[query + 1])
        first_tied, end, share = _last_tie(distances[own], counts[own], k)
        for at in range(end):
            weights[own.start + at] = counts[own.start + at] * (1.0 if at < first_tied else share)


@hot_kernel
def fill_votes(
    starts: Ints, distances: Floats, counts: Ints, labels: Ints, ks: Ints, totals: Floats
) -> None:
    for query in range(len(starts) - 1):
        own = slice(starts[query], starts[query + 1])
        own_distances, own_counts, own_labels = distances[own], counts[own], labels[own]
        for setting, k in enumerate(ks):
            first_tied, end, share = _last_tie(own_distances, own_counts, k)
            votes = totals[setting, query]
            for at in range(end):
                label = np.uintp(own_labels[at])  # Unsigned, so that numba tests for no wraparound.
                votes[label] += own_counts[at] * (1.0 if at < first_tied else share)


@hot_kernel
def fill_nearest(starts: Ints, distances: Floats, labels: Ints, nearest: Floats) -> None:
    for query in range(len(nearest)):
        for at in range(starts[query], starts[query + 1]):
            nearest[query, labels[at]] = smaller(nearest[query, labels[at]], distances[at])


@hot_kernel
def fill_ranks(starts: Ints, counts: Ints, entries: Ints) -> None:
    for query in range(len(entries)):
        at, used = starts[query], 0
        for rank in range(entries.shape[1]):
            if used == counts[at]:
                at, used = at + 1, 0
            entries[query, rank] = at
            used += 1
