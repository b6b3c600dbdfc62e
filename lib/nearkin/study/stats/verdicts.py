"""The rules for a paper's two questions: does it reproduce, and does it hold up?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nearkin.study.intervals import Interval
from nearkin.study.stats.paired import clear_sign

TIE = 0.0005  # A smaller difference of two scores prints as 0.0 points, and is no win.
FEWEST_RERUNS = 5
FEWEST_TABLES = 6  # Five tables all favor one of two equal methods more than one time in twenty.
_SIGN_FLIPS = 40_000


def outcomes(differences: ArrayLike) -> np.ndarray:
    """Give 1 for each win, -1 for each loss and 0 for each tie.

    Scores run from 0 to 1, and a gap below 0.0005 (0.05 points) is a tie.

    Examples
    --------
    >>> from nearkin.book import outcomes
    >>> outcomes([0.01, 0.952009 - 0.952006, -0.01]).tolist()
    [1, 0, -1]
    """
    gaps = np.asarray(differences, dtype=float)
    return (gaps >= TIE).astype(int) - (gaps <= -TIE)


def beats(differences: ArrayLike) -> bool:
    """Test "A beats B" in one run: ahead in more of the settings than behind.

    Examples
    --------
    >>> from nearkin.book import beats
    >>> beats([0.01, 0, 0]), beats([0.2, -0.01])
    (True, False)
    """
    return bool(outcomes(differences).sum() > 0)


def most(holds: ArrayLike) -> bool:
    """Test "most" or "usually" in one run: true in more than half of the cases.

    Examples
    --------
    >>> from nearkin.book import most
    >>> most([True, True, False]), most([True, False])
    (True, False)
    """
    return bool(2 * np.count_nonzero(holds) > np.size(holds))


def nearly_all(holds: ArrayLike) -> bool:
    """Test "nearly all" or "all but a few" in one run: true in at least four fifths of the cases.

    Examples
    --------
    >>> from nearkin.book import nearly_all
    >>> nearly_all([True] * 4 + [False]), nearly_all([True] * 3 + [False])
    (True, False)
    """
    return bool(5 * np.count_nonzero(holds) >= 4 * np.size(holds) > 0)


def rerun_verdict(held: ArrayLike) -> str:
    """Judge a sentence by whether it held in each rerun of the paper's protocol."""
    if nearly_all(held):
        return "reproduced"
    return "not reproduced" if nearly_all(np.logical_not(held)) else "depends on the split"


class Gain(NamedTuple):
    """One method's gain over another on many tables, in points."""

    interval: Interval
    p: float
    median: float
    wins: int
    ties: int
    losses: int
    verdict: str
    largest: str  # The table that supplies over a third of a positive gain, if one does.


def gain_over_tables(differences: pd.Series) -> Gain:
    """Judge whether a gain holds up, with the table as the unit.

    If two methods are equally good, each table's difference could as well have the other sign.
    The interval holds the gains that this sign-flip test does not reject. Unlike Student's, it
    never falls when one table's gain rises. It is unbounded on fewer than six tables.

    Parameters
    ----------
    differences : Series
        Differences of two scores from 0 to 1, as `paired` gives them, or one for each data set.

    Returns
    -------
    Gain
        In points: the mean's 95% `interval`, its `p` and the `median`; `wins`, `ties` and
        `losses`; the `verdict`; and the `largest` table if it supplies over a third of the gain.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import gain_over_tables
    >>> gain = gain_over_tables(pd.Series([0.01, 0.02, 0.03] * 4))
    >>> gain.wins, gain.verdict
    (12, 'better')
    """
    by_table = differences.groupby(level=0).mean()
    points, signs = 100 * by_table, outcomes(by_table)
    interval, p = _sign_flips(points.to_numpy())
    side = clear_sign(interval)
    if side * signs.sum() > 0:
        verdict = "better" if side > 0 else "worse"
    else:
        verdict = "no gain" if interval.high < 1 else "unsettled"
    dominant = len(points) > 3 and 0 < points.sum() < 3 * points.max()
    wins, ties, losses = (int((signs == sign).sum()) for sign in (1, 0, -1))
    largest = str(points.idxmax()) if dominant else ""
    return Gain(interval, p, float(points.median()), wins, ties, losses, verdict, largest)


def _sign_flips(values: np.ndarray) -> tuple[Interval, float]:
    """A flip lowers the sum just when the flipped values' mean is above the tested gain."""
    count = len(values)
    if 2**count <= _SIGN_FLIPS:
        flipped = (np.arange(1, 2**count)[:, None] >> np.arange(count)) & 1
    else:
        flipped = np.random.default_rng(0).integers(2, size=(_SIGN_FLIPS, count))
        flipped = flipped[flipped.any(axis=1)]
    means = flipped @ np.sort(values) / flipped.sum(axis=1)
    ends = np.sort([-np.inf, *means, np.inf])  # Flipping nothing counts against both sides.
    tail = (len(means) + 1) // 40
    against = 1 + min((means <= 0).sum(), (means >= 0).sum())
    interval = Interval(float(values.mean()), float(ends[tail]), float(ends[-1 - tail]))
    return interval, min(1.0, float(2 * against / (len(means) + 1)))
