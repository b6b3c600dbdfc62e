import numpy as np
import pandas as pd
import pytest

from nearkin import GranularVector, granular_vectors, open_tables
from nearkin.book.chapters.granular_knn import claims, slices

TABLES = open_tables(slices.PRINTED["dataset"].unique())
KS = slices.PRINTED.groupby("dataset")["k"].first().rename("n_neighbors")
EXAMPLE = [[0.1, 0.2, 0.1], [0.2, 0.5, 0.2], [0.3, 0.3, 0.3], [0.7, 0.1, 0.3]]


def made_up(datasets, accuracy, deltas=slices.PAPER_DELTAS, ks=range(1, 21), reruns=5):
    """Five equal reruns, in which `accuracy(rows)` gives every score."""
    settings = [("KNN", np.nan, k) for k in ks]
    settings += [(method, d, k) for method in slices.GRANULAR for d in deltas for k in ks]
    rows = pd.DataFrame(settings, columns=["method", "delta", "n_neighbors"])
    runs = pd.MultiIndex.from_product([datasets, range(reruns)], names=["dataset", "rerun"])
    rows = rows.merge(runs.to_frame(), how="cross")
    return rows.assign(accuracy=accuracy(rows))


def lead_of(points):
    return lambda rows: 0.5 + points / 100 * (rows["method"] != "KNN")


def favoring(row, sign):
    """Scores that put the first of each of a sentence's pairs ahead, or behind."""
    axis = "n_neighbors" if row.sweep == "k" else "delta"

    def accuracy(rows):
        score = 0.5
        for first, second in (pair.split(">") for pair in row.pairs.split()):
            for name, step in [(first, sign), (second, -sign)]:
                zone = claims.ZONES[axis].get(name)
                score += step / 50 * (rows[axis].between(*zone) if zone else rows["method"] == name)
        return score

    return accuracy


@pytest.mark.parametrize("at", claims.COMPARISONS.index, ids=claims.COMPARISONS["claim"])
def test_a_comparison_holds_on_scores_that_agree_and_fails_on_their_mirror(at, monkeypatch):
    row = claims.COMPARISONS.loc[at]
    monkeypatch.setattr(claims, "COMPARISONS", claims.COMPARISONS.loc[[at]])
    agreeing = -1 if row.rule == "isolated" else 1
    for sign, verdict in [(agreeing, "reproduced"), (-agreeing, "not reproduced")]:
        cut = slices.cut(made_up(row.datasets.split() or ["wine"], favoring(row, sign)), KS)
        assert [c.verdict for c in claims.comparisons(row.section, TABLES, cut, cut)] == [verdict]


def test_sentences_about_wine_and_segmentation_point_opposite_ways():
    cut = slices.cut(made_up(["wine", "segmentation_210"], lead_of(2)), KS)
    tables = open_tables(["wine", "segmentation_210"])
    found = {c.claim: c for c in claims.comparisons("4.2", tables, cut, cut)}
    wine = found["On Wine, over k, both granular classifiers beat KNN."]
    assert wine.verdict == "reproduced"
    assert "VKNGA beats KNN in 20 of 20 settings and loses in 0" in wine.ours
    against = "On Segmentation, KNN beats both granular classifiers for most values of k."
    assert found[against].verdict == "not reproduced"
    assert found["On Glass, over k, VKNGA beats VKNGR."].verdict == "not testable"


@pytest.mark.parametrize(("points", "verdict"), [(2, "reproduced"), (-2, "not reproduced")])
def test_the_headline_follows_the_stated_protocol(points, verdict):
    stated, other = (slices.cut(made_up(["wine"], lead_of(p)), KS) for p in (points, -points))
    assert claims.headline(TABLES, stated, other).verdict == verdict


@pytest.mark.parametrize(("points", "verdict"), [(4.55, "reproduced"), (-4.55, "not reproduced")])
def test_printed_accuracies_are_judged_by_the_gain_that_they_imply(points, verdict):
    tables, cut = open_tables(["wine"]), slices.cut(made_up(["wine"], lead_of(points)), KS)
    printed = slices.comparable(tables, cut["delta"])
    assert [c.verdict for c in claims.printed_gains(tables, printed, cut, cut)] == [verdict] * 2


def test_the_papers_figures_imply_a_gain_of_4_6_points():
    assert claims.printed_gain(slices.PRINTED.dropna(subset="accuracy"), "VKNGA")[0] == (
        pytest.approx(4.6, abs=0.05)
    )


def test_theory_holds_on_the_example_and_fails_on_broken_granules():
    vectors = {d: granular_vectors(EXAMPLE, delta=d, scale=False) for d in (0, 0.1, 0.2)}
    rising = pd.DataFrame({"pair": "a", "h": [0, 0.5, 1], "d": [0, 0.5, 1]})
    assert {claim.verdict for claim in claims.theory(vectors, rising)} == {"reproduced"}
    broken = vectors | {0.1: [GranularVector((frozenset(),) * 3)] * 4}
    humped = rising.assign(h=[0, 2, 1], d=-1)
    assert {claim.verdict for claim in claims.theory(broken, humped)} == {"not reproduced"}


def test_printed_accuracies_are_whole_counts_of_a_fifth_or_a_quarter():
    assert slices.whole_numbers()["test rows"].tolist() == [67, 53, 30, 192, 42, 42, 142, 44]


@pytest.mark.parametrize(("ks", "fixed"), [([1, 13, 20], 13), ([1, 3], 3)])
def test_the_fixed_k_is_the_papers_where_the_grid_has_it(ks, fixed):
    runs = made_up(["wine"], lambda rows: rows["n_neighbors"] / 20, ks=ks)
    assert slices.fixed_ks(runs).to_dict() == {"wine": fixed}


def test_each_rerun_sweeps_k_at_its_own_best_delta():
    runs = made_up(["wine"], lambda rows: -abs(rows["delta"].fillna(0) - 0.1 - rows["rerun"] / 10))
    along_k = slices.cut(runs, KS)["k"].query("method == 'VKNGA'")
    assert along_k.groupby("rerun")["delta"].unique().sum().item() == pytest.approx(1.5)


def test_printed_figures_need_the_whole_table_and_the_whole_grid():
    def count(max_rows=0, **grid):
        along_delta = slices.cut(made_up(["wine"], lead_of(1), reruns=1, **grid), KS)["delta"]
        return len(slices.comparable(open_tables(["wine"], max_rows=max_rows), along_delta))

    assert (count(), count(deltas=[0.5]), count(max_rows=100)) == (3, 0, 0)


def test_a_single_split_that_matches_the_rounded_printed_gain_reaches_it():
    tables = open_tables(["wine"])  # The paper prints 42 and 44 of 44 rows, as 0.9545 and 1.
    runs = made_up(["wine"], lambda rows: np.where(rows["method"] == "KNN", 42 / 44, 1.0))
    cut = slices.cut(runs, KS)
    for claim in claims.printed_gains(tables, slices.comparable(tables, cut["delta"]), cut, cut):
        assert claim.ours.endswith("Reached by 5 of 5 single splits.")
