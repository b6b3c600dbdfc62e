"""The cases that start a process: import, first-use compilation and the command line."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import nearkin
from benchmarks.inputs import synthetic
from benchmarks.timing import Case

_NEARKIN = str(Path(sys.executable).with_name("nearkin"))
_FIRST_USE = "import nearkin as n; X, y = n.load_dataset('wine'); n.{}().fit(X, y).predict(X)"


def startup(folder: Path) -> Iterator[Case]:
    python = [sys.executable, "-c"]
    rival = {"import sklearn.neighbors": [*python, "import sklearn.neighbors"]}
    yield Case("import nearkin", "", [*python, "import nearkin"], rival)
    for name in nearkin.__all__:
        if name.endswith("Classifier") and name != "NeighborClassifier":
            program = _FIRST_USE.format(name)
            cold = ["env", f"NUMBA_CACHE_DIR={folder / name}", *python, program]
            yield Case("Import, compile, fit and predict", f"{name} on wine", cold, once=True)


def _mixed_table(path: Path) -> Path:
    """1,000 rows and 20 features, two of them categories, with gaps and text labels."""
    _, X, y, _ = synthetic(1_000, 20, 0)
    table = pd.DataFrame(X.round(4)).add_prefix("x")
    for name in ("x0", "x1"):
        table[name] = pd.qcut(table[name], 4, labels=["north", "east", "south", "west"])
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.02)
    table.assign(label=np.array(["low", "middle", "high"])[y]).to_csv(path, index=False)
    return path


def commands(folder: Path) -> Iterator[Case]:
    """Each starts with no results cached, but for the last."""
    table = str(_mixed_table(folder / "mixed.csv"))
    wine = ["run", "granular-knn", "-p", "datasets", "wine", "-p", "ks", "[1,3]"]
    for work, data, words, out in (
        ("nearkin run granular-knn", "wine, two k", wine, "run"),
        ("nearkin compare", "1,000 × 20, categories and gaps", ["compare", table], "compare"),
        ("nearkin build", "the whole book", ["build"], "book"),
        ("nearkin build", "again, nothing changed", ["build"], "book"),
    ):
        yield Case(work, data, [_NEARKIN, *words, "--out", str(folder / out)], once=True)
