"""The values that each estimator parameter may take."""

import math
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Rule(NamedTuple):
    wanted: str
    holds: Callable[[Any], bool]


def _number(wanted: str, holds: Callable[[Any], bool], kind: type = Real) -> Rule:
    return Rule(wanted, lambda x: isinstance(x, kind) and not isinstance(x, bool) and holds(x))


def one_of(*choices: str) -> Rule:
    return Rule(" or ".join(map(repr, choices)), lambda x: isinstance(x, str) and x in choices)


_COUNT = _number("a whole number, at least 1", lambda x: x >= 1, Integral)
_LENGTH = _number("a finite number, at least 0", lambda x: 0 <= x < math.inf)
_FLAG = Rule("True or False", lambda x: isinstance(x, bool | np.bool_))
_JOBS = _number("", lambda x: x != 0, Integral)
_SEED = _number("", lambda x: 0 <= x < 2**32, Integral)

LENGTHS = Rule(
    f"{_LENGTH.wanted}, or a sequence of them",
    lambda x: (
        len(x) > 0 and all(map(_LENGTH.holds, x))
        if isinstance(x, list | tuple) or np.ndim(x) == 1
        else _LENGTH.holds(x)
    ),
)

RULES = {
    **dict.fromkeys(["n_neighbors", "max_neighbors", "n_estimators", "n_candidates"], _COUNT),
    **dict.fromkeys(["delta", "radius", "gamma_accept", "gamma_reject"], _LENGTH),
    **dict.fromkeys(["scale", "prune", "optimize", "selective"], _FLAG),
    **dict.fromkeys(["eta", "min_mass"], _number("a number from 0 to 1", lambda x: 0 <= x <= 1)),
    "alpha": _number("a number above 0 and below 1", lambda x: 0 < x < 1),
    "steepness": _number("a finite number above 0", lambda x: 0 < x < math.inf),
    "p": _number("a number from 1 to infinity", lambda x: x >= 1),
    "distance": one_of("absolute", "relative"),
    "radius_rule": one_of("fixed", "relative"),
    "neighbors": one_of("nearest", "centroid"),
    "n_jobs": Rule("None or a whole number other than 0", lambda x: x is None or _JOBS.holds(x)),
    "random_state": Rule(
        "None, a whole number from 0 to 2**32 - 1, or a RandomState",
        lambda x: x is None or isinstance(x, np.random.RandomState) or _SEED.holds(x),
    ),
}


def check(values: Mapping[str, Any], rules: Mapping[str, Rule] = RULES) -> None:
    """Raise a ValueError that names the first value to break its rule."""
    for name, value in values.items():
        if name in rules and not rules[name].holds(value):
            raise ValueError(f"{name} must be {rules[name].wanted}; got {value!r}.")
