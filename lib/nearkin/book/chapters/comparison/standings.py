"""The tables and sentences of a comparison of many methods."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid

from nearkin.book.report.figures import Plot, panels, plain_log
from nearkin.book.report.plots import name_rows
from nearkin.book.report.sentences import counted, listing
from nearkin.book.report.styles import series_styles
from nearkin.study.data.datasets import HELD_OUT
from nearkin.study.data.tables import Table
from nearkin.study.selection.contenders import PAPERS
from nearkin.study.selection.nested import Contender
from nearkin.study.selection.registry import GRAY, METHODS
from nearkin.study.stats.paired import clear_sign, paired
from nearkin.study.stats.ranks import (
    Friedman,
    can_reject,
    mean_ranks,
    score_matrix,
    wins_ties_losses,
)
from nearkin.study.stats.verdicts import gain_over_tables

ALPHA = 0.05
_FIT_AUTO = """from nearkin import AutoNeighborsClassifier, read_rows, read_table

X, y = read_table("my-table.csv", target="outcome")
model = AutoNeighborsClassifier().fit(X, y)
predicted = model.predict(read_rows("new-rows.csv", like=X))"""
_FIT_TUNED = """\
from nearkin import SweepSearchCV, read_rows, read_table, standard_contenders, table_encoder
from sklearn.pipeline import make_pipeline

X, y = read_table("my-table.csv", target="outcome")
estimator, grid = standard_contenders()["{method}"]
model = make_pipeline(table_encoder(), SweepSearchCV(estimator, grid)).fit(X, y)
predicted = model.predict(read_rows("new-rows.csv", like=X))"""


def describe_contenders(contenders: Mapping[str, Contender]) -> pd.DataFrame:
    """Tabulate what each contender is, and what it is tuned over."""
    rows = []
    for name, (estimator, grid) in contenders.items():
        parts = [
            "; ".join(f"{key.split('__')[-1]} {', '.join(map(str, part[key]))}" for key in part)
            for part in ParameterGrid(grid).param_grid
        ]
        summary = METHODS[name].summary if name in METHODS else " ".join(repr(estimator).split())
        rows.append((name, summary, " | ".join(parts) or "nothing"))
    return pd.DataFrame(rows, columns=["method", "what it is", "tuned over"])


def gains_over(scores: pd.DataFrame, baseline: str) -> pd.Series:
    """Give each other method's gain in points, with its interval over tables, largest first."""
    others = scores.loc[scores["method"] != baseline, "method"].unique()
    gains = {name: gain_over_tables(paired(scores, name, baseline)).interval for name in others}
    order = sorted(gains, key=lambda name: -gains[name].mean)
    return pd.Series(gains)[order].rename_axis("method")


def read_gains(gains: pd.Series) -> str:
    """Say which methods are clearly above KNN, and which clearly below."""
    signs = gains.map(clear_sign)
    sides = {"above": signs.index[signs > 0], "below": signs.index[signs < 0]}
    clear = [
        f"Clearly {side} KNN: {listing(names)}." for side, names in sides.items() if len(names)
    ]
    return " ".join(clear) or "No method is clearly above or below KNN."


def overall(scores: pd.DataFrame) -> pd.DataFrame:
    """Give each method's mean rank by accuracy, and its mean scores and time, best first."""
    names = ["accuracy", "balanced_accuracy", "f1_macro", "log_loss"]
    means = scores.groupby("method")[names].mean()
    # The median fold, because the first one may include compilation.
    seconds = scores.groupby(["method", "dataset"])["seconds"].median().groupby("method").mean()
    return mean_ranks(score_matrix(scores)).to_frame().join([means, seconds])


def held_out_names(accuracy: pd.DataFrame) -> list[str]:
    """List the tables of a run that took no part in Auto's design."""
    return [name for name in accuracy.index if name in HELD_OUT]


def on_held_out(accuracy: pd.DataFrame) -> pd.DataFrame:
    """Give mean ranks and accuracies on those tables."""
    part = accuracy.loc[held_out_names(accuracy)]
    return mean_ranks(part).to_frame().assign(accuracy=part.mean()) if len(part) else part


def first_place(ranks: pd.Series) -> str:
    """Name the method with the best mean rank, or all that share it."""
    return listing(ranks.index[np.isclose(ranks, ranks.min())])


def read_friedman(test: Friedman) -> str:
    """Say whether the methods differ at all."""
    if np.isnan(test.p):
        return "Friedman's test needs two tables, three methods and some difference among them."
    outcome = "the methods differ" if test.p < ALPHA else "these tables show no difference"
    return f"Friedman's test gives χ² = {test.statistic:.1f} and p = {test.p:.2g}, so {outcome}."


def read_lead(leader: str, p_values: pd.Series, n_tables: int) -> str:
    """Say which of the others Wilcoxon's test tells from a leader, given corrected p-values."""
    if p_values.empty:
        return ""
    if not can_reject(n_tables, len(p_values)):
        return f"On only {counted(n_tables, 'table')}, no rank test could set one method apart."
    close = p_values.index[p_values >= ALPHA]
    if len(close) == len(p_values):
        return f"Rank tests separate {leader} from none of the others."
    if len(close):
        return f"Rank tests separate {leader} from the others, except for {listing(close)}."
    return f"Rank tests separate {leader} from each of the others."


