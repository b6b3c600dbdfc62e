"""Training rows and queries, arranged for the scan.

Rows with the same values and label merge into one item with a count. Items are sorted by a key,
their position along the data's long axis. Two keys differ by no more than the distance between
their points, so a scan that moves outward from a query's key can stop early.
"""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles, aligned
from nearkin.search.jit import helper, hot_kernel, kernel
from nearkin.search.metrics import EUCLIDEAN, GRANULAR_ABSOLUTE, margin, offset, screen_error, size
from nearkin.search.simd import SINGLE_LANES, TILE_ROWS
from nearkin.search.threads import map_pass

_AXIS_SAMPLE = 128
_FLOAT32_SAFE = 1e30


class Layout(NamedTuple):
    metric: int
    p: float
    points: Floats  # The training rows, in the caller's order.
    rows: Ints  # For each item: one of its rows,
    labels: Ints  # its class,
    counts: Ints  # how many rows it stands for,
    keys: Floats  # and its key, ascending.
    panels: Singles  # (panels, columns + 1, lanes): the items as the screen reads them.
    center: Floats
    axis: Floats
    scale: float  # Brings the centered rows within [-1, 1].
    error: float
    largest_size: float
    least_gain: float  # A distance d is screened as a length from d * least_gain
    most_gain: float  # to d * most_gain.


class Probe(NamedTuple):
    points: Floats  # The queries, in the caller's order.
    order: Ints  # For each slot, ascending by key: its query,
    keys: Floats  # its key,
    screened: Singles  # its values as the screen reads them,
    bases: Floats  # what turns a score into a lower bound,
    slacks: Floats  # and how far the upper bound lies above that.


