"""Belief kNN (BK-NN): Liu, Pan and Dezert (2013), doi:10.1016/j.patcog.2012.10.001."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from nearkin.definitions.masses import MassFunction
from nearkin.methods.belief_fusion import across_classes, decide, focal_sets, within_classes
from nearkin.methods.belief_kernels import Opinions
from nearkin.methods.evidential import fill_degenerate
from nearkin.methods.parameters import (
    COUNT,
    FRACTION,
    LENGTH,
    POSITIVE,
    SCALE_AND_JOBS,
    Setting,
)
from nearkin.methods.sweepable import SweepableClassifier, neighbor_counts, shared_fit
from nearkin.search.arrays import Bools, Floats, Ints
from nearkin.search.index import NeighborIndex
from nearkin.search.neighbors import Neighbors
from nearkin.search.ties import TOLERANCE, vote

MOST_FOCAL_SETS = 2**20  # For one query. The default `min_mass` cannot exceed it.


class BKNNClassifier(SweepableClassifier):
    """A neighbor rule that may answer with several classes, or with none (BK-NN).

    A near neighbor speaks for its class and a far one against it. The evidence is combined within
    and then across classes, and conflict between close rivals stays on their union, a meta-class.
    The method is Liu, Pan and Dezert's (2013), doi:10.1016/j.patcog.2012.10.001; the mass
    functions and the fusion across classes are inferred from a reader's notes on it.

    `predict_set` gives the paper's decision. `predict_proba` is the pignistic probability with
    the outlier class struck out, or the 1-NN vote where nothing else is left.

    Parameters
    ----------
    n_neighbors : int, default=9
    gamma_accept : float, default=2.0
        A neighbor supports its class if it lies within this many of that class's spacings
        (`mean_distances_`). The paper advises 1 to 3, by cross-validation.
    gamma_reject : float, default=5.0
        Beyond this many, it opposes its class. The paper advises 2 to 3 times `gamma_accept`.
    eta : float, default=0.2
        Classes within max(1, ⌈eta·k⌉) neighbors of the leader set the largest meta-class's size.
    steepness : float, default=4.0
        Of the two sigmoids. This value is our own.
    scale, n_jobs
        As in `KNNClassifier`.

    Attributes
    ----------
    mean_distances_ : ndarray of shape (n_classes,)
        Each class's mean distance from a row to its k nearest others.

    Examples
    --------
    >>> from nearkin import BKNNClassifier
    >>> model = BKNNClassifier(2).fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict_set([[0], [1.5], [99]]).tolist()
    [[True, False], [True, True], [False, False]]
    """

    _allowed = SCALE_AND_JOBS | {
        "n_neighbors": COUNT,
        "gamma_accept": LENGTH,
        "gamma_reject": LENGTH,
        "eta": FRACTION,
        "steepness": POSITIVE,
    }
    predict_settings = shared_fit(
        "gamma_accept", "gamma_reject", "eta", "steepness", fit_at_largest="n_neighbors"
    )
    _searches_in_blocks = True

    def __init__(
        self,
        n_neighbors: int = 9,
        *,
        gamma_accept: float = 2.0,
        gamma_reject: float = 5.0,
        eta: float = 0.2,
        steepness: float = 4.0,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.gamma_accept = gamma_accept
        self.gamma_reject = gamma_reject
        self.eta = eta
        self.steepness = steepness
        self.scale = scale
        self.n_jobs = n_jobs

    def predict_set(self, X: ArrayLike) -> Bools:
        """Give the focal set with the largest mass for each query.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)

        Returns
        -------
        ndarray of bool, of shape (n_queries, n_classes)
            One True is a class, several are a meta-class, and none is a rejection.
        """
        return self._for_queries(lambda block: self._sets(block, [vars(self)])[0], X)

    def predict_mass(self, X: ArrayLike, min_mass: float = 1e-6) -> list[MassFunction]:
        """Give each query's mass function.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)
        min_mass : float, default=1e-6
            Smaller masses are left out; the rest are not renormalized. More than 2**20 sets for
            one query are refused.

        Returns
        -------
        list of dict
            For each query, a frozenset of labels to its mass. Rejections contain `OUTLIER`.
        """
        FRACTION.check("min_mass", min_mass)
        floor = math.log(max(min_mass, np.finfo(np.float64).tiny))
        blocks = self._blockwise(self._own_opinions, self._queries(X))
        return [masses for block in blocks for masses in self._mass_functions(block, floor)]

    def class_masses(self, X: ArrayLike) -> Floats:
        """Give (yes, no, unknown) after the fusion within classes: (n_queries, n_classes, 3)."""

        def masses(block: Floats) -> Floats:
            yes, unknown, _ = self._own_opinions(block)
            parts = expit(yes), expit(-yes) * expit(-unknown), expit(-yes) * expit(unknown)
            return np.stack(parts, axis=-1)

        return self._for_queries(masses, X)

    def conflict(self, X: ArrayLike) -> Floats:
        """Give the mass that the fusion across classes drops for each query, before normalizing."""

        def dropped(block: Floats) -> Floats:
            opinions = self._own_opinions(block)
            log_all = np.logaddexp(0, opinions.yes_odds).sum(axis=1)
            return (1 - np.exp(across_classes(opinions).log_kept - log_all)).clip(0)

        return self._for_queries(dropped, X)

    def _check_together(self, setting: Setting) -> None:
        accept, reject = setting["gamma_accept"], setting["gamma_reject"]
        if reject < accept:
            raise ValueError(f"gamma_reject ({reject}) must not be below gamma_accept ({accept}).")

    def _fit(self, X: Floats, y: Ints) -> None:
        self.index_ = NeighborIndex(X, y)
        k = min(self.n_neighbors, len(X))
        means = np.column_stack([self._mean_distances(X[y == s], k) for s in range(y.max() + 1)])
        self._means_by_k = np.array([fill_degenerate(row) for row in means])
        self.mean_distances_ = self._means_by_k[-1]

    def _mean_distances(self, X: Floats, k: int) -> Floats:
        """One class's d̄ for 1 to k neighbors."""
        if len(X) == 1:
            return np.zeros(k)
        index = NeighborIndex(X)
        blocks = self._blockwise(
            lambda rows: index.distances(X[rows], k, rows).sum(axis=0), np.arange(len(X))
        )
        sums = np.sum(blocks, axis=0).cumsum()
        means = sums / np.arange(1, len(sums) + 1) / len(X)
        return np.pad(means, (0, k - len(means)), mode="edge")

    def _searches(self, X: Floats, settings: Sequence[Setting]) -> Iterator[Neighbors]:
        return self.index_.nearest_in_blocks(X, max(neighbor_counts(settings)))

    def _opinions(self, found: Neighbors, setting: Setting) -> Opinions:
        k = min(setting["n_neighbors"], found.k)
        return within_classes(found, k, self._means_by_k[k - 1], setting)

    def _own_opinions(self, X: Floats) -> Opinions:
        blocks = (self._opinions(found, vars(self)) for found in self._searches(X, [vars(self)]))
        return Opinions(*map(np.concatenate, zip(*blocks, strict=True)))

    def _answers(self, method: str, settings: Sequence[Setting], X: Floats) -> np.ndarray:
        if method == "predict_set":
            return self._sets(X, settings)
        return super()._answers(method, settings, X)

    def _sets(self, X: Floats, settings: Sequence[Setting]) -> Bools:
        def sets(found: Neighbors) -> Bools:
            return np.array([decide(self._opinions(found, s), self.class_sizes_) for s in settings])

        return np.hstack([sets(found) for found in self._searches(X, settings)])

    def _probabilities(self, X: Floats, settings: Sequence[Setting]) -> Floats:
        def shares(found: Neighbors) -> Floats:
            bets = np.array([across_classes(self._opinions(found, s)).pignistic for s in settings])
            is_outlier = bets.sum(axis=2, keepdims=True) <= TOLERANCE
            totals = np.where(is_outlier, found.votes([1]), bets)
            return vote(totals, found.nearest, self.class_sizes_)

        return np.hstack([shares(found) for found in self._searches(X, settings)])

    def _mass_functions(self, opinions: Opinions, floor: float) -> Iterator[MassFunction]:
        labels = self.classes_.tolist()
        columns = (part.tolist() for part in (*opinions, across_classes(opinions).log_kept))
        for yes, unknown, limit, log_kept in zip(*columns, strict=True):
            sets = focal_sets(labels, yes, unknown, limit, log_kept, floor)
            masses = dict(islice(sets, MOST_FOCAL_SETS + 1))
            if len(masses) > MOST_FOCAL_SETS:
                raise ValueError(
                    f"A query has over {MOST_FOCAL_SETS:,} focal sets; raise min_mass."
                )
            yield masses
