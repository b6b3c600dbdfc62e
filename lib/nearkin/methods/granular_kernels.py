"""The compiled part of granular kNN: granules as runs of each sorted feature."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nearkin.search.arrays import Floats, Ints
from nearkin.search.checks import LARGEST_VALUE
from nearkin.search.index import NeighborIndex
from nearkin.search.kernels.jit import hot_kernel
from nearkin.search.kernels.metrics import GRANULAR_ABSOLUTE, GRANULAR_RELATIVE, granular
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.simd import DOUBLE_LANES, bit_count, lanes_at_most, load, splat
from nearkin.search.neighbors import Neighbors
from nearkin.search.threads import map_pass
from nearkin.search.ties import WIDEN

_MOST_ROWS = 2**23  # The screen holds sums of two ranks as float32.


class SortedColumns(NamedTuple):
    """A granule is a run of a sorted feature, so two ranks describe it."""

    values: Floats  # (features, rows + a tile of infinities), each ascending.
    rows: Ints  # (features, rows): the row of each value.


def sorted_columns(X: Floats, n_jobs: int | None = 1) -> SortedColumns:
    n, m = X.shape
    values, rows = np.empty((m, n + DOUBLE_LANES)), np.empty((m, n), np.int64)
    values[:, :n], values[:, n:] = X.T, np.inf

    def sort(features: slice) -> None:
        rows[features] = values[features, :n].argsort()
        values[features, :n].sort()

    map_pass(sort, m, 10 * n, n_jobs)
    return SortedColumns(values, rows)


@hot_kernel
def _fill_runs(training: Floats, values: Floats, rows: Ints, reach: float, runs: Floats) -> None:
    """Both ends of a run only move up as the values do. Counting a tile of steps saves a branch."""
    for feature in range(len(training)):
        column, start, stop = training[feature], 0, 0
        lowest, highest = column[0], column[len(column) - DOUBLE_LANES - 1]
        for rank, row in enumerate(rows[feature]):
            value = splat(smaller(larger(values[feature, rank], lowest), highest))
            dropped = added = DOUBLE_LANES
            while larger(dropped, added) == DOUBLE_LANES:
                staying = lanes_at_most(value - load(column, start), splat(reach))
                dropped = DOUBLE_LANES - bit_count(staying)
                added = bit_count(lanes_at_most(load(column, stop) - value, splat(reach)))
                start, stop = start + dropped, stop + added
            runs[feature, row, 0], runs[feature, row, 1] = start + stop, stop


def granule_runs(
    training: SortedColumns, columns: SortedColumns, delta: float, n_jobs: int | None = 1
) -> Floats:
    """Each row's granules as the metrics read them, after clipping it to the training range."""
    if (n := training.rows.shape[1]) > _MOST_ROWS:
        raise ValueError(f"Granules take at most {_MOST_ROWS:,} rows; got {n:,}.")
    values, rows = columns
    runs = np.empty((*rows.shape, 2))
    reach = min(float(delta), 2 * LARGEST_VALUE) * WIDEN  # Finite, so that infinities end a run.

    def fill(part: slice) -> None:
        _fill_runs(training.values[part], values[part], rows[part], reach, runs[part])

    map_pass(fill, len(runs), 10 * rows.shape[1], n_jobs)
    # As complex numbers, the pairs move in one piece.
    return runs.view(np.complex128)[..., 0].T.copy().view(np.float64)


class GranularIndex(NeighborIndex):
    """Searches by granular distance. Its points are the rows' runs."""

    def __init__(
        self, columns: SortedColumns, y: Ints, delta: float, relative: bool, n_jobs: int | None = 1
    ) -> None:
        self.training, self.delta, self.relative = columns, delta, relative
        super().__init__(granule_runs(self.training, columns, delta, n_jobs), y, p=1, n_jobs=n_jobs)

    def nearest_in_blocks(
        self, queries: ArrayLike, k: int, leave_out: ArrayLike | None = None
    ) -> Iterator[Neighbors]:
        runs = granule_runs(self.training, sorted_columns(np.asarray(queries)), self.delta)
        n_features, n_rows = self.training.rows.shape
        for found in super().nearest_in_blocks(runs, k, leave_out):
            found.distances /= n_features if self.relative else n_features * n_rows
            yield found

    def _metric(self, p: float) -> int:
        return GRANULAR_RELATIVE if self.relative else GRANULAR_ABSOLUTE


@hot_kernel
def fill_run_distances(rows: Floats, queries: Floats, relative: bool, out: Floats) -> None:
    divisor = rows.shape[1] // 2 * (1 if relative else len(rows))
    for query in range(len(queries)):
        for row in range(len(rows)):
            out[query, row] = granular(rows[row], queries[query], relative) / divisor
