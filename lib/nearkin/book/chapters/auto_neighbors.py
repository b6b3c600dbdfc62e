"""The pictures, tables and sentences of the chapter on AutoNeighborsClassifier."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nearkin.auto.columns import Columns
from nearkin.auto.members import VIEWS
from nearkin.auto.network import Network
from nearkin.auto.views import StretchedView
from nearkin.book.report.figures import STYLE, add_legend, panels
from nearkin.book.report.maps import draw_classes
from nearkin.book.report.plots import name_rows
from nearkin.book.report.sentences import counted, listing
from nearkin.book.report.styles import method_style
from nearkin.book.report.text import column_label
from nearkin.study.bundle import ROOT
from nearkin.study.intervals import mean_interval
from nearkin.study.stats.paired import clear_sign
from nearkin.study.stats.ranks import mean_ranks, score_matrix

_MEASURED = ROOT / "chapters" / "reference" / "measured"
_SIGNS = {"accuracy": 1, "roc_auc": 1, "log_loss": -1}  # So that higher is better.
_RANKS = [f"rank by {column_label(score)}" for score in _SIGNS]


@mpl.rc_context(STYLE)
def plot_views(seed: int) -> Figure:
    """Draw three classes that lie side by side along a diagonal, as each view sees them."""
    rng, y = np.random.default_rng(seed), np.arange(450) % 3
    along, across = rng.normal(size=len(y)), 0.1 * rng.normal(size=len(y)) + 0.4 * y
    X = np.column_stack([np.exp(0.4 * (along + across)), along - across])
    rows = Columns(X, np.zeros(2, bool), scale=True)(X)
    known, new = rows.take(slice(300)), rows.take(slice(300, None))
    networks = [Network(known, y[:300], new, y[300:], 3, seed)]
    figure, axes = panels(len(VIEWS), titles=[*VIEWS])
    drawn, labels = [], np.array(["A", "B", "C"])[y[300:]]
    for ax, (name, view) in zip(axes, VIEWS.items(), strict=True):
        fitted = view(known, y[:300], networks)
        points = fitted(new)
        if isinstance(fitted, StretchedView):  # It puts its longest axis first.
            points = points[:, np.argsort([*fitted.axes])]
        if name == "learned":  # Its three axes sum to 0, so the points lie in a plane.
            points = points @ (np.array([[-1, 1], [0, -2], [1, 1]]) / np.sqrt([2, 6]))
        draw_classes(ax, points, labels, s=13)
        ax.set_aspect("equal", adjustable="datalim")
        ax.set(xticks=[], yticks=[])
        drawn.append(pd.DataFrame(points, columns=["x", "y"]).assign(view=name, label=labels))
    add_legend(figure)
    figure.data = pd.concat(drawn)
    return figure


def describe_members(members: pd.DataFrame) -> pd.DataFrame:
    """Show Auto's `members_` with no k for a soft vote, which takes near and far rows alike."""
    return members.assign(k=members["k"].astype(object).mask(members["view"] == "learned", "all"))


def recorded(*contests: str) -> pd.DataFrame:
    """Read what benchmarks/accuracy.py recorded of some of its contests."""
    record = pd.read_csv(_MEASURED / "accuracy.csv")
    return record[record["contest"].isin(contests)].drop(columns="contest")


def describe_record(record: pd.DataFrame) -> str:
    """Say how many tables of each size the record has, and where it was made."""
    tables = record.drop_duplicates("dataset")
    sizes = [
        f"{len(part)} {size} tables of {part['rows'].min():,} to {part['rows'].max():,} rows, "
        f"{part['held_out'].sum()} of them put aside"
        for size, part in tables.groupby("size", sort=False)
    ]
    setting = (_MEASURED / "accuracy.txt").read_text(encoding="utf-8").strip()
    return f"The record has {'; and '.join(sizes)}. It was made on {setting}."


def standings(record: pd.DataFrame) -> pd.DataFrame:
    """For each size of table, give the methods' mean ranks and mean scores."""
    parts = {}
    for size, part in record.groupby("size", sort=False):
        ranks = [mean_ranks(sign * score_matrix(part, score)) for score, sign in _SIGNS.items()]
        means = part.groupby("method")[["accuracy", "log_loss", "seconds"]].mean()
        means["accuracy"] *= 100
        table = pd.concat(ranks, axis=1, keys=_RANKS).join(means)
        parts[size] = table.rename(columns={"accuracy": "accuracy, %"})
    return pd.concat(parts, names=["tables", "method"])


