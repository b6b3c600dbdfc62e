"""How this library's classifiers answer for many settings with one fit and one search."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from copy import copy, deepcopy
from functools import partial
from typing import Any, ClassVar, Self

import joblib
import numpy as np
from numpy.typing import ArrayLike

from nearkin.methods.base import NeighborClassifier
from nearkin.methods.parameters import Setting, check
from nearkin.search.arrays import Floats

Answers = Iterator[tuple[list[int], np.ndarray]]


class SweepableClassifier(NeighborClassifier):
    """A classifier whose rule is written once, for a list of settings.

    A subclass writes `_fit` and `_probabilities`, and sets ``predict_settings = shared_fit(...)``.
    """

    # The parameters that `_training_rows` and `_queries` read.
    _read_before_fit: ClassVar[tuple[str, ...]] = ("scale", "n_jobs", "class_weight", "metric")

    def _predict_proba(self, X: Floats) -> Floats:
        return self._probabilities(X, [vars(self)])[0]

    def _probabilities(self, X: Floats, settings: Sequence[Setting]) -> Floats:
        """Shares (settings, queries, classes). Each setting holds every parameter."""
        raise NotImplementedError

    def _answers(self, method: str, settings: Sequence[Setting], X: Floats) -> np.ndarray:
        """What `method` gives for a block of queries, under each setting."""
        if method != "predict_proba":
            raise ValueError(f"{type(self).__name__} cannot sweep {method}.")
        return self._probabilities(X, settings)

    def _under(self, setting: Setting) -> Self:
        """Take on other parameters. A RandomState starts afresh, as in a clone."""
        self.__dict__.update(setting)
        if "random_state" in setting:
            self.__dict__["random_state"] = deepcopy(setting["random_state"])
        return self


def neighbor_counts(settings: Sequence[Setting]) -> list[int]:
    """Each setting's k. One search at the largest serves them all."""
    return [setting["n_neighbors"] for setting in settings]


def shared_fit(
    *after_fit: str, fit_at_largest: str | None = None, unless: str | None = None
) -> Callable[..., Answers]:
    """Make a `predict_settings` that fits once for settings that differ only in some parameters.

    Parameters
    ----------
    *after_fit
        Parameters that `_fit` does not read.
    fit_at_largest
        A count whose largest value gives a fit that serves all smaller ones.
    unless
        A flag under which each setting needs a fit of its own.
    """
    shared = {*after_fit, fit_at_largest}

    def predict_settings(
        self: SweepableClassifier,
        X: ArrayLike,
        y: ArrayLike,
        queries: ArrayLike,
        settings: Sequence[Setting],
        method: str = "predict_proba",
    ) -> Answers:
        """Fit and answer under each of many settings; see `NeighborClassifier`."""
        prepared = {}  # Checked and scaled rows, which most groups share.
        for positions, group in _groups(self, settings, shared, unless):
            fitted_at = max(group, key=lambda s: s[fit_at_largest]) if fit_at_largest else group[0]
            key = tuple(_keys([fitted_at.get(name) for name in self._read_before_fit]))
            if key not in prepared:
                self._check_parameters(fitted_at)
                model = copy(self)._under(fitted_at)
                prepared[key] = model, model._training_rows(X, y), model._queries(queries)
            model, training_rows, scaled_queries = prepared[key]
            model._under(fitted_at)._fit(*training_rows)
            blocks = model._blockwise(partial(model._answers, method, group), scaled_queries)
            yield positions, np.concatenate(blocks, axis=1)

    return predict_settings


def _groups(
    model: SweepableClassifier, settings: Sequence[Setting], shared: set[Any], unless: Any
) -> list[tuple[list[int], list[Setting]]]:
    """Check the settings and fill them in. Those that one fit serves come together."""
    own, names = model.get_params(deep=False), sorted(set().union(*settings))
    for name in sorted({*names} - {*own}):
        copy(model).set_params(**{name: None})  # Raises scikit-learn's message.
    whole: list[Setting] = [{**own, **setting} for setting in settings]
    columns = {name: [setting[name] for setting in whole] for name in names}
    for name, values in columns.items():
        # Each value once, as a grid repeats a few objects in many settings.
        for value in dict(zip(map(id, values), values, strict=True)).values():
            check({name: value}, model._allowed)
    alone = [at if setting.get(unless) else None for at, setting in enumerate(whole)]
    deciding = [_keys(values) for name, values in columns.items() if name not in shared]
    groups = defaultdict(list)
    for position, key in enumerate(zip(alone, *deciding, strict=True)):
        model._check_together(whole[position])
        groups[key].append(position)
    return [(positions, [whole[at] for at in positions]) for positions in groups.values()]


def _keys(values: list[Any]) -> list[Any]:
    """Something hashable for each value."""
    return [value if value.__hash__ else joblib.hash(value) for value in values]
