"""The front of the search layer: training rows, ready to be searched."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nearkin.search.arrays import Bools, Floats, Ints
from nearkin.search.checks import as_codes, as_count, as_matrix
from nearkin.search.kernels.balls import count_within, find_farthest
from nearkin.search.kernels.metrics import minkowski_metric
from nearkin.search.kernels.nearest import find_nearest
from nearkin.search.kernels.packing import pack_rows, places
from nearkin.search.neighbors import Neighbors


class Balls(NamedTuple):
    totals: Floats  # (balls, queries, classes), after empty balls have grown.
    nearest: Floats  # (queries, classes): each class's nearest voter.
    empty: Bools  # (balls, queries)


class NeighborIndex:
    """Training rows arranged for exact neighbor searches.

    A search runs in the calling thread, and its memory grows with its queries. Inside a
    `NeighborClassifier`, the base class splits queries into blocks and runs them on threads.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        Taken as given: neither scaled nor copied.
    y : array-like of shape (n_samples,), optional
        Class codes 0, 1, 2 and so on. All 0 if omitted.
    p : float, default=2
        The order of the Minkowski distance, from 1 to infinity.
    n_classes : int, default=1
        Report at least this many classes, even if `y` lacks the last ones.
    n_jobs : int or None, default=1
        Threads that arrange the rows.

    Examples
    --------
    >>> from nearkin import NeighborIndex
    >>> found = NeighborIndex([[0.0], [1.0], [5.0]]).nearest([[4.0]], k=2)
    >>> found.rows, found.distances
    (array([2, 1]), array([1., 3.]))
    """

    _rounding = 0.0  # Distances up to this one tie.

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        p: float = 2,
        *,
        n_classes: int = 1,
        n_jobs: int | None = 1,
    ) -> None:
        self.points = as_matrix("X", X)
        n = len(self.points)
        self.labels = labels = np.zeros(n, np.int64) if y is None else as_codes(y, n)
        if not p >= 1:
            raise ValueError(f"p must be at least 1; got {p!r}.")
        self.p = float(p)
        self.class_sizes = np.bincount(labels, minlength=n_classes)
        self.n_classes = len(self.class_sizes)
        metric = self._metric(p)
        self.packed, self._originals = pack_rows(self.points, labels, metric, self.p, n_jobs)

    def _metric(self, p: float) -> int:
        return minkowski_metric(p, self.points.shape[1])

    @cached_property
    def items(self) -> Ints:
        """Each row's item."""
        return places(self.packed.rows, len(self.points))[self._originals]

    @cached_property
    def zero(self) -> float:
        """The distance to a centroid below which it counts as 0."""
        return centroid_zero(self.points)

    def checked(self, queries: ArrayLike, leave_out: ArrayLike | None) -> tuple[Floats, Ints]:
        """The queries as a matrix, and a column of the items left out (no column if none are)."""
        matrix = as_matrix("queries", queries)
        if matrix.shape[1] != self.points.shape[1]:
            raise ValueError(
                f"queries have {matrix.shape[1]} features, not {self.points.shape[1]}."
            )
        if leave_out is None:
            return matrix, np.empty((len(matrix), 0), np.int64)
        return matrix, self.items[np.asarray(leave_out)].reshape(len(matrix), 1)

    def nearest(self, queries: ArrayLike, k: int, leave_out: ArrayLike | None = None) -> Neighbors:
        """Find the k nearest rows of each query, and all that tie with the k-th.

        Parameters
        ----------
        queries : array-like of shape (n_queries, n_features)
        k : int
            More than there are rows means all of them.
        leave_out : array-like of shape (n_queries,), optional
            For each query, the number of a training row to ignore. Its duplicates stay.

        Returns
        -------
        Neighbors
        """
        return Neighbors.joined([*self.nearest_in_blocks(queries, k, leave_out)])

    def nearest_in_blocks(
        self, queries: ArrayLike, k: int, leave_out: ArrayLike | None = None
    ) -> Iterator[Neighbors]:
        """As `nearest`, for consecutive blocks of the queries.

        A block holds about a million neighbors at most, however many rows tie and whatever k is.
        """
        matrix, taken = self.checked(queries, leave_out)
        n_rows = min(as_count(k), len(self.points) - taken.shape[1])
        for _, found in find_nearest(self.packed, matrix, int(k), taken, self._rounding):
            starts, items, distances, counts = found
            rows, labels = self.packed.rows.take(items), self.packed.labels.take(items)
            yield Neighbors(starts, rows, labels, distances, counts, self.n_classes, n_rows)

    def distances(self, queries: ArrayLike, k: int, leave_out: ArrayLike | None = None) -> Floats:
        """The first to the k-th distance of each query: (n_queries, k)."""
        return np.vstack([found.ranked for found in self.nearest_in_blocks(queries, k, leave_out)])

    def row_numbers(self, found: Neighbors) -> Ints:
        """The rows of a search without `leave_out`, each duplicate by its own number."""
        entries, before = found.entries_by_rank, found.counts.cumsum() - found.counts
        nth_copy = np.arange(found.k) - (before[entries] - before[entries[:, :1]])
        rows_by_item, item_starts = self._copies
        return rows_by_item[item_starts[self.items[found.rows[entries]]] + nth_copy]

    @cached_property
    def _copies(self) -> tuple[Ints, Ints]:
        counts = self.packed.counts
        return self.items.argsort(kind="stable"), counts.cumsum() - counts

    def farthest(self, queries: ArrayLike) -> Floats:
        """The distance from each query to its farthest row."""
        return find_farthest(self.packed, self.checked(queries, None)[0])

    def balls(
        self, queries: ArrayLike, radii: ArrayLike, leave_out: ArrayLike | None = None
    ) -> Balls:
        """Count each class within some radii. An empty ball grows to the nearest row.

        Parameters
        ----------
        queries, leave_out : array-like
            As in `nearest`.
        radii : array-like of shape (n_balls,) or (n_queries, n_balls)
            Ascending for each query.

        Returns
        -------
        totals : ndarray of shape (n_balls, n_queries, n_classes)
            The rows of each class in each ball, after empty ones have grown.
        nearest : ndarray of shape (n_queries, n_classes)
            The distance to each class's nearest voter.
        empty : ndarray of bool, of shape (n_balls, n_queries)
            Which balls had to grow.
        """
        matrix, taken = self.checked(queries, leave_out)
        table = np.atleast_1d(np.asarray(radii, np.float64))
        table = np.broadcast_to(table, (len(matrix), table.shape[-1]))
        if not (table.size and (table[:, 0] >= 0).all() and (table[:, 1:] >= table[:, :-1]).all()):
            raise ValueError("radii must be non-negative and ascending.")
        own = taken.max(axis=1, initial=-1)
        totals, nearest = count_within(self.packed, matrix, table, own, self.n_classes)
        empty = totals.sum(axis=2) == 0
        if (lonely := empty[0]).any():
            left_out = None if leave_out is None else np.asarray(leave_out)[lonely]
            blocks = self.nearest_in_blocks(matrix[lonely], 1, left_out)
            votes, closest = np.hstack([(found.votes([1])[0], found.nearest) for found in blocks])
            totals[:, lonely] += empty[:, lonely, None] * votes
            nearest[lonely] = np.minimum(nearest[lonely], closest)
        return Balls(totals, nearest, empty)


def centroid_zero(X: Floats) -> float:
    """Rounding leaves a centroid this far from a query that it meets exactly."""
    return 1e-12 * float(np.ptp(X, axis=0).max())


def class_indexes(X: ArrayLike, y: ArrayLike) -> list[NeighborIndex]:
    """Build one Euclidean `NeighborIndex` for each class.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
        Class codes 0, 1, 2 and so on, none missing.

    Returns
    -------
    list of NeighborIndex

    Examples
    --------
    >>> from nearkin import class_indexes
    >>> [len(index.points) for index in class_indexes([[0.0], [1.0], [5.0]], [0, 0, 1])]
    [2, 1]
    """
    points, labels = as_matrix("X", X), np.asarray(y)
    indexes = [NeighborIndex(points[labels == label]) for label in range(labels.max() + 1)]
    zero = centroid_zero(points)
    for index in indexes:
        index.zero = zero
    return indexes
