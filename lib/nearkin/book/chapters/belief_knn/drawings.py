"""The belief chapter's pictures, and the sentences that read them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from sklearn.base import clone
from sklearn.cluster import DBSCAN

from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import add_legend, legend_label, panels, thumbnail
from nearkin.book.report.maps import two_features
from nearkin.book.report.sentences import counted, listing
from nearkin.book.report.styles import series_styles
from nearkin.book.report.text import column_label
from nearkin.definitions.belief import neighbor_masses
from nearkin.definitions.masses import OUTLIER, MassFunction
from nearkin.methods.belief import BKNNClassifier
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLUE, GRAY, ORANGE, RED
from nearkin.study.stats.verdicts import outcomes

_RATES = ["error", "imprecision", "rejection"]
_EDGES = np.linspace(-0.06, 1.06, 41).round(3)  # Of the cells of the explorer's map.


def idea() -> Figure:
    """Draw two classes that overlap, with a query in the overlap."""
    figure, ax = thumbnail()
    random = np.random.default_rng(3)
    for x, color, marker in [(0.35, BLUE, "o"), (0.65, ORANGE, "s")]:
        ax.add_patch(Circle((x, 0.5), 0.33, color=color, alpha=0.25, linewidth=0))
        rows = random.uniform([x - 0.23, 0.27], [x + 0.23, 0.73], (10, 2))
        ax.plot(*rows.T, marker, markersize=3, color=color)
    ax.plot(0.5, 0.5, "P", color=RED, markersize=9)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    return figure


def three_clouds() -> tuple[np.ndarray, np.ndarray]:
    """Draw three overlapping classes in the plane."""
    centers = np.repeat([[0, 0], [3, 0], [1.5, 2.6]], 40, axis=0)
    return np.random.default_rng(0).normal(centers, 0.95), np.repeat(list("abc"), 40)


def regions(model: BKNNClassifier) -> Callable[[np.ndarray], np.ndarray]:
    """Give a function that names a fitted model's decision at each point."""

    def name_decisions(points: np.ndarray) -> np.ndarray:
        sets, codes = np.unique(model.predict_set(points), axis=0, return_inverse=True)
        return np.array([" or ".join(model.classes_[s]) or "rejected" for s in sets])[codes]

    return name_decisions


def by_set_name(masses: MassFunction) -> pd.Series:
    """Label each mass with its set, written with ω0 for the outlier class."""
    names = [sorted("ω0" if each is OUTLIER else each for each in focal) for focal in masses]
    index = pd.Index(["{" + ", ".join(each) + "}" for each in names], name="set")
    return pd.Series(masses.values(), index, name="mass").sort_values(ascending=False)


def zones(accept: float, reject: float) -> Figure:
    """Draw what one neighbor says against its distance."""
    edges = [0, accept, reject, accept + reject]
    ratios = pd.Index(np.linspace(0, edges[-1], 141), name="r")
    said = pd.DataFrame([neighbor_masses(ratio, accept, reject) for ratio in ratios], ratios)
    looks = [("yes", BLUE, "-"), ("unknown", GRAY, ":"), ("no", RED, "--")]
    figure, (ax,) = panels()
    for at, (answer, color, line) in enumerate(looks):
        ax.plot(said[answer], color=color, linestyle=line, label=answer)
        ax.axvspan(*edges[at : at + 2], color=color, alpha=0.07, linewidth=0)
    ax.set_xticks(edges[:3], ["0", f"γ accept = {accept:g}", f"γ reject = {reject:g}"])
    ax.set(xlim=(0, edges[-1]), yticks=[0, 0.5, 1], xlabel="r, in spacings", ylabel="mass")
    figure.data = said
    add_legend(figure)
    return figure


def _percent(sweep: pd.DataFrame, parameter: str) -> pd.DataFrame:
    return 100 * sweep.groupby(parameter)[_RATES].mean().rename_axis("value")


def rates(sweeps: Mapping[str, pd.DataFrame]) -> Figure:
    """Draw the three rates against each parameter."""
    means = {column_label(name): _percent(sweep, name) for name, sweep in sweeps.items()}
    figure, axes = panels(len(means), height=1.5)
    for ax, (symbol, curves) in zip(axes, means.items(), strict=True):
        for rate, style in series_styles(_RATES).items():
            ax.plot(curves[rate], label=rate, **style)
        ax.set_xlabel(symbol)
        ax.grid(axis="y")
        ax.sharey(axes[0])
    figure.supylabel("% of test rows")
    figure.data = pd.concat(means, names=["parameter"])
    add_legend(figure)
    return figure


def read_rates(sweep: pd.DataFrame, parameter: str) -> str:
    """Say how error and imprecision move along a grid, with their turns if they have any."""
    curves, symbol = _percent(sweep, parameter).round(1), column_label(parameter)
    first, last = curves.index[[0, -1]]
    if first == last:
        return ""
    sentences = []
    for rate, curve in curves[["error", "imprecision"]].items():
        extremes = [curve.idxmin(), curve.idxmax()]
        turns = sorted(at for at in extremes if curve[at] not in (curve[first], curve[last]))
        stops = listing(f"{curve[at]}% at {symbol} = {at:g}" for at in [first, *turns, last])
        sentences.append(f"{rate.capitalize()} is {stops}.")
    return " ".join(sentences)


