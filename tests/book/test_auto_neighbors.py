"""The Auto chapter's sentences follow the record, whichever way it went."""

import pandas as pd
import pytest

from nearkin.book.chapters import auto_neighbors as summary


@pytest.fixture
def record():
    """On two tables Auto is more accurate and faster, and CatBoost has the better probabilities."""
    rows = [
        ("a", "Auto", 0.90, 0.8, 0.4, 1.0),
        ("a", "CatBoost", 0.88, 0.9, 0.2, 4.0),
        ("b", "Auto", 0.70, 0.6, 0.9, 3.0),
        ("b", "CatBoost", 0.66, 0.7, 0.6, 4.0),
    ]
    columns = ["dataset", "method", "accuracy", "roc_auc", "log_loss", "seconds"]
    return pd.DataFrame(rows, columns=columns).assign(size="larger", held_out=True)


def test_the_lower_log_loss_ranks_first(record):
    assert summary.read_standings(summary.standings(record), "here") == (
        "On the larger tables here, the best mean rank goes to Auto by accuracy, and to CatBoost "
        "by AUC and log loss."
    )


def test_gaps_say_where_catboost_is_ahead(record):
    (sentences,) = summary.read_gaps(summary.against_catboost(record))
    assert "averages +3.0" in sentences
    assert "more accurate on 0 of those, and has the lower log loss on 2" in sentences
    assert "50% of CatBoost's time, and it takes more than half on 1 table." in sentences


def test_the_record_has_every_contender_on_every_table_of_its_size():
    record = summary.recorded("rivals", "views")
    for _, part in record.groupby("size"):
        assert (
            part.pivot(index="dataset", columns="method", values="log_loss").notna().all(axis=None)
        )


def test_the_gain_on_tables_put_aside_leaves_out_those_of_development(record):
    development = record.assign(dataset=record["dataset"] + "2", held_out=False)
    development.loc[development["method"] == "Auto", "accuracy"] += 0.1
    (sentences,) = summary.read_gaps(summary.against_catboost(pd.concat([record, development])))
    assert "On the 2 larger tables put aside, Auto minus CatBoost averages +3.0" in sentences
    assert "4 in all, it is +8.0" in sentences


def test_the_record_puts_aside_no_table_from_the_source_of_thyroid():
    record = summary.recorded("rivals")
    assert record.query("dataset in ['thyroid', 'allhypo']")["held_out"].unique().tolist() == [
        False
    ]
