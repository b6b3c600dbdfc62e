from itertools import product

import numpy as np
import pytest

from nearkin import GranularKNNClassifier, granular_distances, granular_vectors
from nearkin.definitions import granular
from problems import every_problem

DISTANCES = ["absolute", "relative"]
EXAMPLE_1 = [[0.1, 0.2, 0.1], [0.2, 0.5, 0.2], [0.3, 0.3, 0.3], [0.7, 0.1, 0.3]]


@every_problem
def test_granular_knn_follows_its_definition(problem):
    for (k, delta), distance in product([(1, 0.1), (4, 0.25), (3, 1), (50, 0)], DISTANCES):
        problem.assert_agrees(
            GranularKNNClassifier,
            granular.granular_knn,
            n_neighbors=k,
            delta=delta,
            distance=distance,
        )


@every_problem
def test_granular_distances_count_real_sets(problem):
    for delta, distance in product([0, 0.1, 0.5], DISTANCES):
        rule = {"delta": delta, "distance": distance}
        expected = [granular.granular_distances(problem.train, x, **rule) for x in problem.points]
        found = granular_distances(problem.X, problem.queries, **rule, scale=problem.scale)
        np.testing.assert_allclose(found, expected, rtol=1e-12, err_msg=str(rule))


@pytest.mark.parametrize(
    ("distance", "parts", "expected"),
    [("absolute", 12, [7, 6, 7, 5, 8, 5]), ("relative", 36, [22, 21, 25, 19, 27, 20])],
)
def test_example_1_has_the_papers_distances(distance, parts, expected):
    found = granular_distances(EXAMPLE_1, delta=0.1, distance=distance, scale=False)
    assert found[np.triu_indices(4, 1)] * parts == pytest.approx(expected)
    np.testing.assert_array_equal(found, found.T)


def test_distance_is_not_monotone_in_delta():
    found = [granular_distances(EXAMPLE_1, delta=d, scale=False)[0, 1] for d in (0, 0.1, 0.2)]
    assert np.multiply(found, 12) == pytest.approx([6, 7, 3])


def test_rows_exactly_delta_away_are_in_the_granule():
    (vector,) = granular_vectors([[0.6], [0.8], [0.9]], [[0.7]], delta=0.1, scale=False)
    assert list(vector.granules) == [{0, 1}]


def test_operations_act_on_each_features_granule():
    left, middle, _ = granular_vectors([[0, 0], [1, 9], [2, 0]], delta=1, scale=False)
    assert list((left & middle).granules) == [{0, 1}, set()]
    assert list((left | middle).granules) == [{0, 1, 2}, {0, 1, 2}]
    assert list((left - middle).granules) == [set(), {0, 2}]
    assert list((left ^ middle).granules) == [{2}, {0, 1, 2}]
    assert middle.modulus == pytest.approx(np.hypot(3, 1))


def test_more_rows_than_ranks_can_hold_are_refused(monkeypatch):
    monkeypatch.setattr("nearkin.methods.granular_kernels._MOST_ROWS", 2)
    with pytest.raises(ValueError, match="at most 2 rows; got 3"):
        GranularKNNClassifier().fit([[0], [1], [2]], list("aab"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("delta", [np.finfo(float).max, np.float32(99), 99])
def test_a_delta_beyond_every_gap_puts_all_rows_in_every_granule(delta):
    X = np.arange(80.0).reshape(40, 2)  # More rows than one step of the run's ends can pass.
    assert not granular_distances(X, delta=delta, scale=False).any()
