"""A reader's own estimators, as the `extra_estimators` parameter of a chapter describes them."""

import pkgutil
import runpy
import sys
from collections.abc import Iterable, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from nearkin.study.data.tables import Table
from nearkin.study.selection.fanout import sweep_tables
from nearkin.study.selection.nested import Contender
from nearkin.study.selection.registry import METHODS
from nearkin.study.selection.sources import source_files

Entry = str | dict[str, Any]
_KEYS = ("estimator", "name", "params", "grid")


def load_extras(entries: Sequence[Entry], *, reserved: Iterable[str] = ()) -> dict[str, Contender]:
    """Build the contenders that `extra_estimators` describes. This runs the code that they name.

    Parameters
    ----------
    entries : list of dict or str
        Each has "estimator": "package.module:Class", "file.py:Class", or "file.py" if the file
        defines one classifier. "name", "params" (fixed) and "grid" (tuned) are optional. A string
        stands for the "estimator" alone.
    reserved : list of str, optional
        Names of a page's own series. They are refused, in upper or lower case, as are
        those of `METHODS`.

    Returns
    -------
    dict
        Name to (estimator, grid), as `compare` takes them.

    Examples
    --------
    >>> from nearkin.book import load_extras
    >>> load_extras(["sklearn.naive_bayes:GaussianNB"])
    {'GaussianNB': Contender(estimator=GaussianNB(), grid={})}
    """
    extras: dict[str, Contender] = {}
    built_in = {name.casefold() for name in ("1-NN", *METHODS, *reserved)}
    for entry in absolute_extras(entries):
        try:
            estimator = _find_class(entry["estimator"])(**entry.get("params", {}))
            grid = entry.get("grid", {})
            for setting in ParameterGrid(grid):
                clone(estimator).set_params(**setting)
        except Exception as error:  # The reader's code may raise anything.
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise ValueError(f"cannot use the estimator {entry['estimator']!r}: {cause}") from error
        name = str(entry.get("name", type(estimator).__name__))
        if name.strip().casefold() in built_in:
            raise ValueError(f'{name!r} is a method of the book; give yours another "name"')
        if name in extras:
            raise ValueError(f'two extra estimators are called {name!r}; give each a "name"')
        extras[name] = Contender(estimator, grid)
    return extras


