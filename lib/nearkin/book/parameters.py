"""A chapter's parameters: how they are declared, and which values they accept."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path, PurePath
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


Valid = Range | tuple[str, ...]  # A list's rule holds for each of its items.

# The names that chapters share. A chapter's own are in its notebook's metadata.
VALID: dict[str, Valid] = {
    "seed": Range(0, 2**31 - 1),
    "ks": Range(1),
    "radii": Range(0),
    "n_folds": Range(2),
    "n_repeats": Range(1),
    "n_reruns": Range(5),
    "label_noise": Range(0, 1),
    "n_splits": Range(2),
    "max_rows": Range(20),
    "n_inner": Range(2),
    "scoring": ("accuracy", "balanced_accuracy", "f1_macro", "roc_auc"),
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
    own_valid: Valid | None = None

    @property
    def valid(self) -> Valid | None:
        """The values that it accepts, unless its type is the only rule."""
        if self.name == "methods":
            # Imported here, because it loads every estimator.
            from nearkin.study.selection.registry import METHODS

            return tuple(METHODS)
        return self.own_valid or VALID.get(self.name)

    def describe_valid(self) -> str:
        """Say which values it accepts, or nothing if its type is the only rule."""
        valid = self.valid or ""
        if isinstance(valid, Range) and self.default == 0 and 0 not in valid:
            return f"0, or {valid}"
        return ", ".join(valid) if isinstance(valid, tuple) else str(valid)

    def check(self, value: Any) -> Any:
        """Return ``value``, which may be command-line text, as this parameter's type."""
        value = _plain(value)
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
        valid = self.valid
        # A default such as 0 for "no limit" is valid even where the range leaves it out.
        if valid and item not in valid and item != self.default:
            raise ValueError(f"{self.name}: {item!r} is out of range ({self.describe_valid()})")
        return item


def read_parameters(cell: str, ranges: Mapping[str, list[Any]]) -> dict[str, Parameter]:
    """Read the source of a parameters cell, given the ranges in its notebook's metadata.

    A name that is assigned again keeps its type and help, and takes the later value.
    """
    parameters: dict[str, Parameter] = {}
    for node, name, value in _run_assignments(cell):
        if declared := parameters.get(name):
            parameters[name] = replace(declared, default=declared.check(value))
            continue
        annotation = (
            ast.unparse(node.annotation) if hasattr(node, "annotation") else _type_of(value)
        )
        if annotation:
            valid = _read_valid(ranges[name]) if name in ranges else None
            parameters[name] = Parameter(name, annotation, value, _comment(cell, node), valid)
    return parameters


def check_values(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the ``given`` values in their declared types; refuse any that is wrong."""
    for name in given:
        if name not in parameters:
            raise unknown_name("parameter", name, parameters)
    return {name: parameters[name].check(value) for name, value in given.items()}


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


def load_yaml(text: str | bytes) -> Any:
    """Parse YAML or JSON, with a one-line error."""
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from None


def _run_assignments(cell: str) -> Iterator[tuple[ast.stmt, str, Any]]:
    """Run a cell, since a reader may write ``list(range(1, 10))``; yield each name's value."""
    namespace: dict[str, Any] = {}
    try:
        for node in ast.parse(cell).body:
            exec(ast.unparse(node), namespace)
            match node:
                case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)]):
                    yield node, name, _plain(namespace[name])
    except Exception as error:
        raise ValueError(f"the parameters cell must run by itself: {error!r}") from None


def _comment(cell: str, node: ast.stmt) -> str:
    """The comment after a statement, or else on its first line."""
    lines = cell.encode().splitlines()  # Column offsets count bytes.
    after = lines[(node.end_lineno or node.lineno) - 1][node.end_col_offset :]
    return (after or lines[node.lineno - 1].partition(b"#")[2]).decode().strip("# ")


def _type_of(value: Any) -> str:
    """The annotation that a value implies, or nothing if it cannot be a parameter's."""
    items = value if isinstance(value, list) else [value]
    kinds = {type(item).__name__ for item in items} or {"str"}
    kind = "float" if kinds == {"int", "float"} else " | ".join(kinds)
    if kind not in _KINDS:
        return ""
    return f"list[{kind}]" if isinstance(value, list) else kind


def _read_valid(entry: list[Any]) -> Valid:
    """Read ``[low, high]``, where null is no upper bound, or a list of choices."""
    if isinstance(entry[0], str):
        return tuple(entry)
    low, high = entry
    return Range(low, math.inf if high is None else high)


def _plain(value: Any) -> Any:
    """Give NumPy's values, paths, tuples and ranges the types that JSON has."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value


def _as_list(value: Any, kind: str) -> list[Any]:
    if isinstance(value, str):
        if kind == "str" and not value.startswith("[") and Path(value).suffix:
            return [value]  # A file's name may hold commas and quotes.
        with suppress(ValueError):
            value = load_yaml(value if value.startswith("[") else f"[{value}]")
    return value if isinstance(value, list) else [value]


def _convert(value: Any, kind: str) -> Any:
    if isinstance(value, str) and kind != "str":
        with suppress(ValueError):
            value = {"int": int, "float": float}.get(kind, load_yaml)(value)
    if type(value) is int and kind in ("float", "str"):
        return float(value) if kind == "float" else str(value)
    return value
