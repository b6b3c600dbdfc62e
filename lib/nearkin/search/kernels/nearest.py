"""The k nearest items of each query, with all that tie with the k-th."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.metrics import distance
from nearkin.search.kernels.packing import PackedRows, Probe, places, probe_of
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.scan import Hit, Scratch, bound_radii, scan, scratch_for
from nearkin.search.kernels.simd import lowest_bit
from nearkin.search.kernels.ties import WIDEN

BLOCK_NEIGHBORS = 10**6  # Each takes some 100 bytes on its way to a vote.


class Found(NamedTuple):
    """Query i has the entries from `starts[i]` to `starts[i + 1]`, nearest first."""

    starts: Ints
    items: Ints
    distances: Floats
    counts: Ints


class _State(NamedTuple):
    taken: Ints  # (queries, any): an entry withdraws one row of that item.
    zero: float  # Distances up to this one tie.
    distances: Floats  # (queries, k): a max-heap each,
    items: Ints  # and their items.
    spilled: Floats  # (capacity, 3): query, item and distance of ties that the heap cannot hold.
    n_spilled: Ints


@helper(forceinline=True)
def rows_left(counts: Ints, taken: Ints, item: int) -> int:
    left = counts[item]
    for i in range(len(taken)):
        left -= taken[i] == item
    return left


@helper(forceinline=True)
def _replace_top(distances: Floats, items: Ints, new: float, item: int) -> None:
    node, size = 0, len(items)
    while 2 * node + 1 < size:
        child = 2 * node + 1
        child += distances[smaller(child + 1, size - 1)] > distances[child]
        if distances[child] <= new:
            break
        distances[node], items[node] = distances[child], items[child]
        node = child
    distances[node], items[node] = new, item


@helper(forceinline=True)
def item_distance(packed: PackedRows, probe: Probe, slot: int, item: int) -> float:
    return distance(packed.metric, packed.p, packed.points[packed.rows[item]], probe.points[slot])


@helper(forceinline=True)
def _offer(
    state: _State, packed: PackedRows, probe: Probe, hit: Hit, _: Singles
) -> tuple[float, int]:
    query, radius = probe.order[hit.slot], hit.radius
    item, others = hit.first_item + lowest_bit(hit.lanes), hit.lanes & (hit.lanes - 1)
    if state.taken.shape[1] and not rows_left(packed.counts, state.taken[query], item):
        return radius, others
    outside = item_distance(packed, probe, hit.slot, item)
    distances, items = state.distances[query], state.items[query]
    if outside < distances[0]:
        evicted = distances[0], items[0]
        _replace_top(distances, items, outside, item)
        outside, item = evicted
        radius = smaller(radius, larger(distances[0] * WIDEN, state.zero))
    if outside <= radius and item >= 0:
        at = state.n_spilled[0]
        if at < len(state.spilled):
            state.spilled[at, 0], state.spilled[at, 1], state.spilled[at, 2] = query, item, outside
        state.n_spilled[0] = at + 1
    return radius, others


@hot_kernel
def _search(
    packed: PackedRows, probe: Probe, scratch: Scratch, radii: Floats, state: _State
) -> None:
    bound_radii(packed, probe, scratch, state.items.shape[1], state.taken.shape[1], radii)
    for slot in range(len(radii)):
        radii[slot] = larger(radii[slot], state.zero)
    scan(packed, probe, scratch, radii, False, _offer, state, fetching=True)


@helper
def _sort(distances: Floats, items: Ints) -> None:
    """Shell's sort by distance and then item, so that no sum depends on the order of the scan."""
    gap = 1
    while gap < len(items) // 9:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, len(items)):
            at, new, item = i, distances[i], items[i]
            while at >= gap and (distances[at - gap], items[at - gap]) > (new, item):
                distances[at], items[at] = distances[at - gap], items[at - gap]
                at -= gap
            distances[at], items[at] = new, item
        gap //= 3


@hot_kernel
def _gather(counts: Ints, state: _State, radii: Floats, cursors: Ints, found: Found) -> None:
    """List each query's heap and its spilled ties, in order.

    `cursors` first counts a query's ties, and then points to the place for its next one.
    """
    n_queries, k = state.items.shape
    spilled = state.spilled[: state.n_spilled[0]]
    for at in range(len(spilled)):
        query = int(spilled[at, 0])
        cursors[query] += spilled[at, 2] <= radii[query]
    for query in range(n_queries):
        end = found.starts[query]
        for node in range(k - 1, -1, -1):  # Leaves first, which is nearly ascending.
            item, new = state.items[query, node], state.distances[query, node]
            if item >= 0:
                found.items[end], found.distances[end] = item, new
                end += 1
        found.starts[query + 1], cursors[query] = end + cursors[query], end
    for at in range(len(spilled)):
        query = int(spilled[at, 0])
        if spilled[at, 2] <= radii[query]:
            found.items[cursors[query]] = int(spilled[at, 1])
            found.distances[cursors[query]] = spilled[at, 2]
            cursors[query] += 1
    for query in range(n_queries):
        start, stop = found.starts[query], found.starts[query + 1]
        _sort(found.distances[start:stop], found.items[start:stop])
    for at in range(found.starts[n_queries]):  # A short loop waits for many counts at once.
        found.counts[at] = counts[found.items[at]]
    for query in range(n_queries if state.taken.shape[1] else 0):
        for at in range(found.starts[query], found.starts[query + 1]):
            found.counts[at] = rows_left(counts, state.taken[query], found.items[at])


def find_nearest(
    packed: PackedRows, queries: Floats, k: int, taken: Ints, zero: float = 0.0
) -> Iterator[tuple[slice, Found]]:
    """Search for k items, which hold at least k rows, in blocks that ties cannot overfill.

    `taken` and `zero` are as in `_State`.
    """
    k = min(k, len(packed.rows))
    start, size, room = 0, max(1, BLOCK_NEIGHBORS // k), 0
    while start < len(queries):
        n = min(size, len(queries) - start)
        block = slice(start, start + n)
        probe, radii = probe_of(packed, queries[block]), np.full(n, np.inf)
        heaps = np.full((n, k), np.inf), np.full((n, k), -1, np.int64)
        spilled = np.empty((max(room, n * (k + 64)), 3))
        state = _State(taken[block], zero, *heaps, spilled, np.zeros(1, np.int64))
        _search(packed, probe, scratch_for(probe), radii, state)
        n_spilled = int(state.n_spilled[0])
        if n_spilled <= len(spilled):
            yield block, _listed(packed, state, radii[places(probe.order, n)])
            start += n
        elif n_spilled <= BLOCK_NEIGHBORS or n == 1:  # The ties overflowed, but were counted.
            room = n_spilled
        else:
            size, room = max(1, n * BLOCK_NEIGHBORS // (2 * n_spilled)), BLOCK_NEIGHBORS


def _listed(packed: PackedRows, state: _State, radii: Floats) -> Found:
    most = state.items.size + state.n_spilled[0]
    starts = np.zeros(len(radii) + 1, np.int64)
    found = Found(starts, np.empty(most, np.int64), np.empty(most), np.empty(most, np.int64))
    _gather(packed.counts, state, radii, np.zeros(len(radii), np.int64), found)
    end = starts[-1]
    return Found(starts, found.items[:end], found.distances[:end], found.counts[:end])
