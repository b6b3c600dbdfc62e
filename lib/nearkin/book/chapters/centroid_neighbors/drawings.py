"""The centroid chapter's pictures, and the sentences that read them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import add_legend, panels, thumbnail
from nearkin.book.report.maps import two_features
from nearkin.book.report.sentences import listing
from nearkin.methods.centroid_kernels import centroid_chain
from nearkin.search.index import NeighborIndex
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLACK, BLUE, GRAY, RED
from nearkin.study.stats.verdicts import outcomes


def _crowd() -> np.ndarray:
    """Rows around a query at the origin, most of them on its right."""
    random = np.random.default_rng(0)
    X = np.vstack([random.normal([0.6, 0.1], 0.22, (22, 2)), random.uniform(-1.2, 1.2, (22, 2))])
    return X[np.hypot(*X.T) > 0.3]


def _chain(X: np.ndarray, query: Any, k: int) -> np.ndarray:
    return X[centroid_chain(NeighborIndex(X), [query], k).rows[0]]


def _draw_neighbors(ax: Axes, X: np.ndarray, neighbors: np.ndarray) -> None:
    ax.plot(*X.T, ".", color=GRAY, label="row")
    for x, y in neighbors:
        ax.plot([0, x], [0, y], color=BLUE, linewidth=0.7, zorder=0)
    ax.plot(*neighbors.T, "o", ms=5, color=BLUE, label="neighbor")
    ax.plot(0, 0, "P", ms=7, color=RED, label="query")
    ax.set(aspect="equal", xticks=[], yticks=[])


def idea() -> Figure:
    """Draw neighbors that surround their query."""
    figure, ax = thumbnail()
    _draw_neighbors(ax, _crowd(), _chain(_crowd(), [0, 0], 5))
    ax.set(xlim=(-0.9, 0.9), ylim=(-0.9, 0.9))
    return figure


def two_neighborhoods(k: int) -> Figure:
    """Draw the nearest rows and the centroid neighbors of a query at the edge of a crowd."""
    X = _crowd()
    chosen = {
        "Nearest neighbors": X[NeighborIndex(X).nearest([[0, 0]], k).rows],
        "Centroid neighbors": _chain(X, [0, 0], k),
    }
    figure, axes = panels(2, list(chosen), height=2.3)
    drawn = {"rows": X, "query": np.zeros((1, 2))} | chosen
    for ax, (name, neighbors) in zip(axes, chosen.items(), strict=True):
        _draw_neighbors(ax, X, neighbors)
        drawn[f"{name}: centroid"] = centroid = neighbors.mean(axis=0, keepdims=True)
        # Open and larger than the query, on which it may land.
        ax.plot(*centroid.T, "D", ms=11, color=BLACK, mfc="none", mew=1.4, label="their centroid")
        ax.set(xlim=(-0.65, 1), ylim=(-0.85, 0.8))
        ax.spines[:].set(visible=True, color=GRAY)
    layers = {name: pd.DataFrame(points, columns=["x", "y"]) for name, points in drawn.items()}
    figure.data = pd.concat(layers, names=["layer"]).droplevel(1)
    add_legend(figure)
    return figure


def read_leaders(scores: pd.DataFrame) -> str:
    """Say which method is highest on each table, averaged over k."""
    means = scores.pivot_table("accuracy", "dataset", "method", sort=False)
    best = means.apply(lambda row: listing(row.index[outcomes(row - row.max()) == 0]), axis=1)
    parts = [f"to {name} on {listing(won.index)}" for name, won in best.groupby(best, sort=False)]
    return f"Averaged over k, the lead goes {'; '.join(parts)}."


def read_outliers(noisy: pd.DataFrame) -> Iterator[str]:
    """Say what the largest share of each kind of outlier costs, and who leads afterwards."""
    share = noisy["share"].max()
    for kind, part in noisy.groupby("outliers", sort=False):
        means = 100 * part.pivot_table("accuracy", "method", "share", sort=False)
        left = listing(
            f"{name} is at {mean[share]:.1f}% ({mean[share] - mean[0]:+z.1f} points)"
            for name, mean in means.iterrows()
        )
        yield f"With {kind} in {share:.0%} of the rows, {left}."


def explorer(tables: Sequence[Table], scores: pd.DataFrame) -> Explorer:
    """Put accuracy along k beside one query's growing chains."""
    means = scores.groupby(["dataset", "method", "n_neighbors"], sort=False)["accuracy"].mean()
    most = scores["n_neighbors"].max()
    scenes = [pd.DataFrame(_scene(table, most)).assign(dataset=table.name) for table in tables]
    return Explorer(
        {"dataset": "iris", "chains": "one for each class (LWKNCN)", "n_neighbors": 5},
        (100 * means).round(2).reset_index(),
        "n_neighbors",
        "accuracy",
        pd.concat(scenes).round(3),
        up_to="n_neighbors",
        labels={"accuracy": "accuracy, %", "picture": "One query's centroid chains"},
    )


def _scene(table: Table, most: int) -> Iterator[dict[str, Any]]:
    X, labels = two_features(table, n_rows=50)
    for (x, y), label in zip(X, labels, strict=True):
        yield {"shape": "point", "x": x, "y": y, "label": label}
    query = np.mean([X[labels == label].mean(axis=0) for label in np.unique(labels)], axis=0)
    yield {"shape": "query", "x": query[0], "y": query[1]}
    for label in np.unique(labels):
        for shape in _steps(_chain(X[labels == label], query, most)):
            yield shape | {"chains": "one for each class (LWKNCN)", "label": label}
    for shape in _steps(_chain(X, query, most)):
        yield shape | {"chains": "one for all rows (KNCN)"}


def _steps(rows: np.ndarray) -> Iterator[dict[str, Any]]:
    """Each step rings a row, and draws the move that it gives the centroid."""
    x, y = rows[0]
    for step, row in enumerate(rows, start=1):
        x2, y2 = rows[:step].mean(axis=0)
        yield {"shape": "ring", "x": row[0], "y": row[1], "n_neighbors": step}
        yield {"shape": "line", "x": x, "y": y, "x2": x2, "y2": y2, "n_neighbors": step}
        x, y = x2, y2
