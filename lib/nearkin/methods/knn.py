"""Plain k-nearest neighbors: the baseline of all five papers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from nearkin.methods.knn_metrics import Metric, index_for
from nearkin.methods.nearest_rows import NearestRowsClassifier, RowIndex
from nearkin.methods.parameters import (
    CLASS_WEIGHT,
    COUNT,
    MINKOWSKI_ORDER,
    SCALE_AND_JOBS,
    Allowed,
    Setting,
    one_of,
)
from nearkin.methods.sweepable import shared_fit
from nearkin.search.arrays import Floats, Ints
from nearkin.search.neighbors import Neighbors
from nearkin.search.ties import WIDEN

_NAMED_WEIGHTS = one_of("uniform", "distance", "dudani")


def dudani_totals(neighbors: Neighbors, k: int) -> Floats:
    """Votes weighted by (d_k - d) / (d_k - d_1), or by 1 where d_k = d_1."""
    first, kth = neighbors.ranked[:, [0, min(k, neighbors.k) - 1]][neighbors.queries].T
    margins = np.where(neighbors.distances * WIDEN < kth, kth - neighbors.distances, 0.0)
    factors = np.divide(margins, kth - first, out=np.ones_like(kth), where=first * WIDEN < kth)
    return neighbors.total(neighbors.weights(k) * factors)


def weighted_totals(neighbors: Neighbors, k: int, weigh: Callable[[Floats], Floats]) -> Floats:
    """Votes weighted by a function of the k distances. Infinite weights share the whole vote."""
    distances = neighbors.ranked[:, :k].copy()
    weights = np.asarray(weigh(distances), np.float64)
    if weights.shape != distances.shape or not ((weights >= 0).all() and weights.any(1).all()):
        raise ValueError(
            "weights must return an array in the shape of the distances, with no NaN, nothing "
            "negative, and something above 0 for each query."
        )
    infinite = np.isinf(weights)
    weights = np.where(infinite.any(axis=1, keepdims=True), infinite, weights)
    return neighbors.total(neighbors.spread(weights))


def _inverse(distances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return 1 / distances


class KNNClassifier(NearestRowsClassifier):
    """A vote over the k nearest rows that does not depend on their order.

    Rows tied at the k-th distance share what is left of k. A tied vote goes to the class with the
    nearest voter, then to the larger class.

    Parameters
    ----------
    n_neighbors : int, default=5
        More than there are rows means all of them.
    weights : {"uniform", "distance", "dudani"} or callable, default="uniform"
        "distance" weighs a row at distance d by 1 / d, and rows at distance 0 take the whole vote.
        "dudani" weighs it by (d_k - d) / (d_k - d_1), after Dudani (1976). A callable gets
        ascending distances of shape (n_queries, k), and returns weights of that shape; rows at
        one distance share theirs. None is "uniform", as in scikit-learn.
    metric : str or callable, default="minkowski"
        Also any name that scikit-learn's `pairwise_distances` takes, a function of two rows, or
        "precomputed". With that, X holds the distances to the training rows, and is never scaled.
        Minkowski and cosine distances get the fast search.
    p : float, default=2
        The order of the Minkowski distance, from 1 to infinity.
    metric_params : dict, optional
        Further arguments of the metric, such as `VI` for "mahalanobis".
    class_weight : "balanced" or dict, optional
        What a vote for each class counts: ``{label: weight}`` with weights above 0, and 1 for a
        class not named. "balanced" is the inverse of a class's share of the training rows, and
        finds a rare class best with many neighbors.
    scale : bool, default=True
        Map each feature to [0, 1] by the training minimum and maximum. This undoes a scaler or
        feature weights earlier in a Pipeline, and the stretch that NCA learned, so pass False after
        those. One far value squeezes the rest of its feature toward a point.
    n_jobs : int, optional
        Threads; all cores that the process may use by default.

    Examples
    --------
    >>> from nearkin import KNNClassifier
    >>> model = KNNClassifier(1).fit([[0], [0], [0]], ["a", "b", "b"])
    >>> model.predict_proba([[0]]).round(3)
    array([[0.333, 0.667]])
    """

    _allowed = SCALE_AND_JOBS | {
        "n_neighbors": COUNT,
        "weights": Allowed(
            f"{_NAMED_WEIGHTS.wanted} or a function",
            lambda x: x is None or callable(x) or _NAMED_WEIGHTS.holds(x),
        ),
        "metric": Allowed("a name or a function", lambda x: callable(x) or isinstance(x, str)),
        "metric_params": Allowed("None or a dict", lambda x: x is None or isinstance(x, Mapping)),
        "p": MINKOWSKI_ORDER,
        "class_weight": CLASS_WEIGHT,
    }
    predict_settings = shared_fit("n_neighbors", "weights")

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[Floats], Floats] | None = "uniform",
        metric: Metric = "minkowski",
        p: float = 2,
        metric_params: Mapping[str, Any] | None = None,
        class_weight: Any = None,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.class_weight = class_weight
        self.scale = scale
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags, precomputed = super().__sklearn_tags__(), self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = precomputed
        tags.input_tags.sparse = not precomputed
        return tags

    def _index_of(self, X: Floats, y: Ints) -> RowIndex:
        return index_for(X, y, self.metric, self.p, self.metric_params or {}, self.n_jobs)

    def _totals(self, found: Neighbors, settings: Sequence[Setting]) -> Floats:
        totals = super()._totals(found, settings)
        for i, setting in enumerate(settings):
            k, weights = setting["n_neighbors"], setting["weights"]
            if weights == "dudani":
                totals[i] = dudani_totals(found, k)
            elif weights not in ("uniform", None):
                totals[i] = weighted_totals(found, k, weights if callable(weights) else _inverse)
        return totals
