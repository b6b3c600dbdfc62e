"""Exact Euclidean distances from one training row to all the others."""

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.jit import helper, hot_kernel
from nearkin.search.simd import DOUBLE_LANES, Tile, load, maximum, splat, store
from nearkin.search.threads import map_blocks


def padded(matrix: Floats, fill: float) -> Floats:
    """A copy whose rows are a whole number of tiles long."""
    n, m = matrix.shape
    wider = np.full((n, m + -m % DOUBLE_LANES), fill)
    wider[:, :m] = matrix
    return wider


def unit_of(X: Floats) -> float:
    """A power of two near the data's extent. Dividing by it is exact and keeps squares in range."""
    return float(np.ldexp(1.0, np.frexp(np.ptp(X, axis=0).max())[1]))


@helper(forceinline=True)
def powers(gaps: Tile, manhattan: bool) -> Tile:
    """Each gap's term in the Manhattan or the squared Euclidean distance."""
    return maximum(gaps, splat(0.0) - gaps) if manhattan else gaps * gaps


@helper
def fill_squares(columns: Floats, features: Ints, row: int, start: int, squares: Floats) -> None:
    """Squared distances over some features, from `row` to the rows from the tile at `start` on."""
    n = columns.shape[1]
    for at in range(start, n, DOUBLE_LANES):
        total = splat(0.0)
        for feature in features:
            gap = load(columns, feature * n + at) - splat(columns[feature, row])
            total = total + gap * gap
        store(squares, at, total)


@hot_kernel(fastmath={"reassoc"})
def _sum_to_later_rows(
    columns: Floats, features: Ints, n: int, first: int, sums: Floats, squares: Floats
) -> None:
    for row in range(first, first + len(sums)):
        fill_squares(columns, features, row, row - row % DOUBLE_LANES, squares)
        later, total = squares[row + 1 : n], 0.0
        for other in range(len(later)):
            total += np.sqrt(later[other])
        sums[row - first] = total


def mean_distance(X: Floats, n_jobs: int | None) -> float:
    """The mean distance between two different rows; 0 if there is only one."""
    (n, m), unit = X.shape, unit_of(X)
    columns, sums = padded(X.T / unit, 0.0), np.empty(n)

    def add_up(block: slice) -> None:
        squares = np.empty(columns.shape[1])
        _sum_to_later_rows(columns, np.arange(m), n, block.start, sums[block], squares)

    map_blocks(add_up, n, 4 * n * m, n_jobs)
    return unit * float(sums.sum()) / max(1, n * (n - 1) // 2)
