"""The adaptive-radius chapter's claims and drawings."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from nearkin.book.report.claims import Claim
from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import add_legend, panels, thumbnail
from nearkin.book.report.maps import draw_ball, draw_classes, two_features
from nearkin.book.report.sentences import listing
from nearkin.book.report.text import column_label
from nearkin.definitions.adaptive import Radii, adaptive_radii
from nearkin.definitions.neighborhood import ball_radius, nec
from nearkin.definitions.shared import Row, Training, ball, neighbors_of, prepare
from nearkin.study.data.tables import Table
from nearkin.study.selection.registry import BLACK, BLUE, GRAY, ORANGE
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import beats, most, nearly_all, outcomes

Shape = dict[str, Any]  # A row of an explorer's picture.

_BASIS = "reimplementation, with our protocol and substitute data; printed formula"


def headline(runs: pd.DataFrame) -> Claim:
    """Judge the paper's promise against a neighborhood classifier whose ω is tuned."""
    gains = paired(runs, "NNC-AR", "Tuned NEC")
    readings = {
        "Counting every class equally": paired(runs, "NNC-AR", "Tuned NEC", score="f1_macro"),
        "Against every untuned value, pooled": paired(runs, "NNC-AR", "NEC", on=["radius"]),
    }
    text = "A learned radius classifies better than one set by tuning a parameter."
    claim = Claim(text, "After Definition 6", _BASIS, tier="headline", evidence="omega")
    return claim.reruns(
        gains.groupby("rerun").agg(beats),
        "NNC-AR is ahead of tuned NEC on more tables than behind.",
        f"The difference averages {100 * gains.mean():+z.1f} points.",
        {name: other.groupby("rerun").agg(beats) for name, other in readings.items()},
    )


def ball_claims(queries: pd.DataFrame) -> Iterator[Claim]:
    """Judge what the paper says of borrowed balls, from a row for each query of each rerun."""
    filled, section = ~queries["empty"], "Before Definition 7"
    text = "The borrowed ball gives most queries their right label."
    right = (filled & queries["right"]).groupby(queries["rerun"])
    yield Claim(text, section, _BASIS, evidence="cases").reruns(
        right.agg(most),
        "More than half of all queries are labeled rightly without the fallback.",
        f"In the median rerun it does so for {right.mean().median():.1%} of them.",
    )
    text = "All but a few queries find a row in the borrowed ball."
    found = filled.groupby(queries["rerun"])
    yield Claim(text, section, _BASIS, evidence="cases").reruns(
        found.agg(nearly_all),
        "At least four fifths of all queries find one.",
        f"In the median rerun {found.mean().median():.1%} do.",
    )
    text = "The fallback gives a query with an empty ball the label of its nearest kept row."
    overruled = queries.loc[queries["empty"], "overruled"]
    yield Claim(text, "Definition 7", _BASIS, tier="check", evidence="cases").exact(
        not overruled.any(), f"True for {(~overruled).sum():,} of {len(overruled):,} empty balls."
    )


def read_omega(runs: pd.DataFrame) -> str:
    """Say how often NEC's curve is below NNC-AR's line, and where tuning leaves it below."""
    curve = paired(runs, "NNC-AR", "NEC", on=["radius"]).groupby(["dataset", "radius"]).mean()
    tuned = paired(runs, "NNC-AR", "Tuned NEC").groupby("dataset", sort=False).mean()
    leading = tuned.index[outcomes(tuned) > 0]
    where = f"it leads on {listing(leading)}" if len(leading) else "it does not lead"
    if 0 < len(leading) < len(tuned):
        where += f": {len(leading)} of {len(tuned)} tables"
    return (
        f"On average NNC-AR is more accurate than NEC in {(outcomes(curve) > 0).sum()} of these "
        f"{len(curve)} settings. Against tuned NEC {where}."
    )


