"""The tolerance of equality, and the winner of a vote."""

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.kernels.jit import helper, hot_kernel
from nearkin.search.kernels.scalars import larger, smaller

TOLERANCE = 1e-9
WIDEN = 1 + TOLERANCE  # `a <= b * WIDEN` reads "a is below or equal to b".


@helper
def winner(totals: Floats, nearest: Floats, class_sizes: Ints) -> int:
    """The largest total, then the nearest voter, then the larger class, then the first."""
    top = 0.0
    for label in range(len(totals)):
        top = larger(top, totals[label])
    closest = np.inf
    for label in range(len(totals)):
        if top <= totals[label] * WIDEN:
            closest = smaller(closest, nearest[label])
    best, size = 0, -1
    for label in range(len(totals)):
        tied = top <= totals[label] * WIDEN and nearest[label] <= closest * WIDEN
        if tied and class_sizes[label] > size:
            best, size = label, class_sizes[label]
    return best


@hot_kernel
def fill_shares(totals: Floats, nearest: Floats, class_sizes: Ints, shares: Floats) -> None:
    for row in range(len(totals)):
        whole = top = 0.0
        for total in totals[row]:
            whole += total
            top = larger(top, total)
        n_tied = 0
        for label in range(totals.shape[1]):
            shares[row, label] = totals[row, label] / whole
            n_tied += top <= totals[row, label] * WIDEN
        if n_tied > 1:
            best = winner(totals[row], nearest[row % len(nearest)], class_sizes)
            shares[row, best] = np.nextafter(top / whole, 2.0)
