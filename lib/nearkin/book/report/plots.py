"""Plots of tidy scores, with a panel for each data set."""

import math
from collections.abc import Collection, Sequence
from dataclasses import asdict
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator
from pandas.api.types import is_numeric_dtype

from nearkin.book.report.figures import (
    STYLE,
    Plot,
    add_legend,
    legend_label,
    panels,
    plain_log,
    short_label,
)
from nearkin.book.report.styles import guests, series_styles
from nearkin.book.report.text import column_label
from nearkin.study.selection.registry import BLACK, BLUE, METHODS

_DASHES = ["-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1))]  # So that no curve hides another.
_PLACES = {name: at for at, name in enumerate(METHODS)}  # A method keeps its dashes in any company.


@mpl.rc_context(STYLE)
def plot_curves(
    scores: pd.DataFrame,
    x: str,
    y: str = "accuracy",
    by: str | None = "method",
    panel: str | None = "dataset",
    *,
    baseline: pd.DataFrame | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    log_x: bool = False,
    band: bool = True,
    window: float | None = None,
    same_scale: bool = False,
) -> Plot:
    """Plot a mean score against a parameter, in a band of one standard deviation over the folds.

    Parameters
    ----------
    scores : DataFrame
        Tidy scores, as from `sweep`. They are averaged over the columns not named here.
    x, y : str
        The columns of the parameter and the score. A method whose `x` is NaN is a level line.
    by, panel : str, optional
        The columns that give a curve, and a panel, for each of their values, if present.
    baseline : DataFrame, optional
        The scores of KNN, to draw beside the others.
    xlabel, ylabel : str, optional
        Axis labels, in place of the columns' names.
    log_x : bool, default=False
        Whether the parameter's axis is logarithmic.
    band : bool, default=True
        Whether to draw the bands, over the column "fold" or "rerun".
    window : float, optional
        Show only this much below each panel's best mean, so that a collapse flattens nothing.
    same_scale : bool, default=False
        Whether the panels share their vertical axis.

    Returns
    -------
    Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import plot_curves
    >>> scores = pd.DataFrame({"delta": [0.1, 0.1, 0.2, 0.2], "fold": [0, 1] * 2, "accuracy": 0.9})
    >>> plot_curves(scores, x="delta").get_supxlabel()
    'δ'
    """
    by = by or "method"
    if baseline is not None:
        scores = pd.concat([baseline.assign(**{by: "KNN"}), scores], ignore_index=True)
    keys = [*scores.filter([panel, by]), x]
    runs = scores.groupby([*keys, *scores.filter(["fold", "rerun"])], sort=False, dropna=False)
    curves = runs[y].mean().groupby(keys, sort=False, dropna=False).agg(["mean", "std"])
    curves = curves.set_axis([y, "sd"], axis=1).reset_index()
    if not (band and curves["sd"].notna().any()):
        curves = curves.drop(columns="sd")
    figure, parts = _facets(curves, panel)
    styles = _styles(curves, by)
    for at, name in enumerate(styles):
        dashes = _DASHES[_PLACES.get(name, at) % len(_DASHES)]
        styles[name] |= {"label": _series_label(by, name), "linestyle": dashes}
    for name in guests(styles):
        styles[name] |= {"linewidth": 2.4, "markersize": 6.5, "zorder": 3}
    for ax, part in parts:
        for name, rows in _groups(part, by):
            _draw_curve(ax, rows.sort_values(x), x, y, styles[name])
        if same_scale:
            ax.sharey(figure.panels[0])
        if is_numeric_dtype(part[x]):
            ax.sharex(figure.panels[0])
            whole = (curves[x].dropna() % 1 == 0).all()
            ax.xaxis.set_major_locator(MaxNLocator(4, integer=whole, steps=[1, 2, 2.5, 5, 10]))
        if window and part[y].min() < (best := part[y].max()) - window:
            ax.set_ylim(best - window, best + window / 8)
            figure.set_label("Curves are cut off where they fall far below a panel's best.")
        _finish_axes(ax, log_x)
    if "sd" in curves:
        unit = "folds" if "fold" in scores else "reruns"
        note = f"Bands span one standard deviation over the {unit}, each way."
        figure.set_label(f"{note} {figure.get_label()}".strip())
    return _finish(figure, xlabel or column_label(x), ylabel or column_label(y))


@mpl.rc_context(STYLE)
def plot_points(
    frame: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = "method",
    panel: str | None = None,
    *,
    log_x: bool = False,
    height: float = 1.75,
) -> Plot:
    """Plot a marker for each row, in panels `height` inches high. The rest is as in `plot_curves`.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import plot_points
    >>> frame = pd.DataFrame({"method": ["KNN", "SVM"], "seconds": [1, 9], "accuracy": 0.9})
    >>> len(plot_points(frame, "seconds", "accuracy").axes[0].lines)
    2
    """
    figure, parts = _facets(frame[[*frame.filter([panel, by]), x, y]], panel, height)
    styles = _styles(frame, by)
    for ax, part in parts:
        for name, rows in _groups(part, by):
            ax.plot(rows[x], rows[y], ls="", ms=7, label=_series_label(by, name), **styles[name])
        _finish_axes(ax, log_x)
    return _finish(figure, column_label(x), column_label(y))


@mpl.rc_context(STYLE)
def plot_heatmap(
    scores: pd.DataFrame,
    x: str,
    y: str,
    value: str = "accuracy",
    panel: str | None = "dataset",
    *,
    label: str | None = None,
    annotate: bool = False,
) -> Plot:
    """Color the mean of `value` over two parameters, on one scale for all panels.

    `label` names the value. `annotate` writes it in each cell, in place of a color bar.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import plot_heatmap
    >>> scores = pd.DataFrame({"delta": [0.1, 0.2], "n_neighbors": 1, "accuracy": [0.8, 0.9]})
    >>> plot_heatmap(scores, "delta", "n_neighbors").axes[0].images[0].get_array().tolist()
    [[0.8, 0.9]]
    """
    cells = _means(scores, [panel, x, y], value)
    figure, parts = _facets(cells, panel, height=1.75 if panel in scores else 3)
    scale = Normalize(cells[value].min(), cells[value].max())
    for ax, part in parts:
        means = part.pivot(index=y, columns=x, values=value)
        # One hue reads the same way when dark mode inverts its lightness.
        image = ax.imshow(
            means, "Blues", scale, origin="lower", aspect="auto", interpolation="none"
        )
        for axis, names in [(ax.xaxis, means.columns), (ax.yaxis, means.index)]:
            step = math.ceil(len(names) / 4) if is_numeric_dtype(names) and not annotate else 1
            shown = range(step - 1, len(names), step)
            axis.set_ticks(shown, [short_label(names[at], 16) for at in shown], parse_math=False)
        if annotate:
            _write_cells(ax, means.to_numpy(), scale)
    if not annotate:
        bar = figure.colorbar(image, ax=figure.panels, location="top", aspect=40)
        bar.set_label(label or column_label(value))
        bar.locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    return _finish(figure, column_label(x), column_label(y))


@mpl.rc_context(STYLE)
def plot_bars(
    frame: pd.DataFrame,
    y: str,
    value: str,
    by: str | None = None,
    panel: str | None = None,
    *,
    label: str | None = None,
) -> Plot:
    """Plot the mean of `value` as a horizontal bar for each value of `y`, and of `by`.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import plot_bars
    >>> frame = pd.DataFrame({"dataset": ["iris", "wine"], "share": [0.25, 0.5]})
    >>> [float(bar.get_width()) for bar in plot_bars(frame, "dataset", "share").axes[0].patches]
    [0.25, 0.5]
    """
    styles = _styles(frame, by)
    most = max(part[y].nunique() for _, part in _groups(frame, panel))
    bars = _means(frame, [panel, by, y], value)
    figure, parts = _facets(bars, panel, height=0.5 + most * (0.1 + 0.09 * len(styles)))
    thickness = 0.8 / len(styles)
    for ax, part in parts:
        names = part[y].unique()
        for name, rows in _groups(part, by):
            means = rows.set_index(y)[value].reindex(names)
            places = np.arange(len(names)) - 0.4 + thickness * (list(styles).index(name) + 0.5)
            color = styles[name]["color"]
            ax.barh(places, means, thickness, color=color, label=_series_label(by, name))
        name_rows(ax, list(names), width=24 if len(parts) == 1 else 12)
    return _finish(figure, label or column_label(value), "")


@mpl.rc_context(STYLE)
def plot_intervals(
    intervals: pd.Series, label: str, mark: float | None = 0, bold: Collection[str] = ()
) -> Plot:
    """Plot each `Interval` of a Series as a bar around its mean, beside a line at `mark`.

    The names in `bold` are set in bold.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import Interval, plot_intervals
    >>> gains = pd.Series({"SVM": Interval(2, 1, 3), "PNN": Interval(0, -1, 1)})
    >>> plot_intervals(gains, "points above KNN").data["low"].tolist()
    [1, -1]
    """
    frame = pd.DataFrame(map(asdict, intervals), intervals.index)
    figure, ((ax, _),) = _facets(frame.reset_index(), None, height=0.2 * len(frame))
    for at, (name, style) in enumerate(series_styles(frame.index).items()):
        mean, low, high = frame.loc[name]
        ax.plot([low, high], [at, at], color=style["color"], linewidth=2)
        ax.plot(mean, at, markersize=6.5, markeredgewidth=1.5, **style)
    if mark is not None:
        ax.axvline(mark, color=BLACK, linewidth=0.8, zorder=1)
    name_rows(ax, list(frame.index), bold)
    return _finish(figure, label, "")


def name_rows(ax: Axes, names: Sequence[Any], bold: Collection[Any] = (), width: int = 24) -> None:
    """Label the heights 0, 1, 2 and so on with names, from the top down."""
    ax.set_yticks(range(len(names)), [short_label(name, width) for name in names], parse_math=False)
    for name, label in zip(names, ax.get_yticklabels(), strict=True):
        label.set_fontweight("bold" if name in bold else "normal")
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.grid(axis="x")


def _write_cells(ax: Axes, cells: np.ndarray, scale: Normalize) -> None:
    for (row, column), cell in np.ndenumerate(cells):
        text = f"{cell:.0f}" if cell % 1 == 0 else f"{cell:.2f}"
        color = "white" if scale(cell) > 0.6 else "black"
        ax.text(column, row, text, color=color, ha="center", va="center")


def _draw_curve(ax: Axes, rows: pd.DataFrame, x: str, y: str, style: dict[str, Any]) -> None:
    band = {"color": style["color"], "alpha": 0.1, "linewidth": 0}
    mean, spread = rows[y], rows.get("sd", 0)
    if rows[x].isna().all():
        ax.axhline(mean.item(), **style).set_marker("")
        ax.axhspan((mean - spread).item(), (mean + spread).item(), **band)
    else:
        step = 1 if len(mean) <= 10 else 1 + len(mean) // 8
        ax.plot(rows[x], mean, markevery=(len(ax.lines) % step, step), **style)
        ax.fill_between(rows[x], mean - spread, mean + spread, **band)


def _means(frame: pd.DataFrame, keys: list[str | None], value: str) -> pd.DataFrame:
    present = [key for key in dict.fromkeys(keys) if key in frame]
    return frame.groupby(present, sort=False, as_index=False)[value].mean()


def _groups(frame: pd.DataFrame, column: str | None) -> list[tuple[Any, pd.DataFrame]]:
    return list(frame.groupby(column, sort=False)) if column in frame else [("", frame)]


def _facets(
    frame: pd.DataFrame, panel: str | None, height: float = 1.75
) -> tuple[Plot, list[tuple[Axes, pd.DataFrame]]]:
    """Start a figure with a panel for each part of `frame`, which holds the values to draw."""
    if frame.empty:
        raise ValueError("there are no rows to plot")
    names, parts = zip(*_groups(frame, panel), strict=True)
    figure, axes = panels(len(parts), [_series_label(panel, name) for name in names], height)
    figure.data = frame
    return figure, list(zip(axes, parts, strict=True))


def _styles(frame: pd.DataFrame, by: str | None) -> dict[Any, dict[str, Any]]:
    if by not in frame:
        return {"": {"color": BLUE, "marker": "o"}}
    return series_styles(frame[by].dropna().unique())


def _series_label(column: str | None, name: Any) -> str:
    named = isinstance(name, str) or column is None
    return legend_label(name) if named else f"{column_label(str(column))} = {legend_label(name)}"


def _finish_axes(ax: Axes, log_x: bool) -> None:
    ax.grid(axis="y")
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if log_x:
        ax.set_xscale("log")
        plain_log(ax.xaxis)


def _finish(figure: Plot, xlabel: str, ylabel: str) -> Plot:
    figure.supxlabel(xlabel)
    if ylabel:
        figure.supylabel(ylabel)
    add_legend(figure)
    return figure
