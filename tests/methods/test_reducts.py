from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from nearkin import (
    KNNClassifier,
    NDERReducer,
    NeighborhoodClassifier,
    ReductEnsembleClassifier,
    nder,
)
from nearkin.definitions import reducts as literal
from problems import every_problem, make_problem

RULES = [{"radius": 0.25, "radius_rule": "fixed"}, {"radius": 0.2, "radius_rule": "relative"}]
every_rule = pytest.mark.parametrize("rule", RULES, ids=["fixed", "relative"])


def could_be_drawn(train, reduct, n_candidates, **rule):
    """Say whether each step took one of the best candidates, and the search stopped on time."""
    error = partial(literal.nder, **rule)
    return literal.keeps_bound(train, reduct, error) and all(
        not literal.keeps_bound(train, reduct[:step], error)
        and feature in literal.ranked_features(train, reduct[:step], error)[:n_candidates]
        for step, feature in enumerate(reduct)
    )


@every_problem
@every_rule
def test_nder_is_the_leave_one_out_error(problem, rule):
    expected = literal.nder(problem.train, **rule)
    assert nder(problem.X, problem.y, **rule, scale=problem.scale) == pytest.approx(expected)


def test_leaving_a_row_out_keeps_its_duplicates():
    assert nder([[0], [0], [5], [5]], list("abab"), radius=0.1, scale=False) == 1


@every_problem
@every_rule
def test_one_candidate_gives_the_greedy_reduct(problem, rule):
    expected = literal.reduct(problem.train, partial(literal.nder, **rule))
    assert list(problem.fit(NDERReducer, **rule).reduct_) == expected


@every_problem
@every_rule
def test_dependency_gives_its_own_greedy_reduct_built_in_or_as_a_function(problem, rule):
    def negative_dependency(X, y, counts):
        return -np.mean(counts[np.arange(len(y)), y] == counts.sum(axis=1))

    expected = literal.reduct(problem.train, lambda train: -literal.dependency(train, **rule))
    for measure in ["dependency", negative_dependency]:
        assert list(problem.fit(NDERReducer, measure=measure, **rule).reduct_) == expected
        single = problem.fit(ReductEnsembleClassifier, n_candidates=1, measure=measure, **rule)
        assert list(single.reducts_[0]) == expected


@pytest.mark.parametrize("answer", [np.nan, np.inf, None, np.zeros(2)])
def test_a_measure_must_give_a_finite_number(answer):
    with pytest.raises(ValueError, match="measure must return a finite number"):
        make_problem("continuous").fit(NDERReducer, measure=lambda X, y, counts: answer)


