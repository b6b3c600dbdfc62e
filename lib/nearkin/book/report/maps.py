"""Drawings in two dimensions: labeled rows, balls, and a classifier's regions."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle
from numpy.typing import ArrayLike

from nearkin.book.report.figures import STYLE, Plot, add_legend, legend_label, panels
from nearkin.book.report.styles import MARKERS, PALETTE
from nearkin.book.report.text import class_label
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLACK, OLIVE, PINK, RED

_PIXELS = 120  # Along each side of a map.
_MIXED = [PINK, BLACK, RED, OLIVE]  # For regions that are no one class's; a class's is pale.


def two_features(table: Table, n_rows: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """Sample a table for a picture: its two most telling features on [0, 1], and text labels."""
    sample = table.sample(n_rows)
    rows = sample.encoded()
    rows = ((rows - rows.min()) / (rows.max() - rows.min())).fillna(0)
    between_classes = rows.groupby(sample.y).transform("mean").var() / rows.var()
    best = np.argsort(-between_classes.fillna(0).to_numpy(), kind="stable")
    return rows.to_numpy()[:, np.resize(best, 2)], np.array([*map(class_label, sample.y)])


def draw_classes(ax: Axes, X: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Scatter rows of two features, with a color and a marker for each class.

    Examples
    --------
    >>> from nearkin.book import draw_classes, panels
    >>> figure, (ax,) = panels()
    >>> draw_classes(ax, [[0, 0], [1, 1]], ["a", "b"])
    >>> ax.get_legend_handles_labels()[1]
    ['a', 'b']
    """
    rows, labels = np.asarray(X), np.asarray(y)
    for at, name in enumerate(np.unique(labels)):
        own = {"color": PALETTE[at % len(PALETTE)], "marker": MARKERS[at % len(MARKERS)]}
        look: dict[str, Any] = (
            {"s": 22, "edgecolors": "white", "linewidths": 0.4, "zorder": 2} | own | style
        )
        ax.scatter(*rows[labels == name].T, label=legend_label(class_label(name)), **look)


def draw_ball(ax: Axes, center: ArrayLike, radius: float, **style: Any) -> None:
    """Outline a ball, and keep the axes' scales equal so that it is round.

    Examples
    --------
    >>> from nearkin.book import draw_ball, panels
    >>> figure, (ax,) = panels()
    >>> draw_ball(ax, [0, 0], 0.5, linestyle="--")
    >>> ax.patches[0].radius
    0.5
    """
    x, y = np.asarray(center)
    ax.add_patch(Circle((x, y), radius, **{"fill": False, "color": BLACK} | style))
    ax.set_aspect("equal")


@mpl.rc_context(STYLE)
def plot_decisions(models: Mapping[str, Any], X: ArrayLike, y: ArrayLike) -> Plot:
    """Map what each model decides around rows of two features.

    Parameters
    ----------
    models : dict
        A panel's title, and a fitted classifier or a function from points to names of regions.
        A region may be a class, "rejected", or anything else, such as "a or b".
    X : array-like of shape (n_rows, 2)
    y : array-like of shape (n_rows,)

    Returns
    -------
    Figure

    Examples
    --------
    >>> import numpy as np
    >>> from nearkin.book import plot_decisions
    >>> halves = {"left and right": lambda points: np.where(points[:, 0] < 0.5, "a", "b")}
    >>> len(plot_decisions(halves, [[0, 0], [1, 1]], ["a", "b"]).axes)
    1
    """
    rows = np.asarray(X, dtype=float)
    margin = 0.2 * np.ptp(rows, axis=0)
    (left, bottom), (right, top) = rows.min(axis=0) - margin, rows.max(axis=0) + margin
    grid = np.meshgrid(np.linspace(left, right, _PIXELS), np.linspace(bottom, top, _PIXELS))
    points = np.stack(grid, axis=-1).reshape(-1, 2)
    maps = [np.asarray(getattr(m, "predict", m)(points)).astype(str) for m in models.values()]

    classes = np.unique(np.asarray(y)).astype(str).tolist()
    others = sorted({*np.concatenate(maps).tolist()} - {*classes})
    colors = {name: _tint(color, 0.25) for name, color in zip(classes, cycle(PALETTE))}
    colors.setdefault("rejected", _tint(BLACK, 0.2))
    mixed = [name for name in others if name not in colors]
    colors |= {name: _tint(color, 0.85) for name, color in zip(mixed, cycle(_MIXED))}

    figure, axes = panels(len(maps), list(models), height=2.6)
    for ax, regions in zip(axes, maps, strict=True):
        names, codes = np.unique(regions, return_inverse=True)
        image = np.array([colors[name] for name in names])[codes].reshape(_PIXELS, _PIXELS, 3)
        ax.imshow(image, origin="lower", extent=(left, right, bottom, top), aspect="auto")
        draw_classes(ax, rows, y, s=14)
    drawn = {"training rows": (rows, y)}
    for title, regions in zip(models, maps, strict=True):
        drawn[title] = (points, regions)
    figure.data = pd.concat(
        pd.DataFrame(at, columns=["x", "y"]).assign(layer=layer, label=np.asarray(labels))
        for layer, (at, labels) in drawn.items()
    )
    for name in others:
        axes[0].fill([], [], color=colors[name], label=legend_label(name))
    across, up = getattr(X, "columns", ["feature 1", "feature 2"])
    figure.supxlabel(str(across))
    figure.supylabel(str(up))
    add_legend(figure)
    return figure


def _tint(color: str, strength: float) -> np.ndarray:
    return 1 - strength * (1 - np.array(to_rgb(color)))
