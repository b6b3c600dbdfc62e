"""Turning categories, dates and gaps into numbers, as a step that is fitted inside each fold."""

import re
from numbers import Number
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

MAX_CATEGORIES = 30
UNSEEN = -1  # The code of a category that training never saw.
GAPS = {"", "?", "<null>"}
# These mean "missing" among numbers only: NA and None are fine names for a category or a class.
NO_VALUE = {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "."}
NUMBER_GAPS = GAPS | NO_VALUE | {"none", "-", "–", "—"}
_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
}
_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_TIME = r"((?:[ T]\d\d?:\d\d[\d:.+Z-]*(?: [AP]M)?)?)"
_YEAR_FIRST = r"\d{4}[-/](0?\d|1[0-2])[-/][0-3]?\d"
_CLEAR_DATE = re.compile(rf"({_YEAR_FIRST}|(\d\d?[ -]{_MONTH}|{_MONTH} \d\d?,?)[ -]\d{{4}}){_TIME}")
_LOCAL_DATE = re.compile(rf"^([0-3]?\d)[/.-]([0-3]?\d)[/.-](\d{{4}}){_TIME}$")
_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DAY = pd.Timedelta(days=1)


class _TableTransformer(TransformerMixin, BaseEstimator):
    def __init__(self, categorical: list[int] | None = None) -> None:
        self.categorical = categorical

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class ColumnCoder(_TableTransformer):
    """Settle each column's kind at fit, and give a float for each cell, with NaN for a gap.

    A number stays, a date or a duration becomes days, and a category becomes its position in
    `categories_`, or `UNSEEN`. Columns are matched by name when both tables have names.

    Attributes
    ----------
    kinds_ : ndarray of shape (n_features,)
        "number", "date", "duration", "category", or "empty" if training showed no value.
    categories_ : dict
        For the position of each categorical column, its categories in order.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the kinds, and list the categories."""
        frame = _as_frame(X)
        validate_data(self, frame, skip_check_array=True)
        self.kinds_ = np.where(frame.isna().all(), "empty", "number").astype(object)
        self._to_iso = {}
        for at in np.flatnonzero(~_is_numeric(frame) & (self.kinds_ != "empty")).tolist():
            values = frame.iloc[:, at].dropna()
            self._to_iso[at] = _iso_template(values.unique())
            self.kinds_[at] = "date" if self._to_iso[at] else _kind(values)
        if self.categorical is not None:
            self.kinds_[self.kinds_ == "category"] = "number"
            for column in self.categorical:
                at = frame.columns.get_loc(column) if isinstance(column, str) else column
                self.kinds_[at] = "category"
        self.categories_ = {
            int(at): _categories(frame.iloc[:, at])
            for at in np.flatnonzero(self.kinds_ == "category")
        }
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Give each cell its float, whatever dtype holds it in this batch."""
        check_is_fitted(self)
        frame = self._fitted_columns(_as_frame(X))
        coded = np.full(frame.shape, np.nan)
        ready = _is_numeric(frame) & (self.kinds_ == "number")
        coded[:, ready] = frame.iloc[:, ready].to_numpy(dtype=float, na_value=np.nan)
        for at in np.flatnonzero(~ready & (self.kinds_ != "empty")).tolist():
            rows, values = pd.factorize(frame.iloc[:, at])
            try:
                coded[:, at] = np.append(self._floats(values, at), np.nan)[rows]
            except (ValueError, TypeError) as error:
                column = f"column {frame.columns[at]!r}"
                raise ValueError(f"{column} must hold {self.kinds_[at]}s: {error}") from error
        if (infinite := np.isinf(coded).any(axis=0)).any():
            raise ValueError(f"column {frame.columns[infinite.argmax()]!r} contains infinity")
        return coded

    def count_unseen(self, X: Any) -> dict[str, int]:
        """Count, by column name, the cells whose category training never saw."""
        coded, names = self.transform(X), self.get_feature_names_out()
        counts = {names[at]: int((coded[:, at] == UNSEEN).sum()) for at in self.categories_}
        return {name: count for name, count in counts.items() if count}

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns: as they came, or x0, x1 and so on."""
        numbered = [f"x{at}" for at in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered)
        return np.asarray(names if input_features is None else input_features, dtype=object)

    def _fitted_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = list(getattr(self, "feature_names_in_", []))
        if names and frame.columns.inferred_type == "string" and list(frame.columns) != names:
            if missing := [name for name in names if name not in frame.columns]:
                raise ValueError(f"X lacks columns that were there at fit: {missing}")
            frame = frame[names]
        if frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return frame

    def _floats(self, values: pd.Index, at: int) -> Any:
        match self.kinds_[at]:
            case "category":
                codes = {
                    cell_meaning(known): code for code, known in enumerate(self.categories_[at])
                }
                return [codes.get(cell_meaning(value), UNSEEN) for value in values]
            case "date":
                return (
                    _dates(values, self._to_iso[at]) - pd.Timestamp("1970-01-01", tz="UTC")
                ) / _DAY
            case "duration":
                return pd.to_timedelta(values.astype(object)) / _DAY
        return [np.nan if _marks_gap(value) else float(cell_meaning(value)) for value in values]


