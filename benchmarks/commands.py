"""The cases that start a process: import, first-use compilation and the command line."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import mixed_table
from benchmarks.timing import Case
from nearkin import METHODS

_NEARKIN = str(Path(sys.executable).with_name("nearkin"))
_FIRST_USE = "import nearkin as n; X, y = n.load_dataset('wine'); n.{}().fit(X, y).predict(X)"


def startup(folder: Path) -> Iterator[Case]:
    python = [sys.executable, "-c"]
    rival = {"import sklearn.neighbors": [*python, "import sklearn.neighbors"]}
    yield Case("Import an estimator", "", [*python, "from nearkin import KNNClassifier"], rival)
    for method in ("KNN", "Neighborhood", "ReductEnsemble", "BKNN", "AutoNeighbors"):
        name = f"{method}Classifier"
        cold = ["env", f"NUMBA_CACHE_DIR={folder / name}", *python, _FIRST_USE.format(name)]
        yield Case("Import, compile, fit and predict", f"{name} on wine", cold, once=True)
    compiled = [*python, _FIRST_USE.format("KNNClassifier")]
    yield Case("Import, fit and predict, once compiled", "KNNClassifier on wine", compiled)


def _nearkin(work: str, data: str, *words: object) -> Case:
    return Case(f"nearkin {work}", data, [_NEARKIN, *work.split(), *map(str, words)], once=True)


def commands(folder: Path) -> Iterator[Case]:
    """Each starts with no results cached, but with compiled kernels and the explorers' script."""
    small, train, new = (folder / f"{name}.csv" for name in ("small", "train", "new"))
    mixed_table(1_000).to_csv(small, index=False)
    table = mixed_table(110_000)
    table[:10_000].to_csv(train, index=False)
    table[10_000:].drop(columns="label").to_csv(new, index=False)
    for chapter in dict.fromkeys(m.chapter for m in METHODS.values() if m.role == "proposed"):
        yield _nearkin(f"run {chapter}", "wine", "-p", "datasets", "wine", "--out", folder / "run")
    yield _nearkin("compare", "1,000 × 20, categories and gaps", small, "--out", folder / "compare")
    data = "10,000 × 20, categories and gaps, 100,000 new rows"
    yield _nearkin("predict", data, train, new, "--out", folder / "predicted.csv")


def book(folder: Path) -> Iterator[Case]:
    for data in ("the whole book", "again, nothing changed"):
        yield _nearkin("build", data, "--out", folder / "book")
