"""The ensemble of randomized reducts (ELNDERR), after Yu, Yang, Chen, Dou and Wang."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import joblib
import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from nearkin.methods.neighborhood import RADIUS_RULE, BallClassifier
from nearkin.methods.parameters import (
    CLASS_WEIGHT,
    COUNT,
    FLAG,
    LENGTHS,
    RANDOM_STATE,
    SCALE_AND_JOBS,
    Setting,
    one_of,
)
from nearkin.methods.reduct_measures import MEASURE, Measure
from nearkin.methods.reducts import ReductSearch
from nearkin.methods.sweepable import shared_fit
from nearkin.search.arrays import Floats, Ints, Labels
from nearkin.search.ties import vote

_found: ContextVar[dict[Any, list[Ints]] | None] = ContextVar("found", default=None)


@contextmanager
def lending_reducts() -> Iterator[None]:
    """Let a random control reuse the reducts that an ensemble found earlier in the block."""
    token = _found.set({})
    try:
        yield
    finally:
        _found.reset(token)


class ReductEnsembleClassifier(BallClassifier):
    """A majority vote of neighborhood classifiers, each on its own randomized reduct (ELNDERR).

    The method is that of Yu, Yang, Chen, Dou and Wang, and the defaults are their paper's 40
    reducts with F=3. Probabilities are shares of the members' votes. A tie goes to the larger
    summed membership, then to the larger class.

    Parameters
    ----------
    n_estimators : int, default=40
    radius : float or sequence of float, default=0.1
        Members take the radii of a sequence in turn.
    radius_rule : {"fixed", "relative"}, default="fixed"
        As in `NeighborhoodClassifier`.
    measure : {"nder", "dependency"} or callable, default="nder"
        What each reduct must keep, as in `NDERReducer`.
    n_candidates : int, default=3
        The paper's F, as in `NDERReducer`.
    subsets : {"reducts", "random"}, default="reducts"
        "random" is a control: it swaps each reduct for as many features drawn at random.
    selective : bool, default=False
        Keep only the members that help. They are added greedily by the ensemble's leave-one-out
        errors on the training rows, and the longest ensemble with the fewest errors is kept.
    class_weight : "balanced" or dict, optional
        Weighs the votes within each member, and the errors as in `NDERReducer`.
    random_state : int or RandomState, optional
        One value gives the same reducts at any `n_jobs`, and the same first members at any
        `n_estimators`.
    scale, n_jobs
        As in `KNNClassifier`.

    Attributes
    ----------
    reducts_ : list of ndarray of int
        Each member's column numbers, in the order chosen.
    radii_ : ndarray of shape (n_members,)

    Examples
    --------
    >>> from nearkin import ReductEnsembleClassifier, load_dataset
    >>> model = ReductEnsembleClassifier(random_state=0).fit(*load_dataset("wine"))
    >>> len(model.reducts_)
    40
    """

    _allowed = SCALE_AND_JOBS | {
        "n_estimators": COUNT,
        "radius": LENGTHS,
        "radius_rule": RADIUS_RULE,
        "measure": MEASURE,
        "n_candidates": COUNT,
        "subsets": one_of("reducts", "random"),
        "selective": FLAG,
        "class_weight": CLASS_WEIGHT,
        "random_state": RANDOM_STATE,
    }
    predict_settings = shared_fit(fit_at_largest="n_estimators", unless="selective")

    def __init__(
        self,
        n_estimators: int = 40,
        *,
        radius: float | Sequence[float] = 0.1,
        radius_rule: str = "fixed",
        measure: Measure = "nder",
        n_candidates: int = 3,
        subsets: str = "reducts",
        selective: bool = False,
        class_weight: Any = None,
        random_state: Any = None,
        scale: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.radius = radius
        self.radius_rule = radius_rule
        self.measure = measure
        self.n_candidates = n_candidates
        self.subsets = subsets
        self.selective = selective
        self.class_weight = class_weight
        self.random_state = random_state
        self.scale = scale
        self.n_jobs = n_jobs

    def member_predictions(self, X: ArrayLike) -> Labels:
        """Give each member's class for each query, in shape (n_members, n_queries)."""
        winners = self._for_queries(lambda block: self._memberships(block).argmax(axis=2).T, X)
        return self.classes_[winners.T]

    def _fit(self, X: Floats, y: Ints) -> None:
        radii = np.resize(np.asarray(self.radius, np.float64), self.n_estimators)
        draws = check_random_state(self.random_state).random_sample((len(radii), X.shape[1]))
        search, reducts = ReductSearch(self, X, y), dict[int, Ints]()
        for radius in np.unique(radii):
            members = np.flatnonzero(radii == radius)
            grown = self._grown(search, radius, draws[members])
            if self.subsets == "random":
                grown = list(map(partial(_random_subset, search.usable), grown, draws[members]))
            reducts.update(zip(members, grown, strict=True))
        self.reducts_, self.radii_ = [reducts[i] for i in range(len(radii))], radii
        self._usable, self._balls = search.usable, search.balls
        if self.selective:
            blocks = self._blockwise(
                lambda rows: self._memberships(X[rows], rows), np.arange(len(X))
            )
            kept = self._helpful_members(np.concatenate(blocks, axis=1), y)
            self.reducts_, self.radii_ = [self.reducts_[i] for i in kept], radii[kept]

    def _grown(self, search: ReductSearch, radius: float, draws: Floats) -> list[Ints]:
        if (found := _found.get()) is None or callable(self.measure):
            return search.grow(radius, draws)
        rule = self.measure, self.n_candidates
        key = joblib.hash([search.balls.table(radius), search.usable, rule, draws])
        if self.subsets == "reducts" or key not in found:  # A real contender pays its own time.
            found[key] = search.grow(radius, draws)
        return found[key]

    def _effort(self) -> float:
        return self.n_estimators

    def _memberships(self, X: Floats, leave_out: Ints | None = None) -> Floats:
        """Each member's shares: (members, queries, classes). Equal members are asked once."""
        subsets = (frozenset(self._usable.searchsorted(each).tolist()) for each in self.reducts_)
        members = list(zip(subsets, self.radii_.tolist(), strict=True))
        distinct = {member: at for at, member in enumerate(dict.fromkeys(members))}
        counts, nearest = self._balls.around(X[:, self._usable], list(distinct), leave_out)
        flat = (-1, len(self.classes_))
        shares = self._vote(counts.reshape(flat), nearest.reshape(flat)).reshape(counts.shape)
        return shares[[distinct[member] for member in members]]

    def _majority(self, votes: Floats, membership: Floats) -> Floats:
        """Shares from summed votes and summed memberships, both (..., classes)."""
        flat = (-1, len(self.classes_))
        with np.errstate(divide="ignore"):  # The larger membership stands for the nearer voter.
            remoteness = 1 / membership.reshape(flat)
        return vote(votes.reshape(flat), remoteness, self.class_sizes_).reshape(votes.shape)

    def _helpful_members(self, memberships: Floats, y: Ints) -> list[int]:
        ballots = _ballots(memberships)
        votes, membership = np.zeros((2, *ballots.shape[1:]))
        waiting, order, errors = list(range(len(ballots))), [], []
        is_of_class = np.eye(len(self.classes_))[y]
        while waiting:
            shares = self._majority(votes + ballots[waiting], membership + memberships[waiting])
            # Whole counts a class come first, so that the order of the rows cannot round a tie.
            wrong = (shares.argmax(axis=2) != y) @ is_of_class @ self.class_weights_
            order.append(waiting.pop(wrong.argmin()))
            errors.append(wrong.min())
            votes, membership = votes + ballots[order[-1]], membership + memberships[order[-1]]
        return sorted(order[: len(order) - np.argmin(errors[::-1])])

    def _probabilities(self, X: Floats, settings: Sequence[Setting]) -> Floats:
        memberships = self._memberships(X)
        last = [min(setting["n_estimators"], len(memberships)) - 1 for setting in settings]
        votes = _ballots(memberships).cumsum(axis=0)
        return self._majority(votes[last], memberships.cumsum(axis=0)[last])


def _random_subset(features: Ints, reduct: Ints, draws: Floats) -> Ints:
    """As many features, seeded by the member's own draws so that `n_estimators` has no say."""
    return np.random.default_rng(draws.view(np.uint64)).choice(features, len(reduct), replace=False)


def _ballots(memberships: Floats) -> Floats:
    return np.eye(memberships.shape[2])[memberships.argmax(axis=2)]
