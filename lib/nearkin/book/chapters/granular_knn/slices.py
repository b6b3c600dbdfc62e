"""The figures that the granular paper prints, and the slices of a sweep that it looks at."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.preprocessing import minmax_scale

from nearkin.study.bundle import ROOT
from nearkin.study.data.tables import Table
from nearkin.study.intervals import central_interval

PRINTED = pd.read_csv(ROOT / "data" / "printed" / "granular-knn.csv")
PAPER_DELTAS = [step / 20 for step in range(1, 21)]
GRANULAR = ["VKNGA", "VKNGR"]
_RUN = ["dataset", "method", "rerun"]


def scaled_whole(table: Table) -> Table:
    """Scale a table's numbers to [0, 1] before any split, as the paper does."""
    frame = table.frame.copy()
    for at in set(range(frame.shape[1])) - set(table.categorical):
        frame.isetitem(at, minmax_scale(table.X[:, at]))
    return replace(table, frame=frame, notes=(*table.notes, "Scaled before the split."))


def fixed_ks(runs: pd.DataFrame) -> pd.Series:
    """Give each table's k for the sweep of δ: the paper's if it was tried, or else KNN's best."""
    means = runs[runs["method"] == "KNN"].groupby(["dataset", "n_neighbors"], sort=False)
    accuracy = means["accuracy"].mean().round(9)
    printed = accuracy.index.isin(PRINTED.set_index(["dataset", "k"]).index)
    best = accuracy.mask(printed, np.inf).groupby("dataset", sort=False).idxmax()
    return best.str[1].astype(int).rename("n_neighbors")


def cut(runs: pd.DataFrame, ks: pd.Series) -> dict[str, pd.DataFrame]:
    """Slice each rerun as the paper does: along δ at the fixed k, and along k at the best δ."""
    along_delta = runs.merge(ks.reset_index())
    accuracy = along_delta["accuracy"].round(9)
    best = along_delta.loc[accuracy.groupby([along_delta[key] for key in _RUN]).idxmax()]
    along_k = runs.merge(best[[*_RUN, "delta"]])
    return {"delta": along_delta, "k": along_k, "best": best.sort_index()}


def comparable(tables: Sequence[Table], along_delta: pd.DataFrame) -> pd.DataFrame:
    """Keep the printed figures of the tables that were run whole, at the paper's k and δ."""
    ks = along_delta.groupby("dataset")["n_neighbors"].first()
    ran = [(table.name, len(table.y), ks[table.name]) for table in tables]
    whole_grid = {*along_delta["delta"].dropna()} == {*PAPER_DELTAS}
    matches = PRINTED.set_index(["dataset", "rows", "k"]).index.isin(ran)
    return PRINTED[matches & whole_grid].dropna(subset="accuracy")


def beside_printed(printed: pd.DataFrame, protocols: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Set each printed accuracy beside the mean and central 95% under each protocol, in percent."""
    table = 100 * printed.set_index(["dataset", "method"])[["accuracy"]]
    for name, best in protocols.items():
        percent = best.assign(accuracy=100 * best["accuracy"])
        table[name] = percent.groupby(["dataset", "method"])["accuracy"].agg(central_interval)
    return table.rename(columns={"accuracy": "printed"})


def whole_numbers() -> pd.DataFrame:
    """Find for each table the test size at which all its printed accuracies are whole counts."""
    found = {}
    known = PRINTED.dropna(subset="accuracy")
    for (dataset, rows), printed in known.groupby(["dataset", "rows"], sort=False):
        accuracies = printed["accuracy"].to_numpy()
        sizes = {"a fifth": rows // 5, "a quarter": rows // 4, "all": rows}
        fits = {
            share: size
            for share, size in sizes.items()
            if np.allclose(((accuracies * size).round() / size).round(4), accuracies, rtol=0)
        }
        size = min(fits.values())
        counts = [f"{value:.4f} = {round(value * size)}/{size}" for value in accuracies]
        sized = {"rows": rows, "test rows": size, "share that fits": " or ".join(fits)}
        found[dataset] = sized | dict(zip(printed["method"], counts, strict=True))
    return pd.DataFrame.from_dict(found, orient="index").rename_axis("dataset")


def single_test_size(table: Table) -> int:
    """Give the size of a single test split: the one that the printed figures fit, or a fifth."""
    sizes = whole_numbers().set_index("rows", append=True)["test rows"]
    return int(sizes.get((table.name, len(table.y)), -(-len(table.y) // 5)))
