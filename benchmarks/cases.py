"""The library's cases: the speed targets first, then every other call, then scaling."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import nearkin as nk
from benchmarks import peers
from benchmarks.inputs import Problem, bundled, synthetic
from benchmarks.peers import fit_predict
from benchmarks.timing import Case, Work


def _case(work: str, model: Any, problem: Problem, rivals: Any, *targets: float) -> Case:
    return Case(work, problem.name, partial(fit_predict, model, problem), rivals, *targets)


def _grid_search(model: Any, grid: Any, X: Any, y: Any, jobs: tuple[int, ...]) -> dict[str, Work]:
    return {
        f"GridSearchCV, n_jobs={n}": partial(
            GridSearchCV(model, grid, n_jobs=n, refit=False).fit, X, y
        )
        for n in jobs
    }


def knn() -> Iterator[Case]:
    model = nk.KNNClassifier()
    for problem in (
        synthetic(3_000, 8, 1_000),
        synthetic(3_000, 64, 1_000, 2),
        synthetic(20_000, 12, 5_000, 10, tied=True),
        synthetic(50_000, 21, 5_000),
        synthetic(100_000, 8, 10_000, 2),
        synthetic(100_000, 64, 5_000, 26),
        bundled("letter", 4_000),
        bundled("optdigits", 1_800),
        bundled("shuttle", 14_500),
    ):
        yield _case("KNN, 8 to 64 features", model, problem, peers.sklearn_knn(problem), 2, 4)
        yield _case("KNN against faiss", model, problem, peers.faiss_knn(problem), 1, 2)
    for problem in (
        bundled("iris", 30),
        synthetic(3_000, 2, 1_000),
        synthetic(100_000, 2, 50_000, 2),
        synthetic(100_000, 3, 10_000, tied=True),
        synthetic(100_000, 4, 50_000),
        synthetic(20_000, 128, 2_000, 10),
        synthetic(3_000, 500, 1_000, 2),
        synthetic(30_000, 500, 2_000, 26),
    ):
        work = "KNN, 2 to 4 or 128 to 500 features"
        yield _case(work, model, problem, peers.sklearn_knn(problem), 1, 2)


def neighborhoods() -> Iterator[Case]:
    for problem, radius in (
        (synthetic(3_000, 8, 1_000), 0.3),
        (synthetic(50_000, 3, 10_000), 0.05),
        (synthetic(50_000, 21, 5_000), 0.5),
        (bundled("letter", 4_000), 0.3),
        (synthetic(10_000, 10, 2_000), 4.0),
    ):
        problem = problem._replace(name=f"{problem.name}, radius {radius}")
        rivals = peers.sklearn_radius(problem, radius)
        yield _case("Fixed radius", nk.NeighborhoodClassifier(radius), problem, rivals, 3, 10)


def papers() -> Iterator[Case]:
    large, waveform = synthetic(50_000, 21, 5_000), bundled("waveform", 1_666)
    yield _case(
        "Granular, absolute", nk.GranularKNNClassifier(), large, peers.sklearn_knn(large), 1, 2
    )
    rival = {"SciPy, a cdist a step": partial(peers.scipy_kncn, waveform, 15)}
    yield _case("KNCN, k=15", nk.KNCNClassifier(15), waveform, rival, 8, 20)

    wdbc = bundled("wdbc", 0)
    for rule in ("fixed", "relative"):
        model = nk.ReductEnsembleClassifier(radius_rule=rule, random_state=0)
        rival = {"NumPy and SciPy": partial(peers.numpy_reducts, wdbc, 0.1, rule)}
        ours = partial(model.fit, wdbc.X, wdbc.y)
        yield Case("40 reducts", f"wdbc, {rule} radius 0.1", ours, rival, 100, 300)

    letter = bundled("letter", 4_000)
    belief, plain = (m(25).fit(letter.X, letter.y) for m in (nk.BKNNClassifier, nk.KNNClassifier))
    rival = {"our KNN's predict": partial(plain.predict, letter.queries)}
    ours = partial(belief.predict_set, letter.queries)
    yield Case("BK-NN predict_set, k=25", letter.name, ours, rival, 1 / 3)


def tuning() -> Iterator[Case]:
    _, X, y, _ = bundled("wdbc", 0)
    ks = {"n_neighbors": range(1, 21)}
    rivals = _grid_search(KNeighborsClassifier(), ks, X, y, (1, -1))
    ours = partial(nk.sweep, nk.KNNClassifier(), X, y, ks)
    yield Case("k sweep, 1 to 20, 5-fold", "wdbc", ours, rivals, 20, 50)

    grid = ks | {"delta": np.arange(1, 21) / 20, "distance": ["absolute", "relative"]}
    model = nk.GranularKNNClassifier()
    rivals = _grid_search(model, grid, X, y, (-1,))
    yield Case(
        "Granular sweep, 800 settings", "wdbc", partial(nk.sweep, model, X, y, grid), rivals, 15
    )

    _, X, y, _ = synthetic(2_000, 20, 0)
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.03, 0.1]}
    rivals = _grid_search(SVC(), grid, scale(X), y, (-1,))
    rivals = {f"RBF SVM, 4 × 4 {name}": work for name, work in rivals.items()}
    ours = partial(nk.AutoNeighborsClassifier().fit, X, y)
    yield Case("AutoNeighbors fit", "Gaussian, 2,000 × 20", ours, rivals, 2)


def _estimators(problem: Problem) -> Iterator[tuple[str, Any, dict[str, Work]]]:
    """Each estimator, with its own peer where one exists."""
    knn, lean = peers.sklearn_knn(problem), problem.X.size < 10**5
    yield "KNN", nk.KNNClassifier(), knn
    yield "KNN, p=1", nk.KNNClassifier(p=1), peers.sklearn_knn(problem, p=1)
    yield "KNN, p=3", nk.KNNClassifier(p=3), peers.sklearn_knn(problem, p=3) if lean else {}
    yield "VKNGA", nk.GranularKNNClassifier(), knn
    yield "VKNGR", nk.GranularKNNClassifier(distance="relative"), knn
    yield "NEC, relative", nk.NeighborhoodClassifier(radius_rule="relative"), knn
    yield "NNC-AR", nk.AdaptiveRadiusClassifier(), knn
    yield "EK-NN", nk.EKNNClassifier(), knn
    yield "BK-NN", nk.BKNNClassifier(), knn
    yield "KNCN", nk.KNCNClassifier(), {"SciPy": partial(peers.scipy_kncn, problem, 5)}
    yield "LWKNCN", nk.LWKNCNClassifier(), {"SciPy": partial(peers.scipy_lwkncn, problem, 5)}
    for name, model in (("LMKNN", nk.LocalMeanClassifier()), ("PNN", nk.PseudoNNClassifier())):
        work = partial(peers.scipy_per_class, problem, 5, name == "LMKNN")
        yield name, model, {"scikit-learn and NumPy": work}
    if lean:  # Its fit grows with the square of the rows.
        yield "ELNDERR", nk.ReductEnsembleClassifier(random_state=0), {}
    yield "Auto", nk.AutoNeighborsClassifier(), {}


def interfaces() -> Iterator[Case]:
    for problem in (bundled("wine", 28), synthetic(20_000, 20, 2_000, 5)):
        _, X, y, queries = problem
        for name, model, rivals in _estimators(problem):
            yield _case(f"{name}: fit + predict", model, problem, rivals)
            calls = {
                "fit": partial(model.fit, X, y),
                "one row": partial(model.predict, queries[:1]),
            }
            for method in ("predict", "predict_proba", "predict_set", "predict_mass"):
                if hasattr(model, method):
                    calls[method] = partial(getattr(model, method), queries)
            for call, work in calls.items():
                rivals = {}
                if (name, call) == ("KNN", "one row"):
                    for algorithm in peers.algorithms(problem):
                        rival = KNeighborsClassifier(algorithm=algorithm).fit(X, y)
                        rivals[f"scikit-learn {algorithm}"] = partial(rival.predict, queries[:1])
                yield Case(f"{name}: {call}", problem.name, work, rivals)


def functions(folder: Path) -> Iterator[Case]:
    for problem in (bundled("wine", 0), synthetic(5_000, 20, 0)):
        name, X, y, _ = problem
        rival = {"NumPy and SciPy": partial(peers.numpy_nder, X, y, 0.1, "fixed")}
        yield Case("nder", name, partial(nk.nder, X, y), rival)
        rival = {"NumPy and SciPy": partial(peers.numpy_reducts, problem, 0.1, "fixed", 1)}
        reducer = nk.NDERReducer(n_candidates=3, random_state=0)
        yield Case(
            "NDERReducer.fit", name, partial(reducer.fit, X, y), rival if len(X) < 999 else {}
        )
        yield Case("granular_distances", name, partial(nk.granular_distances, X))
        ks = {"n_neighbors": range(1, 21)}
        search = nk.SweepSearchCV(nk.KNNClassifier(), ks)
        rivals = _grid_search(KNeighborsClassifier(), ks, X, y, (1, -1))
        yield Case("SweepSearchCV.fit, 20 k", name, partial(search.fit, X, y), rivals)
    for n_rows in (150, 100_000):
        name, X, y, _ = synthetic(n_rows, 20, 0)
        path = folder / f"{n_rows}.csv"
        pd.DataFrame(X.round(5)).add_prefix("x").assign(label=y).to_csv(path, index=False)
        rival = {"pandas, told the format": partial(pd.read_csv, path)}
        yield Case("read_table", name, partial(nk.read_table, path), rival)


def scaling() -> Iterator[Case]:
    """Rows and queries grow together, so memory in proportion to their product would show."""
    for n_rows in (1_000, 3_000, 10_000, 30_000, 100_000):
        problem = synthetic(n_rows, 16, n_rows // 5)
        brute = partial(fit_predict, KNeighborsClassifier(algorithm="brute"), problem)
        for name, work in {
            "KNN": partial(fit_predict, nk.KNNClassifier(), problem),
            "VKNGA": partial(fit_predict, nk.GranularKNNClassifier(), problem),
            "NEC, all rows in the ball": partial(
                fit_predict, nk.NeighborhoodClassifier(9), problem
            ),
            "LWKNCN": partial(fit_predict, nk.LWKNCNClassifier(), problem),
            "Auto": partial(fit_predict, nk.AutoNeighborsClassifier(), problem),
            "scikit-learn KNN": brute,
            "faiss": next(iter(peers.faiss_knn(problem).values())),
        }.items():
            yield Case(name, problem.name, work, size=n_rows)
