import os
import time

import joblib
import pandas as pd
import psutil
import pytest

from nearkin import Folds, GranularKNNClassifier, open_tables, sweep, sweep_tables
from nearkin.study.selection.helpers import share_out, use_helpers


@pytest.fixture
def where(tmp_path):
    """The caller's jobs wait for a helper to have done one, however slowly that starts."""
    caller, helped, deadline = os.getpid(), tmp_path / "helped", time.monotonic() + 120

    def job(number):
        if os.getpid() != caller:
            helped.touch()
        while not helped.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        return 10 // number, os.getpid()

    return job


def test_the_caller_and_a_helper_share_the_jobs_and_keep_their_order(where):
    jobs = [(number,) for number in range(1, 200)]
    with use_helpers():
        results, places = zip(*share_out(where, jobs, n_jobs=2), strict=True)
        helper = psutil.Process(places[0])
    assert list(results) == [10 // number for number in range(1, 200)]
    assert places[0] != places[-1] == os.getpid()
    assert not psutil.wait_procs([helper], timeout=60)[1]


def test_a_helpers_error_reaches_the_caller(where):
    with use_helpers(), pytest.raises(ZeroDivisionError):
        share_out(where, [(number,) for number in (0, 1)], n_jobs=2)


def test_outside_a_chapter_no_process_starts():
    with use_helpers():
        pass
    before = psutil.Process().children()
    assert share_out(os.getpid, [()] * 50, n_jobs=2) == [os.getpid()] * 50
    assert {*psutil.Process().children()} <= {*before}


def test_folds_that_are_cut_into_jobs_give_the_scores_of_one_sweep(where):
    model, grid, folds = GranularKNNClassifier(), {"delta": [0.1, 0.4]}, Folds(5, 9)
    tables = open_tables(["iris", "wine"])
    with use_helpers():
        share_out(where, [(1,)] * 2, n_jobs=2)
        scores = sweep_tables(model, tables, grid, cv=folds, n_jobs=2)
    whole = [sweep(model, table.X, table.y, grid, cv=folds) for table in tables]
    pd.testing.assert_frame_equal(
        scores.drop(columns="dataset"), pd.concat(whole, ignore_index=True)
    )


def test_workers_that_the_caller_chose_take_the_place_of_the_helpers():
    with use_helpers(), joblib.parallel_config("loky", n_jobs=2):
        assert os.getpid() not in share_out(os.getpid, [()] * 50, n_jobs=2)
