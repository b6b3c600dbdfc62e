"""What happens inside a comparison's folds: scores, twins, groups and label noise."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nearkin import (
    BKNNClassifier,
    Folds,
    KNNClassifier,
    NDERReducer,
    compare,
    get_scorer,
    load_dataset,
    open_tables,
    run_comparison,
    sweep_tables,
)
from nearkin.study.selection.noise import with_noisy_labels

KS = {"n_neighbors": [1, 7]}
KNN = {"KNN": (KNNClassifier(), KS)}
SVM = {"SVM": (SVC(), {"C": [1, 10]})}


def blobs(*sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return np.random.default_rng(0).normal(size=(len(y), 3)) + 2 * (y[:, None] == 1), y


class Spy(ClassifierMixin, BaseEstimator):
    """Records each fit's rows, labels and groups."""

    fits = ()

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y, groups=None):
        self.classes_ = np.unique(y)
        Spy.fits += ((np.asarray(X), y, groups),)
        return self

    def predict(self, X):
        return np.full(len(X), self.classes_[0])


@pytest.fixture(autouse=True)
def fresh_spy():
    Spy.fits = ()


@pytest.mark.parametrize("sizes", [(61, 33, 2), (40, 31, 7)])
def test_the_mean_over_folds_is_the_score_of_the_pooled_predictions(sizes):
    found = run_comparison(KNN | SVM, {"t": blobs(*sizes)}, n_repeats=2)
    for method, scores in found.scores.groupby("method"):
        for repeat in (0, 1):
            rows = found.predictions.query(f"method == '{method}' and fold // 5 == {repeat}")
            means = scores[scores["fold"] // 5 == repeat][["balanced_accuracy", "f1_macro"]].mean()
            pooled = rows["label"], rows["predicted"]
            expected = (
                metrics.balanced_accuracy_score(*pooled),
                metrics.f1_score(*pooled, average="macro"),
            )
            assert means.tolist() == pytest.approx(expected)
    assert found.scores["f1_macro"].between(0, 1).all()


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "roc_auc"])
@pytest.mark.parametrize("contender", [KNN, SVM])
def test_outer_sweeps_score_a_setting_as_a_comparison_of_it_alone_does(contender, scoring):
    ((estimator, grid),) = contender.values()
    ((name, values),) = grid.items()
    data = {"t": blobs(61, 33, 2)}
    swept = run_comparison(contender, data, scoring=scoring, sweeps=True).sweeps
    alone = compare({"it": (estimator, {name: values[1:]})}, data, scoring=scoring)
    np.testing.assert_allclose(swept[swept["setting"] == 1][scoring], alone[scoring])


def test_auc_of_many_classes_is_scikit_learns_one_against_the_rest():
    X, y = blobs(30, 20, 10)
    model = KNNClassifier().fit(X, y)
    expected = metrics.roc_auc_score(y, model.predict_proba(X), multi_class="ovr")
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(expected)


def test_auc_tunes_and_gives_its_column_though_folds_lack_a_class():
    useless_first = {"KNN": (KNNClassifier(), {"n_neighbors": [500, 9]})}
    scores = compare(useless_first, {"t": blobs(80, 4)}, scoring="roc_auc", n_inner=4)
    assert set(scores["parameters"]) == {"n_neighbors=9"}
    assert scores["roc_auc"].between(0.8, 1).all()


