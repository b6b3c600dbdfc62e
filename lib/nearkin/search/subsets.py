"""Leave-one-out errors of the neighborhood classifier on feature subsets.

One pass scores a subset plus each further feature, a candidate in each vector lane. Adding a
feature only lengthens a distance, so the subset's own distances tell which rows can matter.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.columns import fill_squares, padded, unit_of
from nearkin.search.jit import helper, hot_kernel
from nearkin.search.simd import (
    DOUBLE_LANES,
    at_most,
    lanes_at_most,
    least_among,
    load,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store,
)
from nearkin.search.threads import map_blocks
from nearkin.search.ties import WIDEN, winner

Subset = frozenset[int]


class _Table(NamedTuple):
    rows: Floats  # Sorted by class.
    columns: Floats
    labels: Ints
    class_sizes: Ints
    reaches: Floats  # For each row, the most that one feature can add to a squared distance.
    radius: float
    relative: bool


class _Scratch(NamedTuple):
    squares: Floats  # For each row, over the subset.
    chosen: Ints  # The rows that can matter.
    lows: Floats  # For each candidate,
    highs: Floats
    limits: Floats  # and its squared radius.
    counts: Floats  # (classes, lanes)
    nearest: Floats
    ballot: Floats  # (2, classes)


@helper
def _choose(squares: Floats, low: float, high: float, chosen: Ints) -> int:
    """List the rows at or below `low`, or at or above `high`."""
    n = 0
    for at in range(0, len(squares), DOUBLE_LANES):
        tile = load(squares, at)
        bits = lanes_at_most(tile, splat(low)) | lanes_at_most(splat(high), tile)
        while bits:
            chosen[n] = at + lowest_bit(bits)
            bits &= bits - 1
            n += 1
    return n


@helper(forceinline=True)
def _set_limits(table: _Table, scratch: _Scratch, row: int) -> float:
    """Find each candidate's squared radius, and return the largest."""
    squares, lows, highs, width = scratch.squares, scratch.lows, scratch.highs, table.rows.shape[1]
    low, high = splat(np.inf), splat(0.0)
    for at in range(0, len(squares), DOUBLE_LANES):
        low, high = minimum(load(squares, at), low), maximum(load(squares, at), high)
    least, most = least_among(low, -1), -least_among(splat(0.0) - high, -1)

    # No candidate's nearest row is farther than the subset's nearest row becomes.
    _choose(squares, least, np.inf, scratch.chosen)
    closest, growth = scratch.chosen[0], 0.0
    for feature in range(width):
        growth = max(growth, abs(table.rows[closest, feature] - table.rows[row, feature]))
    far = most - table.reaches[row] if table.relative else np.inf
    n = _choose(squares, least + growth * growth, far, scratch.chosen)
    for at in range(0, width, DOUBLE_LANES):
        own, low, high = load(table.rows, row * width + at), splat(np.inf), splat(0.0)
        for other in scratch.chosen[:n]:
            gap = load(table.rows, other * width + at) - own
            square = splat(squares[other]) + gap * gap
            low, high = minimum(square, low), maximum(square, high)
        store(lows, at, low)
        store(highs, at, high)

    for feature in range(width):
        near = np.sqrt(lows[feature])
        span = table.radius * (np.sqrt(highs[feature]) - near)
        radius = (near + span if table.relative else max(near, table.radius)) * WIDEN
        scratch.limits[feature] = radius * radius
    largest = 0.0
    for feature in range(width):
        largest = max(largest, scratch.limits[feature])
    return largest


@helper(forceinline=True)
def _tie_winner(table: _Table, scratch: _Scratch, lane: int) -> int:
    for label in range(len(table.class_sizes)):
        scratch.ballot[0, label] = scratch.counts[label, lane]
        scratch.ballot[1, label] = np.sqrt(scratch.nearest[label, lane])
    return winner(scratch.ballot[0], scratch.ballot[1], table.class_sizes)


