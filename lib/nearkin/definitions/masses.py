"""Mass functions, as the two belief classifiers use them."""

from collections import defaultdict
from enum import Enum
from itertools import product
from statistics import fmean

from nearkin.definitions.shared import ByClass, Label, normalized

MassFunction = dict[frozenset[Label], float]


class Outlier(Enum):
    """The label for none of the known classes, ω0. BK-NN's rejections hold it.

    Examples
    --------
    >>> from nearkin import OUTLIER, BKNNClassifier
    >>> model = BKNNClassifier(2).fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.predict_mass([[1000]]) == [{frozenset({OUTLIER}): 1.0}]
    True
    """

    OUTLIER = "outlier"

    def __repr__(self) -> str:
        return "OUTLIER"


OUTLIER = Outlier.OUTLIER


def dempster(first: MassFunction, *others: MassFunction) -> MassFunction:
    """Dempster's rule: multiply masses, intersect their sets, drop the conflict.

    Parameters
    ----------
    first, *others : dict
        Independent mass functions, each from a frozenset of labels to its
        mass, as `predict_mass` gives them.

    Returns
    -------
    dict
        Their combination, which sums to 1. Total conflict is a ValueError.

    Examples
    --------
    >>> from nearkin import dempster
    >>> a, either = frozenset({"a"}), frozenset({"a", "b"})
    >>> dempster({a: 0.5, either: 0.5}, {a: 0.5, either: 0.5})[a]
    0.75
    """
    m = normalized(checked(first))
    for other in map(checked, others):
        joint: MassFunction = defaultdict(float)
        for A, B in product(m, other):
            if A & B:
                joint[A & B] += m[A] * other[B]
        if not any(joint.values()):
            raise ValueError("The mass functions are in total conflict.")
        m = normalized(joint)
    return m


def pignistic(m: MassFunction) -> ByClass:
    """The pignistic transform: share each set's mass equally among its classes.

    Parameters
    ----------
    m : dict
        From a frozenset of labels to its mass. `OUTLIER` is struck from every
        set, and what is left is renormalized.

    Returns
    -------
    dict
        A probability for each label in a set that has mass. It is empty if
        all the mass is on `OUTLIER`.

    Examples
    --------
    >>> from nearkin import pignistic
    >>> pignistic({frozenset({"a"}): 0.5, frozenset({"a", "b"}): 0.5})
    {'a': 0.75, 'b': 0.25}
    """
    bets: ByClass = defaultdict(float)
    for A, mass in checked(m).items():
        classes = A - {OUTLIER}
        for c in classes:
            bets[c] += mass / len(classes)
    return normalized(bets)


def checked(m: MassFunction) -> MassFunction:
    """The sets that have mass, after refusing what is not a mass function."""
    for A, mass in m.items():
        if not isinstance(A, frozenset) or not 0 <= mass <= 1 + 1e-9:
            raise ValueError(
                f"A mass function maps frozensets to masses from 0 to 1; got {A!r}: {mass!r}."
            )
    return {A: mass for A, mass in m.items() if mass > 0}


def gaps_filled(values: ByClass) -> ByClass:
    """Give a class that has 0, for one row or no spread, the others' mean, or 1."""
    known = [value for value in values.values() if value] or [1.0]
    return {c: value or fmean(known) for c, value in values.items()}