def read_constant(scores: pd.DataFrame, parameter: str) -> str:
    """Say how far a constant moves the mean accuracy, and which of its values do best and worst."""
    means, symbol = scores.groupby(parameter)["accuracy"].mean(), column_label(parameter)
    values = means.index.map("{:g}".format)
    best, worst = (values[outcomes(means - end) == 0] for end in (means.max(), means.min()))
    if len(best) == len(means):
        return f"Accuracy is the same for each {symbol}." if len(means) > 1 else ""
    return (
        f"The choice of {symbol} moves accuracy by {100 * np.ptp(means):.1f} points. It is highest "
        f"at {listing(best)}, and lowest at {listing(worst)}."
    )


def nec_ball(train: Training, x: Row, radius: float, rule: str) -> tuple[float, str]:
    """Give the radius of NEC's ball around a query, grown if it was empty, and its vote."""
    neighbors = neighbors_of(train, x)
    reach = max(ball_radius(neighbors, radius, rule), neighbors[0].d)
    return reach, nec(train, x, radius, rule).winner


def points(train: Training) -> list[Shape]:
    """The training rows, on two features."""
    rows = zip(train.rows, train.labels, strict=True)
    return [_shape("point", row) | {"label": label} for row, label in rows]


def explorer(tables: Sequence[Table], runs: pd.DataFrame) -> Explorer:
    """Put the sweep of ω beside one query's two balls."""
    omegas = runs["radius"].dropna().unique()
    gains = paired(runs, "NEC", "NNC-AR", on=["radius"]).rename_axis(index={"radius": "omega"})
    means = 100 * gains.groupby(["dataset", "omega"], sort=False).mean()
    curve = means.round(2).reset_index(name="gain")
    curves = pd.concat([curve.assign(method="NEC"), curve.assign(method="NNC-AR", gain=0.0)])
    picture = pd.concat(_scene(table, omegas).assign(dataset=table.name) for table in tables)
    return Explorer(
        {"dataset": "wine", "omega": 0.15, "query": 1},
        curves,
        "omega",
        "gain",
        picture.round({"x": 3, "y": 3, "x2": 3, "y2": 3, "radius": 3}),
        limits=(-10, max(5, np.ceil(curves["gain"].max()))),
        log_x=omegas.min() > 0,
        labels={"omega": "ω", "gain": "points above NNC-AR", "picture": "One query's two balls"},
    )


def _scene(table: Table, omegas: Sequence[float], n_queries: int = 10) -> pd.DataFrame:
    """A table's rows with noise ringed, and queries halfway between pairs of them."""
    X, labels = two_features(table)
    train, _ = prepare(X.tolist(), labels.tolist(), scale=False)
    radii = adaptive_radii(train)
    shapes = points(train) + [_shape("ring", X[i]) for i in train.indices if i not in radii]
    queries = np.random.default_rng(0).choice(X, (n_queries, 2)).mean(axis=1).tolist()
    queries.sort(key=lambda x: -_lender(train, x, radii)[1])  # Start with a lender in plain view.
    for number, x in enumerate(queries, start=1):
        lender, gap = _lender(train, x, radii)
        own = [
            _shape("query", x),
            _shape("line", x) | {"x2": X[lender, 0], "y2": X[lender, 1]},
            _shape("ball", x) | {"radius": max(radii[lender], gap)},
        ]
        for omega in omegas:
            radius, vote = nec_ball(train, x, omega, "relative")
            own.append(_shape("ball", x) | {"radius": radius, "label": vote, "omega": omega})
        shapes += [shape | {"query": number} for shape in own]
    return pd.DataFrame(shapes)


def _shape(kind: str, at: Any) -> Shape:
    return {"shape": kind, "x": at[0], "y": at[1]}


def _lender(train: Training, x: Row, radii: Radii) -> tuple[int, float]:
    """A query's nearest kept row, and its distance."""
    return next((n.i, n.d) for n in neighbors_of(train, x) if n.i in radii)


def idea() -> Figure:
    """Draw rows in balls of their own sizes: small where rows are dense, large where sparse."""
    figure, ax = thumbnail()
    X, y = make_blobs(14, centers=[(0, 0), (2, 1.6)], cluster_std=[0.5, 0.9], random_state=3)
    colors = np.array([BLUE, ORANGE])[y]
    for i, radius in adaptive_radii(prepare(X, y, scale=False)[0]).items():
        draw_ball(ax, X[i], radius, color=colors[i], fill=True, alpha=0.2, linewidth=0)
    ax.scatter(X[:, 0], X[:, 1], s=9, c=colors)
    return figure