def trade_off(sweeps: Mapping[str, pd.DataFrame], errors: pd.Series) -> Figure:
    """Draw error against imprecision as each parameter moves, under the others' `errors`."""
    means = {column_label(name): _percent(sweep, name) for name, sweep in sweeps.items()}
    figure, axes = panels(len(means), height=2.3, phone_columns=1)
    styles = series_styles(["BK-NN", *errors.index])
    for ax, (symbol, curve) in zip(axes, means.items(), strict=True):
        ax.plot(curve["imprecision"], curve["error"], label="BK-NN", **styles["BK-NN"])
        ax.set_xlabel(f"imprecision in %, as {symbol} varies")
        _label_points(ax, curve)
        for name, error in errors.items():
            look = {"color": styles[name]["color"], "linestyle": "--", "linewidth": 1}
            ax.axhline(100 * error, label=legend_label(name), **look)
        ax.margins(0.15)
        ax.sharey(axes[0])
    figure.supylabel("error, %")
    drawn = pd.concat(means, names=["parameter"]).drop(columns="rejection").reset_index()
    levels = (100 * errors).rename("error").reset_index()
    figure.data = pd.concat([drawn.assign(method="BK-NN"), levels], ignore_index=True)
    add_legend(figure)
    return figure


def _label_points(ax: Axes, curve: pd.DataFrame) -> None:
    """Write each point's value above it. Points that would crowd each other share one label."""
    spots = curve[["imprecision", "error"]]
    spans = np.maximum(np.ptp(spots, axis=0), 1)
    groups = DBSCAN(0.12, min_samples=1).fit_predict(spots / spans)
    for _, near in spots.groupby(groups):
        text = ", ".join(f"{value:g}" for value in near.index)
        spot = near["imprecision"].mean(), near["error"].max()
        backing = {"color": "white", "alpha": 0.8, "pad": 0.5}
        ax.annotate(text, spot, (0, 6), textcoords="offset points", ha="center", bbox=backing)


def read_savings(saved: pd.Series, control: str) -> str:
    """Say how many points of error BK-NN saves on each table, and if one table carries the mean."""
    mean = f"The error of “{control}” minus BK-NN's is {saved.mean():+z.1f} points"
    if len(saved) == 1:
        return f"{mean}."
    signs = outcomes(saved / 100)
    sentence = (
        f"{mean} on average, and {saved.median():+z.1f} on the median table. BK-NN is ahead on "
        f"{counted(int((signs > 0).sum()), 'table')} and behind on {(signs < 0).sum()}."
    )
    if 0 < saved.sum() < 3 * saved.max():
        others = saved.drop(saved.idxmax()).mean()
        sentence += f" Without {saved.idxmax()}, the mean is {others:+z.1f}."
    return sentence


def explorer(tables: Sequence[Table], model: BKNNClassifier, sweep: pd.DataFrame) -> Explorer:
    """Put the rates along η beside a map of the meta-classes."""
    means = 100 * sweep.groupby(["dataset", "eta"], sort=False)[_RATES].mean()
    curves = means.round(2).reset_index().melt(["dataset", "eta"], None, "method", "percent")
    etas = sorted(curves["eta"].unique())
    scenes = [pd.DataFrame(_scene(t, model, etas)).assign(dataset=t.name) for t in tables]
    labels = {"percent": "% of test rows", "picture": "Where BK-NN names several classes"}
    start = {"dataset": "wine", "eta": model.eta}
    return Explorer(start, curves, "eta", "percent", pd.concat(scenes).round(3), labels=labels)


def _scene(table: Table, model: BKNNClassifier, etas: list[float]) -> Iterator[dict[str, Any]]:
    X, labels = two_features(table)
    for (x, y), label in zip(X, labels, strict=True):
        yield {"shape": "point", "x": x, "y": y, "label": label}
    middles = (_EDGES[:-1] + _EDGES[1:]) / 2
    points = np.stack(np.meshgrid(middles, middles), axis=-1).reshape(-1, 2)
    for eta in etas:
        sizes = clone(model).set_params(eta=eta).fit(X, labels).predict_set(points).sum(axis=1)
        sizes = sizes.reshape(len(middles), -1)
        yield from (box | {"eta": eta, "label": "meta-class"} for box in _boxes(sizes > 1))
    yield from _boxes(sizes == 0)  # Rejection does not depend on η.


def _boxes(marked: np.ndarray) -> Iterator[dict[str, Any]]:
    """A box for each run of marked cells in a line of the map."""
    for line, cells in enumerate(marked):
        for is_marked, run in groupby(range(len(cells)), cells.__getitem__):
            if is_marked:
                places = list(run)
                x, x2, y, y2 = _EDGES[[places[0], places[-1] + 1, line, line + 1]]
                yield {"shape": "box", "x": x, "y": y, "x2": x2, "y2": y2}
