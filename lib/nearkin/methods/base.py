"""What every estimator shares: checks, scaling, class codes and blocks of queries."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from nearkin.methods.inputs import class_weights, refuse_missing_labels, validated
from nearkin.methods.parameters import SCALE_AND_JOBS, Allowed, Setting, check
from nearkin.methods.scaling import Scaling
from nearkin.search.arrays import Floats, Ints, Labels
from nearkin.search.threads import map_blocks
from nearkin.search.ties import vote

Result = TypeVar("Result")

BLOCK_PAIRS = 2 * 10**6  # Of a query and a training row.
_BLOCK_CELLS = 100_000


class NeighborEstimator(BaseEstimator):
    """An estimator that learns from scaled rows and class codes."""

    scale: bool = True
    n_jobs: int | None = None
    class_weight: Any = None
    _allowed: ClassVar[Mapping[str, Allowed]] = SCALE_AND_JOBS
    # A block of queries is small enough to hold a number for each query and training row, as ties
    # may demand. A class whose searches bound their own memory gets larger, faster blocks.
    _searches_in_blocks: ClassVar[bool] = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from training rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Finite numbers. A sparse matrix is made dense, up to 50 million cells.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
        """
        self._check_parameters(vars(self))
        self._fit(*self._training_rows(X, y))
        return self

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn inspects ``__init__`` anew for every clone and every fold."""
        return super()._get_param_names()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Floats, y: Ints) -> None:
        raise NotImplementedError

    def _check_parameters(self, setting: Setting) -> None:
        check(setting, self._allowed)
        self._check_together(setting)

    def _check_together(self, setting: Setting) -> None:
        """Refuse values that are each allowed, but not beside each other."""

    def _training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Ints]:
        refuse_missing_labels(y)
        rows, labels = validated(self, X, y, reset=True)
        codes = self._learn_classes(labels)
        are_distances = self.__sklearn_tags__().input_tags.pairwise
        self._scaling = None if are_distances else Scaling(rows, self.scale)
        self._shape = rows.shape
        return self._scaled(rows), codes

    def _learn_classes(self, labels: Labels) -> Ints:
        """Set the classes, their sizes and their weights, and give each row's code."""
        codes, classes = pd.factorize(labels)  # Its own sorting takes longer than a small fit.
        kind = pd.api.types.infer_dtype(classes)
        if kind.startswith("mixed"):
            raise ValueError("Unknown label type: y must be all text or all whole numbers.")
        if kind not in ("string", "integer", "boolean"):
            # Repeated, as scikit-learn warns when most labels are distinct.
            check_classification_targets(classes.astype(labels.dtype).repeat(3))
        order = classes.argsort()
        classes, codes = classes[order].astype(labels.dtype), order.argsort()[codes]
        self.classes_, self.class_sizes_ = classes, np.bincount(codes)
        self.class_weights_ = class_weights(self.class_weight, classes, self.class_sizes_)
        return codes

    def _queries(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "classes_")
        self._check_parameters(vars(self))
        return self._scaled(validated(self, X, reset=False))

    def _scaled(self, rows: Floats) -> Floats:
        return self._scaling(rows, self.n_jobs) if self._scaling else rows

    def _vote(self, totals: Floats, nearest: Floats) -> Floats:
        return vote(totals, nearest, self.class_sizes_, self.class_weights_)

    def _effort(self) -> float:
        """Roughly how many plain searches one query costs."""
        return 1

    def _in_slices(self, work: Callable[[slice], Result], n_queries: int) -> list[Result]:
        n_rows, n_features = self._shape
        cost = (n_rows * n_features + 10_000) * self._effort()
        # More queries lie closer together, which speeds up a search on few features.
        largest = _BLOCK_CELLS // min(n_features + len(self.classes_), 64)
        if not self._searches_in_blocks:
            largest = min(largest, BLOCK_PAIRS // n_rows)
        return map_blocks(work, n_queries, cost, self.n_jobs, largest)

    def _blockwise(self, work: Callable[[Any], Result], items: np.ndarray) -> list[Result]:
        """Apply `work` to blocks of queries or row numbers, on threads."""
        return self._in_slices(lambda block: work(items[block]), len(items))

    def _for_queries(self, work: Callable[[Floats], np.ndarray], X: ArrayLike) -> np.ndarray:
        return np.concatenate(self._blockwise(work, self._queries(X)))


class NeighborClassifier(ClassifierMixin, NeighborEstimator):
    """The base class for a neighbor rule of your own.

    Write three methods. ``__init__`` stores the parameters, with `scale` and `n_jobs` if you want
    to offer them. ``_fit(X, y)`` gets scaled rows and class codes 0, 1, 2 and so on.
    ``_predict_proba(X)`` gets a block of scaled queries and returns their class shares; it runs on
    several threads at once, and a block is small enough to hold its distance to every training
    row. Checks, scaling, labels and threads are done for you.

    `sweep` refits such a class for each setting. To share that work, add a fourth method,
    ``predict_settings(X, y, queries, settings, method)``. It gets a fold's training rows, labels
    and test rows as `fit` and `predict` would, and a list of dicts as `set_params` would. It yields
    pairs of positions in that list and those settings' answers, of shape (n_positions, n_queries,
    n_classes), until every setting is answered. Each answer must equal that of a fresh fit.
    `method` is "predict_proba", or "predict_set" if the class has one. Sweeps use the method only
    in the class that defines it, so a subclass never gets its parent's answers by accident.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted; a class code is a position here.
    class_sizes_ : ndarray of shape (n_classes,)
        Training rows in each class.
    class_weights_ : ndarray of shape (n_classes,)
        For `vote`. All 1, unless ``__init__`` stores a `class_weight` as `KNNClassifier` does.

    Examples
    --------
    >>> from nearkin import NeighborClassifier, NeighborIndex, vote
    >>> class InverseDistance(NeighborClassifier):
    ...     def _fit(self, X, y):
    ...         self.index_ = NeighborIndex(X, y)
    ...     def _predict_proba(self, X):
    ...         found = self.index_.nearest(X, 3)
    ...         totals = found.total(found.weights(3) / (found.distances + 1e-9))
    ...         return vote(totals, found.nearest, self.class_sizes_)
    >>> InverseDistance().fit([[0], [8], [9]], ["a", "b", "b"]).predict([[1]]).tolist()
    ['a']

    One search that serves every k. ``_queries`` checks and scales rows as `predict` does:

    >>> from sklearn.base import clone
    >>> from nearkin import NeighborClassifier, NeighborIndex, load_dataset, sweep, vote
    >>> class Majority(NeighborClassifier):
    ...     def __init__(self, k=5):
    ...         self.k = k
    ...     def _fit(self, X, y):
    ...         self.index_ = NeighborIndex(X, y)
    ...     def _shares(self, X, ks):
    ...         found = self.index_.nearest(X, max(ks))
    ...         return vote(found.votes(ks), found.nearest, self.class_sizes_)
    ...     def _predict_proba(self, X):
    ...         return self._shares(X, [self.k])[0]
    ...     def predict_settings(self, X, y, queries, settings, method):
    ...         model = clone(self).fit(X, y)
    ...         ks = [setting.get("k", self.k) for setting in settings]
    ...         yield range(len(ks)), model._shares(model._queries(queries), ks)
    >>> sweep(Majority(), *load_dataset("iris"), {"k": [1, 3, 5]}).shape
    (15, 3)
    """

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each class's share for each query.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            In the order of `classes_`. The largest share is always the prediction's.
        """
        queries = self._queries(X)
        shares = np.empty((len(queries), len(self.classes_)))

        def fill(block: slice) -> None:
            shares[block] = self._predict_proba(queries[block])

        self._in_slices(fill, len(queries))
        return shares

    def predict(self, X: ArrayLike) -> Labels:
        """Give the class of each query.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features)

        Returns
        -------
        ndarray of shape (n_queries,)
        """
        if type(self).predict_proba is NeighborClassifier.predict_proba:
            winners = self._for_queries(lambda block: np.argmax(self._predict_proba(block), 1), X)
        else:  # A subclass's own probabilities come all at once.
            winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _predict_proba(self, X: Floats) -> Floats:
        raise NotImplementedError
