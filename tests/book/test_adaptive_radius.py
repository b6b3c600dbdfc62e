import numpy as np
import pandas as pd
import pytest

from nearkin import NeighborhoodClassifier, open_tables
from nearkin.book.chapters import adaptive_radius as paper
from nearkin.definitions.shared import prepare


def made_up(tuned, untuned, tables=("iris", "wine")):
    """Five equal reruns in which NNC-AR scores 0.8, and tuned NEC each table's `tuned`."""
    rows = []
    for table, score in zip(tables, tuned, strict=True):
        rows += [(table, "NNC-AR", np.nan, 0.8), (table, "Tuned NEC", np.nan, score)]
        rows += [(table, "NEC", omega, untuned) for omega in (0.1, 0.5)]
    runs = pd.DataFrame(rows, columns=["dataset", "method", "radius", "accuracy"])
    return runs.merge(pd.DataFrame({"rerun": range(5)}), how="cross").eval("f1_macro = accuracy")


def verdicts(empty, right=100, overruled=0):
    """Judge five reruns of 100 queries, of which the first so many are of each kind."""
    counts = {"empty": empty, "right": right, "overruled": overruled}
    queries = pd.DataFrame({kind: np.arange(100) < count for kind, count in counts.items()})
    queries = queries.merge(pd.DataFrame({"rerun": range(5)}), how="cross")
    return [claim.verdict == "reproduced" for claim in paper.ball_claims(queries)]


@pytest.mark.parametrize(
    ("tuned", "untuned", "verdict", "otherwise"),
    [(0.7, 0.9, "reproduced", "pooled: 0 of 5"), (0.9, 0.7, "not reproduced", "pooled: 5 of 5")],
)
def test_the_headline_follows_the_tuned_rival(tuned, untuned, verdict, otherwise):
    claim = paper.headline(made_up([tuned, tuned], untuned))
    assert claim.verdict == verdict
    assert otherwise in claim.ours


def test_the_headline_counts_tables_and_not_points():
    runs = made_up([0.1, 0.81, 0.81], 0.5, ["iris", "wine", "seeds"])
    assert paper.headline(runs).verdict == "not reproduced"
    assert paper.read_omega(runs).endswith("it leads on iris: 1 of 3 tables.")


@pytest.mark.parametrize(("right", "holds"), [(61, True), (60, False)])
def test_a_right_answer_from_the_fallback_is_not_the_borrowed_balls(right, holds):
    assert verdicts(empty=10, right=right)[0] == holds


@pytest.mark.parametrize(("empty", "holds"), [(20, True), (21, False), (80, False)])
def test_all_but_a_few_means_four_fifths(empty, holds):
    assert verdicts(empty)[1] == holds


@pytest.mark.parametrize(("overruled", "holds"), [(0, True), (1, False)])
def test_an_empty_ball_never_overrules_its_lender(overruled, holds):
    assert verdicts(empty=10, overruled=overruled)[2] == holds


@pytest.mark.parametrize(
    ("radius", "rule", "reach", "label"),
    [(0.5, "fixed", 1, "a"), (3, "fixed", 3, "b"), (0.25, "relative", 2, "a")],
)
def test_a_drawn_ball_is_the_one_that_votes(radius, rule, reach, label):
    X, y = [[1, 0], [0, 2.5], [3, 0], [0, 5]], list("abbb")
    drawn = paper.nec_ball(prepare(X, y, scale=False)[0], [0, 0], radius, rule)
    model = NeighborhoodClassifier(radius, radius_rule=rule, scale=False).fit(X, y)
    assert drawn == (reach, label)
    assert model.predict([[0, 0]]) == [label]


def test_the_explorer_has_two_balls_for_each_query_at_any_omega():
    explorer = paper.explorer(open_tables(["iris"]), made_up([0.8], 0.75, ["iris"]))
    balls = explorer.picture.query("shape == 'ball' and omega != 0.1")
    assert set(balls.groupby("query").size()) == {2}
    assert explorer.curves.groupby("method")["gain"].mean().to_dict() == {"NEC": -5, "NNC-AR": 0}


@pytest.mark.parametrize(
    ("accuracy", "ending"),
    [
        ([0.9, 0.9, 0.9], "Accuracy is the same for each p."),
        ([0.8, 0.8, 0.9], "by 10.0 points. It is highest at 3, and lowest at 1 and 2."),
    ],
)
def test_a_constants_equal_values_are_named_together(accuracy, ending):
    scores = pd.DataFrame({"p": [1.0, 2.0, 3.0], "accuracy": accuracy})
    assert paper.read_constant(scores, "p").endswith(ending)
