"""Many methods on many tables, on shared folds: spread over workers, and cached pair by pair."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.utils import get_tags

from nearkin.methods.ensemble import ReductEnsembleClassifier, lending_reducts
from nearkin.methods.parameters import FRACTION, JOBS
from nearkin.study.data.tables import Table, open_tables, with_tags
from nearkin.study.selection import cache as pair_cache
from nearkin.study.selection.folds import Folds
from nearkin.study.selection.nested import Contender, Repeats, deal, nested_scores, outer_sweep
from nearkin.study.selection.pipelines import configured
from nearkin.study.selection.scoring import Scorer, named_scorers
from nearkin.study.selection.sweep import grid_settings

_WORTH_WORKERS = 20_000  # Training rows over all folds and pairs; a process takes seconds to start.


class Comparison(NamedTuple):
    """What `run_comparison` finds."""

    scores: pd.DataFrame
    predictions: pd.DataFrame
    sweeps: pd.DataFrame


_Key = tuple[Callable[..., Any], str, str]  # The work, the table's name and the contender's.


class _Task(NamedTuple):
    work: Callable[..., Any]
    table: Table
    contender: Contender
    repeats: Repeats
    scorers: dict[str, Any]

    def description(self) -> tuple[Any, ...]:
        """All that the result depends on, which no name does."""
        table = self.table
        groups = None if table.groups is None else table.groups.tolist()
        rows = table.X, table.categorical, table.needs_encoding, table.y, groups
        return (
            self.work,
            rows,
            table.frame.index.tolist(),
            self.contender,
            self.repeats,
            self.scorers,
        )


def compare(contenders: Mapping[str, Any], datasets: Any, **options: Any) -> pd.DataFrame:
    """Compare classifiers by nested cross-validation on shared folds.

    In each outer fold a contender is tuned by inner folds of the training rows, refitted on them,
    and scored on the test rows. Encoding and imputation are fitted inside every fold.

    A table's groups stay in one fold, outer and inner, and reach an estimator whose ``fit`` takes
    ``groups``. Without groups, identical rows stay in one fold; see `Folds`.

    Balanced accuracy and macro F1 are weighted so that their mean over one repeat's folds is the
    score of its pooled predictions. AUC is pooled likewise, over each fold's pairs. So a fold that
    lacks a rare class does not flatter a method, and its value may differ from scikit-learn's.

    Parameters
    ----------
    contenders : dict
        Name to an estimator, or to (estimator, parameter grid).
    datasets : list or dict
        Bundled names, paths or `Table` objects; or a dict of name to (X, y) or (X, y, groups).
    **options
        ``n_folds=5``, ``n_repeats=1``, ``n_inner=3``, ``seed=0``, ``max_rows=0``,
        ``scoring="accuracy"``, ``label_noise=0.0``, ``n_jobs=None`` and ``cache=None``: see
        `run_comparison`.

    Returns
    -------
    DataFrame
        A row for each dataset, method and fold: accuracy, balanced_accuracy, f1_macro, kappa,
        log_loss (NaN without `predict_proba`), any other score in `scoring`, "parameters" (the
        chosen setting, as text) and "seconds" (processor time to tune, fit and predict).
        A model with reducts
        also gets its `reduct_length`, and the `reduct_stability` of all its folds. The seconds of a
        control on random subsets leave out any search that its ensemble has already made.

    Examples
    --------
    >>> from nearkin import KNNClassifier, compare
    >>> contenders = {"1-NN": KNNClassifier(1), "tuned": (KNNClassifier(), {"n_neighbors": [1, 9]})}
    >>> compare(contenders, ["iris", "wine"]).groupby(["dataset", "method"]).size().tolist()
    [5, 5, 5, 5]
    """
    return run_comparison(contenders, datasets, **options).scores


def run_comparison(
    contenders: Mapping[str, Any],
    datasets: Any,
    *,
    n_folds: int = 5,
    n_repeats: int = 1,
    n_inner: int = 3,
    seed: int = 0,
    max_rows: int = 0,
    scoring: Any = "accuracy",
    label_noise: float = 0.0,
    sweeps: bool | Collection[str] = False,
    n_jobs: int | None = None,
    cache: str | Path | None = None,
) -> Comparison:
    """Do what `compare` does, and keep the predictions too.

    Parameters
    ----------
    contenders, datasets
        As in `compare`.
    n_folds, n_repeats, n_inner : int, default=5, 1, 3
        Outer folds, their repeats, and the inner folds that tune.
    seed : int, default=0
        Seed of the folds, of the sample and of the noise.
    max_rows : int, default=0
        Larger tables are cut to a stratified sample of this size; 0 keeps all rows.
    scoring : str, callable, list of str, or dict, default="accuracy"
        As in `sweep`; each score gets a column. Tuning maximizes the first, and a tie goes to the
        earlier setting. Any other score is NaN for a contender that lacks the method that it
        needs, such as `predict_proba`.
    label_noise : float, default=0.0
        The share of each outer fold's training labels that `with_noisy_labels` makes wrong, alike
        for all contenders. Tuning sees those labels too; test labels stay true.
    sweeps : bool or list of str, default=False
        Also give every setting's first score on the outer folds, for all contenders or for those
        named. It takes no part in tuning.
    n_jobs : int, optional
        The cores to use, each a process that works on one pair of table and contender. By default
        pairs run in turn in this process, each on all the cores that it may use.
    cache : path, optional
        A folder that keeps each finished pair, so that an interrupted comparison resumes. A pair is
        run again if its data, settings or code changed. Code without a file is never cached.
        By default the folder that the environment variable NEARKIN_CACHE names, if any; "" is none.

    Returns
    -------
    scores, predictions, sweeps : DataFrame
        A named tuple, whose frames start with the columns "dataset" and "method". `scores` is what
        `compare` returns. `predictions` has a row for each test row of each outer fold: "fold",
        "row", "label" and "predicted". `sweeps` has each setting's score on each outer fold, if
        asked for; its column "setting" numbers them.

    Examples
    --------
    >>> from nearkin import KNNClassifier, run_comparison
    >>> len(run_comparison({"KNN": KNNClassifier()}, ["iris"]).predictions)
    150
    """
    JOBS.check("n_jobs", n_jobs)
    FRACTION.check("label_noise", label_noise)
    scorers = named_scorers(scoring)
    entrants = {name: _entrant(name, each, scorers) for name, each in contenders.items()}
    outer = Folds(n_folds, n_repeats, seed, twins_together=True)
    inner = Folds(n_inner, 1, seed, twins_together=True)
    swept = sweeps if isinstance(sweeps, Collection) else entrants if sweeps else ()
    tasks = {}
    for table in open_tables(datasets, max_rows=max_rows, seed=seed):
        repeats = deal(table, outer, inner, label_noise)
        for name, contender in entrants.items():
            is_swept = name in swept and len(grid_settings(contender.grid)) > 1
            for work in (nested_scores, outer_sweep) if is_swept else (nested_scores,):
                tasks[work, table.name, name] = _Task(work, table, contender, repeats, scorers)
    if not tasks:
        raise ValueError("a comparison needs at least one contender and one available data set")
    folder = os.environ.get("NEARKIN_CACHE") if cache is None else cache
    done = _finish(tasks, folder, n_jobs)
    nested = {key[1:]: done[key] for key in tasks if key[0] is nested_scores}
    return Comparison(
        _stack({pair: found.scores for pair, found in nested.items()}),
        _stack({pair: found.predictions for pair, found in nested.items()}),
        _stack({pair: done.get((outer_sweep, *pair), pd.DataFrame()) for pair in nested}),
    )


def _entrant(name: str, given: Any, scorers: dict[str, Any]) -> Contender:
    """Refuse at once a contender that the deciding score cannot judge."""
    contender = Contender(*given) if isinstance(given, tuple) else Contender(given, {})
    deciding = next(iter(scorers.values()))
    with _blaming(name):
        if get_tags(with_tags(contender.estimator)).input_tags.pairwise:
            raise ValueError("a comparison takes features, not precomputed distances; use sweep")
        if isinstance(deciding, Scorer):
            deciding.check(configured(contender.estimator, grid_settings(contender.grid)[0]))
    return contender


def _finish(
    tasks: dict[_Key, _Task], folder: str | Path | None, n_jobs: int | None
) -> dict[_Key, Any]:
    """Give each task's result, from the cache or from a worker."""
    files = {key: pair_cache.file_for(folder, task.description()) for key, task in tasks.items()}
    done: dict[_Key, Any] = {}

    def unfinished(keys: Iterable[_Key]) -> Iterator[_Key]:
        for key in keys:
            if (result := pair_cache.load(files[key])) is None:
                yield key
            else:
                done[key] = result

    pending = list(unfinished(tasks))
    n_rows = sum(
        len(fold.labels) for key in pending for folds in tasks[key].repeats for fold in folds
    )
    workers = n_jobs if n_rows >= _WORTH_WORKERS else None
    threads = n_jobs if effective_n_jobs(workers) == 1 else 1
    finishing = Parallel(workers, return_as="generator_unordered", batch_size=1)(
        # Asked again when its turn comes, as another chapter may have finished it meanwhile.
        delayed(_run_all)({key: tasks[key] for key in unfinished(batch)}, threads)
        for batch in _batches({key: tasks[key] for key in pending})
    )
    for results in finishing:
        for key, result in results.items():
            done[key] = result
            pair_cache.store(result, files[key])
    return done


