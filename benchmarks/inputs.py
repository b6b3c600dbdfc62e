"""The tables that the benchmarks run on."""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import minmax_scale

from nearkin import load_dataset


class Problem(NamedTuple):
    """Rows already in [0, 1], so that the peers need not scale. We scale them again anyway."""

    name: str
    X: np.ndarray
    y: np.ndarray
    queries: np.ndarray


def _split(name: str, X: np.ndarray, y: np.ndarray, n_queries: int) -> Problem:
    X = np.ascontiguousarray(minmax_scale(X))
    n = len(X) - n_queries
    label = f"{name}, {n:,} × {X.shape[1]}" + (f", {n_queries:,} queries" if n_queries else "")
    return Problem(label, X[:n], y[:n], X[n:])


def synthetic(
    n_rows: int, n_features: int, n_queries: int, n_classes: int = 3, tied: bool = False
) -> Problem:
    """Overlapping Gaussian classes; rounded to whole numbers if `tied`."""
    rng = np.random.default_rng(n_rows + n_features)
    y = rng.integers(n_classes, size=n_rows + n_queries)
    centers = rng.normal(size=(n_classes, n_features)) * 2 / np.sqrt(n_features)
    X = centers[y] + rng.normal(size=(len(y), n_features))
    name = f"{'tied' if tied else 'Gaussian'}, {n_classes} classes"
    return _split(name, X.round() if tied else X, y, n_queries)


def bundled(name: str, n_queries: int) -> Problem:
    X, y = load_dataset(name)
    order = np.random.default_rng(0).permutation(len(y))
    return _split(name, X.to_numpy(float)[order], y.factorize()[0][order], n_queries)