@kernel(fastmath={"reassoc", "contract"})
def _long_axis(points: Floats, p: float, center: Floats, axis: Floats) -> None:
    """A rough first principal axis, with a dual norm of 1 so that keys bound distances."""
    n, m = points.shape
    sample = range(0, n, 1 + n // _AXIS_SAMPLE)
    for row in sample:
        for column in range(m):
            center[column] += points[row, column] / len(sample)
    guess = np.empty(m)
    for column in range(m):
        axis[column] = 1 + np.sin(column) / 2
    for _ in range(4):
        for column in range(m):
            guess[column], axis[column] = axis[column], 0.0
        for row in sample:
            along = _key(points[row], center, guess)
            for column in range(m):
                axis[column] += along * (points[row, column] - center[column])
        largest = 1e-300
        for column in range(m):
            largest = max(largest, abs(axis[column]))
        for column in range(m):
            axis[column] /= largest
    if p > 1:
        dual, total = 1 / (1 - 1 / p), 0.0
        for column in range(m):
            total += abs(axis[column]) ** dual
        for column in range(m):
            axis[column] /= max(total, 1.0) ** (1 / dual)


@helper(fastmath={"reassoc", "contract"})
def _key(point: Floats, center: Floats, axis: Floats) -> float:
    key = 0.0
    for column in range(len(point)):
        key += _difference(point[column], center[column]) * axis[column]
    return key


@helper
def _difference(value: float, center: float) -> float:
    """Apart, so that a caller's freedom to reorder a sum does not reach this subtraction."""
    return value - center


@hot_kernel(fastmath={"reassoc"})
def _keys(points: Floats, center: Floats, axis: Floats, keys: Floats) -> float:
    """Also returns the largest Manhattan distance from the center."""
    extent = 0.0
    for row in range(len(points)):
        keys[row], reach = _key(points[row], center, axis), 0.0
        for column in range(len(center)):
            reach += abs(points[row, column] - center[column])
        extent = max(extent, reach)
    return extent


@helper
def _mix(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return bits ^ (bits >> np.uint64(29))


@hot_kernel
def _first_copies(points: Floats, bits: Ints, labels: Ints, table: Ints, firsts: Ints) -> None:
    """For each row, the first row with its values and label, found through a hash table."""
    for row in range(len(points)):
        code = np.uint64(labels[row])
        for column in range(points.shape[1]):
            value = bits[row, column] if points[row, column] != 0 else 0  # -0.0 is 0.0.
            code += _mix(_mix(np.uint64(value + column)))
        slot = np.int64(_mix(code)) & (len(table) - 1)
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
        firsts[row] = table[slot]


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
) -> float:
    m, largest = len(point), 0.0
    for item in range(len(panels) * SINGLE_LANES):
        panel, lane = item // SINGLE_LANES, item % SINGLE_LANES
        row = rows[min(item, len(rows) - 1)]
        for column in range(m):
            point[column] = (points[row, column] - center[column]) * scale
        for column in range(m):
            panels[panel, column, lane] = point[column]
        own_size = size(metric, point)
        largest = max(largest, own_size)
        # NaN keeps the last panel's spare lanes out of every search.
        panels[panel, m, lane] = offset(metric, error, own_size) if item < len(rows) else np.nan
    return largest


def lay_out(
    points: Floats, labels: Ints, metric: int, p: float, n_jobs: int | None
) -> tuple[Layout, Ints]:
    """Arrange training rows. Also returns each row's item."""
    n, m = points.shape
    center, axis, keys, scale = np.zeros(m), np.zeros(m), np.zeros(n), 1.0
    if metric < GRANULAR_ABSOLUTE:
        _long_axis(points, p, center, axis)
        extents = map_pass(
            lambda block: _keys(points[block], center, axis, keys[block]), n, m // 4, n_jobs
        )
        scale = 1 / max(max(extents) or 1.0, 1e-300)

    firsts = np.empty(n, np.int64)
    table = np.full(2 << n.bit_length(), -1, np.int64)
    _first_copies(points, points.view(np.int64), labels, table, firsts)
    counts = np.bincount(firsts, minlength=n)
    rows = counts.nonzero()[0]
    rows = rows[keys[rows].argsort()]
    items = np.empty(n, np.int64)
    items[rows] = np.arange(len(rows))

    panels = aligned((-(-len(rows) // SINGLE_LANES), m + 1, SINGLE_LANES), np.float32)
    error = screen_error(m)

    def fill(block: slice) -> float:
        own = rows[block.start * SINGLE_LANES :]
        return _fill_panels(metric, points, own, center, scale, error, panels[block], np.empty(m))

    largest = max(map_pass(fill, len(panels), panels[0].size, n_jobs))
    norm_ratio = m ** (0.5 - 1 / p) if metric == EUCLIDEAN else 1.0
    gains = scale * min(norm_ratio, 1.0), scale * max(norm_ratio, 1.0)
    by_item = rows, labels[rows], counts[rows], keys[rows]
    layout = Layout(
        metric, p, points, *by_item, panels, center, axis, scale, error, largest, *gains
    )
    return layout, items[firsts]


@hot_kernel
def _fill_probe(layout: Layout, probe: Probe, point: Floats) -> None:
    factor = -2.0 if layout.metric == EUCLIDEAN else 1.0
    for slot in range(len(probe.order)):
        for column in range(len(point)):
            value = probe.points[probe.order[slot], column]
            point[column] = (value - layout.center[column]) * layout.scale
        own_size = size(layout.metric, point)
        if own_size < _FLOAT32_SAFE:
            for column in range(len(point)):
                probe.screened[slot, column] = factor * point[column]
            probe.bases[slot] = offset(layout.metric, layout.error, own_size)
            probe.slacks[slot] = 4 * margin(layout.error, (own_size + layout.largest_size) / 2)
        else:  # Too far out to screen: every row goes to the exact distance.
            probe.bases[slot], probe.slacks[slot] = -1e300, np.inf


def probe_of(layout: Layout, queries: Floats) -> Probe:
    """Arrange queries, so that those in one tile have close keys."""
    n, m = queries.shape
    keys = np.empty(n)
    _keys(queries, layout.center, layout.axis, keys)
    order = keys.argsort()
    screened = np.zeros((n + -n % TILE_ROWS, m), np.float32)
    probe = Probe(queries, order, keys[order], screened, np.empty(n), np.empty(n))
    _fill_probe(layout, probe, np.empty(m))
    return probe
