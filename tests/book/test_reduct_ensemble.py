from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import cohen_kappa_score

from nearkin import nder, open_tables
from nearkin.book.chapters.reduct_ensemble import claims, drawings, slices

TABLES = open_tables(["seeds", "wine"])
RADII = [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5]
VALUES = {"radii": RADII, "radius_rules": ["fixed", "relative"]}
VALUES |= {"n_reducts": 40, "n_candidates": 3, "n_folds": 10}
SUBSETS = [list(subset) for size in (1, 2, 3) for subset in combinations("uvw", size)]


def made_up(best, score="accuracy", where="radius > 0"):
    """Five equal reruns. One method is ahead in one score `where` asked, and behind elsewhere."""
    levels = {
        "dataset": ["seeds", "wine"],
        "method": ["NEC", "NDERR", "ELNDERR"],
        "radius_rule": ["relative", "fixed"],
        "radius": RADII,
        "rerun": range(5),
    }
    runs = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    runs = runs.assign(accuracy=0.5, kappa=0.5, agreement=0.5, largest_only=False)
    runs[score] += np.where(runs.eval(where), 0.1, -0.1) * (runs["method"] == best)
    return runs


def judged(words, runs, tables=TABLES, **values):
    everything = [
        claim
        for judge in (claims.over_radii, claims.exceptions)
        for claim in judge(tables, runs, VALUES | values)
    ]
    (claim,) = [claim for claim in everything if words in claim.claim]
    return claim


@pytest.mark.parametrize(
    ("words", "best", "score"),
    [
        ("more accurate than one subset", "ELNDERR", "accuracy"),
        ("kappa with the truth", "ELNDERR", "kappa"),
        ("kappa between folds", "ELNDERR", "agreement"),
        ("improves the neighborhood classifier", "ELNDERR", "accuracy"),
        ("only at isolated radii", "NDERR", "accuracy"),
        ("On Seeds", "NEC", "accuracy"),
        ("On Wine", "NEC", "accuracy"),
    ],
)
def test_a_claim_follows_the_fixed_rule_and_counts_the_relative_one(words, best, score):
    agreeing = judged(words, made_up(best, score, "radius_rule == 'fixed'"))
    mirrored = judged(words, made_up(best, score, "radius_rule == 'relative'"))
    assert (agreeing.verdict, mirrored.verdict) == ("reproduced", "not reproduced")
    assert ": 0 of 5." in agreeing.ours
    assert ": 5 of 5." in mirrored.ours


@pytest.mark.parametrize(
    ("words", "best"), [("than one subset", "ELNDERR"), ("only at isolated", "NDERR")]
)
def test_two_radii_of_ten_may_fail_but_not_three(words, best):
    assert judged(words, made_up(best, where="radius > 0.1")).verdict == "reproduced"
    assert judged(words, made_up(best, where="radius > 0.15")).verdict == "not reproduced"


def test_a_tie_is_no_win_and_no_loss():
    level = made_up("nobody")
    assert judged("than one subset", level).verdict == "not reproduced"
    assert judged("only at isolated", level).verdict == "reproduced"


def test_each_comparison_has_its_own_rival():
    runs = made_up("NDERR", where="radius < 0")
    assert judged("than one subset", runs).verdict == "reproduced"
    assert judged("improves the neighborhood", runs).verdict == "not reproduced"


def test_seeds_needs_both_of_its_radii():
    runs = made_up("NEC", where="radius != 0.3")
    assert judged("On Seeds", runs).verdict == "not reproduced"
    assert judged("On Seeds", runs, radii=[0.25, 0.5]).verdict == "not testable"


@pytest.mark.parametrize(
    ("datasets", "options", "values", "substitute"),
    [
        (["wine"], {}, {}, False),
        (["wine", "iris"], {}, {}, True),
        (["wine"], {"max_rows": 100}, {}, True),
        (["wine"], {}, {"n_reducts": 5}, True),
        (["wine"], {}, {"radius_rules": ["relative"]}, True),
    ],
)
def test_the_basis_says_substitute_only_where_there_is_one(datasets, options, values, substitute):
    tables = open_tables(datasets, **options)
    claim = judged("than one subset", made_up("ELNDERR"), tables, **values)
    assert ("substitute" in claim.basis) == substitute


def test_the_example_check_needs_different_subsets_within_the_bound():
    u, v = frozenset([0]), frozenset([1])
    outcomes = [{u: 0.1, v: 0.2}, {u: 0.1, v: 0.3}, {u: 0.1}]
    held = [claims.example_check(errors, 0.2).verdict == "reproduced" for errors in outcomes]
    assert held == [True, False, False]


def test_a_win_by_the_largest_class_is_named():
    runs = made_up("ELNDERR", where="radius > 0.1").query("radius_rule == 'fixed'")
    runs = runs.assign(accuracy=runs["accuracy"].mask(runs["method"] == "NEC", 0))
    assert "largest class" not in drawings.read_accuracy(runs)
    sentence = drawings.read_accuracy(runs.assign(largest_only=runs["dataset"] == "wine"))
    assert "NDERR in 16 of 20 settings, and ahead of NEC in 20." in sentence
    assert "In 10 settings, on wine, it has learned nothing" in sentence
    assert sentence.endswith("for 8 of its wins over NDERR, and 10 of those over NEC.")


def test_the_headline_is_also_counted_without_a_table_on_which_nothing_is_learned():
    runs = made_up("ELNDERR", where="dataset == 'seeds'")
    assert "largest class" not in judged("than one subset", runs).ours
    claim = judged("than one subset", runs.assign(largest_only=runs["dataset"] == "wine"))
    assert claim.verdict == "not reproduced"
    assert "true for 16 of the 20 pairs" in claim.ours
    assert "in the median rerun it is for 10." in claim.ours
    assert claim.ours.endswith("largest class: 5 of 5.")


def test_both_kappas_agree_with_scikit_learn():
    y, *labels = np.random.default_rng(0).integers(3, size=(4, 40))
    scores = slices.scored(y, np.array(labels)[:, None], [{"radius": 0.1}])
    following = [labels[1], labels[2], labels[0]]
    assert scores["kappa"].tolist() == pytest.approx([cohen_kappa_score(y, a) for a in labels])
    assert scores["agreement"].tolist() == pytest.approx(
        list(map(cohen_kappa_score, labels, following))
    )


def test_naming_one_class_throughout_has_no_agreement():
    labels = np.array([[[1, 1, 1], [0, 0, 0]]] * 2)
    scores = slices.scored(np.array([0, 1, 1]), labels, [{"radius": 0.1}, {"radius": 0.2}])
    assert scores["agreement"].isna().all()
    assert scores["largest_only"].tolist() == [True, False] * 2


@pytest.mark.parametrize("subset", SUBSETS, ids="".join)
def test_no_vote_in_the_worked_example_is_tied(subset):
    rows = slices.EXAMPLE[subset]
    distances = cdist(rows, rows) + np.diag([np.inf] * len(rows))
    for row in distances:
        voters = slices.EXAMPLE["label"][row <= max(2.5, row.min())]
        assert len(voters) == 1 or row.min() < 2.5
        assert (voters == "a").sum() != (voters == "b").sum()


def test_no_ranking_in_the_worked_example_is_tied():
    X, y = slices.EXAMPLE, slices.EXAMPLE["label"]
    errors = [round(6 * nder(X[subset], y, radius=2.5, scale=False)) for subset in SUBSETS]
    assert errors == [2, 3, 5, 0, 3, 1, 1]
