"""One color and marker a method, the same in every figure."""

import zlib
from collections.abc import Iterable
from numbers import Real
from typing import Any

import matplotlib as mpl
import numpy as np

from nearkin.study.selection.registry import (
    BLACK,
    BLUE,
    GRAY,
    GREEN,
    INDIGO,
    METHODS,
    OLIVE,
    ORANGE,
    PINK,
    RED,
    SKY,
    TEAL,
    WINE,
)

PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, INDIGO, OLIVE, WINE, TEAL]
MARKERS = "os^Dv<>pPX"

_FIXED = {
    **{name: (method.color, method.marker) for name, method in METHODS.items()},
    **{"1-NN": (GREEN, "o"), "Dudani": (OLIVE, "h"), "Conformal": (BLUE, "d")},
    **{"KNN margin": (BLACK, "o"), "EK-NN margin": (GREEN, "^"), "Tuned NEC": (GRAY, "s")},
}
# For a reader's own methods: strong colors and solid markers, in pairs that no method here has.
_SPARE = [(GREEN, "X"), (BLUE, "X"), (WINE, "P"), (RED, "D"), (INDIGO, "X"), (GREEN, "D")]


def method_style(name: object) -> dict[str, Any]:
    """The color and marker of a method, the same in every figure.

    Examples
    --------
    >>> from nearkin.book import method_style
    >>> method_style("VKNGA")
    {'color': '#0072B2', 'marker': 's'}
    """
    return series_styles([name])[name]


def guests(names: Iterable[Any]) -> list[Any]:
    """Pick out a reader's own methods, if they stand among the book's. Figures stress them."""
    names = list(names)
    unknown = [name for name in names if name not in _FIXED]
    return unknown if len(unknown) < len(names) else []


def series_styles(names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
    """Style the series of one figure. Numbers get a ramp, and other names unused spare colors."""
    names = list(names)
    if all(isinstance(name, Real) for name in names):
        ramp = mpl.colormaps["viridis"](np.linspace(0, 0.85, len(names)))
        return {
            name: {"color": tuple(ramp[at]), "marker": MARKERS[at % len(MARKERS)]}
            for at, name in enumerate(sorted(names))
        }
    styles = {name: _FIXED[name] for name in names if name in _FIXED}
    for name in (name for name in names if name not in styles):
        first = zlib.crc32(str(name).encode()) % len(_SPARE)
        used = list(styles.values())
        styles[name] = min(
            _SPARE[first:] + _SPARE[:first],
            key=lambda spare: (spare in used, spare[0] in dict(used)),
        )
    return {name: {"color": styles[name][0], "marker": styles[name][1]} for name in names}