class TableEncoder(_TableTransformer):
    """What `table_encoder` makes: a `ColumnCoder`, then 0/1 columns and medians."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the kinds, the categories and the medians."""
        self.coder_ = ColumnCoder(self.categorical).set_output(transform="default")
        coded = self.coder_.fit_transform(X)
        validate_data(self, _as_frame(X), skip_check_array=True)
        self._indicators = [
            (at, wording, codes)
            for at, categories in self.coder_.categories_.items()
            for wording, codes in _indicators(coded[:, at], categories)
        ]
        self._numeric = np.flatnonzero(self.coder_.kinds_ != "category")
        self.medians_ = pd.DataFrame(coded[:, self._numeric]).median().fillna(0).to_numpy()
        self.attributes_ = np.array([*(at for at, _, _ in self._indicators), *self._numeric])
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Give the 0/1 columns, and then the numeric ones."""
        check_is_fitted(self)
        coded = self.coder_.transform(X)
        encoded = np.empty((len(coded), len(self.attributes_)))
        for column, (at, _, codes) in enumerate(self._indicators):
            encoded[:, column] = np.isin(coded[:, at], codes) if codes else np.isnan(coded[:, at])
        numbers = coded[:, self._numeric]
        encoded[:, len(self._indicators) :] = np.where(np.isnan(numbers), self.medians_, numbers)
        return encoded

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns, as in "color = red", "color is missing" and "size"."""
        names = self.coder_.get_feature_names_out(input_features)
        indicators = [f"{names[at]} {wording}" for at, wording, _ in self._indicators]
        return np.array([*indicators, *names[self._numeric]], dtype=object)


def table_encoder(categorical: list[int] | None = None) -> TableEncoder:
    """Make the step that turns a table with categories, dates and gaps into numbers.

    A gap in a numeric column gets the median of the training rows, and a date counts days. A
    categorical column becomes a 0/1 column per category, and a gap counts as a category. Beyond 30
    categories the rarest share a column. A category that training never saw matches no other.

    Each column's kind is settled at fit, so a row is encoded alike in any batch: ``2``, ``2.0``
    and ``"2"`` are one category, as are ``True`` and ``"TRUE"``. Named columns may come in any
    order.

    Parameters
    ----------
    categorical : list of int, optional
        Positions of the categorical columns. By default, those that hold neither numbers nor dates.
        Text counts as numbers if it has over 30 values, all of them numerals or marks of a gap
        such as "?", and not all of them bare digits.

    Returns
    -------
    transformer
        Unfitted. Put it first in a Pipeline, so that it learns from training rows only. Once it is
        fitted, ``attributes_`` gives the position of the column that each output came from.

    Examples
    --------
    >>> import pandas as pd
    >>> from nearkin import table_encoder
    >>> X = pd.DataFrame({"color": ["red", "blue", "red"], "size": [1, None, 3]})
    >>> table_encoder().fit_transform(X)
    array([[0., 1., 1.],
           [1., 0., 2.],
           [0., 1., 3.]])
    """
    return TableEncoder(categorical)


