"""Reducts by neighborhood decision error rate (NDER), after Yu, Yang, Chen, Dou and Wang."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from nearkin.methods.base import NeighborEstimator
from nearkin.methods.neighborhood import RADIUS_RULE, NeighborhoodClassifier, neighborhoods
from nearkin.methods.parameters import (
    CLASS_WEIGHT,
    COUNT,
    FLAG,
    LENGTH,
    RANDOM_STATE,
    SCALE_AND_JOBS,
)
from nearkin.methods.reduct_measures import MEASURE, Measure, SubsetLosses
from nearkin.methods.subset_balls import SubsetBalls
from nearkin.search.arrays import Bools, Floats, Ints
from nearkin.search.ties import TOLERANCE


def nder(
    X: ArrayLike,
    y: ArrayLike,
    *,
    radius: float = 0.1,
    radius_rule: str = "fixed",
    class_weight: Any = None,
    scale: bool = True,
) -> float:
    """Compute the leave-one-out error rate of the neighborhood classifier.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    radius, radius_rule, scale
        As in `NeighborhoodClassifier`.
    class_weight : "balanced" or dict, optional
        Weighs both the votes and the errors. "balanced" gives the mean of the classes' error
        rates, which always naming the largest class cannot make small.

    Returns
    -------
    float

    Examples
    --------
    >>> from nearkin import nder
    >>> nder([[0], [0], [5], [5]], ["a", "b", "a", "b"], scale=False)
    1.0
    """
    model = NeighborhoodClassifier(
        radius, radius_rule=radius_rule, class_weight=class_weight, scale=scale
    )
    index = model.fit(X, y).index_
    if len(index.points) < 2:
        raise ValueError("Leave-one-out needs two rows or more; got 1 sample.")

    def wrong(rows: Ints) -> Bools:
        balls = neighborhoods(index, index.points[rows], radius, radius_rule, rows)
        winners = model._vote(balls.totals[0], balls.nearest).argmax(axis=1)
        return winners != index.labels[rows]

    errors = np.concatenate(model._blockwise(wrong, np.arange(len(index.points))))
    return float(np.average(errors, weights=model.class_weights_[index.labels]))


class ReductSearch:
    """The paper's Algorithm 2 on one table, with an estimator's settings."""

    def __init__(self, model: Any, X: Floats, y: Ints) -> None:
        if len(X) < 2:
            raise ValueError("Leave-one-out needs two rows or more; got 1 sample.")
        self.usable = np.flatnonzero(np.ptp(X, axis=0) > 0)
        if not len(self.usable):
            raise ValueError("Every feature is constant, so there is no reduct.")
        self.balls = SubsetBalls(X[:, self.usable], y, model.radius_rule, model.class_weights_)
        self.model = model

    def grow(self, radius: float, draws: Floats, prune: bool = False) -> list[Ints]:
        """One reduct for each row of uniform draws, which has a draw for each feature.

        The reducts grow in step, so that each round's new subsets are scored together.
        """
        known = SubsetLosses(self.balls, radius, self.model.measure, self.model.n_jobs)
        bound = _widened(known.of(frozenset(range(len(self.usable)))))
        reducts: list[list[int]] = [[] for _ in draws]
        growing = list(zip(reducts, draws, strict=True))
        for step, n_unused in enumerate(range(len(self.usable), 0, -1)):
            losses = known.after_adding([frozenset(reduct) for reduct, _ in growing])
            best = _best(losses, min(self.model.n_candidates, n_unused))
            unfinished = []
            for (reduct, draw), features, row in zip(growing, best, losses, strict=True):
                reduct.append(features[int(draw[step] * len(features))])
                if row[reduct[-1]] > bound:
                    unfinished.append((reduct, draw))
            if not (growing := unfinished):
                break
        return [self.usable[_pruned(each, known, bound) if prune else each] for each in reducts]


def _pruned(reduct: list[int], known: SubsetLosses, bound: float) -> list[int]:
    """Drop features, latest first, until none can go."""
    kept = list(reduct)
    for feature in reversed(reduct):
        if len(kept) > 1 and known.of(frozenset(kept) - {feature}) <= bound:
            kept.remove(feature)
    return kept if kept == reduct else _pruned(kept, known, bound)


def _widened(losses: Any) -> Any:
    """The most that still counts as equal. A reader's losses may be negative."""
    return losses + TOLERANCE * abs(losses)


