"""Training rows and queries, arranged for the scan.

Rows with the same values and label merge into one item with a count. A point has two keys, its
positions along the data's two longest axes. Items are cut into strips by the second key, and each
strip is sorted by the first. Two keys differ by no more than the distance between their points, so
a scan that moves outward from a query's keys can stop early in both directions.
"""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles, aligned
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.metrics import (
    EUCLIDEAN,
    GRANULAR_ABSOLUTE,
    gains,
    margin,
    offset,
    screen_error,
    size,
)
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.simd import SINGLE_LANES, TILE_ROWS, prefetch
from nearkin.search.threads import map_pass

_AXIS_SAMPLE = 128
_WORTH_AN_AXIS = 600  # Rows. Fewer are scanned whole in less time than an axis takes to find.
_FLOAT32_SAFE = 1e30
_STRIP_BYTES = 1 << 17  # Panels that stay in cache while every tile of queries visits them.
_ROW_CELLS = 12  # Sorting or fetching a row takes as long as a pass over so many cells.


class PackedRows(NamedTuple):
    metric: int
    p: float
    points: Floats  # The training rows, in the caller's order.
    rows: Ints  # For each item: one of its rows,
    labels: Ints  # its class,
    counts: Ints  # and how many rows it stands for.
    lone_labels: Singles  # By lane: the class of an item that is one row, or else NaN.
    panels: Singles  # (panels, columns + 1, lanes): the items as the screen reads them.
    panel_keys: Floats  # (panels, 2): the lowest and the highest first key of each.
    strip_keys: Floats  # (strips, 2): the lowest and the highest second key of each.
    strip_panels: int  # In each strip but the last.
    center: Floats
    axes: Floats  # (2, columns)
    scale: float  # Brings the centered rows within [-1, 1].
    error: float
    least_gain: float  # A distance d is screened as a length from d * least_gain
    most_gain: float  # to d * most_gain.


class Probe(NamedTuple):
    order: Ints  # For each slot: its query,
    points: Floats  # its values,
    keys: Floats  # its two keys,
    strips: Ints  # the strip that they fall in,
    screened: Singles  # its values as the screen reads them,
    bases: Floats  # what turns a score into a lower bound,
    slacks: Floats  # and how far the upper bound lies above that.


def _long_axes(points: Floats, p: float, n_axes: int) -> tuple[Floats, Floats]:
    """A center, and two rough principal axes with a dual norm of 1, so that keys bound distances.

    The screen's error grows with the distance from the center, so that is a median, which a few far
    rows do not pull away from the rest. Axes beyond `n_axes` are 0.
    """
    sample = points[:: 1 + len(points) // _AXIS_SAMPLE]
    center = np.sort(sample, axis=0)[len(sample) // 2].copy()
    axes, sample = np.zeros((2, len(center))), sample - center
    for i in range(n_axes):
        sample /= np.abs(sample).max() or 1.0
        axis = 1 + np.sin(np.arange(len(center))) / 2
        for _ in range(3):  # Not through BLAS, whose threads would go on spinning.
            along = np.einsum("ij,j", sample, axis)
            axis = np.einsum("i,ij", along, sample)
        sample -= np.outer(along, axis / (along @ along or 1.0))
        axis /= np.abs(axis).max() or 1.0
        dual_norm = np.linalg.norm(axis, np.inf if p == 1 else 1 / (1 - 1 / p))
        axes[i] = axis / (dual_norm or 1.0)
    return center, axes


@helper
def _difference(value: float, center: float) -> float:
    """Apart, so that a caller's freedom to reorder a sum does not reach this subtraction."""
    return value - center


@hot_kernel(fastmath={"reassoc", "contract"})
def _keys(points: Floats, center: Floats, axes: Floats, keys: Floats) -> float:
    """Also returns the largest Manhattan distance from the center."""
    extent = 0.0
    for row in range(len(points)):
        first = second = reach = 0.0
        for column in range(len(center)):
            gap = _difference(points[row, column], center[column])
            first += gap * axes[0, column]
            second += gap * axes[1, column]
            reach += abs(gap)
        keys[row, 0], keys[row, 1], extent = first, second, larger(extent, reach)
    return extent


@helper
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))


