"""Granular kNN: Chen and Li (2019), doi:10.7544/issn1000-1239.2019.20180572."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from nearkin.definitions.granular import GranularVector, granular_vector
from nearkin.definitions.shared import prepare
from nearkin.methods.granular_kernels import (
    GranularIndex,
    fill_run_distances,
    granule_runs,
    sorted_columns,
)
from nearkin.methods.inputs import AS_MATRIX
from nearkin.methods.nearest_rows import NearestRowsClassifier
from nearkin.methods.parameters import CLASS_WEIGHT, COUNT, LENGTH, SCALE_AND_JOBS, check, one_of
from nearkin.methods.scaling import Scaling
from nearkin.methods.sweepable import shared_fit
from nearkin.search.arrays import Floats, Ints
from nearkin.search.threads import map_blocks

_ALLOWED = SCALE_AND_JOBS | {
    "n_neighbors": COUNT,
    "delta": LENGTH,
    "distance": one_of("absolute", "relative"),
    "class_weight": CLASS_WEIGHT,
}


class GranularKNNClassifier(NearestRowsClassifier):
    """A vote over the k nearest rows by granular distance (VKNGA and VKNGR).

    On each feature, a row's granule is the set of training rows within `delta` of it. Two rows
    are near when their granules overlap. The method is Chen and Li's (2019),
    doi:10.7544/issn1000-1239.2019.20180572; the distances are inferred from their Theorems 3 and 4.

    Parameters
    ----------
    n_neighbors : int, default=5
    delta : float, default=0.3
        The granules' radius. A query is first clipped to the training range.
    distance : {"absolute", "relative"}, default="absolute"
        VKNGA or VKNGR; see `granular_distances`.
    class_weight, scale, n_jobs
        As in `KNNClassifier`.

    Examples
    --------
    >>> from nearkin import GranularKNNClassifier
    >>> model = GranularKNNClassifier(1, delta=0.2).fit([[0], [1], [9], [10]], list("aabb"))
    >>> model.predict([[8]]).tolist()
    ['b']
    """

    _allowed = _ALLOWED
    predict_settings = shared_fit("n_neighbors")

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        delta: float = 0.3,
        distance: str = "absolute",
        class_weight: Any = None,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.delta = delta
        self.distance = distance
        self.class_weight = class_weight
        self.scale = scale
        self.n_jobs = n_jobs

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        rows, codes = super()._training_rows(X, y)
        self._columns = sorted_columns(rows, self.n_jobs)  # Here, a sweep sorts once for every δ.
        return rows, codes

    def _index_of(self, X: Floats, y: Ints) -> GranularIndex:
        return GranularIndex(self._columns, y, self.delta, self.distance == "relative", self.n_jobs)

    def _effort(self) -> float:
        return 4


def _scaled(X: ArrayLike, queries: ArrayLike | None, scale: bool) -> tuple[Floats, Floats]:
    rows = check_array(X, **AS_MATRIX)
    others = rows if queries is None else check_array(queries, **AS_MATRIX)
    if others.shape[1] != rows.shape[1]:
        raise ValueError(f"queries have {others.shape[1]} features, but X has {rows.shape[1]}.")
    scaling = Scaling(rows, scale)
    return scaling(rows), scaling(others)


def granular_distances(
    X: ArrayLike,
    queries: ArrayLike | None = None,
    *,
    delta: float = 0.3,
    distance: str = "absolute",
    scale: bool = True,
) -> Floats:
    """Compute the granular distance from each query to each row of X.

    Both distances are means over features of the number of rows in exactly one of two granules:
    divided by the rows of X (absolute), or by the rows in either granule (relative).

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The rows that granules are made of.
    queries : array-like of shape (n_queries, n_features), optional
        X by default.
    delta, distance, scale
        As in `GranularKNNClassifier`.

    Returns
    -------
    ndarray of shape (n_queries, n_samples)

    Examples
    --------
    Example 1 of Chen and Li (2019), in twelfths:

    >>> from nearkin import granular_distances
    >>> X = [[0.1, 0.2, 0.1], [0.2, 0.5, 0.2], [0.3, 0.3, 0.3], [0.7, 0.1, 0.3]]
    >>> 12 * granular_distances(X, delta=0.1, scale=False)[0]
    array([0., 7., 6., 7.])
    """
    check({"delta": delta, "distance": distance, "scale": scale}, _ALLOWED)
    rows, others = _scaled(X, queries, scale)
    columns = sorted_columns(rows)
    runs = granule_runs(columns, columns, delta)
    query_runs = granule_runs(columns, sorted_columns(others), delta)
    distances = np.empty((len(others), len(rows)))

    def fill(block: slice) -> None:
        fill_run_distances(runs, query_runs[block], distance == "relative", distances[block])

    map_blocks(fill, len(others), 20 * rows.size, None)
    return distances


def granular_vectors(
    X: ArrayLike, queries: ArrayLike | None = None, *, delta: float = 0.3, scale: bool = True
) -> list[GranularVector]:
    """List each query's granules as sets of rows of X. Meant for small examples.

    Parameters
    ----------
    X, queries, delta, scale
        As in `granular_distances`.

    Returns
    -------
    list of GranularVector

    Examples
    --------
    >>> from nearkin import granular_vectors
    >>> granular_vectors([[0.6], [0.8], [5.0]], [[0.7]], delta=0.1, scale=False)
    [GranularVector(granules=(frozenset({0, 1}),))]
    """
    check({"delta": delta, "scale": scale}, _ALLOWED)
    rows, others = _scaled(X, queries, scale)
    train, _ = prepare(rows.tolist(), range(len(rows)), scale=False)
    return [granular_vector(train, x, delta) for x in others.tolist()]
