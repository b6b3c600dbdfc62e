"""The work that has a speed target."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC

import nearkin as nk
from benchmarks import peers
from benchmarks.inputs import Problem, bundled, clustered, synthetic, uniform, with_far_row
from benchmarks.peers import fit_predict
from benchmarks.timing import Case


def prediction_case(work: str, model: Any, problem: Problem, rivals: Any, *targets: float) -> Case:
    return Case(work, problem.name, partial(fit_predict, model, problem), rivals, *targets)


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
        with_far_row(synthetic(30_000, 18, 4_000)),
    ):
        yield prediction_case(
            "KNN, 8 to 64 features", model, problem, peers.sklearn_knn(problem), 2, 4
        )
        yield prediction_case("KNN against faiss", model, problem, peers.faiss_knn(problem), 1, 2)
        if rivals := peers.intelex_knn(problem):
            yield prediction_case("KNN against scikit-learn-intelex", model, problem, rivals, 1, 2)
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
        yield prediction_case(work, model, problem, peers.sklearn_knn(problem), 1, 2)


def few_features() -> Iterator[Case]:
    work, model = "KNN, 2 to 4 features, against pykdtree", nk.KNNClassifier()
    for problem in (
        clustered(100_000, 2, 30_000),
        uniform(100_000, 2, 100_000),
        clustered(100_000, 3, 100_000),
        synthetic(100_000, 3, 30_000, 5),
        uniform(100_000, 4, 30_000),
    ):
        yield prediction_case(work, model, problem, peers.pykdtree_knn(problem), 1, 2)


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
        yield prediction_case(
            "Fixed radius", nk.NeighborhoodClassifier(radius), problem, rivals, 4, 10
        )


def papers() -> Iterator[Case]:
    for problem in (synthetic(50_000, 21, 5_000), uniform(30_000, 17, 6_000)):
        model, rivals = nk.GranularKNNClassifier(), peers.sklearn_knn(problem)
        yield prediction_case("Granular, absolute", model, problem, rivals, 1.3, 2)

    waveform = bundled("waveform", 1_666)
    rival = {"SciPy, a cdist a step": partial(peers.scipy_kncn, waveform, 15)}
    yield prediction_case("KNCN, k=15", nk.KNCNClassifier(15), waveform, rival, 8, 20)

    wdbc, overlapping = bundled("wdbc", 0), synthetic(400, 20, 0, 2)
    for problem, rule in ((wdbc, "fixed"), (wdbc, "relative"), (overlapping, "relative")):
        model = nk.ReductEnsembleClassifier(radius_rule=rule, random_state=0)
        rival = {"NumPy and SciPy": partial(peers.numpy_reducts, problem, 0.1, rule)}
        ours = partial(model.fit, problem.X, problem.y)
        yield Case("40 reducts", f"{problem.name}, {rule} radius 0.1", ours, rival, 100, 300)

    letter = bundled("letter", 4_000)
    belief, plain = (m(25).fit(letter.X, letter.y) for m in (nk.BKNNClassifier, nk.KNNClassifier))
    rival = {"our KNN's predict": partial(plain.predict, letter.queries)}
    ours = partial(belief.predict_set, letter.queries)
    yield Case("BK-NN predict_set, k=25", letter.name, ours, rival, 1 / 3)


def tuning() -> Iterator[Case]:
    ks = {"n_neighbors": range(1, 21)}
    for name in ("vehicle", "wdbc"):
        _, X, y, _ = bundled(name, 0)
        rivals = peers.grid_search(KNeighborsClassifier(), ks, X, y, (1, -1))
        ours = partial(nk.sweep, nk.KNNClassifier(), X, y, ks)
        yield Case("k sweep, 1 to 20, 5-fold", name, ours, rivals, 27, 50)

    grid = ks | {"delta": np.arange(1, 21) / 20, "distance": ["absolute", "relative"]}
    model = nk.GranularKNNClassifier()
    rivals = peers.grid_search(model, grid, X, y, (-1,))
    yield Case(
        "Granular sweep, 800 settings", "wdbc", partial(nk.sweep, model, X, y, grid), rivals, 15
    )

    _, X, y, _ = synthetic(2_000, 20, 0)
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.03, 0.1]}
    rivals = peers.grid_search(SVC(), grid, scale(X), y, (-1,))
    rivals = {f"RBF SVM, 4 × 4 {name}": work for name, work in rivals.items()}
    ours = partial(nk.AutoNeighborsClassifier().fit, X, y)
    yield Case("Auto's fit", "Gaussian, 2,000 × 20", ours, rivals, 2)
