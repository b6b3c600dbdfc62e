"""The tables, splits and contenders of the accuracy benchmark."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, train_test_split
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from nearkin import AutoNeighborsClassifier, list_datasets, load_dataset, table_encoder
from nearkin.auto.members import MEMBERS, VIEWS
from nearkin.study.data.datasets import HELD_OUT

# Auto was designed without these. Of PMLB's eleven names, sleep, allhypo and krkopt have the lowest
# SHA-256, but allhypo shares its source with thyroid, a development table.
PUT_ASIDE = (*HELD_OUT, "sleep", "krkopt")
LARGER = 2700  # Rows from which three quarters are over 2,000.
# PMLB codes categories as integers. These two tables get theirs back.
CATEGORIES = {
    "adult": [
        *("workclass", "education", "marital-status", "occupation"),
        *("relationship", "race", "sex", "native-country"),
    ],
    "nursery": [
        *("parents", "has_nurs", "form", "children"),
        *("housing", "finance", "social", "health"),
    ],
}


def table_names(folder: Path) -> list[str]:
    """The 35 bundled tables, then those in the folder."""
    bundled = [name for name in list_datasets()["name"] if name not in ("pima", "segmentation_210")]
    return bundled + sorted(path.name.split(".")[0] for path in folder.glob("*.csv.gz"))


def load(name: str, folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """A table's features, with text as categories, and its class codes."""
    if (path := folder / f"{name}.csv.gz").exists():
        X = pd.read_csv(path, keep_default_na=False, na_values=[""])
        y = X.pop("class")
    else:
        X, y = load_dataset(name)
    X = X.astype(dict.fromkeys(CATEGORIES.get(name, []), str))
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, pd.factorize(y, sort=True)[0]


def splits(y: np.ndarray) -> list[Any]:
    """Three stratified folds of a small table; one split, three to one, of a larger one."""
    if len(y) < LARGER:
        return list(StratifiedKFold(3, shuffle=True, random_state=0).split(y, y))
    return [train_test_split(np.arange(len(y)), stratify=y, random_state=0)]


def rivals(X: pd.DataFrame) -> dict[str, Any]:
    """Auto and its rivals for one table, each on one thread."""
    categories = list(X.select_dtypes("category"))
    catboost = CatBoostClassifier(
        cat_features=tuple(categories) or None, thread_count=1, verbose=0, allow_writing_files=False
    )
    extra_trees = ExtraTreesClassifier(200, random_state=0)
    logistic = _tuned(LogisticRegression(max_iter=200), {"C": [0.01, 0.1, 1, 10, 100]})
    everywhere = {
        "Auto": AutoNeighborsClassifier(n_jobs=1),
        "CatBoost": make_pipeline(FunctionTransformer(_gaps_as_text), catboost),
        "Extra trees": _encoded(extra_trees),
        "Random forest": _encoded(RandomForestClassifier(200, random_state=0)),
        "Gradient boosting": HistGradientBoostingClassifier(random_state=0),
        "Logistic regression": _encoded(StandardScaler(), logistic.set_params(scoring=_log_score)),
    }
    if len(X) >= LARGER:
        return everywhere
    nca = NeighborhoodComponentsAnalysis(max_iter=30, random_state=0)
    knn = _tuned(KNeighborsClassifier(weights="distance"), {"n_neighbors": [1, 3, 5, 9, 15, 27]})
    average = [("svm", make_pipeline(StandardScaler(), _TunedSVM())), ("trees", extra_trees)]
    return everywhere | {
        "NCA, then KNN": _encoded(StandardScaler(), nca, knn),
        "SVM + extra trees": _encoded(VotingClassifier(average, voting="soft")),
    }


def without_each_view() -> dict[str, Any]:
    """Auto, blended afresh without the members of one view."""
    return {f"Auto without {view}": _WithoutView(view) for view in VIEWS}


def has_rare_class(y: np.ndarray) -> bool:
    """Whether a class has under 10% of the rows, and under half of an even share."""
    shares = np.bincount(y) / len(y)
    return shares.min() < min(0.1, 0.5 / len(shares))


def balanced() -> dict[str, Any]:
    """Contenders that weigh all classes alike. Weights mean little to a forest with pure leaves."""
    logistic = LogisticRegression(class_weight="balanced", max_iter=200)
    forest = RandomForestClassifier(
        200, class_weight="balanced", min_samples_leaf=5, random_state=0
    )
    return {
        "Balanced Auto": AutoNeighborsClassifier(class_weight="balanced", n_jobs=1),
        "Balanced logistic regression": _encoded(StandardScaler(), logistic),
        "Balanced forest": _encoded(forest),
    }


class _WithoutView(AutoNeighborsClassifier):
    def __init__(self, view: str) -> None:
        super().__init__(n_jobs=1)
        self.view = view
        self._members = tuple(member for member in MEMBERS if member.view != view)


class _TunedSVM(ClassifierMixin, BaseEstimator):
    """Tuned for accuracy, and only then given Platt's probabilities, which cost five more fits."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        grid = {"C": [1, 10, 100], "gamma": [0.002, 0.008, 0.03, 0.125, 0.5]}
        best = _tuned(SVC(), grid).fit(X, y).best_params_
        self.svm_ = SVC(**best, probability=True, random_state=0).fit(X, y)
        self.classes_ = self.svm_.classes_
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.svm_.predict_proba(X)


def log_loss(y: np.ndarray, shares: np.ndarray) -> float:
    """No row costs more than a share of 1e-4 does, which spares the forests' zeros."""
    return -np.log(shares[np.arange(len(y)), y].clip(1e-4)).mean()


def _log_score(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    shares = pd.DataFrame(model.predict_proba(X), columns=model.classes_)
    return -log_loss(y, shares.reindex(columns=range(y.max() + 1), fill_value=0).to_numpy())


def _tuned(estimator: Any, grid: dict[str, list[Any]]) -> GridSearchCV:
    return GridSearchCV(estimator, grid, cv=KFold(3, shuffle=True, random_state=0))


def _encoded(*steps: Any) -> Any:
    return make_pipeline(table_encoder(), *steps)


def _gaps_as_text(X: pd.DataFrame) -> pd.DataFrame:
    """CatBoost refuses a gap in a categorical column."""
    names = X.select_dtypes("category").columns
    return X.assign(**{name: X[name].astype(object).fillna("missing") for name in names})
