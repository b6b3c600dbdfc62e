"""The reduct paper's settings, and the scores that it takes from a cross-validation."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nearkin.search.arrays import Labels
from nearkin.study.data.tables import Table
from nearkin.study.selection.measures import kappa
from nearkin.study.selection.scoring import class_codes

PAPER_SETTINGS = {
    "radii": [step / 20 for step in range(1, 11)],
    "n_reducts": 40,
    "n_candidates": 3,
    "n_folds": 10,
}
# The only tables that our copy names: their rows, and the radii where all features beat the reduct.
NAMED_ROWS = {"seeds": 210, "wine": 178}
NAMED_RADII = {"seeds": [0.25, 0.3], "wine": [0.15]}
# At radius 2.5, no distance, vote or ranking of features is tied on any subset.
EXAMPLE = pd.DataFrame(
    {
        "u": [0, 0, 4, 8, 7, 4],
        "v": [3, 6, 0, 9, 5, 7],
        "w": [6, 0, 6, 8, 3, 5],
        "label": list("aaabbb"),
    }
)


def named(tables: Sequence[Table]) -> list[Table]:
    """Keep the tables that the paper is known to have used, if they are whole."""
    return [table for table in tables if NAMED_ROWS.get(table.name) == len(table.y)]


def nearest_radii(radii: Sequence[float], targets: Sequence[float]) -> list[float]:
    """Pick from the grid the radius nearest to each target."""
    return sorted({min(radii, key=lambda radius: abs(radius - target)) for target in targets})


def scored(y: Labels, labels: Labels, settings: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Score held-out labels of shape (reruns, settings, rows).

    "agreement" is the kappa between a rerun's labels and the next one's, the last going with the
    first. "largest_only" tells whether every row was given the largest class.
    """
    classes, codes = np.unique(y, return_inverse=True)
    own = class_codes(labels, classes).reshape(-1, len(y))
    following = np.roll(own, -len(settings), axis=0)
    return pd.DataFrame([*settings] * len(labels)).assign(
        rerun=np.arange(len(labels)).repeat(len(settings)),
        accuracy=(own == codes).mean(axis=1),
        kappa=kappa(codes, own),
        agreement=[kappa(a, b[None])[0] for a, b in zip(own, following, strict=True)],
        largest_only=(own == np.bincount(codes).argmax()).all(axis=1),
    )


def by_rule(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split scores by radius rule, with the one that the paper states first."""
    return dict(list(runs.groupby("radius_rule", sort=True)))  # "fixed" sorts before "relative".