@hot_kernel
def _first_copies(
    points: Floats, bits: Ints, labels: Ints, table: np.ndarray, originals: Ints
) -> None:
    """For each row, the first row with its values and label, found through a hash table."""
    for row in range(len(points)):
        code = np.uint64(labels[row])
        for column in range(points.shape[1]):
            value = bits[row, column] if points[row, column] != 0 else 0  # -0.0 is 0.0.
            code += _mix(_mix(np.uint64(value + column)))
        originals[row] = np.int64(_mix(code)) & (len(table) - 1)
    for row in range(len(points)):  # A short loop of its own waits for many slots at once.
        slot = originals[row]
        while table[slot] >= 0:
            other = table[slot]
            same = labels[other] == labels[row]
            for column in range(points.shape[1]):
                same = same and points[other, column] == points[row, column]
            if same:
                break
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        originals[row] = table[slot]


@hot_kernel
def _fill_panels(
    metric: int,
    points: Floats,
    rows: Ints,
    center: Floats,
    scale: float,
    error: float,
    panels: Singles,
    point: Floats,
) -> None:
    m = len(point)
    for item in range(len(panels) * SINGLE_LANES):
        panel, lane = item // SINGLE_LANES, item % SINGLE_LANES
        row = rows[smaller(item, len(rows) - 1)]
        prefetch(points, m * rows[smaller(item + SINGLE_LANES, len(rows) - 1)])
        for column in range(m):
            point[column] = (points[row, column] - center[column]) * scale
        for column in range(m):
            panels[panel, column, lane] = point[column]
        # NaN keeps the last panel's spare lanes out of every search.
        panels[panel, m, lane] = offset(metric, error, point) if item < len(rows) else np.nan


def _into_strips(
    rows: Ints, keys: Floats, strip_size: int, n_jobs: int | None
) -> tuple[Ints, Floats, Floats]:
    """The rows in the scan's order, and the ranges of their keys by panel and by strip."""
    if not keys.any():  # Without axes, any order will do, and every range is 0 to 0.
        return rows, keys[: len(rows) : SINGLE_LANES].copy(), keys[: len(rows) : strip_size].copy()
    firsts, seconds = keys.T
    if len(keys) > strip_size:  # Otherwise every second key is 0.
        rows = rows[seconds[rows].argsort()]
    strip_keys = seconds[_first_and_last(rows, strip_size)]
    strips = [rows[start : start + strip_size] for start in range(0, len(rows), strip_size)]

    def sort(block: slice) -> None:
        for strip in strips[block]:
            strip[:] = strip[firsts[strip].argsort()]

    map_pass(sort, len(strips), _ROW_CELLS * strip_size, n_jobs)
    return rows, firsts[_first_and_last(rows, SINGLE_LANES)], strip_keys


def _first_and_last(rows: Ints, size: int) -> Ints:
    """Of each `size` rows in turn: (groups, 2)."""
    starts = np.arange(0, len(rows), size)
    return rows.take(np.add.outer(starts, [0, size - 1]), mode="clip")


def places(order: Ints, n: int) -> Ints:
    """Where in `order` each number below n stands, if it is there."""
    inverse = np.empty(n, np.int64)
    inverse[order] = np.arange(len(order))
    return inverse


