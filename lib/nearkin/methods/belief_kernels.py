"""BK-NN's fusion across classes, without a power set.

Each class says yes, no or unknown, independently. The set that said yes gets a mass in proportion
to the product of its odds, if it has at most L members. So the best set follows from sorting the
odds, and sums over all sets from counting how many say yes. A class with odds of 0 drops out.
"""

from typing import NamedTuple

import numpy as np

from nearkin.search.arrays import Bools, Floats, Ints
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.scalars import larger, smaller
from nearkin.search.kernels.ties import TOLERANCE

_NOBODY = -1


class Opinions(NamedTuple):
    yes_odds: Floats  # (queries, classes): log(yes / (no + unknown))
    unknown_odds: Floats  # log(unknown / no)
    limits: Ints  # (queries,): L


class Fused(NamedTuple):
    pignistic: Floats  # (queries, classes), with the outlier class struck out; not renormalized.
    log_kept: Floats  # The log of the summed products of odds over the sets that are kept.


@helper
def _next_member(odds: Floats, class_sizes: Ints, members: Bools) -> int:
    """The class outside the set with the highest odds, and among equals the largest."""
    top = -np.inf
    for label in range(len(odds)):
        if not members[label]:
            top = larger(top, odds[label])
    best, best_size = 0, -1
    for label in range(len(odds)):
        is_top = not members[label] and odds[label] >= top - TOLERANCE
        if is_top and class_sizes[label] > best_size:
            best, best_size = label, class_sizes[label]
    return best


@helper
def _log_best_rejection(unknown_odds: Floats) -> float:
    """In the heaviest rejection, each class says the likelier of no and unknown."""
    log_mass = 0.0
    for odds in unknown_odds:
        if odds > -np.inf:
            log_mass -= np.log1p(np.exp(-abs(odds)))
    return log_mass


@hot_kernel
def fill_decisions(opinions: Opinions, class_sizes: Ints, sets: Bools) -> None:
    """Take the likeliest class, then up to L - 1 more whose odds are better than even."""
    for query in range(len(sets)):
        odds, members, log_mass = opinions.yes_odds[query], sets[query], 0.0
        for size in range(opinions.limits[query]):
            label = _next_member(odds, class_sizes, members)
            if size > 0 and odds[label] <= TOLERANCE:
                break
            members[label] = True
            log_mass += odds[label]
        if log_mass < _log_best_rejection(opinions.unknown_odds[query]) - TOLERANCE:
            members[:] = False


@helper
def _fill_chances(log_odds: Floats, tilt: float, chances: Floats) -> float:
    """Turn odds over exp(tilt) into chances. Returns the log of the product of 1 + those odds."""
    log_all = 0.0
    for label in range(len(chances)):
        odds, chances[label] = log_odds[label] - tilt, 0.0
        if odds > -np.inf:
            chances[label] = 1 / (1 + np.exp(-odds))
            log_all += larger(odds, 0.0) + np.log1p(np.exp(-abs(odds)))
    return log_all


@helper
def _fill_by_size(chances: Floats, skipped: int, by_size: Floats) -> None:
    """The chance that exactly 0, 1, 2... of the classes but `skipped` are in the set."""
    by_size[:] = 0.0
    by_size[0], reached = 1.0, 0
    for label, chance in enumerate(chances):
        if label != skipped and chance > 0:
            reached = smaller(reached + 1, len(by_size) - 1)
            for size in range(reached, 0, -1):
                by_size[size] = by_size[size] * (1 - chance) + by_size[size - 1] * chance
            by_size[0] *= 1 - chance


@helper
def _share_out(
    chances: Floats, worths: Floats, factor: float, by_size: Floats, bets: Floats
) -> None:
    """Add to each class its equal part of every set, a set of size j counting `worths[j]`."""
    for label, chance in enumerate(chances):
        if chance > 0:
            _fill_by_size(chances, label, by_size[: len(worths) - 1])
            for size in range(1, len(worths)):
                bets[label] += factor * chance * by_size[size - 1] * worths[size] / size


@hot_kernel
def fill_fused(opinions: Opinions, tilts: Floats, scratch: Floats, fused: Fused) -> None:
    """Each query's odds are divided by exp(tilt), and `worths` makes up for that by set size."""
    chances, by_size, worths = scratch[0, :-1], scratch[1], scratch[2]
    for query, tilt in enumerate(tilts):
        limit, bets = opinions.limits[query], fused.pignistic[query]

        # The sets of 1 to L classes that said yes.
        log_all = _fill_chances(opinions.yes_odds[query], tilt, chances)
        _fill_by_size(chances, np.int64(_NOBODY), by_size[: limit + 1])  # No literal to compile.
        kept = 0.0
        for size in range(limit + 1):
            worths[size] = np.exp((size - limit) * tilt)
            kept += by_size[size] * worths[size]
        fused.log_kept[query] = limit * tilt + log_all + np.log(kept)
        rejected = by_size[0] * worths[0] / kept
        _share_out(chances, worths[: limit + 1], 1 / kept, by_size, bets)

        # If none said yes, the classes that said unknown share the mass, however many they are.
        _fill_chances(opinions.unknown_odds[query], 0.0, chances)
        worths[:] = 1.0
        _share_out(chances, worths, rejected, by_size, bets)
