"""The one pass over training rows that every search makes.

Each query has a radius. The scan hands a search every item that the screen cannot place outside
that radius, and the search may answer with a tighter one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles
from nearkin.search.kernels.jit import helper
from nearkin.search.kernels.metrics import EUCLIDEAN_GAPS, screen
from nearkin.search.kernels.packing import PackedRows, Probe
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.simd import (
    SINGLE_LANES,
    TILE_ROWS,
    Tile,
    at_most,
    lanes_at_most,
    least_among,
    load,
    lowest_bit,
    minimum,
    prefetch,
    repeat,
    splat,
    spread,
    store,
)
from nearkin.search.kernels.ties import WIDEN

_BATCH = 16  # Panels with hits that are screened before their items are visited.
_VISIT_COST = 90  # In screened columns of one panel.
_RANKS_A_PART = SINGLE_LANES // 2  # The later ranks among lanes are loose bounds.


class Scratch(NamedTuple):
    limits: Singles  # For each slot, the score that an item must reach.
    scores: Singles  # A batch of tiles that had hits,
    panels: Ints  # each one's panel,
    hit_rows: np.ndarray  # and the rows of scores to visit.
    bounds: Floats  # A score for each row of a tile.
    edges: Floats  # (2, slots): how far down and up the strips a tile reached when last measured.


class Hit(NamedTuple):
    """The items of one panel that may be within one query's radius."""

    slot: int
    first_item: int
    lanes: int  # A bit for each such item.
    radius: float


def scratch_for(probe: Probe) -> Scratch:
    limits = np.full(len(probe.screened), np.nan, np.float32)
    scores = np.empty((_BATCH * TILE_ROWS, SINGLE_LANES), np.float32)
    batch = scores, np.empty(_BATCH, np.int64), np.empty(len(scores), np.uint32)
    return Scratch(limits, *batch, np.empty(TILE_ROWS), np.full((2, len(limits)), np.inf))


@helper(forceinline=True)
def screened(metric: int, length: float) -> float:
    """A length on the screen's scale."""
    return length * length if metric <= EUCLIDEAN_GAPS else length


@helper(forceinline=True)
def _limit(packed: PackedRows, probe: Probe, slot: int, radius: float, beyond: bool) -> float:
    if not beyond:
        return screened(packed.metric, radius * packed.most_gain) - probe.bases[slot]
    if probe.slacks[slot] == np.inf:
        return -np.inf
    least = screened(packed.metric, radius * packed.least_gain)
    return least - probe.bases[slot] - probe.slacks[slot]


@helper(forceinline=True)
def _reaching(scores: Tile, limits: Tile, beyond: bool) -> int:
    return lanes_at_most(limits, scores) if beyond else lanes_at_most(scores, limits)


