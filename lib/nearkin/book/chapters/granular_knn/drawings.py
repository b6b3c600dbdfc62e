"""The granular chapter's pictures, and the sentences that read them."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.preprocessing import minmax_scale

from nearkin.book.chapters.granular_knn.slices import GRANULAR
from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import add_legend, panels, thumbnail
from nearkin.book.report.maps import two_features
from nearkin.book.report.sentences import listing
from nearkin.book.report.text import column_label
from nearkin.methods.granular import granular_distances, granular_vectors
from nearkin.study.data.datasets import load_dataset
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLACK, BLUE, GRAY, ORANGE, RED
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import outcomes


def idea() -> Figure:
    """Draw a row's two granules as strips across a cloud of rows."""
    figure, ax = thumbnail()
    rows = np.random.default_rng(1).uniform(size=(28, 2))
    inside = (abs(rows - 0.5) < 0.15).any(axis=1)
    ax.axvspan(0.35, 0.65, color=BLUE, alpha=0.25, linewidth=0)
    ax.axhspan(0.35, 0.65, color=ORANGE, alpha=0.25, linewidth=0)
    ax.plot(*rows[inside].T, "o", color=BLACK, markersize=3)
    ax.plot(*rows[~inside].T, "o", color=GRAY, markersize=3, alpha=0.5)
    ax.plot(0.5, 0.5, "P", color=RED, markersize=9)
    return figure


def granule_pairs(delta: float) -> Figure:
    """Draw two pairs of granules on one feature of Iris: equally far apart, yet not alike."""
    values = minmax_scale(load_dataset("iris")[0].iloc[::3, 2])
    figure, axes = panels(2, height=1.7, phone_columns=1)
    # Rows with one value are stacked, so that each can be counted.
    stack = pd.Series(values).groupby(values).cumcount().to_numpy()
    drawn = []
    for ax, pair in zip(axes, [(0.25, 0.35), (0.55, 0.65)], strict=True):
        x, y = granular_vectors(values[:, None], np.array(pair)[:, None], delta=delta, scale=False)
        for at, (name, center, color) in enumerate(zip("xy", pair, [BLUE, ORANGE], strict=True)):
            ax.axvspan(center - delta, center + delta, color=color, alpha=0.15, linewidth=0)
            ax.errorbar(center, -1.4 - at, xerr=delta, color=color, marker="|", markersize=7)
            end, side = (center + delta, "left") if at else (center - delta, "right")
            ax.text(end, -1.4 - at, f" {name} ± δ ", ha=side, va="center")
        differs = np.isin(range(len(values)), [*(x ^ y).granules[0]])
        ax.plot(values, stack, "o", color=GRAY, markerfacecolor="white", label="training row")
        ax.plot(values[differs], stack[differs], "o", color=BLACK, label="in one granule only")
        ax.set(title=f"x = {pair[0]}, y = {pair[1]}: {differs.sum()} rows differ", yticks=[])
        ax.set_ylim(-3.6, stack.max() + 1)
        ax.spines["left"].set_visible(False)
        drawn.append(pd.DataFrame({"x": pair[0], "y": pair[1], "row": values, "differs": differs}))
    figure.supxlabel("petal length, scaled")
    figure.data = pd.concat(drawn)
    add_legend(figure)
    return figure


def name_rows(granules: Sequence[frozenset[int]]) -> list[str]:
    """Write granules as the paper does, with rows numbered from 1."""
    return ["{" + ", ".join(f"x{row + 1}" for row in sorted(rows)) + "}" for rows in granules]


