"""Ranking methods over many data sets, and testing whether the ranks differ by chance."""

from collections.abc import Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nearkin.study.stats.verdicts import outcomes

_DIGITS = 12  # Equal means must tie, in whatever order their folds were added.


class Friedman(NamedTuple):
    """The outcome of Friedman's test."""

    statistic: float
    p: float


def score_matrix(scores: pd.DataFrame, score: str = "accuracy") -> pd.DataFrame:
    """Average `compare`'s scores over the folds: a row per data set, a column per method.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import score_matrix
    >>> scores = pd.DataFrame({"dataset": "d", "method": ["A", "A"], "accuracy": [0.5, 1.0]})
    >>> score_matrix(scores).to_dict()
    {'A': {'d': 0.75}}
    """
    means = scores.pivot_table(score, index="dataset", columns="method", sort=False)
    return means.round(_DIGITS)


def mean_ranks(matrix: pd.DataFrame) -> pd.Series:
    """Rank the methods on each data set, 1 for the highest score, and average; the best is first.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import mean_ranks
    >>> mean_ranks(pd.DataFrame({"A": [0.7, 0.8], "B": [0.9, 0.8]})).to_dict()
    {'B': 1.25, 'A': 1.75}
    """
    ranks = matrix.rank(axis=1, ascending=False).mean()
    return ranks.sort_values(kind="stable").rename("mean_rank")


def friedman(matrix: pd.DataFrame) -> Friedman:
    """Test whether all methods of a `score_matrix` rank alike, and give `statistic` and `p`.

    Both are NaN without 2 data sets, 3 methods and some difference among them.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import friedman
    >>> friedman(pd.DataFrame([[1, 2, 3]] * 4)).statistic
    8.0
    """
    if len(matrix) < 2 or matrix.shape[1] < 3 or matrix.nunique(axis=1).max() == 1:
        return Friedman(np.nan, np.nan)
    return Friedman(*map(float, stats.friedmanchisquare(*matrix.to_numpy().T)))


def wilcoxon(differences: ArrayLike) -> float:
    """Give the exact two-sided p-value of Wilcoxon's signed-rank test, with any ties and zeros.

    Zeros take the lowest ranks and count for neither side, as in Pratt's rule.

    Examples
    --------
    >>> from nearkin import wilcoxon
    >>> wilcoxon([0.01] * 5 + [0] * 5)
    0.0625
    """
    gaps = np.round(np.asarray(differences, dtype=float), _DIGITS - 2)  # Each mean was rounded.
    ranks = (2 * stats.rankdata(np.abs(gaps))).astype(int)  # Doubled, as tied ranks end in a half.
    # SciPy is exact with ties only by listing all signs, so we count the sums that they can give.
    chances = np.ones(1)
    for rank in ranks[gaps != 0]:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    smaller_sum = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Correct p-values for being tested together, by Holm's method.

    Examples
    --------
    >>> from nearkin import holm
    >>> holm([0.04, 0.01, 0.03]).tolist()
    [0.06, 0.03, 0.06]
    """
    p = np.asarray(p_values, dtype=float)
    order = p.argsort()
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return stepped.clip(max=1)[order.argsort()]


def wilcoxon_holm(
    matrix: pd.DataFrame, pairs: Iterable[tuple[str, str]] | None = None
) -> pd.DataFrame:
    """Test pairs of methods with `wilcoxon`, and correct over those pairs with `holm`.

    Parameters
    ----------
    matrix : DataFrame
        As from `score_matrix`. A data set that lacks one of a pair's scores is left out for it.
    pairs : list of (str, str), optional
        The comparisons to make, chosen before seeing the scores; all pairs by default. The more
        there are, the less can be shown: see `can_reject`.

    Returns
    -------
    DataFrame
        Symmetric, with a row and a column per method, and NaN for a pair that was not tested.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import wilcoxon_holm
    >>> matrix = pd.DataFrame({"A": [2, 4, 6, 8, 10, 12], "B": [1, 2, 3, 4, 5, 6], "C": 0})
    >>> float(wilcoxon_holm(matrix, [("A", "B")]).loc["A", "B"])
    0.03125
    """
    names = matrix.columns
    asked = combinations(names, 2) if pairs is None else pairs
    tested = sorted({tuple(sorted(map(names.get_loc, pair))) for pair in asked if len({*pair}) > 1})
    gaps = (matrix.iloc[:, a] - matrix.iloc[:, b] for a, b in tested)
    table = np.where(np.eye(len(names)), 1.0, np.nan)
    for (a, b), p in zip(tested, holm([wilcoxon(gap.dropna()) for gap in gaps]), strict=True):
        table[a, b] = table[b, a] = p
    return pd.DataFrame(table, names, names)


def can_reject(n_datasets: int, n_pairs: int, level: float = 0.05) -> bool:
    """Tell whether `wilcoxon_holm` could separate any pair, even one won on every data set.

    Examples
    --------
    >>> from nearkin import can_reject
    >>> can_reject(12, 171), can_reject(12, 18)
    (False, True)
    """
    return n_pairs > 0 and n_pairs * 2 * 0.5**n_datasets < level


def wins_ties_losses(matrix: pd.DataFrame, against: str) -> pd.DataFrame:
    """Count the data sets on which each method beats, ties with and loses to one of them.

    Scores run from 0 to 1, and a gap below 0.0005 (0.05 points) is a tie.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import wins_ties_losses
    >>> matrix = pd.DataFrame({"A": [0.7, 0.8, 0.9], "B": [0.9, 0.8, 1.0]})
    >>> wins_ties_losses(matrix, "A")["B"].to_dict()
    {'wins': 2, 'ties': 1, 'losses': 0}
    """
    counts = {}
    for name in matrix.columns.drop(against):
        signs = outcomes((matrix[name] - matrix[against]).dropna())
        counts[name] = [(signs == sign).sum() for sign in (1, 0, -1)]
    return pd.DataFrame(counts, index=["wins", "ties", "losses"])
