"""BK-NN against simple controls that may name as many classes as it does."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import ParameterGrid

from nearkin.methods.belief import BKNNClassifier
from nearkin.methods.evidential import EKNNClassifier
from nearkin.methods.knn import KNNClassifier
from nearkin.search.arrays import Bools, Floats
from nearkin.study.data.tables import Grid, Table


def errors_at_equal_size(
    tables: Sequence[Table], grid: Grid, *, cv: Any, n_neighbors: int = 9, n_jobs: int | None = None
) -> pd.DataFrame:
    """Score BK-NN's sets of classes, and three controls' sets of the same mean size.

    Any method errs less by naming more classes. So on each test fold, each control names its most
    probable class for every row, and adds classes until it has named as many as BK-NN:

    - "KNN margin" adds those that are fewest votes behind the row's leader.
    - "Conformal" adds those with the largest shares of KNN's vote. These are the sets of conformal
      prediction, with the threshold set by the size and not by a calibration sample.
    - "EK-NN margin" adds those whose probability under EK-NN is the largest share of the leader's.

    No test label takes part in this. A row that BK-NN rejects gets its most probable class, so no
    method can abstain.

    Parameters
    ----------
    tables : list of Table
    grid : dict or list of dict
        BK-NN's settings, apart from `n_neighbors`; ``{}`` for its defaults.
    cv : splitter
    n_neighbors : int, default=9
        For all four methods.
    n_jobs : int, optional
        Tables at a time, as in joblib.

    Returns
    -------
    DataFrame
        "dataset", "fold", "method", a column per parameter, "set_size", and "error": the share of
        sets that miss the true class. Where classes tie for the last places, it is the mean error
        of a random draw among them.

    Examples
    --------
    >>> from nearkin import Folds, errors_at_equal_size, open_tables
    >>> errors = errors_at_equal_size(open_tables(["iris"]), {"eta": [0.1, 0.3]}, cv=Folds(5))
    >>> errors["method"].unique().tolist()
    ['BK-NN', 'KNN margin', 'Conformal', 'EK-NN margin']
    """
    settings = list(ParameterGrid(grid))

    def on_table(table: Table) -> list[dict[str, Any]]:
        return [
            {"dataset": table.name, "fold": fold, **row}
            for fold, split in enumerate(table.splits(cv))
            for row in _on_fold(*table.train_and_test(*split), settings, n_neighbors)
        ]

    by_table = Parallel(n_jobs)(delayed(on_table)(table) for table in tables)
    return pd.DataFrame([row for rows in by_table for row in rows])


def _on_fold(
    X: Floats, y: np.ndarray, queries: Floats, truth: np.ndarray, settings: list[Any], k: int
) -> Iterator[dict[str, Any]]:
    is_true = truth[:, None] == np.unique(y)
    votes = KNNClassifier(k).fit(X, y).predict_proba(queries)
    # In logs, since a few neighbors drive EK-NN's other probabilities too near 0 to tell apart.
    beliefs = np.log(EKNNClassifier(k).fit(X, y).predict_proba(queries).clip(1e-300))
    curves = {
        "KNN margin": error_curve(votes - votes.max(axis=1, keepdims=True), is_true),
        "Conformal": error_curve(votes, is_true),
        "EK-NN margin": error_curve(beliefs - beliefs.max(axis=1, keepdims=True), is_true),
    }
    for setting in settings:
        model = BKNNClassifier(k, **setting).fit(X, y)
        sets = model.predict_set(queries)
        if (rejected := ~sets.any(axis=1)).any():
            sets[rejected] = model.predict(queries[rejected])[:, None] == model.classes_
        size = sets.sum(axis=1).mean()
        errors = {"BK-NN": 1 - (sets & is_true).any(axis=1).mean()}
        errors |= {name: np.interp(size, *curve) for name, curve in curves.items()}
        for name, error in errors.items():
            yield {"method": name, **setting, "set_size": size, "error": error}


def error_curve(merits: Floats, is_true: Bools) -> tuple[Floats, Floats]:
    """Give mean set sizes and their errors, as classes join their rows' sets in order of merit."""
    turns = -merits.round(6)  # Votes that tie differ in their last digits, to name one winner.
    turns[np.arange(len(turns)), merits.argmax(axis=1)] = -np.inf
    steps = np.unique(turns.ravel(), return_inverse=True)[1]
    named, found = np.bincount(steps), np.bincount(steps, weights=is_true.ravel())
    return named.cumsum() / len(turns), 1 - found.cumsum() / len(turns)
