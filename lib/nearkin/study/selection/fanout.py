"""Running a sweep on many tables, on this machine or on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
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


def _score_folds(
    estimator: Any,
    table: Table,
    grid: Grid,
    splits: list[Split],
    noise_seed: list[int],
    *,
    scorers: dict[str, Any],
    label_noise: float,
    n_jobs: int | None,
) -> dict[str, Floats]:
    """Do one job. A noisy fold needs a table of its own, which lives only as long as the job."""
    if label_noise:
        [(train, test)] = splits
        noisy = with_noisy_labels(table.y[train], label_noise, noise_seed)
        labels = np.concatenate([noisy, table.y[test]])
        table = replace(table.take(np.concatenate([train, test])), y=labels)
        splits = [(np.arange(len(train)), np.arange(len(train), len(labels)))]
    return score_table(estimator, table, grid, splits, scorers, n_jobs)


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
    work = partial(
        _score_folds, scorers=named_scorers(scoring), label_noise=label_noise, n_jobs=n_jobs
    )
    folds_a_job = 1 if label_noise else _FOLDS_A_JOB
    jobs: list[tuple[Any, ...]] = []
    plans = []
    for table in tables:
        own_grid, first_job = of(table, grid), len(jobs)
        splitter = check_cv(of(table, cv), table.y, classifier=True)
        splits = list_splits(splitter, table.X, table.y, table.groups)
        for fold in range(0, len(splits), folds_a_job):
            some = splits[fold : fold + folds_a_job]
            jobs.append((estimator, table, own_grid, some, [seed, fold]))
        plans.append((table.name, grid_settings(own_grid), slice(first_job, len(jobs))))
    found, sweeps = share_out(work, jobs, n_jobs), []
    for dataset, settings, own_jobs in plans:
        parts = found[own_jobs]
        scores = {name: np.hstack([part[name] for part in parts]) for name in parts[0]}
        sweeps.append(tidy_scores(estimator, settings, scores))
        sweeps[-1].insert(0, "dataset", dataset)
    return pd.concat(sweeps, ignore_index=True)
