"""The tables, figures and sentences that describe a comparison on one table."""

from collections.abc import Mapping

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nearkin.book.report.figures import STYLE
from nearkin.book.report.plots import plot_heatmap
from nearkin.book.report.sentences import listing
from nearkin.book.report.text import column_label
from nearkin.study.prediction import FEWEST, UNEVEN, Goal, class_weights_of, is_uneven
from nearkin.study.selection.comparison import Comparison
from nearkin.study.selection.nested import Contender
from nearkin.study.selection.registry import METHODS
from nearkin.study.selection.sweep import grid_settings
from nearkin.study.stats.paired import clear_sign, mean_gain, mean_table, paired
from nearkin.study.stats.verdicts import outcomes

CURVES = {
    "n_neighbors": ("k", "the number of neighbors"),
    "delta": ("δ", "the distance on one feature within which rows count as near"),
    "radius": ("the radius", "the distance within which rows vote"),
}
_FAMILIES = {
    "votes and beliefs": ["KNN", "EK-NN", "BK-NN"],
    "distances by ranks": ["VKNGA", "VKNGR", "Rank KNN"],
    "surrounding rows": ["KNCN", "LWKNCN", "LMKNCN"],
    "class by class": ["LMKNN", "PNN"],
}
_MEANINGS = {
    "accuracy": "the share of the rows that get the right class",
    "balanced_accuracy": "the share of a class's rows that are found, averaged over the classes",
    "f1_macro": "the harmonic mean of a class's precision and recall, averaged over the classes",
    "roc_auc": "the chance that a row of a class is ranked above a row of another",
}


def describe_goal(goal: Goal, y: np.ndarray, contenders: Mapping[str, Contender]) -> list[str]:
    """Say what the methods are judged by, and which of them weight the classes."""
    rule = f"the largest has more than {UNEVEN} times the rows of the smallest"
    uneven = f"The classes are far from even: {rule}. " if is_uneven(y) else ""
    judged = f"Methods are tuned and ranked by {column_label(goal.scoring)}"
    paragraphs = [f"{uneven}{judged}: {_MEANINGS[goal.scoring]}."]
    if goal.class_weight:
        unable = [name for name, each in contenders.items() if not class_weights_of(each.estimator)]
        but = f" {listing(unable)} cannot be weighted." if unable else ""
        paragraphs.append(f"Each class is given the same total weight in training.{but}")
    elif uneven:
        why = "" if is_uneven(y, FEWEST) else f"The rare classes have fewer than {FEWEST} rows. "
        paragraphs.append(f"{why}Classes are not weighted, so a method may ignore a rare one.")
    return paragraphs


def what_it_is(name: str, contender: Contender) -> str:
    """Say in a sentence what a contender is."""
    if name in METHODS:
        return METHODS[name].summary
    return f"Your own {type(contender.estimator).__name__}."


def describe_contenders(contenders: Mapping[str, Contender]) -> pd.DataFrame:
    """Tabulate what each contender is, and how many settings it is tuned over."""
    rows = [
        (name, what_it_is(name, contender), len(grid_settings(contender.grid)))
        for name, contender in contenders.items()
    ]
    return pd.DataFrame(rows, columns=["method", "what it is", "settings"])


def leaderboard(scores: pd.DataFrame, scoring: str, test_share: float) -> pd.DataFrame:
    """Give each method's scores with their intervals, and its time, best first."""
    names = dict.fromkeys([scoring, "accuracy", "balanced_accuracy", "f1_macro"])
    board = pd.DataFrame({name: mean_table(scores, test_share, name).iloc[0] for name in names})
    board["seconds"] = scores.groupby("method")["seconds"].median()
    # Rounded, so that a tie goes to the earlier method, whatever the order of a sum.
    means = board[scoring].map(lambda interval: round(interval.mean, 9))
    return board.loc[means.sort_values(ascending=False, kind="stable").index].rename_axis("method")


def describe_lead(scores: pd.DataFrame, winner: str, scoring: str, test_share: float) -> str:
    """Count the methods whose paired difference from the winner has an interval above zero."""
    others = [name for name in scores["method"].unique() if name != winner]
    gains = {name: paired(scores, winner, name, score=scoring) for name in others}
    behind = [name for name in others if clear_sign(mean_gain(gains[name], test_share)) > 0]
    if not others:
        return ""
    if len(others) == 1:
        return f"It is {'clearly' if behind else 'not clearly'} ahead of {others[0]}."
    if not behind:
        return f"It is not clearly ahead of any of the {len(others)} other methods."
    close = [name for name in others if name not in behind]
    but = f", but not of {listing(close)}" if 0 < len(close) <= 3 else ""
    return f"It is clearly ahead of {len(behind)} of the {len(others)} other methods{but}."


def describe_tie(board: pd.DataFrame, scoring: str) -> str:
    """Name the methods of a `leaderboard` that are level with its first."""
    means = board[scoring].map(lambda interval: interval.mean)
    level = means.index[outcomes(means - means.iloc[0]) == 0][1:]
    verb = "tie" if len(level) > 1 else "ties"
    return f"{listing(level)} {verb} with it." if len(level) else ""