@helper(forceinline=True)
def _collect(
    metric: int,
    panels: Singles,
    keys: Floats,
    queries: Singles,
    scratch: Scratch,
    first: int,
    panel: int,
    stop: int,
    step: int,
    edge: float,
    beyond: bool,
) -> tuple[int, int]:
    """Screen panels until a batch has hits, and list the rows of scores that hold them.

    Returns the next panel, which is `stop` once the keys pass `edge`, and the list's length.
    """
    facing, n_rows = 0 if step > 0 else 1, 0
    while panel != stop and n_rows < len(scratch.scores):
        if step * keys[panel, facing] > edge:
            panel = stop
            break
        scores = screen(metric, panels, panel, queries, first)
        if _reaching(scores, spread(scratch.limits, first, 1), beyond):
            store(scratch.scores, n_rows * SINGLE_LANES, scores)
            scratch.panels[n_rows // TILE_ROWS] = panel
            n_rows += TILE_ROWS
        panel += step
    n_hits = 0
    for top in range(0, n_rows, TILE_ROWS):  # Without a branch, which could not be predicted.
        for row in range(TILE_ROWS):
            scratch.hit_rows[n_hits] = top + row
            row_scores = load(scratch.scores, (top + row) * SINGLE_LANES)
            n_hits += _reaching(row_scores, splat(scratch.limits[first + row]), beyond) != 0
    return panel, n_hits


@helper(forceinline=True)
def _fetch(packed: PackedRows, scratch: Scratch, first: int, n_hits: int, beyond: bool) -> None:
    """Ask for a batch's rows ahead of their visits, each of which would wait for memory."""
    m = packed.points.shape[1]
    for i in range(n_hits):
        row = scratch.hit_rows[i]
        limit = splat(scratch.limits[first + row % TILE_ROWS])
        lanes = _reaching(load(scratch.scores, row * SINGLE_LANES), limit, beyond)
        while lanes:
            item = scratch.panels[row // TILE_ROWS] * SINGLE_LANES + lowest_bit(lanes)
            prefetch(packed.points, m * packed.rows[item])
            prefetch(packed.points, m * packed.rows[item] + m - 1)
            lanes &= lanes - 1


@helper(forceinline=True)
def _edge(
    packed: PackedRows, probe: Probe, radii: Floats, slots: range, axis: int, step: int
) -> float:
    """How far along an axis, in the direction `step`, a tile's radii reach."""
    edge = -np.inf
    for slot in slots:
        reach = radii[slot] * (1 + packed.error)
        edge = larger(edge, step * probe.keys[slot, axis] + reach)
    # Keys are rounded in float64, far below this margin of the data's extent.
    return edge + packed.error**2 * len(packed.center) / packed.scale


@helper
def _home(panel_keys: Floats, low: int, high: int, key: float) -> int:
    """The panel of a strip where a first key belongs."""
    size = high - low
    while size > 1:
        half = size // 2
        low += half * (panel_keys[low + half, 0] <= key)
        size -= half
    return low


@helper(inline="always")
def scan(
    packed: PackedRows,
    probe: Probe,
    scratch: Scratch,
    radii: Floats,
    beyond: bool,
    visit: Callable[..., tuple[float, int]],
    state: Any,
    fetching: bool,
) -> None:
    """Call `visit(state, packed, probe, hit, scores)`, which returns a radius and the lanes left.

    `radii` are by slot. With `beyond`, it is the items outside the radius that are wanted.
    `fetching` pays where most visits take the exact distance.
    """
    n_slots, n_panels, n_strips = len(probe.order), len(packed.panels), len(packed.strip_keys)
    for slot in range(n_slots):
        scratch.limits[slot] = _limit(packed, probe, slot, radii[slot], beyond)
    for turn in range(2 * n_strips):
        # Up through the strips and then down, so that every tile moves away from its own.
        upward = turn < n_strips
        strip, across = (turn, 1) if upward else (2 * n_strips - 1 - turn, -1)
        facing = across * packed.strip_keys[strip, 0 if upward else 1]
        low = strip * packed.strip_panels
        high = smaller(low + packed.strip_panels, n_panels)
        edges = scratch.edges[np.int64(upward)]
        for first in range(0, n_slots, TILE_ROWS):
            if facing > edges[first] or upward != (strip >= probe.strips[first]):
                continue
            slots = range(first, smaller(first + TILE_ROWS, n_slots))
            if not beyond:  # np.int64, as numba compiles a helper again for a literal.
                edges[first] = _edge(packed, probe, radii, slots, np.int64(1), across)
                if facing > edges[first]:
                    continue
            home = _home(packed.panel_keys, low, high, probe.keys[first, 0])
            panel, stop, step = home, high, np.int64(1)
            while panel != stop:
                edge = np.inf if beyond else _edge(packed, probe, radii, slots, np.int64(0), step)
                panel, n_hits = _collect(
                    packed.metric, packed.panels, packed.panel_keys, probe.screened, scratch,
                    first, panel, stop, step, edge, beyond,
                )  # fmt: skip
                if panel == high:
                    panel, stop, step = home - 1, low - 1, -step
                if fetching:
                    _fetch(packed, scratch, first, n_hits, beyond)
                for i in range(n_hits):
                    row = scratch.hit_rows[i]
                    slot, scores = first + row % TILE_ROWS, scratch.scores[row]
                    item = scratch.panels[row // TILE_ROWS] * SINGLE_LANES
                    waiting = _reaching(load(scores, 0), splat(scratch.limits[slot]), beyond)
                    while waiting:
                        hit = Hit(slot, item, waiting, radii[slot])
                        radii[slot], waiting = visit(state, packed, probe, hit, scores)
                        scratch.limits[slot] = _limit(packed, probe, slot, radii[slot], beyond)
                        waiting &= _reaching(load(scores, 0), splat(scratch.limits[slot]), beyond)


@helper
def _bound_tile(
    packed: PackedRows,
    probe: Probe,
    scratch: Scratch,
    first: int,
    panels: range,
    k: int,
    bounds: Floats,
) -> None:
    """Raise each slot's bound to the k-th smallest of its lanes' minima over some panels."""
    least = repeat(splat(np.float32(np.inf)))
    for panel in panels:
        least = minimum(screen(packed.metric, packed.panels, panel, probe.screened, first), least)
    store(scratch.scores, 0, least)
    for row in range(TILE_ROWS):
        scores, ranks = scratch.scores[row], splat(np.float32(0))
        for lane in range(SINGLE_LANES):
            ranks = ranks + at_most(splat(scores[lane]), load(scores, 0))
        kth = lanes_at_most(splat(np.float32(k)), ranks)
        bounds[row] = larger(bounds[row], least_among(load(scores, 0), kth))


@helper(forceinline=True)
def bound_radii(
    packed: PackedRows, probe: Probe, scratch: Scratch, k: int, n_taken: int, radii: Floats
) -> None:
    """Lower each radius to one that holds k items, whichever `n_taken` items are withdrawn.

    A quick look at the panels around each query saves most of the visits that a scan from an
    infinite radius would make. The window balances the cost of screening against those visits.
    """
    n_panels, n_slots = len(packed.panels), len(probe.order)
    n_parts = -(-(k + n_taken) // _RANKS_A_PART)
    if n_parts > n_panels:
        return
    widest = _VISIT_COST * k // packed.panels.shape[1]
    # On few features, the k nearest lie within a small share of each axis.
    share = (k / len(packed.rows)) ** (1 / len(packed.center))
    stretch = 2 + int(share * larger(2 * smaller(packed.strip_panels, n_panels), share * n_panels))
    for first in range(0, n_slots, TILE_ROWS):
        last = smaller(first + TILE_ROWS, n_slots)
        low = probe.strips[first] * packed.strip_panels
        high = smaller(low + packed.strip_panels, n_panels)
        home = _home(packed.panel_keys, low, high, probe.keys[first, 0])
        last_home = _home(packed.panel_keys, low, high, probe.keys[last - 1, 0])
        wanted = smaller(widest, abs(last_home - home) + stretch)
        window = smaller(n_panels, larger(n_parts, wanted))
        start = larger(0, smaller((home + last_home + 1 - window) // 2, n_panels - window))
        scratch.bounds[:] = -np.inf
        for part in range(n_parts):
            panels = range(start + part, start + window, n_parts)
            rank = (k + n_taken + part) // n_parts
            _bound_tile(packed, probe, scratch, first, panels, rank, scratch.bounds)
        for slot in range(first, last):
            upper = scratch.bounds[slot - first] + probe.bases[slot] + probe.slacks[slot]
            length = np.sqrt(upper) if packed.metric <= EUCLIDEAN_GAPS else upper
            radii[slot] = smaller(radii[slot], length / packed.least_gain * WIDEN)
