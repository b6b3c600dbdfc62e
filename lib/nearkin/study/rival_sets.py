"""Two plain ways to turn any classifier's probabilities into sets of classes.

They are the fair rivals of a method that answers with sets: such a method errs less than KNN merely
by naming more classes, so it should be compared at equal set size.
"""

import math

import numpy as np


def margin_sets(shares: np.ndarray, margin: float) -> np.ndarray:
    """Give each row every class whose share is within `margin` of the largest.

    Parameters
    ----------
    shares : ndarray of shape (n_rows, n_classes)
        Shares of the vote, as `predict_proba` gives them.
    margin : float
        For KNN, t/k keeps the classes within t votes of the top.

    Returns
    -------
    ndarray of bool, shape (n_rows, n_classes)

    Examples
    --------
    >>> margin_sets(np.array([[3, 2, 0]]) / 5, margin=1 / 5).tolist()
    [[True, True, False]]
    """
    return shares >= shares.max(axis=1, keepdims=True) - margin - 1e-9


def conformal_sets(shares: np.ndarray, true_shares: np.ndarray, miss_rate: float) -> np.ndarray:
    """Give split-conformal sets, which miss the true class at most at `miss_rate` on average.

    The most probable class is always in the set, so none is empty.

    Parameters
    ----------
    shares : ndarray of shape (n_rows, n_classes)
        Shares of the vote, as `predict_proba` gives them.
    true_shares : ndarray of shape (n_calibration_rows,)
        The share that the true class got, on rows that the classifier was not fitted on.
    miss_rate : float
        From 0 up to, but not including, 1.

    Returns
    -------
    ndarray of bool, shape (n_rows, n_classes)

    Examples
    --------
    >>> conformal_sets(np.array([[0.6, 0.3, 0.1]]), np.array([0.9, 0.2, 0.7]), 0.25).tolist()
    [[True, True, False]]
    """
    if not 0 <= miss_rate < 1:
        raise ValueError(f"miss_rate must be at least 0 and below 1, got {miss_rate}")
    # A new row is equally likely to take any of the n + 1 places among the calibration rows.
    places_given_up = math.floor(miss_rate * (len(true_shares) + 1))
    threshold = np.sort([0, *true_shares])[places_given_up]
    likeliest = np.arange(shares.shape[1]) == shares.argmax(axis=1, keepdims=True)
    return likeliest | (shares >= threshold - 1e-9)
