"""Running a sweep on many tables, on this machine or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from logging import ERROR
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn import config_context
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.pipeline import Pipeline

from nearkin.methods.parameters import JOBS
from nearkin.search.arrays import Floats
from nearkin.search.threads import thread_count
from nearkin.study.data.sampling import Split
from nearkin.study.data.tables import Grid, Table
from nearkin.study.selection.helpers import share_out
from nearkin.study.selection.noise import with_noisy_labels
from nearkin.study.selection.pipelines import group_arguments
from nearkin.study.selection.scoring import named_scorers
from nearkin.study.selection.sweep import grid_settings, list_splits, score_grid, tidy_scores

_FOLDS_A_JOB = 20


@contextmanager
def use_scheduler(scheduler: str) -> Iterator[None]:
    """Send the sweeps and comparisons inside the block to a Dask cluster.

    Parameters
    ----------
    scheduler : str
        The address of a Dask scheduler whose workers have nearkin installed; "local" to start a
        cluster on the cores that this process may use; or "" to work without Dask.

    Examples
    --------
    >>> from nearkin import KNNClassifier, compare, use_scheduler
    >>> with use_scheduler(""):  # Or an address, such as "tcp://scheduler:8786".
    ...     scores = compare({"KNN": KNNClassifier()}, ["iris", "wine"])
    >>> len(scores)
    10
    """
    if not scheduler:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('a scheduler needs Dask: pip install "dask[distributed]"') from None
    local = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "silence_logs": ERROR}
    with (
        Client(n_workers=thread_count(None), **local)
        if scheduler == "local"
        else Client(scheduler),
        parallel_config(backend="dask", n_jobs=-1),
    ):
        yield


def score_table(
    estimator: Any, table: Table, grid: Grid, cv: Any, scorers: dict[str, Any], n_jobs: int | None
) -> dict[str, Floats]:
    """Scores (settings, folds), encoding inside each fold. Groups reach a `fit` that takes them."""
    model, parts = table.wrap(estimator), ParameterGrid(table.wrap_grid(grid)).param_grid
    if "groups" in group_arguments(model, table.groups):  # That name would go to the splitter.
        model = Pipeline([("model", model)])
        parts = [{f"model__{name}": values for name, values in part.items()} for part in parts]
    arguments = {"groups": table.groups} | group_arguments(model, table.groups)
    with config_context(enable_metadata_routing=False):
        return score_grid(model, table.X, table.y, parts, cv, scorers, n_jobs, **arguments).scores


def _pieces(
    table: Table, cv: Any, label_noise: float, seed: int
) -> Iterator[tuple[Table, list[Split]]]:
    """Cut a table's folds into jobs. A fold with noisy labels needs a table of its own."""
    splits = list_splits(check_cv(cv, table.y, classifier=True), table.X, table.y, table.groups)
    if not label_noise:
        for start in range(0, len(splits), _FOLDS_A_JOB):
            yield table, splits[start : start + _FOLDS_A_JOB]
        return
    for fold, (train, test) in enumerate(splits):
        noisy = with_noisy_labels(table.y[train], label_noise, [seed, fold])
        labels = np.concatenate([noisy, table.y[test]])
        part = replace(table.take(np.concatenate([train, test])), y=labels)
        yield part, [(np.arange(len(train)), np.arange(len(train), len(labels)))]


def sweep_tables(
    estimator: Any,
    tables: Sequence[Table],
    grid: Any,
    *,
    cv: Any,
    scoring: Any = "accuracy",
    label_noise: float = 0.0,
    seed: int = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Run `sweep` on each table, encoding inside each fold; on a cluster under `use_scheduler`.

    A table's groups go to the splitter, and to an estimator whose ``fit`` takes ``groups``.

    Parameters
    ----------
    estimator : classifier
    tables : list of Table
    grid : dict, list of dict, or callable
        The settings to try, or a function that gives them for a table.
    cv : splitter or callable
        The folds, or a function that gives them for a table.
    scoring : str, list or dict, default="accuracy"
        As in `sweep`.
    label_noise : float, default=0.0
        The share of each fold's training labels that `with_noisy_labels` makes wrong.
    seed : int, default=0
        Seed of that noise. One seed alters the same rows for every estimator.
    n_jobs : int, optional
        As in `sweep`.

    Returns
    -------
    DataFrame
        "dataset", a column per parameter, "fold", and a column per score.

    Examples
    --------
    >>> from nearkin import Folds, KNNClassifier, open_table, sweep_tables
    >>> tables = [open_table("iris"), open_table("wine")]
    >>> sweep_tables(KNNClassifier(), tables, {"n_neighbors": [1, 3]}, cv=Folds(5)).shape
    (20, 4)
    """

    def of(table: Table, value: Any) -> Any:
        return value(table) if callable(value) else value

    JOBS.check("n_jobs", n_jobs)
    scorers, grids = named_scorers(scoring), [of(table, grid) for table in tables]
    settings = [grid_settings(each) for each in grids]
    pieces = [list(_pieces(table, of(table, cv), label_noise, seed)) for table in tables]
    jobs = [
        (estimator, part, own_grid, splits, scorers, n_jobs)
        for own_grid, own_pieces in zip(grids, pieces, strict=True)
        for part, splits in own_pieces
    ]
    found, sweeps = iter(share_out(score_table, jobs, n_jobs)), []
    for table, own_settings, own_pieces in zip(tables, settings, pieces, strict=True):
        by_piece = [next(found) for _ in own_pieces]
        scores = {name: np.hstack([each[name] for each in by_piece]) for name in by_piece[0]}
        sweeps.append(tidy_scores(estimator, own_settings, scores))
        sweeps[-1].insert(0, "dataset", table.name)
    return pd.concat(sweeps, ignore_index=True)