def _as_frame(X: Any) -> pd.DataFrame:
    if hasattr(X, "columns"):
        return X if isinstance(X, pd.DataFrame) else pd.DataFrame({c: X[c] for c in X.columns})
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # Or NumPy makes text of the numbers beside text.
    cells = check_array(X, dtype=None, ensure_all_finite=False)
    if cells.dtype.kind == "U":  # Here it has done so, and a gap is now "nan".
        cells = np.where(cells == "nan", np.nan, np.frompyfunc(cell_meaning, 1, 1)(cells))
    return pd.DataFrame(cells, copy=False)


def _is_numeric(frame: pd.DataFrame) -> np.ndarray:
    return np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)


def _kind(values: pd.Series) -> str:
    found, distinct = infer_dtype(values), values.unique()
    if found == "string" and all(map(_CLEAR_DATE.fullmatch, distinct)):
        return "date"
    if found in ("string", "mixed", "mixed-integer") and _are_measurements(distinct):
        return "number"
    return _KINDS.get(found, "category")


def _are_measurements(cells: Any) -> bool:
    """Whether text is numbers, as pandas leaves them beside one "?", and not codes of digits."""
    return (
        len(cells) > MAX_CATEGORIES
        and all(_marks_gap(cell) or isinstance(cell_meaning(cell), float) for cell in cells)
        and not all(str(cell).isdigit() for cell in cells)
    )


def _marks_gap(cell: Any) -> bool:
    return str(cell).strip().lower() in NUMBER_GAPS


def _iso_template(cells: Any) -> str:
    """Say how to rewrite dates such as 31/12/2024, if they show which number is the day."""
    if not all(_LOCAL_DATE.match(str(cell)) for cell in cells):
        return ""
    leading = np.array([_LOCAL_DATE.findall(str(cell))[0][:2] for cell in cells], int)
    day_first, day_second = leading.max(axis=0) > 12
    return "" if day_first == day_second else r"\3-\2-\1\4" if day_first else r"\3-\1-\2\4"


def _dates(values: pd.Index, to_iso: str) -> pd.DatetimeIndex:
    if isinstance(values, pd.PeriodIndex):
        values = values.to_timestamp()
    if isinstance(values, pd.DatetimeIndex):
        return pd.to_datetime(values, utc=True)
    text = values.astype(str)
    iso = text.str.replace(_LOCAL_DATE, to_iso, regex=True) if to_iso else text
    clear = iso.where(iso.str.match(rf"\d{{4}}(?!\d)|.*{_MONTH}"))  # pandas would guess at others.
    dates = pd.to_datetime(clear, format="mixed", utc=True, errors="coerce")
    if dates.hasnans:
        raise ValueError(f"write {text[dates.isna()][0]!r} as year-month-day")
    return dates


def cell_meaning(value: Any) -> float | str:
    """Give what is the same in all the forms in which pandas may read one cell."""
    if isinstance(value, Number | np.bool_):
        return float(value)  # type: ignore[arg-type]
    text = str(value).strip()
    if _NUMERAL.fullmatch(text):
        return float(text)
    return {"true": 1.0, "false": 0.0}.get(text.lower(), text)


def _categories(column: pd.Series) -> list[Any]:
    spellings = {cell_meaning(value): value for value in sorted(column.dropna().unique(), key=str)}
    return [spellings[key] for key in sorted(spellings, key=lambda k: (isinstance(k, str), k))]


def _indicators(codes: np.ndarray, categories: list[Any]) -> list[tuple[str, list[int]]]:
    """Give the wording of each 0/1 column and the codes that set it; none for that of the gaps."""
    gaps = np.isnan(codes)
    counts = np.bincount(codes[~gaps].astype(int), minlength=len(categories))
    room = MAX_CATEGORIES - int(gaps.any())
    rare = counts.argsort(kind="stable")[: 1 - room].tolist() if len(counts) > room else []
    common = np.setdiff1d(np.arange(len(categories)), rare).astype(int)
    indicators = [(f"= {categories[code]}", [code]) for code in common]
    if gaps.any():
        indicators.append(("is missing", []))
    if rare:
        indicators.append(("is rare", rare))
    return indicators