def describe_spans(curves: pd.DataFrame, parameter: str, scoring: str) -> str:
    """Name the methods whose score a parameter of `CURVES` moves most."""
    means = curves.groupby(["method", parameter])[scoring].mean().groupby("method")
    spans, symbol = means.max() - means.min(), CURVES[parameter][0]
    if not outcomes(spans).any():
        return f"The choice of {symbol} makes no difference here."
    most = spans.index[outcomes(spans - spans.max()) == 0]
    return (
        f"The choice of {symbol} matters most to {listing(most)}, whose best and worst settings "
        f"are {100 * spans.max():.1f} points apart."
    )


def baseline(y: np.ndarray, scoring: str) -> float:
    """Give the score of always naming the largest class."""
    sizes = np.unique(y, return_counts=True)[1]
    share = sizes.max() / len(y)
    return {
        "accuracy": share,
        "balanced_accuracy": 1 / len(sizes),
        "f1_macro": 2 * share / (1 + share) / len(sizes),
        "roc_auc": 0.5,
    }[scoring]


def with_curves(contenders: Mapping[str, Contender]) -> list[str]:
    """Name the contenders that are tuned over a parameter of `CURVES`, scikit-learn's aside."""
    return [
        name
        for name, (_, grid) in contenders.items()
        if any(key.split("__")[-1] in CURVES for setting in grid_settings(grid) for key in setting)
        and not (name in METHODS and METHODS[name].role == "rival")
    ]


def profile(comparison: Comparison, parameter: str, scoring: str, level: list[str]) -> pd.DataFrame:
    """Follow each method's sweep along one parameter, with the others at their best values.

    A method in `level` that is not tuned over the parameter gives its nested scores instead.
    """
    curves = {}
    for name, rows in comparison.sweeps.groupby("method", sort=False):
        rows = rows.dropna(axis=1, how="all").rename(columns=lambda key: key.split("__")[-1])
        if parameter in rows:
            best = rows[rows["setting"] == rows.groupby("setting")[scoring].mean().idxmax()].iloc[0]
            others = rows.columns.difference([parameter, "fold", "setting", scoring])
            curves[name] = rows[rows[others].astype(str).eq(best[others].astype(str)).all(axis=1)]
    if not curves:
        return pd.DataFrame()
    flat = comparison.scores[comparison.scores["method"].isin(set(level) - set(curves))]
    family = {name: title for title, names in _FAMILIES.items() for name in names}
    stacked = pd.concat([*curves.values(), flat], ignore_index=True)
    return stacked.assign(family=stacked["method"].map(family).fillna("your estimators"))


def confusions(predictions: pd.DataFrame, method: str) -> pd.DataFrame:
    """Count a method's test rows by true class (rows) and predicted class (columns)."""
    rows = predictions[predictions["method"] == method]
    classes = np.unique(rows["label"])
    counts = pd.crosstab(rows["label"], rows["predicted"])
    counts = counts.reindex(index=classes, columns=classes, fill_value=0)
    return counts.rename_axis(index="true class", columns="predicted class")


@mpl.rc_context(STYLE)
def plot_confusions(counts: pd.DataFrame) -> Figure:
    """Draw a confusion matrix, with its counts while they fit."""
    tidy = counts.stack().rename("rows").reset_index()
    figure = plot_heatmap(tidy, "predicted class", "true class", "rows", annotate=len(counts) <= 12)
    figure.axes[0].invert_yaxis()
    if sum(len(str(name)) + 2 for name in counts.columns) > 45:
        figure.axes[0].tick_params(axis="x", rotation=90)
    return figure


def describe_mistakes(counts: pd.DataFrame) -> str:
    """Name the most common mistake."""
    mistakes = counts.mask(np.eye(len(counts), dtype=bool), 0).stack()
    if not mistakes.any():
        return "No test row is misclassified."
    true, predicted = mistakes.idxmax()
    mistake = f"to predict “{predicted}” for a row of class “{true}”"
    if (total := mistakes.sum()) == 1:
        return f"Its one mistake is {mistake}."
    return f"It makes {total:,} mistakes. The most common ({mistakes.max():,}) is {mistake}."


def describe_rare(counts: pd.DataFrame) -> str:
    """Name the classes that are never found, or else say how the smallest fares, if it is rare."""
    found, sizes = pd.Series(np.diag(counts), counts.index), counts.sum(axis=1)
    if missed := [f"“{label}”" for label in found.index[found == 0]]:
        named = missed if len(missed) <= 6 else [*missed[:5], f"{len(missed) - 5} more"]
        return f"It never finds the {'classes' if missed[1:] else 'class'} {listing(named)}."
    if not is_uneven(sizes.index.repeat(sizes)):
        return ""
    rare = sizes.idxmin()
    return (
        f"It finds {found[rare] / sizes[rare]:.0%} of the smallest class, “{rare}”, and is right "
        f"{found[rare] / counts[rare].sum():.0%} of the times that it names it."
    )


def doubtful_rows(sets: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """List the rows whose set has no class, then those with several. A column is a class."""
    sizes = sets.sum(axis=1).sort_index()
    rows = [*sizes.index[sizes == 0], *sizes.index[sizes > 1]]
    answers = [
        " or ".join(map(str, sets.columns[chosen])) for chosen in sets.loc[rows].to_numpy(bool)
    ]
    frame = {"row": rows, "label": labels.loc[rows].to_numpy()}
    return pd.DataFrame(frame | {"BK-NN's answer": [answer or "rejected" for answer in answers]})
