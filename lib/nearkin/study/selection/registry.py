"""Every method that the book compares: what it is, how it is tuned, and how it is drawn."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from nearkin.auto.classifier import AutoNeighborsClassifier
from nearkin.methods.adaptive import AdaptiveRadiusClassifier
from nearkin.methods.belief import BKNNClassifier
from nearkin.methods.centroid import KNCNClassifier, LWKNCNClassifier
from nearkin.methods.ensemble import ReductEnsembleClassifier
from nearkin.methods.evidential import EKNNClassifier
from nearkin.methods.granular import GranularKNNClassifier
from nearkin.methods.knn import KNNClassifier
from nearkin.methods.local_mean import LocalMeanClassifier, PseudoNNClassifier
from nearkin.methods.neighborhood import NeighborhoodClassifier
from nearkin.study.data.tables import Grid
from nearkin.study.selection.controls import CleanedNearestNeighbor, Ranks

# Okabe and Ito's colors, then Paul Tol's muted ones: both are safe for color-blind readers.
BLUE, ORANGE, GREEN, RED, PINK = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
SKY, INDIGO, WINE, OLIVE, TEAL = "#56B4E9", "#332288", "#882255", "#999933", "#44AA99"
BLACK, GRAY = "#222222", "#888888"


@dataclass(frozen=True, kw_only=True)
class Method:
    """One entry of `METHODS`.

    Attributes
    ----------
    name : str
        The name in results and figures.
    summary : str
        One sentence that says what it is.
    role : {"proposed", "baseline", "control", "own", "rival"}
        What a paper proposes; an earlier neighbor rule; a simple explanation of a paper's gain,
        which runs only when asked for; this book's own classifier; or one of scikit-learn's.
    make : callable
        Gives a new estimator, whose seed is set later.
    grid : dict or list of dict
        The settings that it is tuned over, 16 at most.
    color, marker : str
        As matplotlib takes them.
    paper : str
        A key of chapters/references.bib, or "".
    chapter : str
        The notebook that explains it, without its suffix.
    baselines : tuple of str
        For a proposed method, what its paper compares it with. The first gives the headline.
    control : str
        For a proposed method, the simplest method that could explain its gain.
    inferred : bool
        Whether a formula of a proposed method is our reading of a gap in its paper.
    in_words : str
        What the front page calls a baseline, if not by its name.
    """

    name: str
    summary: str
    role: Literal["proposed", "baseline", "control", "own", "rival"]
    make: Callable[[], Any]
    grid: Grid
    color: str
    marker: str
    paper: str = ""
    chapter: str = "comparison"
    baselines: tuple[str, ...] = ()
    control: str = ""
    in_words: str = ""
    inferred: bool = False


def _from_sklearn(name: str, **parameters: Any) -> Callable[[], Any]:
    """Imported when it is made, so that `import nearkin` does not wait for it."""
    return lambda: pkgutil.resolve_name(f"sklearn.{name}")(**parameters)


def _standardized(make: Callable[[], Any]) -> Callable[[], Any]:
    return lambda: make_pipeline(StandardScaler(), make())


_KS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 13, 15]
_FEW_KS = [3, 5, 9, 15]
_WIDE_KS = [1, 3, 5, 7, 9, 13, 19, 27]
_GRANULES = {"n_neighbors": [1, 5, 9, 15], "delta": [0.1, 0.2, 0.35, 0.5]}
_REDUCT_RADII: Grid = [
    {"radius_rule": ["fixed"], "radius": [0.05, 0.15, 0.3]},
    {"radius_rule": ["relative"], "radius": [0.02, 0.1]},
]
_NOISE_LIMITS = {"max_neighbors": [1, 2, 3, 5, 10, 20]}

_ENTRIES = [
    Method(
        name="KNN",
        in_words="tuned KNN",
        summary="A vote among the k nearest rows, plain or weighted by distance.",
        role="baseline",
        make=KNNClassifier,
        grid={"n_neighbors": _WIDE_KS, "weights": ["uniform", "dudani"]},
        color=BLACK,
        marker="o",
        chapter="neighbors",
    ),
    Method(
        name="VKNGA",
        summary="KNN whose distance counts, on each feature, the rows near just one of a pair.",
        role="proposed",
        make=partial(GranularKNNClassifier, distance="absolute"),
        grid=_GRANULES,
        color=BLUE,
        marker="s",
        paper="chen2019granular",
        chapter="granular-knn",
        baselines=("KNN",),
        control="Rank KNN",
        inferred=True,
    ),
    Method(
        name="VKNGR",
        summary="KNN whose distance is the share of a pair's nearby rows that are near just one.",
        role="proposed",
        make=partial(GranularKNNClassifier, distance="relative"),
        grid=_GRANULES,
        color=ORANGE,
        marker="^",
        paper="chen2019granular",
        chapter="granular-knn",
        baselines=("KNN",),
        control="Rank KNN",
        inferred=True,
    ),
    Method(
        name="Rank KNN",
        summary="KNN by Manhattan distance, after each value is replaced by its rank.",
        role="control",
        make=lambda: make_pipeline(Ranks(), KNNClassifier(p=1, scale=False)),
        grid={"knnclassifier__n_neighbors": _KS},
        color=TEAL,
        marker="p",
        chapter="granular-knn",
    ),
    Method(
        name="NEC",
        in_words="one tuned radius",
        summary="A vote among all rows within a radius.",
        role="baseline",
        make=NeighborhoodClassifier,
        grid=[
            {"radius_rule": ["fixed"], "radius": [0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5]},
            {
                "radius_rule": ["relative"],
                "radius": [0.005, 0.01, 0.02, 0.04, 0.06, 0.1, 0.15, 0.2],
            },
        ],
        color=OLIVE,
        marker="o",
        paper="hu2008neighborhood",
        chapter="neighbors",
    ),
    Method(
        name="NDERR",
        in_words="a single reduct",
        summary="A vote within a radius, on one greedily chosen subset of the features.",
        role="baseline",
        make=partial(ReductEnsembleClassifier, 1, n_candidates=1),
        grid=_REDUCT_RADII,
        color=SKY,
        marker="v",
        paper="hu2010selecting",
        chapter="reduct-ensemble",
    ),
    Method(
        name="ELNDERR",
        summary="A majority of 40 radius votes, each on its own chosen subset of the features.",
        role="proposed",
        make=ReductEnsembleClassifier,
        grid=_REDUCT_RADII,
        color=WINE,
        marker="D",
        paper="yu_ensemble",
        chapter="reduct-ensemble",
        baselines=("NDERR",),
        control="Random subsets",
    ),
    Method(
        name="Random subsets",
        summary="A majority of 40 radius votes on random feature subsets of ELNDERR's sizes.",
        role="control",
        make=partial(ReductEnsembleClassifier, subsets="random"),
        grid=_REDUCT_RADII,
        color=TEAL,
        marker="X",
        chapter="reduct-ensemble",
    ),
    Method(
        name="NNC-AR",
        summary="A vote within a radius taken from the nearest row, after noisy rows are removed.",
        role="proposed",
        make=AdaptiveRadiusClassifier,
        grid=_NOISE_LIMITS,
        color=RED,
        marker="P",
        paper="zhang2022adaptive",
        chapter="adaptive-radius",
        baselines=("NEC",),
        control="Cleaned 1-NN",
    ),
    Method(
        name="Cleaned 1-NN",
        summary="The class of the nearest row, after the rows that NNC-AR calls noise are removed.",
        role="control",
        make=CleanedNearestNeighbor,
        grid=_NOISE_LIMITS,
        color=BLUE,
        marker="v",
        chapter="adaptive-radius",
    ),
    Method(
        name="KNCN",
        summary="A vote among k rows that are near the query and surround it.",
        role="baseline",
        make=KNCNClassifier,
        grid={"n_neighbors": _KS},
        color=SKY,
        marker="<",
        paper="sanchez1997",
        chapter="centroid-neighbors",
    ),
    Method(
        name="LWKNCN",
        summary="The class whose surrounding rows keep their running mean nearest the query.",
        role="proposed",
        make=LWKNCNClassifier,
        grid={"n_neighbors": _KS},
        color=RED,
        marker=">",
        paper="lwkncn2015",
        chapter="centroid-neighbors",
        baselines=("KNN", "KNCN"),
        control="LMKNCN",
        inferred=True,
    ),
    Method(
        name="LMKNN",
        summary="The class whose k nearest rows have the nearest mean.",
        role="baseline",
        make=LocalMeanClassifier,
        grid={"n_neighbors": _KS},
        color=GREEN,
        marker="p",
        paper="mitani2006",
        chapter="centroid-neighbors",
    ),
    Method(
        name="LMKNCN",
        summary="The class whose k surrounding rows have the nearest mean.",
        role="baseline",
        make=partial(LocalMeanClassifier, neighbors="centroid"),
        grid={"n_neighbors": _KS},
        color=INDIGO,
        marker="h",
        paper="gou2012",
        chapter="centroid-neighbors",
    ),
    Method(
        name="PNN",
        summary="The class whose k nearest rows have the smallest weighted mean distance.",
        role="baseline",
        make=PseudoNNClassifier,
        grid={"n_neighbors": _KS},
        color=PINK,
        marker="d",
        paper="zeng2009",
        chapter="centroid-neighbors",
    ),
    Method(
        name="EK-NN",
        summary="Each of the k nearest rows is evidence for its class, fading with distance.",
        role="baseline",
        make=EKNNClassifier,
        grid={"n_neighbors": _FEW_KS},
        color=GREEN,
        marker="^",
        paper="denoeux1995",
        chapter="belief-knn",
    ),
    Method(
        name="BK-NN",
        summary="Near rows support their class, far ones oppose it; it may name several or none.",
        role="proposed",
        make=BKNNClassifier,
        grid=[
            {"n_neighbors": _FEW_KS, "gamma_accept": [gamma], "gamma_reject": [2.5 * gamma]}
            for gamma in (1.0, 2.0, 3.0)
        ],
        color=PINK,
        marker="X",
        paper="liu2013",
        chapter="belief-knn",
        baselines=("EK-NN",),
        inferred=True,
    ),
    Method(
        name="Auto",
        summary="This book's own blend of neighbor rules and distances, which tunes itself.",
        role="own",
        make=AutoNeighborsClassifier,
        grid={},
        color=INDIGO,
        marker="*",
        chapter="auto-neighbors",
    ),
    Method(
        name="scikit-learn KNN",
        summary="scikit-learn's vote among the k nearest rows, on standardized features.",
        role="rival",
        make=_standardized(_from_sklearn("neighbors:KNeighborsClassifier")),
        grid={
            "kneighborsclassifier__n_neighbors": _WIDE_KS,
            "kneighborsclassifier__weights": ["uniform", "distance"],
        },
        color=GRAY,
        marker="o",
    ),
    Method(
        name="SVM",
        summary="A support vector machine with a Gaussian kernel, on standardized features.",
        role="rival",
        make=_standardized(_from_sklearn("svm:SVC")),
        grid={"svc__C": [1, 10, 100, 1000], "svc__gamma": [0.003, 0.015, 0.07, 0.35]},
        color=ORANGE,
        marker="D",
    ),
    Method(
        name="Logistic regression",
        summary="A linear model of the class probabilities, on standardized features.",
        role="rival",
        make=_standardized(_from_sklearn("linear_model:LogisticRegression", max_iter=2000)),
        grid={"logisticregression__C": [0.01, 0.1, 1, 10, 100]},
        color=BLUE,
        marker="P",
    ),
    Method(
        name="Random forest",
        summary="A vote of 200 decision trees, each grown on a resample of the rows; not tuned.",
        role="rival",
        make=_from_sklearn("ensemble:RandomForestClassifier", n_estimators=200),
        grid={},
        color=GREEN,
        marker="v",
    ),
    Method(
        name="Extra trees",
        summary="A vote of 200 decision trees with randomly drawn thresholds; not tuned.",
        role="rival",
        make=_from_sklearn("ensemble:ExtraTreesClassifier", n_estimators=200),
        grid={},
        color=OLIVE,
        marker="^",
    ),
    Method(
        name="Gradient boosting",
        summary="Small decision trees, each correcting those before it; not tuned.",
        role="rival",
        make=_from_sklearn("ensemble:HistGradientBoostingClassifier"),
        grid={},
        color=TEAL,
        marker="s",
    ),
]


class _Methods(dict[str, Method]):
    """Every method that the book compares, by name.

    Each has a `summary`, a `role`, the `grid` that it is tuned over, and `make()` for an estimator.
    A paper's method also names its `baselines` and its `control`. ``list(METHODS)`` has the names.

    Examples
    --------
    >>> from nearkin import METHODS
    >>> METHODS["LWKNCN"].make(), METHODS["LWKNCN"].control
    (LWKNCNClassifier(), 'LMKNCN')
    """


METHODS = _Methods({method.name: method for method in _ENTRIES})
