from itertools import combinations

import numpy as np
import pytest

import naive
from nearkin import OUTLIER, BKNNClassifier, EKNNClassifier
from nearkin.methods.belief import neighbor_masses
from problems import Problem, every_problem, fit_on_a_line, make_problem

SETTINGS = [
    {},
    {"n_neighbors": 1},
    {"n_neighbors": 5, "gamma_accept": 1.0, "gamma_reject": 1.5, "eta": 0.3},
    {"n_neighbors": 4, "gamma_accept": 0.7, "gamma_reject": 2.0, "steepness": 1.0},
    {"n_neighbors": 6, "gamma_accept": 1.0, "gamma_reject": 1.0, "steepness": 12.0},
    {"n_neighbors": 50, "eta": 0.1},
]


def assert_follows_definition(problem, setting):
    model = problem.fit(BKNNClassifier, **setting)
    literal, points = naive.BeliefKNN(problem.train, **setting), problem.points
    np.testing.assert_allclose(model.mean_distances_, literal.spreads, rtol=1e-9)
    fused = [[literal.class_masses(x, c) for c in problem.train.classes] for x in points]
    np.testing.assert_allclose(model.class_masses(problem.queries), fused, atol=1e-9)
    dropped = [1 - sum(literal.kept_masses(x).values()) for x in points]
    np.testing.assert_allclose(model.conflict(problem.queries), dropped, atol=1e-9)
    problem.assert_masses(model, [literal.masses(x) for x in points], outlier=OUTLIER)
    decided = [set(np.flatnonzero(row)) for row in model.predict_set(problem.queries)]
    assert decided == [literal.decision(x) for x in points], setting
    problem.assert_answers(model, lambda _, x: literal.answer(x))


@every_problem
def test_bknn_matches_an_enumeration_of_focal_sets(problem):
    for setting in SETTINGS:
        assert_follows_definition(problem, setting)


def test_bknn_matches_an_enumeration_over_six_classes():
    rng = np.random.default_rng(0)
    problem = Problem(rng.random((40, 2)), rng.integers(0, 6, 40), rng.random((8, 2)) * 1.5, True)
    for setting in SETTINGS:
        assert_follows_definition(problem, setting)


def test_without_meta_classes_the_fusion_is_dempsters_rule():
    problem = make_problem("continuous", seed=1)
    setting = {"n_neighbors": 7, "gamma_accept": 0.8, "gamma_reject": 1.6, "eta": 0.1}
    literal = naive.BeliefKNN(problem.train, **setting)
    frame = frozenset([naive.OUTLIER, *problem.train.classes])

    def dempster(point):
        masses = {frame: 1.0}
        for c in problem.train.classes:
            own = naive.voters(problem.train, *literal.neighbors(point), c)
            ratios = [d / literal.spreads[c] for d, _ in own]
            said = [(naive.expit(4 * (0.8 - r)), naive.expit(4 * (r - 1.6))) for r in ratios]
            for yes, no in said or [(0, 1)]:
                source = {frozenset([c]): yes, frame - {c}: no, frame: 1 - yes - no}
                masses = naive.dempster(masses, source)
        return masses

    single = [i for i, x in enumerate(problem.points) if literal.largest_meta_class(x) == 1]
    assert len(single) >= 3
    problem = Problem(problem.X, problem.y, problem.queries[single], problem.scale)
    expected = [dempster(point) for point in problem.points]
    problem.assert_masses(problem.fit(BKNNClassifier, **setting), expected, outlier=OUTLIER)


def test_a_neighbor_says_yes_then_unknown_then_no():
    yes, no, unknown = neighbor_masses(np.array([0, 2, 3.5, 5, 9]), 2, 5, 4)
    assert (yes[1], no[3]) == pytest.approx((0.5, 0.5))
    assert min(yes[0], unknown[2], no[4]) > 0.99
    assert yes + no + unknown == pytest.approx(np.ones(5))


def test_the_papers_five_neighbors_decide_for_the_pair():
    model = BKNNClassifier(5, eta=0.3)
    fit_on_a_line(model, [-1, -2, -3, 1.5, 2.5, 20, 21], [1, 1, 1, 2, 2, 3, 3])
    assert list(model.class_masses([[0]])[0, 2]) == [0, 1, 0]
    assert model.conflict([[0]]) == pytest.approx([0], abs=1e-12)
    assert model.predict_set([[0]]).tolist() == [[True, True, False]]


def test_every_pair_is_kept_when_two_classes_lead():
    # Votes of 3, 2 and 1 with t = 1: only the first two lead, yet all pairs keep their mass.
    model = fit_on_a_line(BKNNClassifier(6, eta=0.1), [-1, -2, -3, 1, 2, 3, 9], "aaabbcc")
    focal_sets = {focal for focal in model.predict_mass([[0]], 0)[0] if OUTLIER not in focal}
    assert focal_sets == {frozenset(s) for size in (1, 2) for s in combinations("abc", size)}


def test_a_far_query_is_rejected_and_predict_names_the_nearest_class():
    model = fit_on_a_line(BKNNClassifier(), [0, 1, 2, 5, 6], "aaabb")
    assert not model.predict_set([[1e6], [-1e6]]).any()
    assert model.predict_mass([[1e6]]) == [{frozenset([OUTLIER]): 1}]
    assert list(model.predict([[1e6], [-1e6]])) == ["b", "a"]


@pytest.mark.parametrize("method", [EKNNClassifier, BKNNClassifier])
@pytest.mark.parametrize("k", [3, 1000])
@pytest.mark.filterwarnings("error")
def test_masses_sum_to_one_with_degenerate_classes_and_far_queries(method, k):
    rng = np.random.default_rng(0)
    X = np.vstack([rng.random((1000, 2)), [[0.5, 0.5]], np.full((20, 2), 0.25)])
    y = [*rng.choice(["a", "b"], 1000), "one row", *["identical"] * 20]
    queries = [[0.5, 0.5], [0.25, 0.25], [0.9, 0.1], [3, 3], [1e6, 0]]
    model = method(k).fit(X, y)
    batch = model.predict_mass(queries, min_mass=0)
    for query, masses in zip(queries, batch, strict=True):
        assert min(masses.values()) >= 0
        assert sum(masses.values()) == pytest.approx(1, abs=1e-9)
        assert model.predict_mass([query], min_mass=0) == [masses]
    assert model.predict_proba(queries).sum(axis=1) == pytest.approx(np.ones(5))


@pytest.mark.parametrize("method", [EKNNClassifier, BKNNClassifier])
def test_min_mass_leaves_small_masses_out_and_the_rest_unchanged(method):
    problem = make_problem("continuous")
    model = problem.fit(method)
    everything = model.predict_mass(problem.queries, min_mass=0)
    large = [{focal: m for focal, m in masses.items() if m >= 0.05} for masses in everything]
    assert large != everything
    assert model.predict_mass(problem.queries, min_mass=0.05) == large
