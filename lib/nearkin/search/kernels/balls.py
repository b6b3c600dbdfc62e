"""Rows within a radius, counted by class as the scan meets them, and the farthest row."""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Floats, Ints, Singles
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.nearest import item_distance
from nearkin.search.kernels.packing import PackedRows, Probe, places, probe_of
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.scan import Hit, Scratch, scan, scratch_for, screened
from nearkin.search.kernels.simd import (
    SINGLE_LANES,
    bit_count,
    lanes_at_most,
    load,
    lowest_bit,
    splat,
)
from nearkin.search.kernels.ties import WIDEN


class _State(NamedTuple):
    own: Ints  # For each query, the item that has one row fewer, or -1.
    radii: Floats  # (queries, balls), ascending.
    shells: Floats  # (queries, balls, classes): rows in that ball and in no smaller one.
    nearest: Floats  # (queries, classes)


@helper(forceinline=True)
def _between(values: Singles, at: int, low: float, high: float) -> int:
    row = load(values, at)
    return lanes_at_most(splat(np.float32(low)), row) & lanes_at_most(row, splat(np.float32(high)))


@helper(forceinline=True)
def _count(
    state: _State, packed: PackedRows, probe: Probe, hit: Hit, scores: Singles
) -> tuple[float, int]:
    metric, query, lanes = packed.metric, probe.order[hit.slot], hit.lanes
    own, radii = state.own[query], state.radii[query]
    shells, nearest = state.shells[query], state.nearest[query]
    base, slack = probe.bases[hit.slot], probe.slacks[hit.slot]
    n_classes = len(nearest)
    if len(radii) == 1 and own < 0 and n_classes <= 3 + bit_count(lanes):
        # A class at a time: the lanes that are surely inside, and surely not its nearest.
        high = screened(metric, radii[0] * packed.least_gain) - base - slack
        for code in range(n_classes):
            low = screened(metric, nearest[code] * packed.most_gain) - base
            sure = _between(packed.lone_labels, hit.first_item, code, code)
            sure &= lanes & _between(scores, 0, low, high)
            shells[0, code] += bit_count(sure)
            lanes &= ~sure
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        item, lower, shell = hit.first_item + lane, scores[lane] + base, 0
        label, count = np.uintp(packed.labels[item]), packed.counts[item] - (own == item)
        for ball in range(len(radii) - 1):
            shell += lower > screened(metric, radii[ball] * packed.most_gain)
        inside = lower + slack < screened(metric, radii[shell] * packed.least_gain)
        if inside and lower > screened(metric, nearest[label] * packed.most_gain):
            shells[shell, label] += count
        elif count:
            exact = item_distance(packed, probe, hit.slot, item)
            if exact <= hit.radius:
                while exact > radii[shell]:
                    shell += 1
                shells[shell, label] += count
                nearest[label] = smaller(nearest[label], exact)
    return hit.radius, 0


@hot_kernel
def _count_within(
    packed: PackedRows, probe: Probe, scratch: Scratch, radii: Floats, state: _State
) -> None:
    scan(packed, probe, scratch, radii, False, _count, state, fetching=False)


def count_within(
    packed: PackedRows, queries: Floats, radii: Floats, own: Ints, n_classes: int
) -> tuple[Floats, Floats]:
    """Class counts (balls, queries, classes) for ascending radii (queries, balls).

    Also returns each class's nearest distance within the largest ball.
    """
    probe, radii = probe_of(packed, queries), np.ascontiguousarray(radii * WIDEN)
    nearest = np.full((len(queries), n_classes), np.inf)
    state = _State(own, radii, np.zeros((*radii.shape, n_classes)), nearest)
    _count_within(packed, probe, scratch_for(probe), radii[probe.order, -1], state)
    return state.shells.transpose(1, 0, 2).cumsum(axis=0), nearest


@helper(forceinline=True)
def _reach(_: None, packed: PackedRows, probe: Probe, hit: Hit, __: Singles) -> tuple[float, int]:
    found = item_distance(packed, probe, hit.slot, hit.first_item + lowest_bit(hit.lanes))
    return larger(hit.radius, found), hit.lanes & (hit.lanes - 1)


@hot_kernel
def _find_farthest(
    packed: PackedRows, probe: Probe, scratch: Scratch, guesses: Ints, radii: Floats
) -> None:
    for slot in range(len(radii)):
        for item in guesses:
            radii[slot] = larger(radii[slot], item_distance(packed, probe, slot, item))
    scan(packed, probe, scratch, radii, True, _reach, None, fetching=False)


def find_farthest(packed: PackedRows, queries: Floats) -> Floats:
    probe, radii, last = probe_of(packed, queries), np.zeros(len(queries)), len(packed.rows) - 1
    # The ends of the two axes are good first guesses.
    lowest = SINGLE_LANES * packed.panel_keys[:, 0].argmin()
    highest = SINGLE_LANES * (packed.panel_keys[:, 1].argmax() + 1) - 1
    guesses = np.array([lowest, min(highest, last), 0, last], np.int64)
    _find_farthest(packed, probe, scratch_for(probe), guesses, radii)
    return radii[places(probe.order, len(radii))]
