"""A chapter's parameters: how they are declared, and which values they accept."""

import ast
import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True)
class Range:
    """The numbers from ``low`` to ``high``, both included."""

    low: float
    high: float = math.inf

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    def __str__(self) -> str:
        return f"at least {self.low}" if self.high == math.inf else f"{self.low} to {self.high}"


# A name means the same in every chapter. A list's rule holds for each of its items.
VALID: dict[str, Range | tuple[str, ...]] = {
    "seed": Range(0, 2**31 - 1),
    "ks": Range(1),
    "deltas": Range(0, 1),
    "radii": Range(0),
    "n_folds": Range(2),
    "n_repeats": Range(1),
    "n_splits": Range(2),
    "n_reducts": Range(1),
    "n_candidates": Range(1),
    "n_side_folds": Range(2),
    "candidate_counts": Range(1),
    "radius_rules": ("fixed", "relative"),
    "max_ks": Range(1),
    "orders": Range(1),
    "noise_rates": Range(0, 1),
    "max_rows": Range(20),
    "n_inner": Range(2),
    "nested_rows": Range(20),
    "sample_rows": Range(4),
    "outlier_shares": Range(0, 1),
    "k": Range(1),
    "etas": Range(0, 1),
    "gamma_accepts": Range(0.01),
    "gamma_rejects": Range(0.01),
    "steepnesses": Range(0.01),
    "scoring": ("accuracy", "balanced_accuracy", "f1_macro"),
    "decays": Range(0, 10),
    "methods": (
        *("KNN", "VKNGA", "VKNGR", "NEC", "NDERR", "ELNDERR", "NNC-AR", "KNCN", "LWKNCN", "LMKNN"),
        *("LMKNCN", "PNN", "EK-NN", "BK-NN", "Auto", "scikit-learn KNN", "SVM"),
        *("Random forest", "Gradient boosting"),
    ),
}

_KINDS = {
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "str": "text",
    "dict": "a mapping",
}


@dataclass(frozen=True)
class Parameter:
    """One line of a parameters cell: ``name: annotation = default  # help``."""

    name: str
    annotation: str
    default: Any
    help: str

    def check(self, value: Any) -> Any:
        """Return ``value``, which may be command-line text, as this parameter's type."""
        if not self.annotation.startswith("list["):
            return self._check_item(value, self.annotation)
        kind = self.annotation[len("list[") : -1]
        items = [self._check_item(item, kind) for item in _as_list(value, kind)]
        if not items and self.default:
            raise ValueError(f"{self.name} needs at least one value")
        if repeats := [item for place, item in enumerate(items) if item in items[:place]]:
            raise ValueError(f"{self.name} lists {repeats[0]!r} twice")
        return items

    def _check_item(self, value: Any, kind: str) -> Any:
        item = _convert(value, kind)
        if self.name == "extra_estimators" and isinstance(item, str):
            item = {"estimator": item}
        if type(item).__name__ != kind or (kind == "float" and math.isnan(item)):
            raise ValueError(f"{self.name}: {value!r} is not {_KINDS[kind]}")
        valid = VALID.get(self.name)
        # A default such as 0 for "no limit" is valid even where the range leaves it out.
        if valid and item not in valid and item != self.default:
            raise ValueError(f"{self.name}: {item!r} is out of range ({describe_valid(self.name)})")
        return item


def describe_valid(name: str) -> str:
    """Say which values a name accepts, or nothing if its type is the only rule."""
    valid = VALID.get(name, "")
    return ", ".join(valid) if isinstance(valid, tuple) else str(valid)


def read_parameters(cell: str) -> dict[str, Parameter]:
    """Read the declarations in the source of a parameters cell."""
    lines = cell.encode().splitlines()  # Column offsets count bytes.
    parameters = {}
    for node in ast.parse(cell).body:
        if not (isinstance(node, ast.AnnAssign) and node.value):
            raise ValueError(f"write {ast.unparse(node)!r} as 'name: type = literal  # Help.'")
        last = (node.end_lineno or node.lineno) - 1
        comment = lines[last][node.end_col_offset :] or lines[node.lineno - 1].partition(b"#")[2]
        name = ast.unparse(node.target)
        parameters[name] = Parameter(
            name,
            ast.unparse(node.annotation),
            ast.literal_eval(node.value),
            comment.decode().strip("# "),
        )
    return parameters


def check_values(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the ``given`` values in their declared types; refuse any that is wrong."""
    for name in given:
        if name not in parameters:
            raise unknown_name("parameter", name, parameters)
    return {name: parameters[name].check(value) for name, value in given.items()}


def normalize(namespace: dict[str, Any]) -> dict[str, Any]:
    """Check the parameters in a notebook's ``globals()``, and rebind them in their types.

    Plain papermill passes lists and ``false`` as text, and only warns of a misspelled name.
    """
    cells = namespace["In"]
    parameters = read_parameters(next(cell for cell in cells[::-1] if _DECLARATION.match(cell)))
    injected = [cell for cell in cells if cell.startswith("# Parameters\n")]
    names = [*parameters, *re.findall(r"^(\w+) = ", "\n".join(injected), re.MULTILINE)]
    values = check_values(parameters, {name: namespace[name] for name in names})
    namespace.update(values)
    return values


def unknown_name(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """The error for a misspelled name, with the nearest valid one."""
    nearest = get_close_matches(str(name), list(known), n=1, cutoff=0)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    return ValueError(f"unknown {kind} {name!r}{hint}")


class _Loader(yaml.SafeLoader):
    """YAML in which 1e-3 is a number, as it is in Python."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?[\d.]+[eE][-+]?\d+$"), list("-+.0123456789")
)
_DECLARATION = re.compile(r"(\s*#.*\n)*\s*\w+: [\w\[\]]+ = ")


def load_yaml(text: str | bytes) -> Any:
    """Parse YAML or JSON, with a one-line error."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from None


def _as_list(value: Any, kind: str) -> list[Any]:
    if isinstance(value, str):
        if kind == "str" and not value.startswith("[") and Path(value).suffix:
            return [value]  # A file's name may hold commas and quotes.
        with suppress(ValueError):
            value = load_yaml(value if value.startswith("[") else f"[{value}]")
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _convert(value: Any, kind: str) -> Any:
    if isinstance(value, str) and kind != "str":
        with suppress(ValueError):
            value = {"int": int, "float": float}.get(kind, load_yaml)(value)
    if hasattr(value, "item"):  # A NumPy scalar.
        value = value.item()
    if type(value) is int and kind in ("float", "str"):
        return float(value) if kind == "float" else str(value)
    return value
