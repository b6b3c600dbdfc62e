"""Sliders over a sweep. The page holds every result, and explorer.js only picks rows to draw."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from nearkin.book.report.styles import PALETTE, series_styles
from nearkin.book.report.text import column_label
from nearkin.study.selection.registry import BLACK

_SIDE = 270  # Pixels. With its axes, a chart fits a phone.
_PICTURE_AXES = {"x": "one feature", "y": "another feature"}
_CONFIG = {
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 400, "tickCount": 5},
    "legend": {
        "labelFontSize": 12,
        "orient": "bottom",
        "columns": 3,
        "title": None,
        "symbolOpacity": 1,
    },
    "autosize": {"type": "pad", "resize": True},
}


@dataclass(frozen=True, eq=False)
class Explorer:
    """Curves and a picture that follow some controls; `Report.explorer` shows it.

    Parameters
    ----------
    start : dict
        A column for each control, and the value that it starts at, if the data has it. Numbers
        get a slider and text a menu.
    curves : DataFrame
        A row for each "method" and setting. A row with NaN for a control serves all its values.
    x, y : str
        The columns of the curves' axes.
    picture : DataFrame
        A row per shape, with "shape", "x", "y", a "label" for its color and any of the controls.
        A shape is a "point", a "ring" around a point, a "query", a "ball" with a "radius", or a
        "line" or a "box" that reaches "x2" and "y2". The points and queries set the frame.
    limits : (float, float), optional
        The ends of the curves' vertical axis. By default they fit the choices in the menus.
    along : str, optional
        The control that moves along a curve, if that is not `x`.
    up_to : str, optional
        A control, such as k, for which the picture shows the shapes of all values up to its own.
    log_x : bool, default=False
        Whether the curves' horizontal axis is logarithmic.
    digits : int, default=1
        Decimals of the values of `y` that are read out below the charts.
    labels : dict, optional
        Names for controls and axes, by column. "picture" names the picture.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin.book import Explorer
    >>> curves = pd.DataFrame({"method": "KNN", "n_neighbors": [1, 3], "accuracy": [0.9, 0.8]})
    >>> picture = pd.DataFrame({"shape": "point", "x": [0, 1], "y": [0, 1], "label": ["a", "b"]})
    >>> Explorer({"n_neighbors": 3}, curves, "n_neighbors", "accuracy", picture).choices()
    {'n_neighbors': [1, 3]}
    """

    start: Mapping[str, Any]
    curves: pd.DataFrame
    x: str
    y: str
    picture: pd.DataFrame
    limits: tuple[float, float] | None = None
    along: str = ""
    up_to: str = ""
    log_x: bool = False
    digits: int = 1
    labels: Mapping[str, str] = field(default_factory=dict)

    def choices(self) -> dict[str, list[Any]]:
        """List the values of each control."""
        choices = {}
        for name in self.start:
            column = (self.curves if name in self.curves else self.picture)[name].dropna()
            values = column.drop_duplicates()
            choices[name] = (values.sort_values() if is_numeric_dtype(column) else values).tolist()
        return choices

    def html(self) -> str:
        """Give the controls, and the data and Vega-Lite specifications that go with them."""
        choices = self.choices()
        plan = {
            "choices": choices,
            "along": self.along or self.x,
            "upTo": self.up_to,
            "digits": self.digits,
            "y": self.y,
            "unit": self._label(self.y),
            "curves": _rows(self.curves),
            "picture": _rows(self.picture),
            "charts": [self._curves_chart(), self._picture_chart()],
        }
        controls = "".join(self._control(name, values) for name, values in choices.items())
        data = json.dumps(plan, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
        return (
            f'<div class="nk-explorer" hidden><div class="nk-controls">{controls}</div>'
            '<div class="nk-charts"><div></div><div></div></div><p aria-live="polite"></p>'
            f'<script type="application/json">{data}</script></div>'
            '<p class="nk-no-script">This figure is interactive on the built page.</p>'
        )

    def _label(self, column: str) -> str:
        return self.labels.get(column, column_label(column))

    def _control(self, name: str, values: list[Any]) -> str:
        first = values.index(self.start[name]) if self.start[name] in values else 0
        common = f'name="{escape(name)}"{" disabled" if len(values) == 1 else ""}'
        if isinstance(values[0], str):
            options = (
                f'<option value="{at}"{" selected" if at == first else ""}>{escape(value)}</option>'
                for at, value in enumerate(values)
            )
            control = f"<select {common}>{''.join(options)}</select>"
        else:
            ends = f'max="{len(values) - 1}" value="{first}"'
            control = f'<input type="range" {common} {ends}><span></span>'
        return f"<label><b>{escape(self._label(name))}</b>{control}</label>"

    def _curves_chart(self) -> dict[str, Any]:
        styles = series_styles(self.curves["method"].unique())
        names = {"field": "method", "type": "nominal", "sort": list(styles)}
        colors = {"domain": list(styles), "range": [style["color"] for style in styles.values()]}
        heights = {"domain": self.limits, "clamp": True} if self.limits else {"zero": False}
        widths = {"type": "log"} if self.log_x else {"zero": False}
        x = _axis(self.x, widths | {"nice": False}, self._label(self.x))
        y = _axis(self.y, heights, self._label(self.y))
        marks = {"x": x, "y": y, "color": names | {"scale": colors}}
        dashes = {"strokeDash": names | {"scale": {"domain": list(styles)}}}
        return _chart(
            _layer("extent", {"type": "point", "opacity": 0, "aria": False}, {"x": x, "y": y}),
            _layer("curve", {"type": "line", "strokeWidth": 2}, marks | dashes),
            _layer("now", {"type": "circle", "size": 110, "opacity": 1}, marks),
        )

    def _picture_chart(self) -> dict[str, Any]:
        framed = self.picture.loc[self.picture["shape"].isin(["point", "query"]), ["x", "y"]]
        low, high = framed.min(), framed.max()
        half = 0.56 * float((high - low).max())
        where: dict[str, Any] = {}
        for name, middle in ((low + high) / 2).items():
            scale = {"domain": [middle - half, middle + half], "nice": False, "zero": False}
            bare = {"labels": False, "ticks": False, "grid": False}
            where[name] = _axis(name, scale, _PICTURE_AXES[str(name)]) | {"axis": bare}
        scale = {"domain": {"expr": "labels"}, "range": PALETTE}
        color = {"field": "label", "type": "nominal", "scale": scale}
        where["color"] = {"condition": {"test": "isValid(datum.label)"} | color, "value": BLACK}
        ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
        ball = {"size": {"value": {"expr": f"pow(datum.radius * {_SIDE / half}, 2)"}}}
        marks: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
            "box": ({"type": "rect", "opacity": 0.25}, ends),
            "ball": ({"type": "point", "strokeWidth": 1.5, "opacity": 0.8}, ball),
            "line": ({"type": "rule", "strokeWidth": 1.5}, ends),
            "point": ({"type": "circle", "size": 36, "opacity": 0.9}, {}),
            "ring": ({"type": "point", "size": 130, "strokeWidth": 1.5, "opacity": 1}, {}),
            "query": ({"type": "point", "shape": "cross", "filled": True, "size": 130}, {}),
        }
        layers = [
            _layer(shape, mark | {"clip": True}, where | more)
            for shape, (mark, more) in marks.items()
            if shape in set(self.picture["shape"])
        ]
        title = {"text": self.labels.get("picture", ""), "fontWeight": 400, "limit": _SIDE + 40}
        return _chart(*layers) | {"title": title, "params": [{"name": "labels", "value": [""]}]}


def _axis(column: Any, scale: dict[str, Any], title: str) -> dict[str, Any]:
    return {"field": column, "type": "quantitative", "scale": scale, "title": title}


def _layer(name: str, mark: dict[str, Any], encoding: dict[str, Any]) -> dict[str, Any]:
    return {"name": f"{name}_layer", "data": {"name": name}, "mark": mark, "encoding": encoding}


def _chart(*layers: dict[str, Any]) -> dict[str, Any]:
    return {"width": _SIDE, "height": _SIDE, "layer": layers, "config": _CONFIG}


def _rows(frame: pd.DataFrame) -> dict[str, Any]:
    return frame.astype(object).where(frame.notna(), None).to_dict("split", index=False)