def best_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Mark the best mean rank in each column of `standings`, for each size of table."""
    return (table == table.groupby("tables").transform("min")) & table.columns.isin(_RANKS)


def read_standings(table: pd.DataFrame, which: str) -> str:
    """Say for each size of table by which scores Auto ranks first, and who does by the others."""
    sizes_by_result: dict[str, list[str]] = {}
    for size, part in table.groupby("tables", sort=False):
        ranks = part.droplevel("tables")[_RANKS]
        by_leader: dict[str, list[str]] = {}
        for column, rank in ranks.items():
            leaders = listing(sorted(rank.index[rank == rank.min()]))
            by_leader.setdefault(leaders, []).append(str(column).removeprefix("rank by "))
        places = [f"to {leaders} by {listing(scores)}" for leaders, scores in by_leader.items()]
        sizes_by_result.setdefault(", and ".join(places), []).append(f"the {size}")
    return " ".join(
        f"On {listing(sizes)} tables {which}, the best mean rank goes {result}."
        for result, sizes in sizes_by_result.items()
    )


def against_catboost(record: pd.DataFrame) -> pd.DataFrame:
    """For each table, Auto's accuracy minus CatBoost's, and its loss and time over CatBoost's."""
    auto, rival = (record[record["method"] == m].set_index("dataset") for m in ("Auto", "CatBoost"))
    return auto[["size", "held_out"]].assign(
        points=100 * (auto["accuracy"] - rival["accuracy"]),
        log_loss=auto["log_loss"] / rival["log_loss"],
        time=auto["seconds"] / rival["seconds"],
    )


@mpl.rc_context(STYLE)
def plot_against_catboost(gaps: pd.DataFrame) -> Figure:
    """Draw a line of three marks for each table, beside the line of a draw."""
    gaps = gaps.sort_values("points", ascending=False)
    units = {
        "points": "points of\naccuracy",
        "log_loss": "log loss,\nratio",
        "time": "time,\nratio",
    }
    figure, axes = panels(3, height=0.19 * len(gaps), phone_columns=3)
    color = method_style("Auto")["color"]
    for ax, column, draw in zip(axes, units, [0, 1, 1], strict=True):
        for held_out, label, face in [(True, "put aside", color), (False, "development", "none")]:
            at = np.flatnonzero(gaps["held_out"] == held_out)
            ax.plot(gaps[column].iloc[at], at, "o", color=color, mfc=face, ms=5, label=label)
        ax.axvline(draw, color="gray", linewidth=0.8, zorder=1)
        name_rows(ax, list(gaps.index))
        ax.tick_params(left=False, labelleft=ax is axes[0])
        ax.set_xlabel(units[column])
        ax.margins(x=0.1)
        ax.grid(axis="y")
    add_legend(figure)
    figure.data = gaps
    return figure


def read_gaps(gaps: pd.DataFrame) -> list[str]:
    """Say for each size of table where CatBoost stays ahead, and how the times compare."""
    return [_read_gap(str(size), part) for size, part in gaps.groupby("size", sort=False)]


def _read_gap(size: str, gaps: pd.DataFrame) -> str:
    aside = gaps.loc[gaps["held_out"], "points"]
    gain = mean_interval(aside)
    return (
        f"On the {len(aside)} {size} tables put aside, Auto minus CatBoost averages {gain:+z.1f} "
        f"points of accuracy{'' if clear_sign(gain) else ', which is within chance'}. With the "
        f"development tables, {len(gaps)} in all, it is {mean_interval(gaps['points']):+z.1f}. "
        f"CatBoost is more accurate on {(gaps['points'] < 0).sum()} of those, and has the lower "
        f"log loss on {(gaps['log_loss'] > 1).sum()}. On the median table Auto takes "
        f"{gaps['time'].median():.0%} of CatBoost's time, and it takes more than half on "
        f"{counted((gaps['time'] > 0.5).sum(), 'table')}."
    )


def worth_of_views(record: pd.DataFrame) -> pd.DataFrame:
    """Give what leaving out each view costs, on each size of table, with intervals over tables."""
    rows = {}
    for size, part in record.groupby("size", sort=False):
        accuracy, loss = score_matrix(part), score_matrix(part, "log_loss")
        for view in VIEWS:
            variant = f"Auto without {view}"
            rows[size, view] = {
                "points lost": mean_interval(100 * (accuracy["Auto"] - accuracy[variant])),
                "log loss added, ×100": mean_interval(100 * (loss[variant] - loss["Auto"])),
            }
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["tables", "view"]))


def read_worth(worth: pd.DataFrame) -> str:
    """Name the views without which the log loss is clearly higher."""
    signs = worth["log loss added, ×100"].map(clear_sign)
    sentences = []
    for size, part in signs.groupby("tables", sort=False):
        needed = " or the ".join(part[part > 0].index.unique("view"))
        without = f"is clearly higher without the {needed} view" if needed else "needs no one view"
        sentences.append(f"On the {size} tables, the log loss {without}.")
    return " ".join(sentences)


def rare_classes(record: pd.DataFrame) -> pd.DataFrame:
    """Tabulate balanced accuracy in percent, with its mean last."""
    table = 100 * score_matrix(record, "balanced_accuracy")
    table.loc["mean"] = table.mean()
    return table.rename(columns=lambda name: name.removeprefix("Balanced "))


def read_rare_classes(table: pd.DataFrame) -> str:
    """Compare Auto's balanced accuracy with each rival's."""
    means, each = table.loc["mean"], table.drop("mean")
    sentences = [
        f"Over {len(each)} such tables, its mean balanced accuracy is {means['Auto']:.1f}%."
    ]
    for rival in table.columns.drop("Auto"):
        gain = mean_interval(each["Auto"] - each[rival])
        doubt = "" if clear_sign(gain) else ", which is within chance"
        sentences.append(f"Auto minus the balanced {rival} is {gain:+z.1f} points{doubt}.")
    return " ".join(sentences)