def read_sweep(scores: pd.DataFrame, parameter: str) -> str:
    """Say how often each granular curve is above KNN's, and where VKNGA's mostly is."""
    wins = {}
    for method in GRANULAR:
        gains = paired(scores, method, "KNN", on=[parameter])
        means = gains.groupby(["dataset", parameter], sort=False).mean()
        wins[method] = pd.Series(outcomes(means) > 0, means.index)
    shares = wins["VKNGA"].groupby("dataset", sort=False).mean()
    leading, symbol = shares.index[shares > 0.5], column_label(parameter)
    sentence = (
        f"Of these {len(wins['VKNGA'])} settings, VKNGA beats KNN in "
        f"{wins['VKNGA'].sum() or 'none'}, and VKNGR beats KNN in {wins['VKNGR'].sum() or 'none'}."
    )
    if len(shares) > 1 and len(leading):
        sentence += f" VKNGA leads for most values of {symbol} on {listing(leading)}."
    return sentence


def gain_spread(gains: Mapping[str, pd.Series], printed: float) -> Figure:
    """Draw each rerun's mean gain as a dot, with a row for each protocol."""
    figure, (ax,) = panels(height=1.5)
    for at, each in enumerate(gains.values()):
        scatter = np.random.default_rng(0).uniform(-0.25, 0.25, len(each))
        ax.plot(each, at + scatter, "o", color=BLUE, alpha=0.5, markeredgewidth=0)
    if not np.isnan(printed):
        ax.axvline(printed, color=RED, label="the paper's printed accuracies")
    ax.axvline(0, color=BLACK, linewidth=0.8)
    ax.set_yticks(range(len(gains)), [name.replace(" ", "\n") for name in gains])
    ax.set(ylim=(len(gains) - 0.5, -0.5), xlabel="points that VKNGA gains over KNN")
    figure.data = pd.DataFrame(gains).assign(printed=printed)
    add_legend(figure)
    return figure


def explorer(tables: Sequence[Table], runs: pd.DataFrame) -> Explorer:
    """Put the whole sweep beside one query's granules and neighbors."""
    setting = ["dataset", "method", "delta", "n_neighbors"]
    curves = runs.groupby(setting, sort=False, dropna=False)["accuracy"].mean().reset_index()
    knn = curves[curves["method"] == "KNN"].set_index(["dataset", "n_neighbors"])["accuracy"]
    level = curves.join(knn.rename("KNN"), on=["dataset", "n_neighbors"])["KNN"]
    curves["gain"] = (100 * (curves.pop("accuracy") - level)).round(2)
    curves = curves.dropna()
    deltas, most = curves["delta"].unique(), curves["n_neighbors"].max()
    picture = pd.concat(_scene(table, deltas, most).assign(dataset=table.name) for table in tables)
    return Explorer(
        {"dataset": "wine", "delta": 0.15, "n_neighbors": 5},
        curves,
        "delta",
        "gain",
        picture.round(3),
        limits=(-10, max(5, np.ceil(curves["gain"].max()))),
        up_to="n_neighbors",
        labels={"gain": "points above KNN", "picture": "One query's granules and neighbors"},
    )


def _scene(table: Table, deltas: Sequence[float], most: int) -> pd.DataFrame:
    """A query in the middle of a table's rows, with its granules and neighbors at each δ."""
    X, labels = two_features(table)
    x, y = query = np.median(X, axis=0)
    shapes = [
        {"shape": "point", "x": a, "y": b, "label": label}
        for (a, b), label in zip(X, labels, strict=True)
    ]
    shapes.append({"shape": "query", "x": x, "y": y})
    for delta in deltas:
        strip = {"shape": "box", "delta": delta}
        shapes.append(strip | {"x": x - delta, "x2": x + delta, "y": 0, "y2": 1})
        shapes.append(strip | {"x": 0, "x2": 1, "y": y - delta, "y2": y + delta})
        distances = granular_distances(X, [query], delta=delta, scale=False)[0].round(9)
        ranks = pd.Series(distances).rank(method="min")  # Tied rows vote together.
        shapes += [
            {"shape": "ring", "x": X[row, 0], "y": X[row, 1], "delta": delta, "n_neighbors": rank}
            for row, rank in ranks[ranks <= most].items()
        ]
    return pd.DataFrame(shapes)