def _best(losses: Floats, n: int) -> list[list[int]]:
    """Each row's n best features, in order. Among equal losses, lower columns come first."""
    left, best = losses.copy(), np.empty((len(losses), n), np.int64)
    for rank in range(n):
        best[:, rank] = (left <= _widened(left.min(axis=1, keepdims=True))).argmax(axis=1)
        left[np.arange(len(left)), best[:, rank]] = np.inf
    return best.tolist()


class NDERReducer(SelectorMixin, NeighborEstimator):
    """Select features until the neighborhood classifier errs no more than with all of them.

    Each step ranks the unused features by the `nder` after adding them and takes one of the best.
    The defaults give the greedy NDERR of the paper by Yu, Yang, Chen, Dou and Wang. Another
    `measure` can take the place of NDER.

    Parameters
    ----------
    radius, radius_rule
        As in `NeighborhoodClassifier`.
    measure : {"nder", "dependency"} or callable, default="nder"
        What the reduct must keep. "dependency" is that of Hu, Yu, Liu and Wu (2008): the share of
        rows whose ball holds no other class. A function ``measure(X, y, counts)`` returns a loss,
        where lower is better. It gets the subset's scaled columns, class codes 0, 1, 2 and so on,
        and the rows of each class in each row's ball, in shape (n_samples, n_classes). For both, a
        ball holds its own row, so it never has to grow.
    n_candidates : int, default=1
        The paper's F: each step draws from this many of the best features.
    prune : bool, default=False
        Afterward drop, latest first, each feature that the error bound does not need.
    class_weight : "balanced" or dict, optional
        Weighs votes and errors as in `nder`, or the rows in the dependency. Use "balanced" when a
        class is rare, or else almost any one column meets the bound.
    random_state : int or RandomState, optional
    scale, n_jobs
        As in `KNNClassifier`. `transform` returns the chosen columns unscaled.

    Attributes
    ----------
    reduct_ : ndarray of int
        Column numbers, in the order chosen.

    Examples
    --------
    >>> from nearkin import NDERReducer
    >>> X = [[0, 0.0], [1, 0.1], [0, 0.9], [1, 1.0]]
    >>> NDERReducer(0.2).fit(X, ["a", "a", "b", "b"]).reduct_
    array([1])

    A measure of your own, the entropy of the class given the ball:

    >>> import numpy as np
    >>> from nearkin import NDERReducer
    >>> X = [[0, 0.0], [1, 0.1], [0, 0.9], [1, 1.0]]
    >>> def entropy(X, y, counts):
    ...     own = counts[np.arange(len(y)), y]
    ...     return -np.log(own / counts.sum(axis=1)).mean()
    >>> NDERReducer(0.2, measure=entropy).fit(X, ["a", "a", "b", "b"]).reduct_
    array([1])
    """

    _allowed = SCALE_AND_JOBS | {
        "radius": LENGTH,
        "radius_rule": RADIUS_RULE,
        "measure": MEASURE,
        "n_candidates": COUNT,
        "prune": FLAG,
        "class_weight": CLASS_WEIGHT,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        radius: float = 0.1,
        *,
        radius_rule: str = "fixed",
        measure: Measure = "nder",
        n_candidates: int = 1,
        prune: bool = False,
        class_weight: Any = None,
        random_state: Any = None,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.radius = radius
        self.radius_rule = radius_rule
        self.measure = measure
        self.n_candidates = n_candidates
        self.prune = prune
        self.class_weight = class_weight
        self.random_state = random_state
        self.scale = scale
        self.n_jobs = n_jobs

    def _fit(self, X: Floats, y: Ints) -> None:
        draws = check_random_state(self.random_state).random_sample((1, X.shape[1]))
        (self.reduct_,) = ReductSearch(self, X, y).grow(self.radius, draws, self.prune)

    def transform(self, X: ArrayLike) -> Any:
        """Keep the reduct's columns, in their original order and units."""
        self._queries(X)  # The same refusals as in `fit`.
        return super().transform(X)

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self, "reduct_")
        return np.isin(np.arange(self.n_features_in_), self.reduct_)
