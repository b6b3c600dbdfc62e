"""The k nearest items of each query, with all that tie with the k-th."""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles
from nearkin.search.jit import helper, hot_kernel
from nearkin.search.layout import Layout, Probe, probe_of
from nearkin.search.metrics import distance
from nearkin.search.scan import Hit, Scratch, bound_radii, scan, scratch_for
from nearkin.search.simd import lowest_bit
from nearkin.search.threads import reserve_neighbors
from nearkin.search.ties import WIDEN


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
        child += distances[min(child + 1, size - 1)] > distances[child]
        if distances[child] <= new:
            break
        distances[node], items[node] = distances[child], items[child]
        node = child
    distances[node], items[node] = new, item


@helper(forceinline=True)
def item_distance(layout: Layout, probe: Probe, query: int, item: int) -> float:
    return distance(layout.metric, layout.p, layout.points[layout.rows[item]], probe.points[query])


@helper(forceinline=True)
def _offer(state: _State, layout: Layout, probe: Probe, hit: Hit, _: Singles) -> tuple[float, int]:
    query, radius = hit.query, hit.radius
    item, others = hit.first_item + lowest_bit(hit.lanes), hit.lanes & (hit.lanes - 1)
    if state.taken.shape[1] and not rows_left(layout.counts, state.taken[query], item):
        return radius, others
    outside = item_distance(layout, probe, query, item)
    distances, items = state.distances[query], state.items[query]
    if outside < distances[0]:
        evicted = distances[0], items[0]
        _replace_top(distances, items, outside, item)
        outside, item = evicted
        radius = min(radius, max(distances[0] * WIDEN, state.zero))
    if outside <= radius and item >= 0:
        at = state.n_spilled[0]
        if at < len(state.spilled):
            state.spilled[at, 0], state.spilled[at, 1], state.spilled[at, 2] = query, item, outside
        state.n_spilled[0] = at + 1
    return radius, others


@hot_kernel
def _search(layout: Layout, probe: Probe, scratch: Scratch, radii: Floats, state: _State) -> None:
    bound_radii(layout, probe, scratch, state.items.shape[1], state.taken.shape[1], radii)
    for query in range(len(radii)):
        radii[query] = max(radii[query], state.zero)
    scan(layout, probe, scratch, radii, False, _offer, state)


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
def _gather(counts: Ints, state: _State, radii: Floats, ends: Ints, found: Found) -> None:
    """List each query's heap and its spilled ties, in order."""
    n_queries, k = state.items.shape
    spilled = state.spilled[: state.n_spilled[0]]
    for at in range(len(spilled)):
        ends[int(spilled[at, 0])] += spilled[at, 2] <= radii[int(spilled[at, 0])]
    for query in range(n_queries):
        end = found.starts[query]
        for node in range(k - 1, -1, -1):  # Leaves first, which is nearly ascending.
            item, new = state.items[query, node], state.distances[query, node]
            if item >= 0:
                found.items[end], found.distances[end] = item, new
                end += 1
        found.starts[query + 1], ends[query] = end + ends[query], end
    for at in range(len(spilled)):
        query = int(spilled[at, 0])
        if spilled[at, 2] <= radii[query]:
            found.items[ends[query]] = int(spilled[at, 1])
            found.distances[ends[query]] = spilled[at, 2]
            ends[query] += 1
    for query in range(n_queries):
        start, stop = found.starts[query], found.starts[query + 1]
        _sort(found.distances[start:stop], found.items[start:stop])
        for at in range(start, stop):
            found.counts[at] = rows_left(counts, state.taken[query], found.items[at])


def find_nearest(layout: Layout, queries: Floats, k: int, taken: Ints, zero: float = 0.0) -> Found:
    """Search for k items, which hold at least k rows. `taken` and `zero` are as in `_State`."""
    n, k = len(queries), min(k, len(layout.rows))
    probe = probe_of(layout, queries)
    scratch, radii = scratch_for(layout, probe), np.full(n, np.inf)
    n_spilled = 0
    while True:  # Twice if the ties overflow: the first pass counts them and settles the radii.
        reserve_neighbors(n * k + n_spilled)
        heaps = np.full((n, k), np.inf), np.full((n, k), -1, np.int64)
        spilled = np.empty((max(n_spilled, n * (k + 64)), 3))
        state = _State(taken, zero, *heaps, spilled, np.zeros(1, np.int64))
        _search(layout, probe, scratch, radii, state)
        n_spilled = int(state.n_spilled[0])
        if n_spilled <= len(spilled):
            break
    most = n * k + n_spilled
    starts = np.zeros(n + 1, np.int64)
    found = Found(starts, np.empty(most, np.int64), np.empty(most), np.empty(most, np.int64))
    _gather(layout.counts, state, radii, np.zeros(n, np.int64), found)
    end = starts[-1]
    return Found(starts, found.items[:end], found.distances[:end], found.counts[:end])
