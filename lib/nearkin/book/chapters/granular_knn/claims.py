"""The granular paper's claims, each as a test of one run of its protocol."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from nearkin.book.chapters.granular_knn.slices import GRANULAR, PAPER_DELTAS, PRINTED
from nearkin.book.report.claims import Claim
from nearkin.book.report.sentences import named_tables
from nearkin.book.report.text import column_label
from nearkin.definitions.granular import GranularVector
from nearkin.study.bundle import ROOT
from nearkin.study.data.tables import Table
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import beats, most, nearly_all, outcomes

Slices = Mapping[str, pd.DataFrame]  # What `slices.cut` gives.

COMPARISONS = pd.read_csv(
    ROOT / "data" / "printed" / "granular-knn-comparisons.csv", dtype=str, keep_default_na=False
)
# The granules that Example 1 prints, for x1 to x4 on a, b and c, with rows numbered from 1.
EXAMPLE = ["12 134 12", "123 2 1234", "23 13 234", "4 14 234"]
# The paper gives no bounds for "small" and "large", so these are ours.
ZONES: dict[str, dict[str, tuple[float, float]]] = {
    "delta": {"small": (0, 0.25), "peak": (0.3, 0.35), "middle": (0.3, 0.7), "large": (0.75, 1)},
    "n_neighbors": {"small": (1, 2), "middle": (3, 12), "large": (13, 20)},
}
_TESTS = {
    "beats": (beats, "Ahead in more of its settings than behind."),
    "most": (lambda gaps: most(outcomes(gaps) > 0), "Ahead in more than half of its settings."),
    "isolated": (lambda gaps: nearly_all(outcomes(gaps) < 1), "Ahead in a fifth or fewer."),
}
_EVIDENCE = {"delta": "delta_sweep", "best": "delta_sweep", "k": "k_sweep"}
_ONE_SPLIT = "On single splits"


def theory(
    vectors: Mapping[float, Sequence[GranularVector]], distances: pd.DataFrame
) -> Iterator[Claim]:
    """Judge the theory on Example 1: its vectors at each δ, and "d" and "h" for each pair."""
    granules = [g for vector in vectors[0.1] for g in vector.granules]
    printed = [{int(row) - 1 for row in rows} for line in EXAMPLE for rows in line.split()]
    agree = [ours == theirs for ours, theirs in zip(granules, printed, strict=True)]
    steps = [pair for old, new in pairwise(vectors.values()) for pair in zip(old, new, strict=True)]
    mutual = [
        i in g and (j in g) == (i in h)
        for each in vectors.values()
        for (i, P), (j, Q) in product(enumerate(each), repeat=2)
        for g, h in zip(P.granules, Q.granules, strict=True)
    ]
    checks = {
        ("Example 1", "The example has the printed granules."): agree,
        ("Property 1", "A row is in its own granule, and in those of its members."): mutual,
        ("Theorem 1", "A granule only grows with δ."): [
            not any((P - Q).granules) for P, Q in steps
        ],
        ("Theorem 2", "So does a vector's modulus, or overall size."): [
            P.modulus <= Q.modulus for P, Q in steps
        ],
        ("Theorem 3", "The relative distance is from 0 to 1."): distances["d"].between(0, 1),
        ("Theorem 4", "The absolute distance is from 0 to 1."): distances["h"].between(0, 1),
    }
    for at, ((section, text), holds) in enumerate(checks.items()):
        basis = f"paper's example; {'printed' if at < 3 else 'inferred'} formula"
        claim = Claim(text, section, basis, tier="check", evidence="theory")
        yield claim.exact(all(holds), f"True in {sum(holds)} of {len(holds)} cases.")

    by_pair = distances.groupby("pair")
    h, d = (by_pair[x].is_monotonic_increasing | by_pair[x].is_monotonic_decreasing for x in "hd")
    basis = "paper's example; inferred formula"
    claim = Claim("The granular distance is monotone in δ.", "Abstract", basis, evidence="theory")
    found = f"Of {len(h)} pairs, the absolute distance is so for {h.sum()}"
    found += f", and the relative one for {d.sum()}."
    yield claim.exact(all(h & d), found)


def headline(tables: Sequence[Table], stated: Slices, one_split: Slices) -> Claim:
    """Judge the abstract's promise, with δ chosen on the test rows as the paper chooses it."""
    gains, other = (paired(each["best"], "VKNGA", "KNN") for each in (stated, one_split))
    text = "With a suitable δ and k, granular kNN beats KNN."
    basis = _basis(tables)
    if {*stated["delta"]["delta"].dropna()} != {*PAPER_DELTAS}:
        basis += "; substitute values of δ"
    claim = Claim(text, "Abstract", basis, tier="headline", evidence="gains")
    return claim.reruns(
        gains.groupby("rerun").agg(beats),
        "At the fixed k and its best δ, VKNGA is ahead of KNN on more tables than behind.",
        f"The mean difference is {100 * gains.mean():+z.1f} points.",
        {_ONE_SPLIT: other.groupby("rerun").agg(beats)},
    )


def mean_gains(scores: pd.DataFrame, method: str, datasets: Any) -> pd.Series:
    """Give each rerun's mean gain over KNN on these tables, in points."""
    gains = paired(scores[scores["dataset"].isin(datasets)], method, "KNN")
    return 100 * gains.groupby("rerun").mean()


def printed_gain(printed: pd.DataFrame, method: str) -> tuple[float, pd.Series]:
    """Give the mean gain over KNN that printed figures imply, and the tables that it is over."""
    datasets = printed.loc[printed["method"] == method, "dataset"]
    return mean_gains(printed.assign(rerun=0), method, datasets).mean(), datasets


