"""The sentences of the notes on BK-NN, each as a test of one cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from nearkin.book.report.claims import Claim
from nearkin.study.stats.paired import paired
from nearkin.study.stats.verdicts import most, outcomes

_BASIS = "reimplemented from a reader's notes; substitute data; inferred formulas"
_BY_HAND = "a reader's notes; our numbers; inferred formulas"
_ADVISED_ETA = (0.1, 0.3)
_ANY_ETA = "Over every η that was run"
_RUN = ["dataset", "rerun"]


def example(masses: pd.Series, dropped: float) -> Claim:
    """Judge the notes' worked example by its masses, which are named by their sets."""
    text = "With three neighbors of ω1 and two of ω2, nothing is dropped and {ω1, ω2} wins."
    claim = Claim(text, "3", _BY_HAND, tier="check", evidence="example_masses")
    return claim.exact(
        masses.idxmax() == "{ω1, ω2}" and dropped < 1e-9,
        f"{masses.idxmax()} has the mass {masses.max():.3f}, and {dropped:z.3f} is dropped.",
        "The pair must have the largest mass, and no mass may be dropped.",
    )


def limits(masses: pd.DataFrame) -> Iterator[Claim]:
    """Judge the fusion's two limits, by a column of masses for each rule."""
    sentences = [
        ("With no meta-class, the fusion is Dempster's rule.", "L = 1", "Dempster"),
        ("With every meta-class, the fusion is Dubois and Prade's rule.", "L = 3", "Dubois-Prade"),
    ]
    for text, ours, theirs in sentences:
        equal = np.isclose(masses[ours], masses[theirs])
        claim = Claim(text, "2.2", _BY_HAND, tier="check", evidence="limits")
        yield claim.exact(equal.all(), f"The masses agree on {equal.sum()} of {len(equal)} sets.")


def knn_errors(answers: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Give KNN's error on the rows that BK-NN puts in meta-classes, and on the other rows."""
    rates = answers.groupby([*by, "meta-class"], sort=False)["KNN errs"].mean().unstack()
    names = ["in meta-classes", "elsewhere"]
    return rates.reindex(columns=[True, False]).set_axis(names, axis=1)


def headline(answers: pd.DataFrame) -> Claim:
    """Judge the method's premise, from what happened to each test row."""
    errors = knn_errors(answers, *_RUN)
    inside, elsewhere = knn_errors(answers, "dataset").dropna().mean()
    text = "The rows that BK-NN puts in meta-classes are hard to classify."
    claim = Claim(text, "2.2", _BASIS, tier="headline", evidence="hard_rows")
    if np.isnan(inside):
        return claim.untestable("No table has rows both in meta-classes and outside them.")
    return claim.reruns(
        _on_most_tables(errors["in meta-classes"] - errors["elsewhere"]),
        "On most tables, KNN errs more often on those rows than on the others.",
        f"KNN errs on {inside:.0%} of those rows and on {elsewhere:.0%} of the others.",
    )


def margin(sweep: pd.DataFrame, many_classes: Sequence[str]) -> Iterator[Claim]:
    """Judge what the notes say of t, within the η that they advise.

    `many_classes` names the tables on which a meta-class can be larger than a pair.
    """
    fewer = Claim("A larger margin t gives fewer errors.", "2.2", _BASIS, evidence="margin")
    larger = replace(fewer, claim="A larger margin t usually gives larger meta-classes.")
    advised = sweep[sweep["eta"].between(*_ADVISED_ETA)]
    if advised["t"].nunique() < 2:
        reason = "The advised values of η in the grid give fewer than two values of t."
        yield from (claim.untestable(reason) for claim in (fewer, larger))
        return
    span = f"From t = {advised['t'].min()} to {advised['t'].max()}, within the advised η,"
    saved = -_change(advised, "t", "error")
    yield fewer.reruns(
        _on_most_tables(saved),
        f"{span} the error falls on most tables.",
        f"The error falls by {100 * saved.mean():z.1f} points on average.",
        {_ANY_ETA: _on_most_tables(-_change(sweep, "t", "error"))},
    )
    if not many_classes:
        yield larger.untestable("With two classes, every meta-class is a pair.")
        return
    growth, anywhere = (
        _change(part[part["dataset"].isin(many_classes)], "t", "meta-class size")
        for part in (advised, sweep)
    )
    yield larger.reruns(
        _on_most_tables(growth),
        f"{span} their mean size grows on most tables of three classes or more.",
        otherwise={
            _ANY_ETA: _on_most_tables(anywhere),
            "Counting answers of one class too": _on_most_tables(_change(advised, "t", "set size")),
        },
    )


def thresholds(accept: pd.DataFrame, reject: pd.DataFrame) -> Iterator[Claim]:
    """Judge what the notes say of each threshold, by the two ends of its grid."""
    sentences = {
        "A larger γ accept puts more rows in meta-classes.": (
            _change(accept, "gamma_accept", "imprecision"),
            accept["gamma_accept"],
        ),
        "A smaller γ reject marks more rows as outliers.": (
            -_change(reject, "gamma_reject", "rejection"),
            reject["gamma_reject"],
        ),
    }
    for text, (rise, values) in sentences.items():
        claim = Claim(text, "2.1", _BASIS, evidence="rates")
        if values.nunique() < 2:
            yield claim.untestable("The grid has only one value of this threshold.")
            continue
        yield claim.reruns(
            _on_most_tables(rise),
            f"It is so on most tables, comparing {values.min():g} with {values.max():g}.",
            f"The share of such rows rises by {100 * rise.mean():z.2f} points on average.",
        )


def conflict(answers: pd.DataFrame) -> Iterator[Claim]:
    """Judge the two reasons that the notes give for not caring where dropped mass goes."""
    dropped = answers["dropped"]
    means = answers.assign(small=dropped < 0.1, large=dropped > 0.5).groupby(_RUN).mean()
    small = means["small"].groupby("rerun").mean()
    claim = Claim("The mass that is dropped is usually small.", "2.2", _BASIS, evidence="conflict")
    yield claim.reruns(
        small > 0.5,
        "Most test rows lose under a tenth of their mass, with each table counting equally.",
        f"Of the test rows, {small.mean():.0%} lose under a tenth of their mass, and "
        f"{means['large'].mean():.0%} over half.",
    )
    text = "Most of the conflict usually stays on the meta-classes that are kept."
    torn = means[means["kept"] + means["dropped"] > 0]
    yield Claim(text, "2.2", _BASIS, evidence="conflict").reruns(
        _on_most_tables(torn["kept"] - torn["dropped"]),
        "On most tables with any conflict, more mass is kept on meta-classes than is dropped.",
        f"On average a mass of {means['kept'].mean():.2f} is kept, and "
        f"{means['dropped'].mean():.2f} is dropped.",
    )


def _change(sweep: pd.DataFrame, parameter: str, rate: str) -> pd.Series:
    """A rate at a parameter's largest value less that at its smallest, by table and rerun."""
    return paired(sweep, sweep[parameter].max(), sweep[parameter].min(), by=parameter, score=rate)


def _on_most_tables(rises: pd.Series) -> pd.Series:
    return rises.groupby("rerun").agg(lambda run: most(outcomes(run) > 0))
