import numpy as np
import pytest

from nearkin.study.rival_sets import conformal_sets, margin_sets


@pytest.mark.parametrize(("votes_behind", "size"), [(0, 1), (2, 1), (3, 2), (5, 3), (6, 4)])
def test_margin_sets_hold_the_classes_within_t_votes(votes_behind, size):
    (decided,) = margin_sets(np.array([[6, 3, 1, 0]]) / 10, votes_behind / 10)
    assert list(decided) == [True] * size + [False] * (4 - size)


@pytest.mark.parametrize(("miss_rate", "misses"), [(0, 0), (0.04, 0), (0.1, 2), (0.27, 5)])
def test_conformal_sets_miss_as_often_as_promised(miss_rate, misses):
    # Each of 20 rows is the new one in turn, so the promise holds exactly, not just on average.
    true_shares = np.linspace(0.01, 0.4, 20)
    covered = [
        conformal_sets(np.array([[share, 1 - share]]), np.delete(true_shares, row), miss_rate)[0, 0]
        for row, share in enumerate(true_shares)
    ]
    assert covered.count(False) == misses


def test_a_conformal_set_is_never_empty():
    assert conformal_sets(np.array([[0.4, 0.6]]), np.ones(9), 0.5).tolist() == [[False, True]]


def test_a_miss_rate_of_one_is_refused():
    with pytest.raises(ValueError, match="miss_rate"):
        conformal_sets(np.eye(2), np.ones(9), 1)
