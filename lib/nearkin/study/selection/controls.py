"""The simplest methods that could explain a paper's gain."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from nearkin.methods.adaptive import AdaptiveRadiusClassifier
from nearkin.search.arrays import Floats, Ints


class Ranks(TransformerMixin, BaseEstimator):
    """Replace each value by the number of training values below it, an equal one counting half."""

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Sort each column."""
        self.columns_ = np.sort(validate_data(self, X).T)
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Rank each value within its training column."""
        check_is_fitted(self)
        pairs = zip(self.columns_, validate_data(self, X, reset=False).T, strict=True)
        doubled = [
            known.searchsorted(new) + known.searchsorted(new, "right") for known, new in pairs
        ]
        return np.column_stack(doubled) / 2


class CleanedNearestNeighbor(AdaptiveRadiusClassifier):
    """1-NN among the rows that NNC-AR keeps: its noise removal without its radius.

    The parameters are those of `AdaptiveRadiusClassifier`.

    Examples
    --------
    >>> from nearkin import CleanedNearestNeighbor
    >>> X, y = [[0], [1], [2], [3], [9], [10]], ["a", "a", "a", "b", "b", "b"]
    >>> CleanedNearestNeighbor(2).fit(X, y).predict([[3]]).tolist()  # The row at 3 is noise.
    ['a']
    """

    predict_settings = AdaptiveRadiusClassifier.predict_settings

    def _fit(self, X: Floats, y: Ints) -> None:
        super()._fit(X, y)
        self._kept_radii[:] = 0  # An empty ball grows until it reaches the nearest row.
