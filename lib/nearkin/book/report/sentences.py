"""Pieces of computed prose."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from nearkin.book.report.text import column_label
from nearkin.study.intervals import Interval
from nearkin.study.stats.paired import clear_sign, mean_gain, paired


def listing(items: Iterable[object]) -> str:
    """Join items as a sentence does.

    Examples
    --------
    >>> from nearkin.book import listing
    >>> listing(["iris", "wine", "seeds"]), listing([])
    ('iris, wine and seeds', 'none')
    """
    *first, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    """Put a count before a noun, in the singular or the regular plural.

    Examples
    --------
    >>> from nearkin.book import counted
    >>> counted(1, "table"), counted(1200, "row"), counted(0, "class")
    ('1 table', '1,200 rows', '0 classes')
    """
    plural = "es" if noun.endswith("s") else "s"
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}{plural}"


def named_tables(names: Sequence[str]) -> str:
    """Name one table, or count several.

    Examples
    --------
    >>> from nearkin.book import named_tables
    >>> named_tables(["wine"]), named_tables(["iris", "wine"])
    ('wine', '2 tables')
    """
    return names[0] if len(names) == 1 else counted(len(names), "table")


def describe_gain(
    scores: pd.DataFrame, first: str, second: str, test_share: float, score: str = "accuracy"
) -> str:
    """Say in two sentences how one method compares with another, overall and on each data set.

    A difference is clear where its corrected 95% interval excludes zero.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import describe_gain
    >>> scores = pd.DataFrame({"method": list("aabb"), "fold": [0, 1] * 2, "dataset": "iris"})
    >>> describe_gain(scores.assign(accuracy=[1, 0.9, 0.9, 0.9]), "a", "b", 1 / 2)
    'a minus b averages +5.0 [-105.0, +115.0] points of accuracy. That is within chance.'
    """
    gains = 100 * paired(scores, first, second, score=score)
    if np.allclose(gains, 0):
        return f"{first} and {second} have the same {column_label(score)} in every fold."
    each = {name: mean_gain(one, test_share) for name, one in gains.groupby("dataset", sort=False)}
    sides = {
        side: [name for name, gain in each.items() if clear_sign(gain) == sign]
        for side, sign in [("ahead", 1), ("behind", -1)]
    }
    clear = ", and ".join(f"{side} on {listing(names)}" for side, names in sides.items() if names)
    if clear:
        by_table = f"Compared fold by fold, {first} is clearly {clear}."
    elif len(each) > 1:
        by_table = "On any one table alone, the difference is within chance."
    else:
        by_table = "That is within chance."
    overall = f"{mean_gain(gains, test_share):+z.1f} points of {column_label(score)}"
    return f"{first} minus {second} averages {overall}. {by_table}"


def standing(gain: Interval) -> str:
    """Put a difference in accuracy into the words that go between two methods' names.

    Examples
    --------
    >>> from nearkin.book import Interval, standing
    >>> standing(Interval(2, 1, 3)), standing(Interval(-1, -3, 1))
    ('is more accurate than', 'is not clearly different from')
    """
    words = {1: "more accurate than", -1: "less accurate than", 0: "not clearly different from"}
    return f"is {words[clear_sign(gain)]}"


def describe_folds(n_folds: int, n_repeats: int) -> str:
    """Name the cross-validation, for a caption.

    Examples
    --------
    >>> from nearkin.book import describe_folds
    >>> describe_folds(5, 3)
    '5-fold cross-validation, repeated 3 times'
    """
    repeated = f", repeated {n_repeats} times" if n_repeats > 1 else ""
    return f"{n_folds}-fold cross-validation{repeated}"