def paper_figures() -> Figure:
    """Redraw the paper's Figures 1 to 5, each at a point that shows its case in a real run."""
    X, codes = make_blobs(60, centers=[(0, 0), (2, 0), (1, 1.7)], cluster_std=0.9, random_state=0)
    y = np.array(list("abc"))[codes]
    queries = np.random.RandomState(0).uniform((-0.5, -0.5), (2.5, 2.2), (200, 2))
    train, _ = prepare(X.tolist(), y.tolist(), scale=False)
    radii = adaptive_radii(train)
    figure, axes = panels(6, height=2.3)
    for ax in axes:
        draw_classes(ax, X, y, s=30)
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color=GRAY)
    _frame(axes[0], X.mean(axis=0), 2.7, "The training rows")
    for ax in [axes[0], *axes[3:]]:
        ax.plot(*np.delete(X, list(radii), axis=0).T, "x", color=BLACK, ms=8, label="noise")
    _draw_three_radii(axes[1], train, queries)
    _draw_own_radius(axes[2], train, radii)
    _draw_borrowing(axes[3:], train, radii, queries)
    circles = [
        _shape("ball", circle.center) | {"radius": circle.radius, "panel": at}
        for at, ax in enumerate(axes)
        for circle in ax.findobj(Circle)
    ]
    figure.data = pd.DataFrame(points(train) + circles)
    add_legend(figure)
    return figure


def _draw_three_radii(ax: Axes, train: Training, queries: np.ndarray) -> None:
    trios = [[nec_ball(train, x, w, "relative") for w in (0.02, 0.15, 0.35)] for x in queries]
    at = np.argmax([len({vote for _, vote in trio}) for trio in trios])
    radii, votes = zip(*trios[at], strict=True)
    for radius in radii:
        draw_ball(ax, queries[at], radius)
    ax.plot(*queries[at], "+", color=BLACK, markersize=10, label="query")
    _frame(ax, queries[at], radii[-1], f"1. Votes: {', '.join(votes)}")


def _draw_own_radius(ax: Axes, train: Training, radii: Radii) -> None:
    ks = {i: len(ball(neighbors_of(train.without(i), train.rows[i]), radii[i])) for i in radii}
    row = min(ks, key=lambda i: abs(ks[i] - 4))  # The paper draws K = 4.
    draw_ball(ax, train.rows[row], radii[row])
    _frame(ax, train.rows[row], radii[row], f"2. A row's ball: K = {ks[row]}")


def _draw_borrowing(axes: list[Axes], train: Training, radii: Radii, queries: np.ndarray) -> None:
    lenders, gaps = zip(*(_lender(train, x, radii) for x in queries), strict=True)
    borrowed = np.array([radii[lender] for lender in lenders])
    voters = (cdist(queries, np.take(train.rows, list(radii), axis=0)) <= borrowed[:, None]).sum(1)
    full, empty = abs(voters - 5 - gaps).argmin(), np.minimum(borrowed, gaps - borrowed).argmax()
    cases = [
        (full, borrowed[full], "3. A borrowed radius"),
        (empty, borrowed[empty], "4. An empty ball"),
        (empty, gaps[empty], "5. The fallback"),
    ]
    for ax, (at, radius, title) in zip(axes, cases, strict=True):
        lender = train.rows[lenders[at]]
        draw_ball(ax, lender, borrowed[at], color=GRAY, linestyle="--", label="the lender's ball")
        draw_ball(ax, queries[at], radius)
        ax.plot(*queries[at], "+", color=BLACK, markersize=10, label="query")
        _frame(ax, queries[at], gaps[at] + borrowed[at], title)


def _frame(ax: Axes, center: Any, reach: float, title: str) -> None:
    span = 1.2 * reach * np.array([-1, 1])
    ax.set(xlim=center[0] + span, ylim=center[1] + span, title=title, aspect="equal")
