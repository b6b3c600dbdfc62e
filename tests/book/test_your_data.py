"""`nearkin compare` on awkward tables, and the command and the Python that its page ends with."""

import shlex
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from sklearn import metrics
from sklearn.dummy import DummyClassifier

from nearkin import Folds, line_up, load_dataset, open_table, tune
from nearkin.book import load_extras
from nearkin.book.chapters.your_data import EXAMPLE, recipes, summaries
from nearkin.book.cli import main

NAMES = ["<script>", "$x_1$", "{{x}}", "a|b", "=1+1", "类别"]
FILE = "<script> $x_1$ {{x}} a|b =1+1 类别.csv"


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder, classes = tmp_path_factory.mktemp("awkward"), np.arange(72) % 6
    # Each column picks out one class, so that reducts need them all.
    table = pd.DataFrame(np.eye(6)[classes], columns=NAMES).assign(label=np.take(NAMES, classes))
    table.to_csv(folder / FILE, index=False)
    only_knn = ["--quick", "-p", "methods", "KNN"]
    assert main(["compare", str(folder / FILE), *only_knn, "--out", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture(scope="module")
def page(out):
    return BeautifulSoup((out / "your-data.html").read_bytes(), "html.parser")


def test_awkward_names_stay_text_in_the_page(page):
    assert FILE in page.select_one(".nk-finding").text
    assert set(NAMES) <= {cell.text for cell in page.select(".nk-report td")}
    assert not page.select(".nk-report script, .nk-report .math")


def test_awkward_names_stay_text_in_the_figures(page):
    for name in ("confusions", "reduct_features"):
        image = page.select_one(f"#nk-{name} img")
        svg = ElementTree.fromstring(b64decode(image["src"].partition(",")[2]))
        assert set(NAMES) <= set(svg.itertext())


def test_awkward_names_stay_text_in_the_exports(out):
    written = set(pd.read_csv(out / "your-data-predictions.csv")["label"])
    assert written == {*NAMES, "'=1+1"} - {"=1+1"}
    latex = (out / "your-data-classes.tex").read_text(encoding="utf-8")
    for escaped in (r"\textless{}script", r"\$x\_1\$", r"\{\{x\}\}", r"a\textbar{}b", "类别"):
        assert escaped in latex


def write_patients(path, n=160):
    """One row in eight is ill. pandas would read the categories None, NA and "a " otherwise."""
    random = np.random.default_rng(0)
    ward, dose = random.choice(["None", "NA", "a ", "A", "07"], n), random.normal(size=n).round(2)
    risk = dose + 2 * (ward == "None") + random.normal(size=n)
    table = pd.DataFrame({"home": np.arange(n) // 2, "ward": ward, "dose": dose})
    table["outcome"] = np.where(risk > np.quantile(risk, 7 / 8), "ill", "well")
    table.to_csv(path, index=False)


def run_python(code):
    exec(code, namespace := {})
    return list(namespace["predicted"])


def test_a_page_on_rare_classes_is_balanced_and_hands_over_its_winner(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_patients("my patients.csv")
    write_patients("new.csv", 60)
    options = "--target outcome --groups home -p methods KNN,PNN -p n_folds 2 -p n_repeats 2"
    assert (
        main(["compare", "my patients.csv", *options.split(), "-p", "seed", "3", "--out", "o"]) == 0
    )
    page = BeautifulSoup(Path("o/your-data.html").read_bytes(), "html.parser")
    counts = pd.read_csv("o/your-data-confusions.csv", index_col=0)
    recall = np.diag(counts) / counts.sum(axis=1)
    finding = page.select_one(".nk-finding").text
    assert f"KNN has the best balanced accuracy: {recall.mean():.1%}" in finding
    assert "would score 50.0%" in finding
    assert "PNN cannot be weighted" in page.text
    assert "'A' and 'a'" in page.text
    assert set(pd.read_csv("o/your-data-feature_shares.csv")["feature"]) == {"ward", "dose"}

    command, code = (block.text for block in page.select(".nk-report .highlight")[-2:])
    assert "class_weight='balanced'" in code
    assert main(shlex.split(command)[1:]) == 0
    assert run_python(code) == list(pd.read_csv("predictions.csv")["predicted"])


MINE = """
from sklearn.tree import DecisionTreeClassifier
class Mine(DecisionTreeClassifier):
    pass
"""
ENTRY = {"estimator": "mine.py", "params": {"random_state": 0}, "grid": {"max_depth": [2]}}


@pytest.mark.parametrize("name", ["Auto", "SVM", "Rank KNN", "VKNGR", "Mine"])
@pytest.mark.parametrize("source", [EXAMPLE, "patients.csv", "iris"], ids=["heart", "own", "iris"])
def test_the_python_predicts_new_rows_as_the_scored_model_does(tmp_path, monkeypatch, source, name):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE)
    write_patients("patients.csv")
    columns = {"target": "outcome", "groups": "home"} if source == "patients.csv" else {}
    if source == "iris":
        load_dataset("iris")[0].to_csv("new.csv", index=False)
    else:
        cells = pd.read_csv(source, dtype=str, keep_default_na=False)
        cells.iloc[:, -2::-1].to_csv("new.csv", index=False)
    table, entry = open_table(source, **columns), ENTRY if name == "Mine" else None
    names, extras = ([], load_extras([ENTRY])) if entry else ([name], {})
    contender = line_up(names, extras, [table], 0, class_weight="balanced")[name]
    model, setting = tune(table, contender, Folds(2))
    code = recipes.python(source, contender.estimator, setting, columns, entry)
    assert run_python(code) == list(model.predict(table.X))


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"])
def test_the_baseline_is_the_score_of_naming_the_largest_class(scoring):
    y = np.repeat(list("abc"), [7, 2, 1])
    scorer = metrics.get_scorer(scoring.replace("auc", "auc_ovr"))
    assert summaries.baseline(y, scoring) == pytest.approx(
        scorer(DummyClassifier().fit(y, y), y, y)
    )


@pytest.mark.parametrize(
    ("counts", "sentence"),
    [
        ([[9, 1], [2, 0]], "It never finds the class “1”."),
        ([[8, 2], [1, 1]], "It finds 50% of the smallest class, “1”, and is right 33%"),
    ],
)
def test_a_rare_class_is_reported(counts, sentence):
    assert summaries.describe_rare(pd.DataFrame(counts)).startswith(sentence)


def test_rejected_rows_come_before_those_with_several_classes():
    sets = pd.DataFrame({"a": [True, True, False], "b": [False, True, False]}, [2, 3, 4])
    doubtful = summaries.doubtful_rows(sets, pd.Series(list("abb"), sets.index))
    assert doubtful.to_numpy().tolist() == [[4, "b", "rejected"], [3, "b", "a or b"]]


def test_methods_that_tie_with_the_winner_are_named():
    scores = pd.DataFrame({"method": list("aabbcc"), "fold": [0, 1] * 3, "dataset": "iris"})
    scores[["accuracy", "balanced_accuracy", "f1_macro", "seconds"]] = 0.9
    scores.loc[scores["method"] == "a", "accuracy"] = 0.8
    board = summaries.leaderboard(scores, "accuracy", 1 / 2)
    assert board.index[0] == "b"
    assert summaries.describe_tie(board, "accuracy") == "c ties with it."
    assert summaries.describe_tie(board.drop("c"), "accuracy") == ""
