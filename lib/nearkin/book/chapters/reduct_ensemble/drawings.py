"""The reduct chapter's pictures, and the sentences that read them."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nearkin.book.chapters.adaptive_radius import nec_ball, points
from nearkin.book.chapters.reduct_ensemble.claims import ahead, largest_only
from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import thumbnail
from nearkin.book.report.maps import plot_decisions, two_features
from nearkin.book.report.sentences import counted, listing
from nearkin.definitions.shared import prepare
from nearkin.methods.neighborhood import NeighborhoodClassifier
from nearkin.study.data.datasets import load_dataset
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLUE, GRAY, ORANGE


def idea() -> Figure:
    """Draw five members as rows of features, each with its vote at the end."""
    figure, ax = thumbnail()
    subsets = [(0, 2), (1, 2, 4), (0, 3), (2, 4), (1, 3, 4)]
    for member, (subset, vote) in enumerate(zip(subsets, "aabab", strict=True)):
        ax.plot(range(5), [member] * 5, "s", color=GRAY, alpha=0.2, markersize=8, mew=0)
        ax.plot(subset, [member] * len(subset), "s", color=GRAY, markersize=8, mew=0)
        ax.plot(5.5, member, "o", color=BLUE if vote == "a" else ORANGE, markersize=9)
    ax.set(xlim=(-0.7, 6.2), ylim=(4.7, -0.7))
    return figure


def three_views() -> Figure:
    """Map the decisions of three subsets of two features of Wine, and their vote."""
    X, y = load_dataset("wine")
    X = X.iloc[:, [0, 6]]
    views = {X.columns[0]: [0], X.columns[1]: [1], "both features": [0, 1]}
    members = {
        name: lambda at, view=view: (
            NeighborhoodClassifier(0.1).fit(X.to_numpy()[:, view], y).predict(at[:, view])
        )
        for name, view in views.items()
    }

    def majority(at: np.ndarray) -> np.ndarray:
        first, second, both = (decide(at) for decide in members.values())
        return np.where(first == second, first, both)

    return plot_decisions(members | {"their vote": majority}, X, y)


def read_accuracy(runs: pd.DataFrame) -> str:
    """Say, for one radius rule, where the ensemble leads, and where its lead means nothing."""
    wins = {rival: ahead(runs, "ELNDERR", rival) for rival in ["NDERR", "NEC"]}
    hollow = largest_only(runs)
    settings = counted(len(hollow) // runs["rerun"].nunique(), "setting")
    sentence = (
        f"Under the {runs['radius_rule'].iloc[0]} rule, the median rerun has ELNDERR ahead of "
        f"NDERR in {_typical(wins['NDERR'])} of {settings}, and ahead of NEC in "
        f"{_typical(wins['NEC'])}."
    )
    if _typical(hollow):
        datasets = listing(hollow[hollow].index.unique("dataset"))
        sentence += (
            f" In {counted(_typical(hollow), 'setting')}, on {datasets}, it has learned nothing: "
            "it gives every row the largest class. That accounts for "
            f"{_typical(wins['NDERR'] & hollow)} of its wins over NDERR, and "
            f"{_typical(wins['NEC'] & hollow)} of those over NEC."
        )
    return sentence


def _typical(cases: pd.Series) -> int:
    """The count in the median rerun."""
    return round(cases.groupby("rerun").sum().median())


def explorer(tables: Sequence[Table], runs: pd.DataFrame) -> Explorer:
    """Put the accuracy at every radius beside one query's balls on three subsets."""
    means = runs.groupby(["dataset", "radius_rule", "method", "radius"], sort=False)["accuracy"]
    curves = (100 * means.mean()).round(2).reset_index().rename(columns={"radius": "sigma"})
    settings = list(product(curves["radius_rule"].unique(), curves["sigma"].unique()))
    picture = pd.concat(_scene(table, settings).assign(dataset=table.name) for table in tables)
    return Explorer(
        {"dataset": "wine", "radius_rule": "fixed", "sigma": 0.1},
        curves,
        "sigma",
        "accuracy",
        picture.round(dict.fromkeys(["x", "y", "x2", "y2", "radius"], 3)),
        labels={"sigma": "σ", "accuracy": "accuracy, %", "picture": "One query's three balls"},
    )


def _scene(table: Table, settings: Sequence[tuple[str, float]]) -> pd.DataFrame:
    """A query's ball on two features. On either feature alone, its ball is a strip."""
    X, labels = two_features(table)
    queries = [X.mean(axis=0).tolist()]
    train, ((x, y),) = prepare(X.tolist(), labels.tolist(), queries, scale=False)
    shapes = [*points(train), {"shape": "query", "x": x, "y": y}]
    for rule, sigma in settings:
        width, on_first = nec_ball(train.on([0]), [x], sigma, rule)
        height, on_second = nec_ball(train.on([1]), [y], sigma, rule)
        radius, on_both = nec_ball(train, [x, y], sigma, rule)
        balls = [
            {"shape": "box", "x": x - width, "x2": x + width, "y": 0, "y2": 1, "label": on_first},
            {
                "shape": "box",
                "x": 0,
                "x2": 1,
                "y": y - height,
                "y2": y + height,
                "label": on_second,
            },
            {"shape": "ball", "x": x, "y": y, "radius": radius, "label": on_both},
        ]
        shapes += [ball | {"radius_rule": rule, "sigma": sigma} for ball in balls]
    return pd.DataFrame(shapes)
