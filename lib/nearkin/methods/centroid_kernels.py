"""The compiled part of the centroid rules: chains of centroid neighbors, and local means."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nearkin.search.arrays import Floats, Ints
from nearkin.search.index import NeighborIndex
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.metrics import minkowski
from nearkin.search.kernels.nearest import Found, find_nearest, rows_left
from nearkin.search.kernels.packing import PackedRows
from nearkin.search.kernels.scalars import smaller
from nearkin.search.neighbors import Neighbors
from nearkin.search.ties import WIDEN


class Chain(NamedTuple):
    """The centroid neighbors of some queries, in the order chosen.

    Each field has shape (n_queries, k).

    Examples
    --------
    >>> from nearkin import NeighborIndex, centroid_chain
    >>> chain = centroid_chain(NeighborIndex([[1.0], [2.0], [-3.0]]), [[0.0]], k=2)
    >>> chain.distances, chain.row_distances
    (array([[1., 1.]]), array([[1., 3.]]))
    """

    rows: Ints
    """Training rows; one row stands for all with its values and label."""
    labels: Ints
    """Their class codes."""
    distances: Floats
    """From the query to the centroid of the rows so far."""
    row_distances: Floats
    """From the query to each row."""


@helper
def _turn(packed: PackedRows, taken: Ints, n_left_out: int, item: int) -> float:
    """When an item's next row is due, so that identical rows are taken in proportion by class."""
    rows = rows_left(packed.counts, taken[:n_left_out], item)
    return (rows - rows_left(packed.counts, taken, item) + 0.5) / rows


@helper
def _goes_first(
    packed: PackedRows, class_sizes: Ints, taken: Ints, n_left_out: int, item: int, other: int
) -> bool:
    """Order two items that are equally good and equally near."""
    ours, theirs = packed.points[packed.rows[item]], packed.points[packed.rows[other]]
    for column in range(len(ours)):
        if ours[column] != theirs[column]:
            return ours[column] < theirs[column]
    turn = _turn(packed, taken, n_left_out, item)
    other_turn = _turn(packed, taken, n_left_out, other)
    if turn != other_turn:
        return turn < other_turn
    label, other_label = packed.labels[item], packed.labels[other]
    if class_sizes[label] != class_sizes[other_label]:
        return class_sizes[label] > class_sizes[other_label]
    return label < other_label


@hot_kernel
def _extend(
    packed: PackedRows,
    class_sizes: Ints,
    queries: Floats,
    found: Found,
    step: int,
    taken: Ints,
    residuals: Floats,
    targets: Floats,
    chain: Chain,
) -> None:
    """Add each query's best candidate to its chain, and aim the next search."""
    n_left_out = taken.shape[1] - chain.rows.shape[1]
    for query in range(len(queries)):
        start, stop = found.starts[query], found.starts[query + 1]
        chain.distances[query, step] = found.distances[start] / (step + 1)
        closest = np.inf
        for at in range(start, stop):
            row = packed.points[packed.rows[found.items[at]]]
            found.distances[at] = minkowski(row, queries[query], 2.0)
            closest = smaller(closest, found.distances[at])
        best = -1
        for at in range(start, stop):
            item = found.items[at]
            if found.distances[at] <= closest * WIDEN and (
                best < 0 or _goes_first(packed, class_sizes, taken[query], n_left_out, item, best)
            ):
                best = item
        taken[query, n_left_out + step] = best
        chain.rows[query, step], chain.labels[query, step] = packed.rows[best], packed.labels[best]
        chain.row_distances[query, step] = closest
        for column in range(queries.shape[1]):
            value = queries[query, column]
            residuals[query, column] += value - packed.points[packed.rows[best], column]
            targets[query, column] = value + residuals[query, column]


def centroid_chain(
    index: NeighborIndex, queries: ArrayLike, k: int, leave_out: ArrayLike | None = None
) -> Chain:
    """Choose k rows in turn, each to bring the centroid so far nearest to the query.

    Step i is a nearest-neighbor search for i·query - Σ(rows so far). A tie goes to the row nearer
    the query, then to the lexicographically smaller row; identical rows with different labels are
    taken in proportion.

    Parameters
    ----------
    index : NeighborIndex
        A Euclidean index.
    queries : array-like of shape (n_queries, n_features)
    k : int
        More than there are rows means all of them.
    leave_out : array-like of shape (n_queries,), optional
        For each query, the number of a training row to ignore.

    Returns
    -------
    Chain

    Examples
    --------
    >>> from nearkin import NeighborIndex, centroid_chain
    >>> centroid_chain(NeighborIndex([[1.0], [2.0], [-3.0]]), [[0.0]], k=2).rows
    array([[0, 2]])
    """
    packed = index.packed
    if packed.p != 2 or k < 1:
        raise ValueError(f"A centroid chain needs p=2 and k >= 1; got p={packed.p:g}, k={k!r}.")
    matrix, left_out = index.checked(queries, leave_out)
    shape = len(matrix), min(int(k), len(index.points) - left_out.shape[1])
    chain = Chain(np.empty(shape, np.int64), np.empty(shape, np.int64), *np.empty((2, *shape)))
    taken = np.hstack([left_out, np.full(shape, -1, np.int64)])
    residuals, targets = np.zeros_like(matrix), matrix.copy()
    for step in range(shape[1]):
        used, zero = taken[:, : step - shape[1]].copy(), index.zero * (step + 1)
        for block, found in find_nearest(packed, targets, 1, used, zero):
            so_far = taken[block], residuals[block], targets[block]
            own = Chain._make(field[block] for field in chain)
            _extend(packed, index.class_sizes, matrix[block], found, step, *so_far, own)
    chain.distances[chain.distances < index.zero] = 0
    return chain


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


def distance_to_mean(neighbors: Neighbors, points: Floats, queries: Floats, k: int) -> Floats:
    """The distance from each query to the mean of its k nearest points."""
    distances, scratch = np.empty(len(queries)), np.zeros((2, queries.shape[1]))
    weights = neighbors.weights(k)
    _to_mean(neighbors.starts, neighbors.rows, weights, points, queries, scratch, distances)
    return distances