def printed_gains(
    tables: Sequence[Table], printed: pd.DataFrame, stated: Slices, one_split: Slices
) -> Iterator[Claim]:
    """Judge the printed accuracies together, by the gain over KNN that they imply."""
    for method in GRANULAR:
        value, datasets = printed_gain(printed, method)
        text = f"{method} gains as much over KNN as its printed accuracies imply."
        basis = _basis([table for table in tables if table.name in set(datasets)])
        paper = f"{value:.1f} points on {named_tables(list(datasets))}"
        means, splits = (mean_gains(each["best"], method, datasets) for each in (stated, one_split))
        reaching = outcomes((splits - value) / 100) >= 0  # The printed accuracies are rounded.
        reached = f"Reached by {reaching.sum()} of {len(splits)} single splits."
        claim = Claim(text, "4.1", basis, paper if len(datasets) else "", evidence="gains")
        yield claim.printed(value, means, reached)


def comparisons(
    section: str, tables: Sequence[Table], stated: Slices, one_split: Slices
) -> Iterator[Claim]:
    """Judge each comparison that one section of the paper makes."""
    for row in COMPARISONS[COMPARISONS["section"] == section].itertuples():
        wanted = row.datasets.split() or PRINTED["dataset"].unique().tolist()
        present = [table for table in tables if table.name in wanted or not row.datasets]
        names = [table.name for table in present]
        basis = _basis(present, wanted)
        claim = Claim(row.claim, section, basis, row.paper, evidence=_EVIDENCE[row.sweep])
        if reason := _missing(row, names, stated):
            yield claim.untestable(reason)
            continue
        test, rule = _TESTS[row.rule]
        gaps, other = (_gaps(row, each[row.sweep], names) for each in (stated, one_split))
        held, held_otherwise = (
            each.groupby("rerun").agg(test).all(axis=1) for each in (gaps, other)
        )
        if gaps.shape[1] > 1:
            rule += " Both parts must hold."
        yield claim.reruns(held, rule, _wins(gaps), {_ONE_SPLIT: held_otherwise})


def _gaps(row: Any, scores: pd.DataFrame, datasets: list[str]) -> pd.DataFrame:
    """A column for each comparison in a sentence, and a row for each setting and rerun."""
    axis = "n_neighbors" if row.sweep == "k" else "delta"
    scores = scores[scores["dataset"].isin(datasets)]
    scores = scores[scores[axis].isin([*covered(row), np.nan]) | (row.sweep == "best")]
    gaps = {}
    for first, second in (pair.split(">") for pair in row.pairs.split()):
        if first in ZONES[axis]:
            granular = scores[scores["method"].isin(GRANULAR)]
            zones = [
                granular[granular[axis].between(*ZONES[axis][zone])].assign(method=zone)
                for zone in (first, second)
            ]
            symbol = column_label(axis)
            name = f"{first} {symbol} beats {second} {symbol}"
            gaps[name] = paired(pd.concat(zones), first, second)
        else:
            on = [] if row.sweep == "best" else [axis]
            gaps[f"{first} beats {second}"] = paired(scores, first, second, on=on)
    return pd.DataFrame(gaps)


def _wins(gaps: pd.DataFrame) -> str:
    """Give the median rerun's wins and losses, to set beside a printed count."""
    signs = pd.DataFrame(outcomes(gaps), gaps.index, gaps.columns)
    wins, losses = ((signs == sign).groupby("rerun").sum().median() for sign in (1, -1))
    settings = signs.groupby("rerun").size().max()
    unit = "tables" if gaps.index.nlevels == 2 else "settings"  # The other level is the rerun.
    counts = "; ".join(
        f"{pair} in {wins[pair]:.0f} of {settings} {unit} and loses in {losses[pair]:.0f}"
        for pair in gaps
    )
    return f"In the median rerun, {counts}." if settings > 1 else ""


def covered(row: Any) -> list[float]:
    """List the values of δ or of k that a sentence is about."""
    if row.sweep != "k":
        return PAPER_DELTAS
    ends = [[int(end) for end in text.split("-")] for text in row.settings.split()]
    return [k for pair in ends for k in range(pair[0], pair[-1] + 1)]


def _missing(row: Any, datasets: list[str], stated: Slices) -> str:
    """Name what the run lacks to test a comparison, if anything."""
    fixed = stated["best"].merge(PRINTED[PRINTED["dataset"].isin(datasets)], on="dataset")
    if not datasets:
        return "This run leaves out its table."
    if (fixed["n_neighbors"] != fixed["k"]).any():
        return "The grid lacks the k at which the paper chooses δ."
    if not {*PAPER_DELTAS} <= {*stated["delta"]["delta"].unique()}:
        return "The grid lacks some of the paper's δ."
    if row.sweep == "k" and not {*covered(row)} <= {*stated["k"]["n_neighbors"].unique()}:
        return "The grid lacks some of the k that it covers."
    return ""


def _basis(tables: Sequence[Table], wanted: Sequence[str] = ()) -> str:
    """Say whether these tables are the paper's, and how many of those that a claim needs."""
    wanted = wanted or PRINTED["dataset"].unique().tolist()
    whole = set(zip(PRINTED["dataset"], PRINTED["rows"], strict=True))
    data = "paper's data"
    if any((table.name, len(table.y)) not in whole for table in tables):
        data = "substitute data"
    elif 0 < len(tables) < len(wanted):
        data += f", {len(tables)} of {len(wanted)} tables"
    if "segmentation_210" in [table.name for table in tables]:
        data = f"{data}, with a substitute for Segmentation" if tables[1:] else "substitute data"
    return f"{data}; inferred formula"
