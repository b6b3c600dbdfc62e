"""The reduct paper's claims, each as a test of one run of its protocol."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from nearkin.book.chapters.reduct_ensemble.slices import NAMED_RADII, PAPER_SETTINGS, by_rule, named
from nearkin.book.report.claims import Claim
from nearkin.book.report.sentences import listing
from nearkin.study.data.tables import Table
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import nearly_all, outcomes

Cases = Callable[[pd.DataFrame], pd.Series]  # From scores to a yes or no a setting and rerun.

_RELATIVE = "With radii relative to each row's distances"
_LEARNING = "Without the settings where the vote gives every row the largest class"
_FOUR_FIFTHS = "in at least four fifths of the settings."


def ahead(runs: pd.DataFrame, first: str, second: str, score: str = "accuracy") -> pd.Series:
    """Tell for each table, radius and rerun whether one method is ahead of another."""
    gaps = paired(runs, first, second, on=["radius"], score=score)
    return pd.Series(outcomes(gaps) > 0, gaps.index)


def largest_only(runs: pd.DataFrame) -> pd.Series:
    """Tell for each table, radius and rerun whether the ensemble named only the largest class."""
    cases = ahead(runs, "ELNDERR", "NDERR").index
    ensemble = runs[runs["method"] == "ELNDERR"].set_index(cases.names)
    return ensemble["largest_only"].astype(bool).reindex(cases)


def example_check(errors: Mapping[frozenset[int], float], bound: float) -> Claim:
    """Judge the random search by the error of each subset that it can end on."""
    text = "Repeated searches give different subsets, and each meets the bound."
    claim = Claim(text, "3", "our example; printed rule", tier="check", evidence="example_paths")
    meeting = sum(error <= bound for error in errors.values())
    found = f"Of {len(errors)} different subsets, {meeting} meet it."
    return claim.exact(1 < len(errors) == meeting, found)


def over_radii(
    tables: Sequence[Table], runs: pd.DataFrame, values: Mapping[str, Any]
) -> Iterator[Claim]:
    """Judge the sentences about all radii. `values` are the chapter's parameters."""
    basis = _basis(tables, values, general=True)
    stated, *_ = by_rule(runs).values()
    hollow = largest_only(stated)
    learning = {_LEARNING: lambda rows: ahead(rows, "ELNDERR", "NDERR")[~hollow]}
    text = "At nearly all radii, the vote of many feature subsets is more accurate than one subset."
    yield _nearly_always(
        Claim(text, "5", basis, tier="headline", evidence="accuracy"),
        runs,
        lambda rows: ahead(rows, "ELNDERR", "NDERR"),
        "ELNDERR is ahead of NDERR",
        learning if hollow.any() else None,
    )
    text = "At nearly all radii, the ensemble is more robust than one reduct"
    yield _nearly_always(
        Claim(
            f"{text}, by kappa with the truth.", "5", f"{basis}; inferred kappa", evidence="kappa"
        ),
        runs,
        lambda rows: ahead(rows, "ELNDERR", "NDERR", "kappa"),
        "ELNDERR is ahead of NDERR",
    )
    text = f"{text}, by kappa between folds."
    yield _nearly_always(
        Claim(text, "5", f"{basis}; inferred kappa", evidence="agreement"),
        runs,
        lambda rows: ahead(rows, "ELNDERR", "NDERR", "agreement"),
        "ELNDERR is ahead of NDERR",
    )
    text = "At nearly all radii, the ensemble improves the neighborhood classifier's accuracy."
    yield _nearly_always(
        Claim(text, "6", basis, evidence="accuracy"),
        runs,
        lambda rows: ahead(rows, "ELNDERR", "NEC"),
        "ELNDERR is ahead of NEC",
    )
    text = "Reducing the features lowers accuracy only at isolated radii."
    yield _nearly_always(
        Claim(text, "5", basis, evidence="accuracy"),
        runs,
        lambda rows: ~ahead(rows, "NEC", "NDERR"),
        "NDERR is level with NEC or ahead",
        {"If it means the ensemble, not one reduct": lambda rows: ~ahead(rows, "NEC", "ELNDERR")},
    )


def exceptions(
    tables: Sequence[Table], runs: pd.DataFrame, values: Mapping[str, Any]
) -> Iterator[Claim]:
    """Judge the paper's two examples of all features beating the reduct."""
    for dataset, radii in NAMED_RADII.items():
        where = f"On {dataset.title()} at radius {listing(radii)}"
        text = f"{where}, using all features beats the reduct."
        own = [table for table in named(tables) if table.name == dataset]
        claim = Claim(text, "5", _basis(own, values, general=False))
        if not own or not {*radii} <= {*values["radii"]}:
            yield claim.untestable()
            continue
        rules = by_rule(runs[runs["dataset"] == dataset]).values()
        held, *other = (ahead(rows, "NEC", "NDERR").groupby("rerun").all() for rows in rules)
        test = "NEC is ahead of NDERR at each radius named."
        claim = replace(claim, evidence="exceptions")
        yield claim.reruns(held, test, otherwise={_RELATIVE: other[0]} if other else {})


def _nearly_always(
    claim: Claim,
    runs: pd.DataFrame,
    cases: Cases,
    test: str,
    readings: Mapping[str, Cases] | None = None,
) -> Claim:
    """Judge under the first radius rule, and count under the other and under other readings."""
    if runs["radius"].nunique() == 1:
        return claim.untestable("The grid has only one radius.")
    stated, *relative = by_rule(runs).values()
    others = {_RELATIVE: cases(*relative)} if relative else {}
    others |= {name: reading(stated) for name, reading in (readings or {}).items()}
    own = cases(stated).groupby("rerun")
    n_settings = own.size().max()
    return claim.reruns(
        own.agg(nearly_all),
        f"{test} {_FOUR_FIFTHS}",
        f"It must be true for {math.ceil(4 * n_settings / 5)} of the {n_settings} pairs of table "
        f"and radius, and in the median rerun it is for {own.sum().median():g}.",
        {name: each.groupby("rerun").agg(nearly_all) for name, each in others.items()},
    )


def _basis(tables: Sequence[Table], values: Mapping[str, Any], general: bool) -> str:
    """Say what stands in for the paper's own. A `general` sentence is about all its settings."""
    known = [table.name.title() for table in named(tables)]
    if len(known) < len(tables):
        parts = [f"substitute data, except {listing(known)}" if known else "substitute data"]
    else:
        parts = [f"paper's data, {len(known)} of its 12 tables" if general else "paper's data"]
    settings = PAPER_SETTINGS if general else ["n_folds"]
    if any(values[name] != PAPER_SETTINGS[name] for name in settings):
        parts.append("substitute settings")
    stated = "fixed" in values["radius_rules"]
    return "; ".join([*parts, "radius as printed" if stated else "substitute rule for the radius"])