def test_the_first_of_several_scores_tunes_and_each_gets_a_column():
    belief = {"BK-NN": (BKNNClassifier(gamma_reject=9), {"gamma_accept": [0.1, 3]})}
    data = {"t": blobs(30, 30)}
    scores = compare(belief | KNN, data, scoring=["accuracy", "set_utility", "recall"])
    assert scores.groupby("method")["set_utility"].count().to_dict() == {"BK-NN": 5, "KNN": 0}
    assert scores["recall"].between(0.5, 1).all()
    either = {"guess": (Spy(), {"unused": [1, 2]})}
    scoring = {"down": lambda model, *_: -model.unused, "up": lambda model, *_: model.unused}
    assert set(compare(either, data, scoring=scoring)["up"]) == {1}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scoring": "nonsense"}, "nonsense"),
        ({"scoring": ["accuracy", "nonsense"]}, "nonsense"),
        ({"scoring": 3}, "scoring must be"),
        ({"scoring": "set_utility"}, "spy: This score needs predict_set"),
        ({"label_noise": 2}, "label_noise must be"),
    ],
)
def test_nonsense_is_refused_before_any_fit(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare({"spy": Spy()}, ["iris"], **options)
    assert not Spy.fits


def test_identical_rows_stay_together_in_outer_and_inner_folds():
    X, y = (np.tile(part.T, 3).T for part in blobs(20, 20))
    compare({"spy": (Spy(), {"unused": [0, 1]})}, {"t": (X, y)})
    assert len(Spy.fits) == 5 * (3 * 2 + 1)
    for rows, _, groups in Spy.fits:
        assert set(np.unique(rows, axis=0, return_counts=True)[1]) == {3}
        assert groups is None


def test_a_table_whose_rows_must_recur_is_dealt_row_by_row():
    X = np.random.default_rng(0).integers(2, size=(400, 4))
    assert compare(KNN, {"parity": (X, X.sum(axis=1) % 2)})["accuracy"].min() == 1


def test_without_twins_or_unasked_folds_are_dealt_alike():
    X, y = load_dataset("wine")
    assert str(list(Folds(twins_together=True).split(X, y))) == str(list(Folds().split(X, y)))
    assert str(list(Folds().split(X * 0, y))) == str(list(Folds().split(X, y)))


def test_group_folds_keep_the_classes_even():
    X, y = load_dataset("mammographic")
    counts = [y.iloc[test].value_counts() for _, test in Folds(twins_together=True).split(X, y)]
    assert np.ptp(pd.DataFrame(counts), axis=0).max() <= 1


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("with_gap", [False, True])
def test_groups_reach_a_fit_that_takes_them(in_pipeline, with_gap):
    X, y = blobs(30, 30)
    X[:, 0] = groups = np.arange(60) % 10
    X[0, 1] = np.nan if with_gap else 0
    model, grid = Spy(), {"unused": [0, 1]}
    if in_pipeline:
        unchanged = StandardScaler(with_mean=False, with_std=False)
        model, grid = make_pipeline(unchanged, model), {"spy__unused": [0, 1]}
    run_comparison({"spy": (model, grid)}, {"t": (X, y, groups)}, n_folds=2, sweeps=True)
    assert len(Spy.fits) == 2 * (3 * 2 + 1 + 2)
    for rows, _, given in Spy.fits:
        np.testing.assert_array_equal(given, rows[:, 0])


def test_noise_changes_its_share_of_labels_to_other_classes():
    y = np.array(list("abc") * 20)
    less, more = (with_noisy_labels(y, share) != y for share in (0.1, 0.5))
    assert (less.sum(), more.sum(), more[less].all()) == (6, 30, True)


def test_noise_touches_training_labels_only_and_alike_in_sweeps():
    X, y = blobs(30, 20)
    X[:, 0] = y
    tables = open_tables({"t": (X, y)})
    found = run_comparison({"spy": Spy()}, tables, label_noise=0.25)
    swept = sweep_tables(Spy(), tables, {}, cv=Folds(), label_noise=0.25)
    assert [(rows[:, 0] != labels).sum() for rows, labels, _ in Spy.fits] == [10] * 10
    np.testing.assert_array_equal(Spy.fits[0][1], Spy.fits[5][1])
    np.testing.assert_array_equal(found.predictions["label"], y[found.predictions["row"]])
    assert swept["accuracy"].tolist() == found.scores["accuracy"].tolist() == [0.6] * 5


def test_a_noisy_sweep_does_not_hold_a_table_for_every_fold():
    X = np.random.default_rng(0).normal(size=(2000, 100))
    tables = open_tables({"t": (X, np.arange(2000) % 2)})
    tracemalloc.start()
    sweep_tables(DummyClassifier(), tables, {}, cv=Folds(10, n_repeats=5), label_noise=0.1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes


def test_ten_times_ten_folds():
    found = run_comparison(KNN, ["iris"], n_folds=10, n_repeats=10)
    assert found.scores["fold"].tolist() == list(range(100))
    assert set(found.predictions["row"].value_counts()) == {10}


def test_a_model_with_reducts_reports_their_length_and_stability():
    X, y = blobs(30, 30)
    X[:, 1] = y  # Every fold needs this column and no other.
    scores = compare(KNN | {"reduct": make_pipeline(NDERReducer(), SVC())}, {"t": (X, y)})
    means = scores.groupby("method")[["reduct_length", "reduct_stability"]].mean()
    assert means.loc["reduct"].tolist() == [1, 1]
    assert means.loc["KNN"].isna().all()


def test_only_the_named_contenders_are_swept():
    found = run_comparison(KNN | SVM, {"t": blobs(20, 20)}, sweeps=["KNN"])
    assert set(found.sweeps["method"]) == {"KNN"}
