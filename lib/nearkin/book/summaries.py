"""From per-fold scores to the differences and means that a chapter reports."""

from collections.abc import Sequence

import pandas as pd

from nearkin.study.intervals import corrected_interval


def paired(
    scores: pd.DataFrame,
    first: object,
    second: object,
    *,
    on: Sequence[str] = (),
    score: str = "accuracy",
    by: str = "method",
) -> pd.Series:
    """Subtract one method's score from another's, on each fold that they share.

    Parameters
    ----------
    scores : DataFrame
        Tidy scores, with a "fold" column and usually a "dataset" column.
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
        `first` minus `second`, indexed by data set, `on` and fold. Empty if either is absent.

    Examples
    --------
    >>> scores = pd.DataFrame({"method": list("aabb"), "fold": [0, 1, 0, 1], "accuracy": 0.5})
    >>> paired(scores, "a", "b").tolist()
    [0.0, 0.0]
    """
    keys = [*(["dataset"] if "dataset" in scores else []), *on, "fold"]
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
        A row a data set, a column a method, and an `Interval` in each cell.

    Examples
    --------
    >>> scores = pd.DataFrame({"dataset": "iris", "method": "a", "fold": [0, 1], "accuracy": 0.5})
    >>> print(mean_table(scores, 1 / 2).loc["iris", "a"])
    0.500 [0.500, 0.500]
    """
    folds = scores.groupby(["dataset", by, "fold"], sort=False)[score].mean()
    cells = folds.groupby(["dataset", by], sort=False).apply(corrected_interval, test_share)
    table = cells.unstack().reindex(index=scores["dataset"].unique(), columns=scores[by].unique())
    return table.rename_axis(index="dataset", columns=None)