def unbeaten(table: pd.DataFrame) -> list[str]:
    """List the methods that no other beats in both accuracy and time, fastest first."""
    accuracy = table.sort_values("seconds")["accuracy"].round(9)  # So that equal means tie.
    return list(accuracy.index[accuracy > accuracy.cummax().shift(fill_value=-np.inf)])


def plot_accuracy_against_time(table: pd.DataFrame) -> Plot:
    """Give each method of `overall` a row, fastest first. A line joins those worth their time."""
    rows, worthy = table.sort_values("seconds")[["seconds", "accuracy"]], unbeaten(table)
    figure, (time, accuracy) = panels(2, height=0.2 * len(rows))
    for ax, column in [(time, "seconds"), (accuracy, "accuracy")]:
        for at, style in enumerate(series_styles(rows.index).values()):
            ax.plot(rows[column].iloc[at], at, markersize=6.5, **style)
        name_rows(ax, list(rows.index), bold=worthy)
        ax.grid(axis="y")
    time.set_xlabel("seconds, log scale")
    accuracy.set_xlabel("accuracy")
    steps = np.flatnonzero(rows.index.isin(worthy))
    accuracy.plot(rows["accuracy"].iloc[steps], steps, color=GRAY, zorder=1)
    accuracy.margins(x=0.1)
    accuracy.locator_params(axis="x", nbins=3, steps=[1, 2, 5, 10])
    accuracy.tick_params(left=False, labelleft=False)
    time.set_xscale("log")
    plain_log(time.xaxis)
    # Whole powers of ten at both ends, so that the axis always has labels.
    powers = np.log10(rows["seconds"].clip(lower=1e-4))
    time.set_xlim(10 ** np.floor(powers.min() - 0.05), 10 ** np.ceil(powers.max() + 0.05))
    figure.data = rows
    return figure


def for_a_paper(scores: pd.DataFrame, against: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the usual table of a paper, in percent, and the cells that it sets in bold."""
    means = score_matrix(scores)
    spreads = scores.pivot_table("accuracy", "dataset", "method", aggfunc="std", sort=False)
    cells = (100 * means).map("{:.1f} ± ".format) + (100 * spreads).map("{:.1f}".format)
    cells = cells.loc[means.index, means.columns]
    counts = wins_ties_losses(means, against).astype(str)
    cells.loc["won/tied/lost"] = counts.agg("/".join)
    ranks = mean_ranks(means)
    cells.loc["mean rank"] = ranks.map("{:.2f}".format)
    # Whatever prints as the best is the best.
    printed = (100 * means).round(1)
    bold = printed.eq(printed.max(axis=1), axis=0).reindex(cells.index, fill_value=False)
    bold.loc["mean rank"] = ranks.round(2) == ranks.round(2).min()
    return cells, bold


def advice(scores: pd.DataFrame, tables: Sequence[Table]) -> pd.DataFrame:
    """Name the methods with the best mean rank on each kind of table."""
    names = np.array([table.name for table in tables])
    sizes = [np.unique(table.y, return_counts=True)[1] for table in tables]
    rows, features = np.array([table.X.shape for table in tables]).T
    classes = np.array([len(each) for each in sizes])
    skewed = np.array([each.max() >= 3 * each.min() for each in sizes])
    situations = {
        "Any table": (rows > 0, "accuracy"),
        "Up to 400 rows": (rows <= 400, "accuracy"),
        "Over 400 rows": (rows > 400, "accuracy"),
        "Up to 10 features": (features <= 10, "accuracy"),
        "30 features or more": (features >= 30, "accuracy"),
        "Two classes": (classes == 2, "accuracy"),
        "Six classes or more": (classes >= 6, "accuracy"),
        "One class 3 times another's size (by balanced accuracy)": (
            skewed,
            "balanced_accuracy",
        ),
        "You need probabilities (by log loss)": (rows > 0, "log_loss"),
    }
    answers = []
    for situation, (fits, score) in situations.items():
        matrix = score_matrix(scores, score)
        if fits.any() and not matrix.empty:
            matrix = matrix.loc[names[fits]]
            ranks = mean_ranks(-matrix if score == "log_loss" else matrix)
            places = [ranks[:1], ranks[1:2], ranks[ranks.index.isin(PAPERS)][:1]]
            named = ["".join(f"{name} ({rank:.1f})" for name, rank in p.items()) for p in places]
            answers.append((situation, len(matrix), *named))
    return pd.DataFrame(
        answers, columns=["situation", "tables", "first", "second", "of the papers"]
    )


def fitting_code(method: str) -> str:
    """Write the Python that tunes one of the book's methods on a file, and predicts new rows."""
    return _FIT_AUTO if method == "Auto" else _FIT_TUNED.format(method=method)
