import numpy as np
import pytest

from nearkin import open_table
from nearkin.book.chapters.centroid_neighbors import SmallSamples, paper_splits, spoil


@pytest.mark.parametrize(
    ("name", "n_test"), [("iris", 48), ("thyroid", 3428), ("ionosphere", 117), ("waveform", 1666)]
)
def test_splits_have_the_papers_test_sizes(name, n_test):
    assert [len(test) for _, test in paper_splits(open_table(name), 2, seed=0)] == [n_test] * 2


@pytest.mark.parametrize("kind", ["wrong labels", "random values"])
def test_outliers_replace_training_rows_and_never_reach_the_test(kind):
    table = open_table("iris")
    spoiled = spoil(table, kind, seed=0)
    clean, noisy = (SmallSamples(30, share, 3, seed=0)(spoiled) for share in (0, 0.2))
    for (sample, test), (train, same_test) in zip(clean, noisy, strict=True):
        changed = (spoiled.X[train] != table.X[sample]).any(axis=1)
        assert (changed | (spoiled.y[train] != table.y[sample])).sum() == 6
        np.testing.assert_array_equal(same_test, test)
        assert set(test) == set(range(150)) - set(sample)
