"""When two numbers are equal, and who wins a vote."""

import numpy as np

from nearkin.search.arrays import Floats, Ints
from nearkin.search.jit import helper, hot_kernel

TOLERANCE = 1e-9
WIDEN = 1 + TOLERANCE  # `a <= b * WIDEN` reads "a is below or equal to b".


@helper
def winner(totals: Floats, nearest: Floats, class_sizes: Ints) -> int:
    """The largest total, then the nearest voter, then the larger class, then the first."""
    top = 0.0
    for label in range(len(totals)):
        top = max(top, totals[label])
    closest = np.inf
    for label in range(len(totals)):
        if top <= totals[label] * WIDEN:
            closest = min(closest, nearest[label])
    best, size = 0, -1
    for label in range(len(totals)):
        tied = top <= totals[label] * WIDEN and nearest[label] <= closest * WIDEN
        if tied and class_sizes[label] > size:
            best, size = label, class_sizes[label]
    return best


@hot_kernel
def _to_shares(totals: Floats, nearest: Floats, class_sizes: Ints, shares: Floats) -> None:
    for row in range(len(totals)):
        whole = top = 0.0
        for total in totals[row]:
            whole += total
            top = max(top, total)
        n_tied = 0
        for label in range(totals.shape[1]):
            shares[row, label] = totals[row, label] / whole
            n_tied += top <= totals[row, label] * WIDEN
        if n_tied > 1:
            best = winner(totals[row], nearest[row % len(nearest)], class_sizes)
            shares[row, best] = np.nextafter(top / whole, 2.0)


def vote(totals: Floats, nearest: Floats, class_sizes: Ints) -> Floats:
    """Turn vote totals into shares whose largest is the winner's.

    Among tied classes the winner has the nearest voter, then more training rows, then comes
    first. Its share is set one floating-point step above the others, so `argmax` finds it.

    Parameters
    ----------
    totals : ndarray of shape (..., n_queries, n_classes)
        Non-negative votes, not all zero for any query.
    nearest : ndarray of shape (n_queries, n_classes)
        The distance to each class's nearest voter.
    class_sizes : ndarray of shape (n_classes,)
        Training rows in each class.

    Returns
    -------
    ndarray of the shape of `totals`

    Examples
    --------
    >>> from nearkin import vote
    >>> vote([[1, 1]], nearest=[[4.0, 1.0]], class_sizes=[1, 1]).argmax(axis=1)
    array([1])
    """
    totals = np.ascontiguousarray(totals, dtype=np.float64)
    nearest = np.ascontiguousarray(nearest, dtype=np.float64)
    class_sizes = np.ascontiguousarray(class_sizes, dtype=np.int64)
    if nearest.shape != totals.shape[-2:] or class_sizes.shape != totals.shape[-1:]:
        raise ValueError(
            f"totals {totals.shape}, nearest {nearest.shape} and class_sizes {class_sizes.shape} "
            "must agree on the numbers of queries and classes."
        )
    shares = np.empty_like(totals)
    flat = (-1, len(class_sizes))
    _to_shares(totals.reshape(flat), nearest, class_sizes, shares.reshape(flat))
    return shares


def vote_by_score(scores: Floats, nearest: Floats, class_sizes: Ints) -> Floats:
    """Let the smallest score win: shares of 1/score², which are not calibrated.

    Classes that score zero share everything. Ties go as in `vote`.

    Parameters
    ----------
    scores : ndarray of shape (..., n_queries, n_classes)
        Non-negative, distance-like scores.
    nearest, class_sizes : ndarray
        As in `vote`.

    Returns
    -------
    ndarray of the shape of `scores`

    Examples
    --------
    >>> from nearkin import vote_by_score
    >>> vote_by_score([[1.0, 2.0]], nearest=[[1.0, 2.0]], class_sizes=[1, 1])
    array([[0.8, 0.2]])
    """
    return vote(score_ratios(np.asarray(scores, np.float64)) ** 2, nearest, class_sizes)


def score_ratios(scores: Floats) -> Floats:
    """The smallest score over each class's; 1 for the smallest, even if that is 0."""
    best = scores.min(axis=-1, keepdims=True)
    return np.divide(best, scores, out=np.ones_like(scores), where=scores > best)