def absolute_extras(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Check the entries' keys, and make their file paths absolute."""
    checked = []
    for entry in ({"estimator": e} if isinstance(e, str) else e for e in entries):
        if not isinstance(entry, dict) or not isinstance(entry.get("estimator"), str):
            raise ValueError(f'an extra estimator needs "estimator": "file.py:Class", got {entry}')
        if unknown := [key for key in entry if key not in _KEYS]:
            raise ValueError(f"an extra estimator takes {', '.join(_KEYS)}, not {unknown[0]!r}")
        module, name = _split(entry["estimator"])
        if module.endswith(".py"):
            if not Path(module).is_file():
                raise ValueError(f"no such file: {module}")
            entry = entry | {"estimator": f"{Path(module).resolve()}:{name}".removesuffix(":")}
        checked.append(entry)
    return checked


def extra_sources(entries: Sequence[Entry]) -> list[Path]:
    """List the source files of the extra estimators, for a cache key."""
    modules = [_split(entry["estimator"])[0] for entry in absolute_extras(entries)]
    return sorted({file for module in modules for file in source_files(module)})


def sweep_extras(
    extras: dict[str, Contender],
    tables: Sequence[Table],
    axis: dict[str, Any],
    *,
    cv: Any,
    scoring: Any = "accuracy",
) -> pd.DataFrame:
    """Score each extra estimator under those of a figure's settings that it can take.

    Along a numeric parameter that it lacks, an estimator is scored once and stays level. Any other
    parameter, such as ``scale``, names a condition: an estimator that lacks it appears only under
    the value that it really has, and otherwise not at all. `describe_extras` puts this in words.

    Parameters
    ----------
    extras : dict
        As `load_extras` gives them. Their own grids are not used.
    axis : dict
        Parameter names to lists of values.
    tables, cv, scoring
        As in `sweep_tables`.

    Returns
    -------
    DataFrame
        As from `sweep_tables`, with a column "method".

    Examples
    --------
    >>> from nearkin import open_tables
    >>> from nearkin.book import load_extras, sweep_extras
    >>> extras = load_extras(["sklearn.naive_bayes:GaussianNB"])
    >>> scores = sweep_extras(extras, open_tables(["iris"]), {"scale": [False, True]}, cv=2)
    >>> scores["scale"].tolist()
    [False, False]
    """
    curves = []
    for name, (estimator, _) in extras.items():
        lacking = _lacking(estimator, axis)
        if all(lacking.values()):
            own = {key: values for key, values in axis.items() if key not in lacking}
            scores = sweep_tables(estimator, tables, own, cv=cv, scoring=scoring)
            for key, values in lacking.items():
                scores = scores.merge(pd.DataFrame({key: values}), how="cross")
            curves.append(scores.assign(method=name))
    return pd.concat(curves, ignore_index=True) if curves else pd.DataFrame()


def describe_extras(extras: dict[str, Contender], axis: dict[str, Any]) -> list[str]:
    """Say, in sentences, which of a figure's settings each extra takes in `sweep_extras`.

    Examples
    --------
    >>> from nearkin.book import describe_extras, load_extras
    >>> describe_extras(load_extras(["sklearn.naive_bayes:GaussianNB"]), {"scale": [False, True]})
    ['GaussianNB has no choice of scaling, so it appears only on unscaled features.']
    """
    sentences = []
    for name, (estimator, _) in extras.items():
        lacking = _lacking(estimator, axis)
        if impossible := [_in_words(key) for key, values in lacking.items() if not values]:
            sentences.append(f"{name} is left out, as it cannot be run with this {impossible[0]}.")
            continue
        if taken := [_in_words(key) for key in axis if key not in lacking]:
            sentences.append(f"{name} is run with each {' and '.join(taken)}.")
        for key, values in lacking.items():
            if _is_numeric(values):
                effect = "its one score is drawn level"
            elif key == "scale":
                effect = f"it appears only on {'scaled' if values[0] else 'unscaled'} features"
            else:
                effect = f"it appears only under {values[0]}"
            sentences.append(f"{name} has no choice of {_in_words(key)}, so {effect}.")
    return sentences


def _in_words(parameter: str) -> str:
    names = {"n_neighbors": "k", "delta": "δ", "scale": "scaling"}
    return names.get(parameter, parameter.replace("_", " "))


def _lacking(estimator: Any, axis: dict[str, Any]) -> dict[str, list[Any]]:
    """For each parameter that an estimator cannot set, the values that it may be shown under."""
    lacking = {}
    for key, values in axis.items():
        if key not in estimator.get_params():
            # Only this library's base class scales; any other estimator gets raw features.
            own = getattr(estimator, key, False if key == "scale" else None)
            lacking[key] = [value for value in values if _is_numeric(values) or value == own]
    return lacking


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def _split(reference: str) -> tuple[str, str]:
    if reference.endswith(".py"):
        return reference, ""
    module, _, name = reference.rpartition(":" if ":" in reference else ".")
    return module, name


def _find_class(reference: str) -> Any:
    module, name = _split(reference)
    if module.endswith(".py"):
        # Naming the module by its path tells the cache which file to watch. No such module can be
        # imported, so joblib sends the class itself to workers, which need no copy of the file.
        if (folder := str(Path(module).parent)) not in sys.path:
            sys.path.append(folder)  # As for a script, its neighbors can be imported.
        defined = runpy.run_path(module, run_name=module)
        own = [k for k, v in defined.items() if _is_classifier(v) and v.__module__ == module]
        if name not in defined and (name or len(own) != 1):
            raise LookupError(
                f"write file.py:Class; its classifiers are: {', '.join(own) or 'none'}"
            )
        found = defined[name or own[0]]
    else:
        found = pkgutil.resolve_name(reference)
    if not _is_classifier(found):
        raise TypeError("it is not a class with fit and predict")
    return found


def _is_classifier(value: Any) -> bool:
    return isinstance(value, type) and hasattr(value, "fit") and hasattr(value, "predict")
