"""Tables and labels as users give them, checked and converted."""

import math
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import validate_data

from nearkin.methods.scaling import ENCODER_HINT
from nearkin.search.arrays import Floats, Ints, Labels

# Scaling finds NaN and infinity in the pass that it makes anyway, and says where they are.
AS_MATRIX: dict[str, Any] = {"dtype": np.float64, "order": "C", "ensure_all_finite": False}

MOST_SPARSE_CELLS = 50_000_000  # A fit holds each in some 20 bytes.


def validated(estimator: Any, X: Any, y: Any = "no_validation", *, reset: bool) -> Any:
    """scikit-learn's `validate_data`, giving dense float64 rows."""
    if issparse(X) and estimator.__sklearn_tags__().input_tags.pairwise:
        raise ValueError("Distances must be dense, as a sparse matrix's empty cells would be 0.")
    if isinstance(X, pd.DataFrame) and "category" in map(str, X.dtypes.unique()):
        X = X.astype(object)  # Beside whole numbers, NumPy would read a category's gap as -2**63.
    X = dense(X)
    is_ready = _is_matrix(X) and not hasattr(estimator, "feature_names_in_")
    if is_ready and reset and type(y) is np.ndarray and y.shape == (len(X),):
        estimator.n_features_in_ = X.shape[1]
        return X, y
    if is_ready and not reset and X.shape[1] == estimator.n_features_in_:
        return X
    try:
        return validate_data(estimator, X, y, reset=reset, **AS_MATRIX)
    except (TypeError, ValueError) as error:
        if "float" in str(error).partition("\n")[0].lower():  # A cell is not a number.
            error.args = (f"{str(error).rstrip('.')}. {ENCODER_HINT}",)
        raise


def _is_matrix(X: Any) -> TypeGuard[Floats]:
    """Such an array needs none of the checks, which on a small table outlast the search."""
    return type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0


def dense(X: Any) -> Any:
    """A sparse matrix as an array, and any other table as it is."""
    if not issparse(X):
        return X
    if (n_cells := math.prod(X.shape)) > MOST_SPARSE_CELLS:
        raise ValueError(
            f"Sparse input is made dense, up to {MOST_SPARSE_CELLS:,} cells; X has {n_cells:,}. "
            "Keep fewer columns, as TruncatedSVD or OneHotEncoder(max_categories=...) do, or "
            "predict fewer rows at a time."
        )
    return X.toarray()


def refuse_missing_labels(y: ArrayLike | None) -> None:
    if y is not None and np.any(pd.isna(y)):
        raise ValueError("y contains a missing label (NaN or None).")


def class_weights(class_weight: Any, classes: Labels, sizes: Ints) -> Floats:
    """What a vote for each class counts. A label may be absent, as in a fold, not mistyped."""
    if class_weight is None:
        return np.ones(len(classes))
    if class_weight == "balanced":
        return sizes.mean() / sizes
    labels = classes.tolist()
    unknown = [label for label in class_weight if label not in labels]
    if unknown and any(label not in class_weight for label in labels):
        raise ValueError(f"class_weight names {unknown}, but the classes are {labels}.")
    return np.array([class_weight.get(label, 1) for label in labels], np.float64)
