"""The centroid paper's claims, each as a test of one random split."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from nearkin.book.report.claims import Claim
from nearkin.book.report.sentences import listing
from nearkin.study.data.tables import Table
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import beats, most, nearly_all, outcomes

# The paper's Table 1: the test rows of each table, and all its rows.
SIZES = {
    "iris": (48, 150),
    "pima": (268, 768),
    "thyroid": (3428, 7200),
    "ionosphere": (117, 351),
    "waveform": (1666, 5000),
}
RIVALS = ("KNN", "KNCN")
_SCALED = "On scaled features"
_ONLY_ONE = "At k = 1 the three methods are the same rule."


def n_test_rows(table: Table) -> int:
    """Count the rows to test on: the paper's share, or a third of a table that it does not use."""
    tested, rows = SIZES.get(table.name, (1, 3))
    return round(len(table.y) * tested / rows)


def comparisons(
    tables: Sequence[Table], raw: pd.DataFrame, scaled: pd.DataFrame
) -> Iterator[Claim]:
    """Judge the sentences on accuracy by raw features, with scaled ones as the other reading."""
    basis = _basis(tables)
    text = "LWKNCN is usually more accurate than KNN and KNCN."
    usually = Claim(text, "4", f"{basis}; inferred weights", tier="headline", evidence="gains")
    text = "Only at isolated values of k is LWKNCN no better than KNN and KNCN."
    isolated = Claim(text, "4", usually.basis, evidence="gains")
    text = "LWKNCN is more accurate than KNN and KNCN on every table."
    everywhere = Claim(text, "3", usually.basis, evidence="gains")
    text = "KNCN is usually more accurate than KNN."
    kncn = Claim(text, "Introduction", f"{basis}; the paper's rule", evidence="raw")
    if raw["n_neighbors"].max() == 1:
        yield from (claim.untestable(_ONLY_ONE) for claim in (usually, isolated, everywhere, kncn))
        return

    gaps, scaled_gaps = _leads(raw), _leads(scaled)
    top, scaled_top = gaps.min(axis=1), scaled_gaps.min(axis=1)
    above = pd.Series(outcomes(top) > 0, top.index).groupby("rerun")
    count = f"In the median rerun it is above both in {above.sum().median():.0f} of "
    count += f"{above.size().max()} settings of table and k."
    singly = {f"Against {rival} alone": _ahead(gaps[rival], most) for rival in RIVALS}
    yield usually.reruns(
        _ahead(top, most),
        "Above both in more than half of the settings. A tie counts against it.",
        count,
        singly | {_SCALED: _ahead(scaled_top, most)},
    )
    yield isolated.reruns(
        _ahead(top, nearly_all),
        "Above both in at least four fifths of the settings.",
        count,
        {_SCALED: _ahead(scaled_top, nearly_all)},
    )

    won, scaled_won = _beats_both(gaps, "dataset"), _beats_both(scaled_gaps, "dataset")
    by_table = won.groupby("dataset", sort=False).sum()
    each = listing(f"{held} on {name}" for name, held in by_table.items())
    yield everywhere.reruns(
        won.groupby("rerun").all(),
        "On each table, ahead of each rival at more values of k than behind, ties aside.",
        f"Table by table, it held in {each}." if len(by_table) > 1 else "",
        {_SCALED: scaled_won.groupby("rerun").all()},
    )

    lead, scaled_lead = (_leads(each, "KNCN", ["KNN"])["KNN"] for each in (raw, scaled))
    yield kncn.reruns(
        _ahead(lead, most),
        "Ahead in more than half of the settings.",
        otherwise={_SCALED: _ahead(scaled_lead, most)},
    )


def one_neighbor(agrees: np.ndarray) -> Claim:
    """Judge whether LWKNCN at k = 1 `agrees` with 1-NN on each query that has no tie."""
    text = "At k = 1, LWKNCN is the 1-NN rule."
    claim = Claim(text, "2.1", "the paper's rule", tier="check", evidence="raw")
    if not len(agrees):
        return claim.untestable("Every query has equally near rows of different classes.")
    rule = "The two must agree on every query whose nearest rows are of one class."
    return claim.exact(all(agrees), f"{agrees.sum():,} of {len(agrees):,} queries agree.", rule)


def outliers(tables: Sequence[Table], noisy: pd.DataFrame) -> Claim:
    """Judge the resistance to outliers by what their largest share costs."""
    text = "In small samples, LWKNCN suffers less from outliers than KNN and KNCN do."
    basis = f"{_basis(tables)}; inferred weights; our outliers"
    claim = Claim(text, "2", basis, evidence="outliers")
    share = noisy["share"].max()
    if share == 0 or noisy["n_neighbors"].max() == 1:
        return claim.untestable(_ONLY_ONE if share else "No row was made an outlier.")
    accuracy, clean = (_leads(noisy[noisy["share"] == at], on=["outliers"]) for at in (share, 0))
    spared = accuracy - clean
    by_kind = _beats_both(spared, "outliers").groupby("outliers", sort=False)
    return claim.reruns(
        _beats_both(spared),
        f"With {share:.0%} of outliers, its loss of accuracy is more often below each rival's than "
        "above it.",
        otherwise={f"With {kind} alone": held for kind, held in by_kind}
        | {"By the accuracy that is left, not the loss": _beats_both(accuracy)},
    )


def under_readings(scaled: pd.DataFrame, readings: pd.DataFrame) -> Mapping[str, int]:
    """Count the reruns in which the headline holds under each reading of the weights."""
    both = pd.concat([scaled, readings.rename(columns={"weights": "method"})])
    return {
        name: _ahead(_leads(both, name).min(axis=1), most).sum()
        for name in readings["weights"].unique()
    }


def _leads(
    scores: pd.DataFrame,
    method: str = "LWKNCN",
    rivals: Sequence[str] = RIVALS,
    on: Sequence[str] = (),
) -> pd.DataFrame:
    """A column for each rival, and a row for each setting and rerun."""
    above_one = scores[scores["n_neighbors"] > 1]
    return pd.DataFrame({r: paired(above_one, method, r, on=[*on, "n_neighbors"]) for r in rivals})


def _ahead(gaps: pd.Series, how_often: Callable[[np.ndarray], bool]) -> pd.Series:
    return gaps.groupby("rerun").agg(lambda run: how_often(outcomes(run) > 0))


def _beats_both(gaps: pd.DataFrame, *by: str) -> pd.Series:
    return gaps.groupby([*by, "rerun"], sort=False).agg(beats).all(axis=1)


def _basis(tables: Sequence[Table]) -> str:
    names = [table.name for table in tables]
    whole = all(table.name in SIZES and len(table.y) == SIZES[table.name][1] for table in tables)
    if not whole or names == ["waveform"]:
        return "substitute data"
    part = f", {len(names)} of {len(SIZES)} tables" if len(names) < len(SIZES) else ""
    stand_in = ", with a substitute for Waveform" if "waveform" in names else ""
    return f"paper's data{part}{stand_in}"
