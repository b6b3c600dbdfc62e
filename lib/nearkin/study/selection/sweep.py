"""Cross-validated scores for every setting of a grid."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.parallel import Parallel, delayed

from nearkin.methods.inputs import refuse_missing_labels
from nearkin.methods.parameters import JOBS
from nearkin.methods.sweepable import SweepableClassifier
from nearkin.search.arrays import Floats, Ints
from nearkin.search.threads import thread_count
from nearkin.study.data.sampling import Split
from nearkin.study.data.tables import Grid, with_tags
from nearkin.study.selection.pipelines import with_threads
from nearkin.study.selection.scoring import named_scorers
from nearkin.study.selection.sharing import Fold, Stage, plan, score_fold

_WORTH_A_POOL = 0.1  # Seconds; joblib takes some hundredths to start and stop one.
_WORTH_THREADS = 5_000  # Cells. On fewer, a fit is mostly Python, and threads only take turns.


class GridScores(NamedTuple):
    scores: dict[str, Floats]  # Each of the shape (settings, folds).
    seconds: dict[str, Floats]  # As `cv_results_` has them.


class Routed(NamedTuple):
    """The parameters of a search's `fit`, by where they go."""

    splitter: Mapping[str, Any]
    estimator: Mapping[str, Any]
    scorer: Mapping[str, Any]


def grid_settings(grid: Grid) -> list[dict[str, Any]]:
    """The settings in GridSearchCV's order."""
    try:
        settings = list(ParameterGrid(grid))
    except TypeError as error:
        raise ValueError(error) from error
    if not settings:
        raise ValueError("param_grid has no settings.")
    return settings


def grid_search(estimator: Any, grid: Grid, cv: Any, scorers: dict[str, Any]) -> GridSearchCV:
    """The GridSearchCV that scores a grid and fits no winner."""
    scoring = scorers["score"] if list(scorers) == ["score"] else scorers
    parts = [dict(part) for part in ParameterGrid(grid).param_grid]
    return GridSearchCV(estimator, parts, cv=cv, scoring=scoring, refit=False, error_score="raise")


def route(search: GridSearchCV, params: Mapping[str, Any]) -> Routed:
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(search, "fit", **params)
        return Routed(routed.splitter.split, routed.estimator.fit, routed.scorer.score)
    others = {name: value for name, value in params.items() if name != "groups"}
    return Routed({"groups": params.get("groups")}, others, {})