@hot_kernel
def _count_errors(
    table: _Table, scratch: _Scratch, subset: Ints, first: int, last: int, errors: Floats
) -> None:
    squares, width = scratch.squares, table.rows.shape[1]
    for row in range(first, last):
        fill_squares(table.columns, subset, row, 0, squares)
        squares[row] = np.nan  # NaN is in no ball.
        squares[len(table.rows) :] = np.nan
        n = _choose(squares, _set_limits(table, scratch, row), np.inf, scratch.chosen)
        scratch.chosen[n] = len(table.rows)
        for at in range(0, width, DOUBLE_LANES):
            own, limit = load(table.rows, row * width + at), load(scratch.limits, at)
            friends = rivals = splat(0.0)
            cursor = class_end = 0
            for label in range(len(table.class_sizes)):
                count, nearest = splat(0.0), splat(np.inf)
                class_end += table.class_sizes[label]
                while scratch.chosen[cursor] < class_end:
                    other = scratch.chosen[cursor]
                    gap = load(table.rows, other * width + at) - own
                    square = splat(squares[other]) + gap * gap
                    count, nearest = count + at_most(square, limit), minimum(square, nearest)
                    cursor += 1
                store(scratch.counts, label * DOUBLE_LANES, count)
                store(scratch.nearest, label * DOUBLE_LANES, nearest)
                if label == table.labels[row]:
                    friends = count
                else:
                    rivals = maximum(count, rivals)
            store(errors, at, load(errors, at) + at_most(friends + splat(1.0), rivals))
            tied = lanes_at_most(friends, rivals) & lanes_at_most(rivals, friends)
            while tied:
                lane = lowest_bit(tied)
                tied &= tied - 1
                errors[at + lane] += _tie_winner(table, scratch, lane) != table.labels[row]


class SubsetErrors:
    """Counts leave-one-out errors on feature subsets, and remembers the counts."""

    def __init__(
        self, X: Floats, y: Ints, radius: float, relative: bool, n_jobs: int | None
    ) -> None:
        if len(X) < 2:
            raise ValueError(f"Leave-one-out needs two rows or more; got {len(X)} sample.")
        order, unit = y.argsort(), unit_of(X)
        X = X[order] / unit
        reaches = np.maximum(X - X.min(axis=0), X.max(axis=0) - X).max(axis=1) ** 2 * WIDEN
        radius = float(radius if relative else radius / unit)
        self._table = _Table(
            padded(X, 0.0), padded(X.T, 0.0), y[order], np.bincount(y), reaches, radius, relative
        )
        self._n_jobs = n_jobs
        self._known: dict[Subset, Floats] = {}

    def of(self, subset: Subset) -> int:
        """The errors on a subset that is not empty."""
        last = max(subset)
        return int(self.after_adding([subset - {last}])[0][last])

    def after_adding(self, subsets: Iterable[Subset]) -> list[Floats]:
        """For each subset, the errors after adding each feature that it lacks."""
        subsets = list(subsets)
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self._known]
        if new:
            n, width = self._table.rows.shape
            parts = map_blocks(
                lambda block: self._count(new, block), len(new) * n, 8 * n * width, self._n_jobs
            )
            self._known.update(zip(new, np.sum(parts, axis=0), strict=True))
        return [self._known[subset] for subset in subsets]

    def _count(self, subsets: list[Subset], block: slice) -> Floats:
        """Errors over a block of the (subset, row) pairs."""
        (n, width), n_classes = self._table.rows.shape, len(self._table.class_sizes)
        scratch = _Scratch(
            np.empty(self._table.columns.shape[1]),
            np.empty(n + 1, np.int64),
            *np.empty((3, width)),
            *np.empty((2, n_classes, DOUBLE_LANES)),
            np.empty((2, n_classes)),
        )
        errors = np.zeros((len(subsets), width))
        for i in range(block.start // n, -(-block.stop // n)):
            rows = max(block.start - i * n, 0), min(block.stop - i * n, n)
            features = np.array(sorted(subsets[i]), np.int64)
            _count_errors(self._table, scratch, features, *rows, errors[i])
        return errors
