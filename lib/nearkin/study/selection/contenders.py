"""The registered methods as contenders, ready for a comparison."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from sklearn.base import clone

from nearkin.study.data.tables import Table
from nearkin.study.selection.nested import Contender
from nearkin.study.selection.registry import METHODS, Method

PAPERS = tuple(name for name, method in METHODS.items() if method.role == "proposed")
_SKLEARN_KS = "kneighborsclassifier__n_neighbors"


def standard_contenders(
    seed: int = 0, *, n_rows: int = 1000, class_weight: Any = None
) -> dict[str, Contender]:
    """Give every entry of `METHODS` but the controls, each with its grid.

    No grid has more than 16 settings. AutoNeighborsClassifier tunes itself, and the tree ensembles
    are not tuned.

    Parameters
    ----------
    seed : int, default=0
        Seed of the randomized methods.
    n_rows : int, default=1000
        Rows of the smallest table. scikit-learn's KNN refuses a k above its training rows, so its
        grid stops at a quarter of this.
    class_weight : "balanced" or dict, optional
        Given to every method that takes it.

    Returns
    -------
    dict
        Name to (estimator, grid), as `compare` takes them.

    Examples
    --------
    >>> from nearkin import standard_contenders
    >>> standard_contenders()["KNCN"].estimator
    KNCNClassifier()
    """
    return {
        name: _weighted(_contender(method, seed, n_rows), class_weight)
        for name, method in METHODS.items()
        if method.role != "control"
    }


def line_up(
    names: Sequence[str],
    extras: Mapping[str, Contender],
    tables: Sequence[Table],
    seed: int,
    *,
    controls: bool = False,
    class_weight: Any = None,
) -> dict[str, Contender]:
    """Choose the contenders of a comparison by name, and add your own.

    Parameters
    ----------
    names : list of str
        Keys of `METHODS`; those of `standard_contenders` if empty.
    extras : dict
        Further contenders, as `load_extras` gives them.
    tables : list of Table
        The tables that they will meet, the smallest of which limits scikit-learn's k.
    seed : int
        Seed of the randomized methods.
    controls : bool, default=False
        Add the control of each proposed method that is chosen.
    class_weight : "balanced" or dict, optional
        Given to every contender that takes it and has none of its own.

    Returns
    -------
    dict
        Name to (estimator, grid), as `compare` takes them.

    Examples
    --------
    >>> from nearkin import line_up
    >>> list(line_up(["KNN", "NNC-AR"], {}, [], seed=0, controls=True))
    ['KNN', 'NNC-AR', 'Cleaned 1-NN']
    """
    if unknown := [name for name in names if name not in METHODS]:
        raise ValueError(f"no method is called {unknown[0]!r}; choose from {', '.join(METHODS)}")
    if taken := [name for name in extras if name in METHODS]:
        raise ValueError(f"{taken[0]!r} is a method of the book; give yours another name")
    methods = [METHODS[name] for name in names or standard_contenders()]
    if controls:
        methods += [METHODS[method.control] for method in methods if method.control]
    n_rows = min((len(table.y) for table in tables), default=1000)
    chosen = {method.name: _contender(method, seed, n_rows) for method in methods} | dict(extras)
    return {name: _weighted(contender, class_weight) for name, contender in chosen.items()}


def _contender(method: Method, seed: int, n_rows: int) -> Contender:
    estimator, grid = method.make(), deepcopy(method.grid)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    if isinstance(grid, dict) and _SKLEARN_KS in grid:
        grid[_SKLEARN_KS] = [k for k in grid[_SKLEARN_KS] if k <= max(n_rows / 4, 1)]
    return Contender(estimator, grid)


def _weighted(contender: Contender, class_weight: Any) -> Contender:
    estimator, grid = contender
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "class_weight" and value is None
    ]
    return Contender(clone(estimator).set_params(**dict.fromkeys(unset, class_weight)), grid)
