import numpy as np
import pandas as pd
import pytest

from nearkin import BKNNClassifier, Folds, open_table
from nearkin.study import set_trials


def clusters(centers, n_rows):
    X = np.repeat(centers, n_rows) + np.tile(np.linspace(0, 1, n_rows), len(centers))
    return X[:, None], np.repeat(list("abc"), n_rows)


def test_a_rival_is_read_between_its_two_nearest_sizes():
    rows = [("BK-NN", 0.2, 1.25, 0.1), ("rival", 0, 1.0, 0.4), ("rival", 1, 2.0, 0.0)]
    curves = pd.DataFrame(rows, columns=["method", "setting", "set size", "error"])
    matched = set_trials.at_equal_size(curves.assign(dataset="toy", fold=0)).set_index("method")
    assert matched["error"].to_dict() == pytest.approx({"BK-NN": 0.1, "rival": 0.3})
    assert list(matched["set size"]) == [1.25, 1.25]


def test_every_rival_runs_from_one_class_to_all():
    curves = set_trials.on_each_fold(
        set_trials.set_trade_offs,
        [open_table("iris")],
        Folds(2),
        model=BKNNClassifier(),
        etas=[0.2],
        seed=0,
    )
    sizes = curves[curves["method"] != "BK-NN"].groupby(["method", "fold"])["set size"]
    assert (set(sizes.min()), set(sizes.max())) == ({1}, {3})
    assert set(curves.loc[curves["set size"] == 3, "error"]) == {0}


def test_a_rejected_row_counts_as_its_most_probable_class():
    fold = (*clusters([0, 5, 10], 9), np.array([[1e3], [-1e3]]), np.array(["c", "b"]))
    *_, own = set_trials.set_trade_offs(fold, BKNNClassifier(3), etas=[0.2], seed=0)
    assert (own["method"], own["set size"], own["error"]) == ("BK-NN", 1, 0.5)


def test_a_distant_unseen_class_is_rejected_without_false_alarms():
    fold = (*clusters([0, 5, 10], 9), *clusters([0, 5, 10], 4))
    rows = pd.DataFrame(set_trials.unseen_classes(fold, BKNNClassifier(3), gammas=[2]))
    assert set(rows["unseen class"]) == set("abc")
    assert (set(rows["unseen rows rejected"]), set(rows["false alarms"])) == ({1}, {0})
