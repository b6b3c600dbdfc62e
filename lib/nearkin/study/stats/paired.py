"""From per-fold scores to the differences and means that a chapter reports."""

from collections.abc import Sequence

import pandas as pd

from nearkin.study.intervals import Interval, corrected_interval, mean_interval

ROUNDING = 1e-9  # Equal means differ by less than this when summed in another order.


def rerun_means(scores: pd.DataFrame, n_folds: int, *columns: str) -> pd.DataFrame:
    """Average the folds of each repeat of a cross-validation, as a paper does for its one run.

    Parameters
    ----------
    scores : DataFrame
        Tidy scores with a "fold" column, which counts on through the repeats.
    n_folds : int
        Folds in one run.
    *columns : str
        The columns of scores; "accuracy" if none is named. The others tell settings apart.

    Returns
    -------
    DataFrame
        The same columns, with "rerun" in place of "fold".

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import rerun_means
    >>> rerun_means(pd.DataFrame({"fold": range(4), "accuracy": [1, 0, 1, 1]}), n_folds=2)
       rerun  accuracy
    0      0       0.5
    1      1       1.0
    """
    runs = scores.assign(rerun=scores["fold"] // n_folds).drop(columns="fold")
    keys = [name for name in runs if name not in (columns or ["accuracy"])]
    return runs.groupby(keys, sort=False, dropna=False, as_index=False).mean()


def paired(
    scores: pd.DataFrame,
    first: object,
    second: object,
    *,
    on: Sequence[str] = (),
    score: str = "accuracy",
    by: str = "method",
) -> pd.Series:
    """Subtract one method's score from another's, on each fold or rerun that they share.

    Parameters
    ----------
    scores : DataFrame
        Tidy scores, with a "fold" or a "rerun" column, and usually a "dataset" column.
    first, second
        Two values of the column `by`.
    on : list of str
        The parameters to match. A method without one (NaN there) is matched to all its values.
        Scores are averaged over any other parameter.
    score, by : str
        The columns of scores and of methods.

    Returns
    -------
    Series
        `first` minus `second`, by data set, `on` and fold or rerun. Empty if either is absent.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import paired
    >>> scores = pd.DataFrame({"method": list("aabb"), "fold": [0, 1, 0, 1], "accuracy": 0.5})
    >>> paired(scores, "a", "b").tolist()
    [0.0, 0.0]
    """
    keys = [*scores.filter(["dataset"]), *on, *scores.filter(["fold", "rerun"])]
    sides = []
    for method in (first, second):
        rows = scores[scores[by] == method]
        own = [key for key in keys if rows.empty or rows[key].notna().any()]
        sides.append(rows.groupby(own, sort=False, as_index=False)[score].mean())
    shared = [key for key in keys if all(key in side for side in sides)]
    both = sides[0].merge(sides[1], on=shared, suffixes=("", " of rival"))
    both = both.set_index([key for key in keys if key in both])
    return (both[score] - both[f"{score} of rival"]).rename(score)


def mean_table(
    scores: pd.DataFrame, test_share: float, score: str = "accuracy", by: str = "method"
) -> pd.DataFrame:
    """Tabulate mean scores with their corrected 95% intervals.

    Parameters
    ----------
    scores : DataFrame
        Tidy scores, with "dataset" and "fold" columns.
    test_share : float
        The share of the rows that a fold tests on.
    score, by : str
        The columns of scores and of methods.

    Returns
    -------
    DataFrame
        A row per data set, a column per method, and an `Interval` in each cell.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import mean_table
    >>> scores = pd.DataFrame({"dataset": "iris", "method": "a", "fold": [0, 1], "accuracy": 0.5})
    >>> print(mean_table(scores, 1 / 2).loc["iris", "a"])
    0.500 [0.500, 0.500]
    """
    folds = scores.groupby(["dataset", by, "fold"], sort=False)[score].mean()
    cells = folds.groupby(["dataset", by], sort=False).apply(corrected_interval, test_share)
    # These cannot leave [0, 1].
    if score.endswith(("accuracy", "f1_macro", "auc", "error", "rate", "utility")):
        cells = cells.map(Interval.as_share)
    table = cells.unstack().reindex(index=scores["dataset"].unique(), columns=scores[by].unique())
    return table.rename_axis(index="dataset", columns=None)


def mean_gain(differences: pd.Series, test_share: float) -> Interval:
    """Average what `paired` gives, with a 95% interval.

    On one data set the interval is over its folds, corrected for shared training rows. On several
    it is Student's over the data sets, whose folds have nothing to do with each other.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import mean_gain
    >>> differences = pd.Series([0.1, 0.1], pd.Index([0, 1], name="fold"))
    >>> print(mean_gain(differences, 1 / 2))
    0.100 [0.100, 0.100]
    """
    if "dataset" in differences.index.names:
        by_table = differences.groupby("dataset").mean()
        if len(by_table) > 1:
            return mean_interval(by_table)
    return corrected_interval(differences.groupby("fold").mean(), test_share)


def clear_sign(gain: Interval) -> int:
    """Give 1 if an interval lies above zero, -1 if it lies below, and otherwise 0.

    Examples
    --------
    >>> from nearkin.book import Interval, clear_sign
    >>> clear_sign(Interval(2, 1, 3)), clear_sign(Interval(-1, -3, 1))
    (1, 0)
    """
    return int(gain.low > ROUNDING) - int(gain.high < -ROUNDING)
