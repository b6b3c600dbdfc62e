"""Rows within a radius, counted by class as the scan meets them, and the farthest row."""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.jit import helper, hot_kernel
from nearkin.search.layout import Layout, Probe, probe_of
from nearkin.search.nearest import item_distance
from nearkin.search.scan import Scratch, scan, scratch_for, screened
from nearkin.search.ties import WIDEN


class _State(NamedTuple):
    own: Ints  # For each query, the item that has one row fewer, or -1.
    radii: Floats  # (queries, balls), ascending.
    shells: Floats  # (queries, balls, classes): rows in that ball and in no smaller one.
    nearest: Floats  # (queries, classes)


@helper(forceinline=True)
def _count(
    state: _State, layout: Layout, probe: Probe, slot: int, item: int, score: float, radius: float
) -> float:
    query, label, metric = probe.order[slot], layout.labels[item], layout.metric
    count = layout.counts[item] - (state.own[query] == item)
    radii, lower = state.radii[query], score + probe.bases[slot]
    shell = 0
    for ball in range(len(radii) - 1):
        shell += lower > screened(metric, radii[ball] * layout.most_gain)
    inside = lower + probe.slacks[slot] < screened(metric, radii[shell] * layout.least_gain)
    if inside and lower > screened(metric, state.nearest[query, label] * layout.most_gain):
        state.shells[query, shell, label] += count
    elif count:
        exact = item_distance(layout, probe, slot, item)
        if exact <= radius:
            while exact > radii[shell]:
                shell += 1
            state.shells[query, shell, label] += count
            state.nearest[query, label] = min(state.nearest[query, label], exact)
    return radius


@hot_kernel
def _count_balls(
    layout: Layout, probe: Probe, scratch: Scratch, radii: Floats, state: _State
) -> None:
    scan(layout, probe, scratch, radii, False, _count, state)


def count_balls(
    layout: Layout, queries: Floats, radii: Floats, own: Ints, n_classes: int
) -> tuple[Floats, Floats]:
    """Class counts (balls, queries, classes) for ascending radii (queries, balls).

    Also returns each class's nearest distance within the largest ball.
    """
    probe, radii = probe_of(layout, queries), np.ascontiguousarray(radii * WIDEN)
    nearest = np.full((len(queries), n_classes), np.inf)
    state = _State(own, radii, np.zeros((*radii.shape, n_classes)), nearest)
    _count_balls(layout, probe, scratch_for(layout, probe), radii[:, -1].copy(), state)
    return state.shells.transpose(1, 0, 2).cumsum(axis=0), nearest


@helper(forceinline=True)
def _reach(
    _: None, layout: Layout, probe: Probe, slot: int, item: int, __: float, radius: float
) -> float:
    return max(radius, item_distance(layout, probe, slot, item))


@hot_kernel
def _find_farthest(layout: Layout, probe: Probe, scratch: Scratch, radii: Floats) -> None:
    for slot in range(len(probe.order)):  # The ends of the long axis are good first guesses.
        for item in (0, len(layout.rows) - 1):
            query = probe.order[slot]
            radii[query] = _reach(None, layout, probe, slot, item, 0.0, radii[query])
    scan(layout, probe, scratch, radii, True, _reach, None)


def find_farthest(layout: Layout, queries: Floats) -> Floats:
    probe, radii = probe_of(layout, queries), np.zeros(len(queries))
    _find_farthest(layout, probe, scratch_for(layout, probe), radii)
    return radii