def test_balanced_nder_is_the_mean_of_the_classes_error_rates():
    problem = make_problem("continuous")
    X, y = problem.X, problem.y
    weights = {label: 1 / np.sum(y == label) for label in set(y)}
    model = NeighborhoodClassifier(0.6, class_weight=weights, scale=False)
    expected = 1 - balanced_accuracy_score(y, cross_val_predict(model, X, y, cv=LeaveOneOut()))
    assert nder(X, y, radius=0.6, class_weight="balanced", scale=False) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_with_a_rare_class_only_balanced_weights_find_what_matters(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((1000, 6))
    y = (X[:, 3] > 0.7) & (X[:, 4] > 0.5) & (rng.random(1000) < 1 / 3)  # One row in twenty.
    assert list(NDERReducer(0.4).fit(X, y).reduct_) == [0]
    assert NDERReducer(0.4, class_weight="balanced").fit(X, y).reduct_[0] == 3
    model = ReductEnsembleClassifier(9, radius=0.3, class_weight="balanced", random_state=0)
    assert balanced_accuracy_score(y, model.fit(X, y).predict(X)) > 0.8


def test_the_random_control_keeps_the_reducts_sizes_and_draws_features_evenly():
    problem = make_problem("constant column")
    fit = partial(problem.fit, ReductEnsembleClassifier, n_candidates=2, random_state=0)
    real, control = fit(n_estimators=300), fit(n_estimators=300, subsets="random")
    assert [len(set(subset)) for subset in control.reducts_] == list(map(len, real.reducts_))
    firsts = np.bincount([subset[0] for subset in control.reducts_])
    assert firsts[1] == 0
    assert firsts[[0, 2, 3]] == pytest.approx([100] * 3, abs=33)  # Four standard deviations.
    few = fit(n_estimators=5, subsets="random")
    assert list(map(list, few.reducts_)) == list(map(list, control.reducts_[:5]))
    problem.assert_answers(few, literal.ensemble, reducts=few.reducts_, radii=few.radii_)


@every_rule
def test_pruning_drops_what_the_bound_does_not_need(rule):
    dropped = 0
    for seed in range(8):
        problem = make_problem("continuous", seed=seed)
        options = {**rule, "n_candidates": 4, "random_state": seed}
        whole = list(problem.fit(NDERReducer, **options).reduct_)
        short = list(problem.fit(NDERReducer, **options, prune=True).reduct_)
        assert short == literal.pruned(problem.train, whole, partial(literal.nder, **rule))
        dropped += len(whole) - len(short)
    assert dropped > 0


@every_problem
@every_rule
def test_ensemble_votes_over_reducts_that_the_rule_could_draw(problem, rule):
    options = {"n_estimators": 4, "n_candidates": 2, "random_state": 0}
    model = problem.fit(ReductEnsembleClassifier, **options, **rule)
    assert len(model.reducts_) == 4
    for reduct in {tuple(reduct) for reduct in model.reducts_}:
        assert could_be_drawn(problem.train, reduct, 2, **rule)
    members = {"reducts": model.reducts_, "radii": [rule["radius"]] * 4}
    problem.assert_answers(model, literal.ensemble, **members, radius_rule=rule["radius_rule"])


def test_each_member_keeps_its_own_radius():
    problem = make_problem("continuous")
    model = problem.fit(ReductEnsembleClassifier, n_estimators=6, radius=[0.1, 0.4], random_state=0)
    assert sorted(model.radii_) == [0.1] * 3 + [0.4] * 3
    for reduct, radius in zip(model.reducts_, model.radii_, strict=True):
        assert could_be_drawn(problem.train, list(reduct), 3, radius=radius)
    problem.assert_answers(model, literal.ensemble, reducts=model.reducts_, radii=model.radii_)


def test_member_predictions_are_those_of_each_member_alone():
    problem = make_problem("continuous")
    model = problem.fit(ReductEnsembleClassifier, n_estimators=6, radius=[0.1, 0.4], random_state=0)
    expected = [
        NeighborhoodClassifier(radius)
        .fit(problem.X[:, reduct], problem.y)
        .predict(problem.queries[:, reduct])
        for reduct, radius in zip(model.reducts_, model.radii_, strict=True)
    ]
    np.testing.assert_array_equal(model.member_predictions(problem.queries), expected)


def test_a_selective_ensemble_votes_with_some_of_the_same_members():
    problem = make_problem("continuous")
    whole = problem.fit(ReductEnsembleClassifier, random_state=0)
    model = problem.fit(ReductEnsembleClassifier, random_state=0, selective=True)
    assert 0 < len(model.reducts_) < len(whole.reducts_)
    assert set(map(tuple, model.reducts_)) <= set(map(tuple, whole.reducts_))
    problem.assert_answers(model, literal.ensemble, reducts=model.reducts_, radii=model.radii_)


def test_the_first_feature_is_drawn_evenly_from_the_best():
    problem = make_problem("continuous")
    model = problem.fit(ReductEnsembleClassifier, n_estimators=300, random_state=0)
    counts = np.bincount([reduct[0] for reduct in model.reducts_], minlength=4)
    *best, worst = literal.ranked_features(problem.train, [], literal.nder)
    assert counts[worst] == 0
    assert counts[best] == pytest.approx([100] * 3, abs=33)  # Four standard deviations.


@pytest.mark.parametrize("scale", [True, False])
def test_no_reduct_takes_a_constant_feature(scale):
    problem = make_problem("constant column", scale)
    model = problem.fit(ReductEnsembleClassifier, n_candidates=4, random_state=0)
    assert set(np.concatenate(model.reducts_)) == {0, 2, 3}


def test_a_table_of_constants_has_no_reduct():
    with pytest.raises(ValueError, match="constant"):
        NDERReducer().fit(np.ones((4, 2)), list("aabb"))


def test_one_seed_gives_the_same_reducts_on_any_number_of_threads():
    rng = np.random.default_rng(0)
    X = rng.random((400, 10))
    y = X[:, :4].sum(axis=1) > 2

    def reducts(**options):
        return [list(r) for r in ReductEnsembleClassifier(8, **options).fit(X, y).reducts_]

    assert reducts(random_state=1, n_jobs=1) == reducts(random_state=1, n_jobs=3)
    assert reducts(random_state=1) != reducts(random_state=2)


def test_the_reducer_passes_named_columns_down_a_pipeline():
    X = pd.DataFrame({"noise": [0, 5, 9, 0, 5, 9], "signal": [0, 0, 0, 1, 1, 1]})
    y = list("aaabbb")
    pipeline = make_pipeline(NDERReducer(), KNNClassifier(1)).fit(X, y)
    assert list(pipeline[:-1].get_feature_names_out()) == ["signal"]
    assert list(pipeline.predict(X)) == y