@contextmanager
def _allowing_small_classes() -> Iterator[None]:
    """A class with fewer rows than folds is absent from some folds, which every score allows."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        yield


def list_splits(splitter: Any, *data: Any, **params: Any) -> list[Split]:
    with _allowing_small_classes():
        splits = list(splitter.split(*data, **params))
    if not splits:
        raise ValueError("cv gave no splits.")
    return splits


def score_grid(
    estimator: Any,
    X: Any,
    y: Any,
    grid: Grid,
    cv: Any,
    scorers: dict[str, Any],
    n_jobs: int | None,
    **params: Any,
) -> GridScores:
    """Score as GridSearchCV does, with `params` for its `fit`; by shared work if that is safe."""
    JOBS.check("n_jobs", n_jobs)
    if y is None:
        raise ValueError("A sweep requires y to be passed, but the target y is None.")
    refuse_missing_labels(y)
    params = {name: value for name, value in params.items() if value is not None}
    estimator = with_tags(estimator)
    splitter = check_cv(cv, y, classifier=is_classifier(estimator))
    search, threads = grid_search(estimator, grid, splitter, scorers), thread_count(n_jobs)
    routed = route(search, params)
    stages = [] if routed.estimator or routed.scorer else plan(estimator, grid, scorers)
    if not stages:
        n_fits = len(ParameterGrid(grid)) * splitter.get_n_splits(X, y, **routed.splitter)
        each = with_threads(estimator, max(1, threads // max(1, n_fits)))
        return _refitted(search.set_params(estimator=each, n_jobs=threads), X, y, params)
    X, y = indexable(X, np.asarray(y))
    splits = list_splits(splitter, X, y, **routed.splitter)
    fit_time, score_time, *scores = _shared(stages, X, y, splits, list(scorers.values()), threads)
    seconds: dict[str, Floats] = {}
    for name, times in {"fit_time": fit_time, "score_time": score_time}.items():
        seconds |= {f"mean_{name}": times.mean(axis=1), f"std_{name}": times.std(axis=1)}
    return GridScores(dict(zip(scorers, scores, strict=True)), seconds)


def _shared(
    stages: list[Stage], X: Any, y: Any, splits: list[Split], scorers: list[Any], threads: int
) -> Floats:
    """What `score_fold` gives, in the shape (columns, settings, folds)."""
    if isinstance(X, pd.DataFrame) and not any(map(_reads_frames, stages)):
        X = X.to_numpy()  # Column names would be checked again in every fold.

    def run(split: Split, threads: int) -> Floats:
        train, test = split
        fold = Fold(_rows(X, train), y[train], _rows(X, test), y[test])
        return score_fold(stages, fold, scorers, threads).T

    started = perf_counter()
    first, rest = run(splits[0], threads), splits[1:]
    is_slow = (perf_counter() - started) * len(rest) > _WORTH_A_POOL
    is_large = getattr(X, "size", np.inf) > _WORTH_THREADS
    workers = min(threads, len(rest)) if is_slow and is_large else 1
    if workers == 1:
        others = [run(split, threads) for split in rest]
    else:
        pool = Parallel(workers, prefer="threads")
        others = pool(delayed(run)(split, threads // workers) for split in rest)
    return np.stack([first, *others], axis=-1)


def _rows(X: Any, rows: Ints) -> Any:
    # scikit-learn takes longer to find out what X is than a small table takes to search.
    return X[rows] if isinstance(X, np.ndarray) else _safe_indexing(X, rows)


def _reads_frames(stage: Stage) -> bool:
    return bool(stage.parts.steps) or not isinstance(stage.parts.last, SweepableClassifier)


def _refitted(search: GridSearchCV, X: Any, y: Any, params: Mapping[str, Any]) -> GridScores:
    with parallel_config(prefer="threads"), _allowing_small_classes():
        results = search.fit(X, y, **params).cv_results_
    names = [key.removeprefix("mean_test_") for key in results if key.startswith("mean_test_")]
    folds = range(search.n_splits_)
    scores = {n: np.column_stack([results[f"split{i}_test_{n}"] for i in folds]) for n in names}
    return GridScores(scores, {key: results[key] for key in results if key.endswith("_time")})


def tidy_scores(
    estimator: Any, settings: list[dict[str, Any]], scores: Mapping[str, Floats]
) -> pd.DataFrame:
    """A row for each setting and fold, from scores of the shape (settings, folds)."""
    n_folds, own = next(iter(scores.values())).shape[1], estimator.get_params()
    columns = {}
    for name in sorted(set().union(*settings)):
        # A setting that does not name a parameter runs at the estimator's own value.
        values = [setting.get(name, own.get(name)) for setting in settings]
        # None is a parameter value, which pandas would turn into NaN.
        dtype = object if any(value is None for value in values) else None
        columns[name] = pd.Series(values, dtype=dtype).repeat(n_folds).reset_index(drop=True)
    flat = {name: values.ravel() for name, values in scores.items()}
    return pd.DataFrame(columns | {"fold": np.tile(np.arange(n_folds), len(settings))} | flat)


def sweep(
    estimator: Any,
    X: Any,
    y: Any,
    param_grid: Grid,
    *,
    cv: Any = 5,
    scoring: Any = "accuracy",
    groups: Any = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Score every setting of a grid on every fold.

    The scores equal those of refitting each setting, but this library's classifiers share the
    work, also as the last step of a Pipeline: one search serves every k, weighting, neighborhood
    radius, ensemble size and BK-NN threshold. A class of your own can do the same; see
    `NeighborClassifier`. Any other classifier, a subclass of ours included, is refitted by
    GridSearchCV. A setting that fails raises its error.

    Parameters
    ----------
    estimator : classifier
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    param_grid : dict or list of dict
        Parameter names to lists of values, as in scikit-learn's GridSearchCV.
    cv : int, splitter or iterable of splits, default=5
        As in scikit-learn: a number means stratified folds without shuffling.
    scoring : str, callable, list of str, or dict, default="accuracy"
        Names are those of `get_scorer`. A callable that ``make_scorer`` did not make is given
        refitted estimators.
    groups : array-like of shape (n_samples,), optional
        Passed to the splitter.
    n_jobs : int, optional
        The cores to use in all, over folds and inside this library's estimators; all that the
        process may use by default.

    Returns
    -------
    DataFrame
        A row for each setting and fold: a column per parameter, "fold", and a column per score,
        named after its scorer ("score" for a lone callable, or the keys of a dict that it
        returns).

    Examples
    --------
    >>> from nearkin import KNNClassifier, load_dataset, sweep
    >>> scores = sweep(KNNClassifier(), *load_dataset("wine"), {"n_neighbors": [1, 3]})
    >>> scores.shape, list(scores)
    ((10, 3), ['n_neighbors', 'fold', 'accuracy'])
    """
    settings, scorers = grid_settings(param_grid), named_scorers(scoring)
    found = score_grid(estimator, X, y, param_grid, cv, scorers, n_jobs, groups=groups)
    return tidy_scores(estimator, settings, found.scores)