def _batches(tasks: dict[_Key, _Task]) -> list[list[_Key]]:
    """Each task alone, but an ensemble with its control. Those likely to be slow come first."""
    alone, ensembles = [], defaultdict(list)
    for key, task in tasks.items():
        estimator = task.contender.estimator
        if isinstance(estimator, ReductEnsembleClassifier):
            search = repr(estimator.get_params() | {"subsets": None})
            ensembles[key[:2], search].append(key)
        else:
            alone.append([key])
    # The book's rivals and a reader's own contenders, which share no work, stand last.
    batches = [*ensembles.values(), *reversed(alone)]
    return sorted(batches, key=lambda batch: -tasks[batch[0]].table.X.size)


def _run_all(batch: dict[_Key, _Task], threads: int | None) -> dict[_Key, Any]:
    with lending_reducts():
        return {key: _run(key, task, threads) for key, task in batch.items()}


def _run(key: _Key, task: _Task, threads: int | None) -> Any:
    with _blaming(f"{key[2]} on {key[1]}"):
        return task.work(task.table, task.contender, task.repeats, task.scorers, threads)


@contextmanager
def _blaming(culprit: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{culprit}: {' '.join(str(error).split())}") from error


def _stack(frames: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    stacked = pd.concat(frames, names=["dataset", "method"])
    return stacked.reset_index(["dataset", "method"]).reset_index(drop=True)