def pack_rows(
    points: Floats, labels: Ints, metric: int, p: float, n_jobs: int | None
) -> tuple[PackedRows, Ints]:
    """Arrange training rows. Also returns each row's first copy, which is among `rows`."""
    n, m = points.shape
    strip_panels = 1 + _STRIP_BYTES // (4 * SINGLE_LANES * (m + 1))
    strip_size = strip_panels * SINGLE_LANES
    center, axes, keys, scale = np.zeros(m), np.zeros((2, m)), np.zeros((n, 2)), 1.0
    if metric < GRANULAR_ABSOLUTE:
        n_axes = 0 if n < _WORTH_AN_AXIS else 1 if n <= strip_size else 2
        center, axes = _long_axes(points, p, n_axes)
        extents = map_pass(
            lambda block: _keys(points[block], center, axes, keys[block]), n, m // 4, n_jobs
        )
        scale = 1 / max(max(extents) or 1.0, 1e-300)
    elif metric == GRANULAR_ABSOLUTE:
        scale = 1 / n

    originals = np.empty(n, np.int64)
    table = np.full(4 << n.bit_length(), -1, np.int32)
    _first_copies(points, points.view(np.int64), labels, table, originals)
    counts = np.bincount(originals, minlength=n)
    rows, panel_keys, strip_keys = _into_strips(counts.nonzero()[0], keys, strip_size, n_jobs)

    panels = aligned((-(-len(rows) // SINGLE_LANES), m + 1, SINGLE_LANES), np.float32)
    error = screen_error(m)

    def fill(block: slice) -> None:
        own = rows[block.start * SINGLE_LANES :]
        _fill_panels(metric, points, own, center, scale, error, panels[block], np.empty(m))

    map_pass(fill, len(panels), (_ROW_CELLS + m) * SINGLE_LANES, n_jobs)
    labels, counts = labels.take(rows), counts.take(rows)
    lone_labels = np.full(len(panels) * SINGLE_LANES, np.nan, np.float32)
    np.copyto(lone_labels[: len(rows)], labels, where=counts == 1)
    least, most = gains(metric, p, m)
    packed = PackedRows(
        metric, p, points, rows, labels, counts, lone_labels,
        panels, panel_keys, strip_keys, strip_panels,
        center, axes, scale, error, scale * least, scale * most,
    )  # fmt: skip
    return packed, originals


@hot_kernel
def _fill_probe(packed: PackedRows, probe: Probe, point: Floats) -> None:
    factor = -2.0 if packed.metric == EUCLIDEAN else 1.0
    for slot in range(len(probe.order)):
        for column in range(len(point)):
            point[column] = (probe.points[slot, column] - packed.center[column]) * packed.scale
        own_size = size(packed.metric, point)
        if own_size < _FLOAT32_SAFE:
            for column in range(len(point)):
                probe.screened[slot, column] = factor * point[column]
            probe.bases[slot] = offset(packed.metric, packed.error, point)
            probe.slacks[slot] = 6 * margin(packed.error, own_size)
        else:  # Too far out to screen: every row goes to the exact distance.
            probe.bases[slot], probe.slacks[slot] = -1e300, np.inf


def _by_keys(packed: PackedRows, queries: Floats) -> tuple[Ints, Floats, Floats, Ints]:
    """The first four fields of a `Probe`, so that the queries of one tile have close keys."""
    keys = np.empty((len(queries), 2))
    _keys(queries, packed.center, packed.axes, keys)
    strips = packed.strip_keys[1:, 0].searchsorted(keys[:, 1])
    # Up one strip and down the next, so that a tile across two strips is compact as well.
    order = np.where(strips % 2, -keys[:, 0], keys[:, 0]).argsort()
    order = order[strips[order].astype(np.uint16).argsort(kind="stable")]
    return order, queries.take(order, axis=0), keys.take(order, axis=0), strips[order]


def probe_of(packed: PackedRows, queries: Floats) -> Probe:
    """Arrange queries for the scan."""
    n, m = queries.shape
    by_slot = np.arange(n), queries.copy(), np.zeros((n, 2)), np.zeros(n, np.int64)
    if packed.axes.any():
        by_slot = _by_keys(packed, queries)
    screened = np.zeros((n + -n % TILE_ROWS, m), np.float32)
    probe = Probe(*by_slot, screened, np.empty(n), np.empty(n))
    _fill_probe(packed, probe, np.empty(m))
    return probe
