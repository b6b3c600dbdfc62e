"""What the two belief classifiers share."""

from enum import Enum
from typing import Any

import numpy as np

from nearkin.search.arrays import Floats

MassFunction = dict[frozenset[Any], float]


class Outlier(Enum):
    """The type of `OUTLIER`, the class ω0 of none of the training rows.

    Examples
    --------
    >>> from nearkin import OUTLIER, BKNNClassifier
    >>> model = BKNNClassifier(2).fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict_mass([[1000]]) == [{frozenset({OUTLIER}): 1.0}]
    True
    """

    OUTLIER = "outlier"

    def __repr__(self) -> str:
        return "OUTLIER"


OUTLIER = Outlier.OUTLIER


def fill_degenerate(values: Floats) -> Floats:
    """Give each class that has 0, for one row or no spread, the mean of the others, or 1."""
    sound = values > 0
    return np.where(sound, values, values[sound].mean() if sound.any() else 1.0)
