"""What a k-nearest search found, and the sums over it that classifiers need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.jit import helper, hot_kernel
from nearkin.search.metrics import minkowski
from nearkin.search.ties import WIDEN


@helper
def _weigh(distances: Floats, counts: Ints, start: int, stop: int, k: int, weights: Floats) -> int:
    """Weigh one query's entries. Returns the end of those that weigh something."""
    end, seen = start, 0
    while end < stop and seen < k:
        seen += counts[end]
        end += 1
    if end == start:
        return end
    kth, k = distances[end - 1], min(k, seen)
    while end < stop and distances[end] <= kth * WIDEN:
        seen += counts[end]
        end += 1
    first_tied, tied = end, 0
    while first_tied > start and distances[first_tied - 1] * WIDEN >= kth:
        first_tied -= 1
        tied += counts[first_tied]
    share = (k - (seen - tied)) / tied
    for at in range(start, end):
        weights[at] = counts[at] * (1.0 if at < first_tied else share)
    return end


@hot_kernel
def _weights(starts: Ints, distances: Floats, counts: Ints, k: int, weights: Floats) -> None:
    for query in range(len(starts) - 1):
        _weigh(distances, counts, starts[query], starts[query + 1], k, weights)


@hot_kernel
def _votes(
    starts: Ints,
    distances: Floats,
    counts: Ints,
    labels: Ints,
    ks: Ints,
    weights: Floats,
    totals: Floats,
) -> None:
    for query in range(len(starts) - 1):
        for setting in range(len(ks)):
            end = _weigh(distances, counts, starts[query], starts[query + 1], ks[setting], weights)
            for at in range(starts[query], end):
                totals[setting, query, labels[at]] += weights[at]


@hot_kernel
def _nearest(starts: Ints, distances: Floats, labels: Ints, nearest: Floats) -> None:
    for query in range(len(nearest)):
        for at in range(starts[query], starts[query + 1]):
            nearest[query, labels[at]] = min(nearest[query, labels[at]], distances[at])


@hot_kernel
def _ranked(starts: Ints, distances: Floats, counts: Ints, ranked: Floats) -> None:
    for query in range(len(ranked)):
        at, used = starts[query], 0
        for rank in range(ranked.shape[1]):
            if used == counts[at]:
                at, used = at + 1, 0
            ranked[query, rank] = distances[at]
            used += 1


@hot_kernel
def _to_mean(
    starts: Ints,
    rows: Ints,
    weights: Floats,
    points: Floats,
    queries: Floats,
    scratch: Floats,
    distances: Floats,
) -> None:
    offset, origin = scratch[0], scratch[1]
    for query in range(len(queries)):
        offset[:] = 0.0
        whole = 0.0
        for at in range(starts[query], starts[query + 1]):
            if weights[at] > 0:
                whole += weights[at]
                for column in range(len(offset)):
                    gap = points[rows[at], column] - queries[query, column]
                    offset[column] += weights[at] * gap
        distances[query] = minkowski(offset, origin, 2.0) / whole


@dataclass
class Neighbors:
    """The k nearest rows of some queries, with every row that ties with the k-th.

    Ties give queries different numbers of neighbors, so the arrays are flat, one entry a
    neighbor, each query's nearest first. Rows with equal values and label share one entry.
    Entries can lie beyond the k-th distance: always multiply by `weights`.

    Attributes
    ----------
    starts : ndarray of shape (n_queries + 1,)
        Query i has the entries from ``starts[i]`` to ``starts[i + 1]``.
    rows, labels, distances, counts : ndarray of shape (n_entries,)
        A training row, its class code, its distance, and how many rows the entry stands for.
    n_classes : int
    k : int
        How many rows were searched for; no more than there are.

    Examples
    --------
    >>> from nearkin import NeighborIndex
    >>> found = NeighborIndex([[0.0], [2.0], [4.0]], [0, 1, 1]).nearest([[2.0]], k=2)
    >>> found.weights(2)
    array([1. , 0.5, 0.5])
    >>> found.total(found.weights(2))
    array([[0.5, 1.5]])
    """

    starts: Ints
    rows: Ints
    labels: Ints
    distances: Floats
    counts: Ints
    n_classes: int
    k: int

    @classmethod
    def joined(cls, blocks: Sequence[Self]) -> Self:
        """The neighbors of consecutive blocks of queries, as one."""
        starts = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)]).cumsum()
        fields = zip(*((b.rows, b.labels, b.distances, b.counts) for b in blocks), strict=True)
        rows, labels, distances, counts = map(np.concatenate, fields)
        return cls(starts, rows, labels, distances, counts, blocks[0].n_classes, blocks[0].k)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def queries(self) -> Ints:
        """Each entry's query."""
        return np.arange(len(self)).repeat(self.starts[1:] - self.starts[:-1])

    @cached_property
    def nearest(self) -> Floats:
        """The distance to each class's nearest entry, or infinity: (n_queries, n_classes)."""
        nearest = np.full((len(self), self.n_classes), np.inf)
        _nearest(self.starts, self.distances, self.labels, nearest)
        return nearest

    @cached_property
    def ranked(self) -> Floats:
        """The first to the k-th distance: (n_queries, k)."""
        ranked = np.empty((len(self), self.k))
        _ranked(self.starts, self.distances, self.counts, ranked)
        return ranked

    def weights(self, k: int) -> Floats:
        """Each entry's weight among the k nearest: rows at the k-th distance share what is left."""
        weights = np.zeros(len(self.rows))
        _weights(self.starts, self.distances, self.counts, min(int(k), self.k), weights)
        return weights

    def total(self, values: Floats) -> Floats:
        """Sum one value an entry, by query and class: (n_queries, n_classes)."""
        cells = self.queries * self.n_classes + self.labels
        totals = np.bincount(cells, values, len(self) * self.n_classes)
        return totals.astype(np.float64, copy=False).reshape(-1, self.n_classes)

    def votes(self, ks: Sequence[int]) -> Floats:
        """``total(weights(k))`` for each k: (len(ks), n_queries, n_classes)."""
        totals = np.zeros((len(ks), len(self), self.n_classes))
        entries = self.starts, self.distances, self.counts, self.labels
        _votes(
            *entries,
            np.array([min(k, self.k) for k in ks], np.int64),
            np.empty(len(self.rows)),
            totals,
        )
        return totals


def distance_to_mean(neighbors: Neighbors, points: Floats, queries: Floats, k: int) -> Floats:
    """The distance from each query to the mean of its k nearest points."""
    distances, scratch = np.empty(len(queries)), np.zeros((2, queries.shape[1]))
    weights = neighbors.weights(k)
    _to_mean(neighbors.starts, neighbors.rows, weights, points, queries, scratch, distances)
    return distances
