"""The one pass over training rows that every search makes.

Each query has a radius. The scan hands a search every item that the screen cannot place outside
that radius, and the search may answer with a tighter one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles
from nearkin.search.jit import helper
from nearkin.search.layout import Layout, Probe
from nearkin.search.metrics import EUCLIDEAN, screen
from nearkin.search.simd import (
    SINGLE_LANES,
    TILE_ROWS,
    lanes_at_most,
    load,
    lowest_bit,
    splat,
    spread,
    store,
)

_CHUNK_BYTES = 1 << 17  # Panels that stay in cache while every tile of queries visits them.


class Scratch(NamedTuple):
    homes: Ints  # For each slot: the first item whose key is not below its own,
    limits: Singles  # and the score that an item must reach.
    scores: Singles  # The last tile that had a hit.


def scratch_for(layout: Layout, probe: Probe) -> Scratch:
    limits = np.full(len(probe.screened), np.nan, np.float32)
    scores = np.empty((TILE_ROWS, SINGLE_LANES), np.float32)
    return Scratch(layout.keys.searchsorted(probe.keys), limits, scores)


@helper(forceinline=True)
def screened(metric: int, length: float) -> float:
    """A length on the screen's scale."""
    return length * length if metric == EUCLIDEAN else length


@helper(forceinline=True)
def _limit(layout: Layout, probe: Probe, slot: int, radius: float, beyond: bool) -> float:
    if not beyond:
        return screened(layout.metric, radius * layout.most_gain) - probe.bases[slot]
    if probe.slacks[slot] == np.inf:
        return -np.inf
    least = screened(layout.metric, radius * layout.least_gain)
    return least - probe.bases[slot] - probe.slacks[slot]


@helper
def _next_hit(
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
) -> int:
    """The next panel with an item that reaches a limit, or `stop` if the keys pass `edge`."""
    facing = 0 if step > 0 else SINGLE_LANES - 1
    while panel != stop and not step * keys[panel * SINGLE_LANES + facing] > edge:
        scores = screen(metric, panels, panel, queries, first)
        limits = spread(scratch.limits, first, 1)
        if lanes_at_most(limits, scores) if beyond else lanes_at_most(scores, limits):
            store(scratch.scores, 0, scores)
            return panel
        panel += step
    return stop


@helper(forceinline=True)
def _edge(layout: Layout, probe: Probe, radii: Floats, first: int, last: int, step: int) -> float:
    """How far along the keys, in the direction `step`, a tile's radii reach."""
    edge = -np.inf
    for slot in range(first, last):
        edge = max(edge, step * probe.keys[slot] + radii[probe.order[slot]] * (1 + layout.error))
    # Keys are rounded in float64, far below this margin of the data's extent.
    return edge + layout.error**2 * len(layout.axis) / layout.scale


@helper(inline="always")
def scan(
    layout: Layout,
    probe: Probe,
    scratch: Scratch,
    radii: Floats,
    beyond: bool,
    visit: Callable[..., float],
    state: Any,
) -> None:
    """Call `visit(state, layout, probe, slot, item, score, radius)`, which returns a radius.

    With `beyond`, it is the items outside the radius that are wanted.
    """
    n_slots, n_panels = len(probe.order), len(layout.panels)
    for slot in range(n_slots):
        scratch.limits[slot] = _limit(layout, probe, slot, radii[probe.order[slot]], beyond)
    span = 1 + _CHUNK_BYTES // layout.panels.strides[0]
    n_chunks = (n_panels + span - 1) // span
    for visit_number in range(2 * n_chunks):
        # Up through the chunks and then down, so that every tile moves away from its home.
        step = 1 if visit_number < n_chunks else -1
        low = span * (visit_number if step > 0 else 2 * n_chunks - 1 - visit_number)
        high = min(low + span, n_panels)
        for first in range(0, n_slots, TILE_ROWS):
            last = min(first + TILE_ROWS, n_slots)
            home = min(scratch.homes[first] // SINGLE_LANES, n_panels - 1)
            panel, stop = (max(home, low), high) if step > 0 else (min(home, high) - 1, low - 1)
            while step * panel < step * stop:
                edge = np.inf if beyond else _edge(layout, probe, radii, first, last, step)
                panel = _next_hit(
                    layout.metric, layout.panels, layout.keys, probe.screened, scratch,
                    first, panel, stop, step, edge, beyond,
                )  # fmt: skip
                if panel == stop:
                    break
                for slot in range(first, last):
                    scores = load(scratch.scores, (slot - first) * SINGLE_LANES)
                    query, waiting = probe.order[slot], -1
                    while True:
                        limit = splat(scratch.limits[slot])
                        waiting &= (
                            lanes_at_most(limit, scores) if beyond else lanes_at_most(scores, limit)
                        )
                        if not waiting:
                            break
                        before = radius = radii[query]
                        while waiting and radius == before:
                            lane = lowest_bit(waiting)
                            waiting &= waiting - 1
                            item = panel * SINGLE_LANES + lane
                            score = scratch.scores[slot - first, lane]
                            radius = visit(state, layout, probe, slot, item, score, radius)
                        radii[query] = radius
                        scratch.limits[slot] = _limit(layout, probe, slot, radius, beyond)
                panel += step
