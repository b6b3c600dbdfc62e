"""The computed parts of the reference pages, as MyST text."""

import inspect
import json
import pkgutil
import platform
import re
from collections.abc import Iterable
from importlib.metadata import version
from textwrap import indent
from typing import Any

import joblib
from sphinx.application import Sphinx

import nearkin
import nearkin.book
from nearkin.book.catalog import read_chapters
from nearkin.book.cli import make_parsers
from nearkin.book.report.text import markdown_text
from nearkin.study.data.datasets import list_datasets

_LAYERS = {
    "methods": "Methods",
    "auto": "The project's own classifier",
    "study": "Data, sweeps and comparisons",
    "search": "Building blocks",
    "definitions": "Sets and masses, for working by hand",
    "book": "Claims, plots and reports",
}
# Where the methods worth showing are not just the class's own.
_MEMBERS = {
    "NeighborClassifier": "fit, predict_proba, predict",
    "KNNClassifier": "fit, kneighbors, kneighbors_graph",
    "GranularKNNClassifier": "kneighbors, kneighbors_graph",
    "NeighborIndex": "nearest, nearest_in_blocks, distances, row_numbers, farthest, balls",
    "Table": "X, features, sample, splits, train_and_test",
}
_NAME = re.compile(r"(?<![`:\w])`(\w+)`(?![`\w])")
_DOI = re.compile(r"doi:(10\.\S*\w)")
_PACKAGES = "nearkin numpy scipy pandas scikit-learn numba joblib matplotlib papermill jupyter-book"


def api(app: Sphinx) -> str:
    """An entry for each public name, from its docstring, grouped by layer under a summary."""
    layers: dict[str, dict[str, Any]] = {layer: {} for layer in _LAYERS}
    for name, path in _public_names().items():
        value = pkgutil.resolve_name(path)
        layer = "book" if path.startswith("nearkin.book.") else value.__module__.split(".")[1]
        layers[layer][name] = value
    blocks = []
    for layer, values in layers.items():
        package = "nearkin.book" if layer == "book" else "nearkin"
        summaries = (
            f"- {{py:obj}}`~{package}.{name}` {str(inspect.getdoc(value)).splitlines()[0]}"
            for name, value in values.items()
        )
        blocks += [f"## {_LAYERS[layer]}", f"Import these from `{package}`.", "\n".join(summaries)]
        for name, value in values.items():
            entry = _autodoc(f"{package}.{name}", value)
            blocks.append(f"### {name}\n\n```{{eval-rst}}\n{entry}\n```")
    return "\n\n".join(blocks)


def link_names(app: Sphinx, what: str, path: str, value: Any, _: Any, lines: list[str]) -> None:
    """Make a link of each public name and DOI in a docstring."""
    paths = {name: other for name, other in _public_names().items() if other != path}

    def link(match: re.Match[str]) -> str:
        return f":py:obj:`~{paths[match[1]]}`" if match[1] in paths else match[0]

    for at, line in enumerate(lines):
        lines[at] = _DOI.sub(r"`doi:\1 <https://doi.org/\1>`__", _NAME.sub(link, line))


def _public_names() -> dict[str, str]:
    """Each name, and the path by which it is imported."""
    return {
        name: f"{package.__name__}.{name}"
        for package in (nearkin, nearkin.book)
        for name in sorted(package.__all__, key=str.lower)
    }


def _autodoc(path: str, value: Any) -> str:
    if inspect.isroutine(value):
        return f".. autofunction:: {path}"
    if not inspect.isclass(value):
        text = str(inspect.getdoc(value)).replace("Examples\n--------", ".. rubric:: Examples\n")
        return f".. py:data:: {path}\n\n{indent(text, '   ')}"
    # scikit-learn adds a set_*_request method to every estimator.
    added = [member for member in vars(value) if member.endswith("_request")]
    lines = [f".. autoclass:: {path}", f":members: {_MEMBERS.get(value.__name__, '')}"]
    if added:
        lines.append(f":exclude-members: {', '.join(added)}")
    if value is nearkin.book.Report:
        lines.append(":inherited-members:")
    return "\n   ".join(lines)


def commands(app: Sphinx) -> str:
    """Each command's help text."""
    return "\n\n".join(
        f"## nearkin {name}\n\n```text\n{parser.format_help()}```"
        for name, parser in make_parsers()[1].items()
    )


def parameters(app: Sphinx) -> str:
    """Each chapter's parameters, with their types, defaults and valid values."""
    blocks = []
    for chapter in read_chapters(app.srcdir).values():
        blocks += [f"## {chapter.name}", f"[{chapter.title}](../{chapter.path.name})"]
        for name, parameter in chapter.parameters.items():
            valid = f" Valid: {parameter.describe_valid()}." if parameter.valid else ""
            meaning = markdown_text(parameter.help + valid)
            default = json.dumps(parameter.default)
            blocks.append(f"`{name}: {parameter.annotation}`\n: {meaning} Default: `{default}`")
    return "\n\n".join(blocks)


def data(app: Sphinx) -> str:
    """The size, donor and origin of each table."""
    sets = list_datasets().astype(str).sort_values("name")
    text = sets.map(markdown_text)
    dois = [f"[{doi}](https://doi.org/{doi})" if doi else "" for doi in sets["doi"]]
    sizes = text[["name", "rows", "features", "classes", "donor"]].assign(doi=dois)
    origins = text[["name", "taken_from", "against_uci_file", "note"]]
    return (
        "## Sizes and donors\n\n"
        + _table(["Name", "Rows", "Features", "Classes", "Donor", "DOI"], sizes.to_numpy())
        + "\n\n## Origins and known differences\n\n"
        + _table(["Name", "Taken from", "Against UCI's file", "Note"], origins.to_numpy())
    )


def runs(app: Sphinx) -> str:
    """Each chapter's seed, time and changed parameters in this build."""
    rows = []
    for name, chapter in read_chapters(app.srcdir).items():
        recorded = app.env.nb_metadata[f"chapters/{name}"]  # type: ignore[attr-defined]
        seconds = chapter.seconds or recorded["exec_data"]["runtime"]
        changed = "; ".join(f"{n} = {json.dumps(v)}" for n, v in chapter.overrides.items())
        link = f"[{name}](../{chapter.path.name})"
        seed = str(chapter.values.get("seed", ""))
        rows.append([link, seed, f"{seconds:.0f}", markdown_text(changed) or "none"])
    return _table(["Chapter", "Seed", "Seconds", "Changed parameters"], rows)


def versions(app: Sphinx) -> str:
    """The machine and the main packages of this build."""
    machine = f"{platform.system()} {platform.machine()}, {joblib.cpu_count()} cores"
    rows = [["Machine", markdown_text(machine)], ["Python", platform.python_version()]]
    return _table(["Part", "Version"], rows + [[name, version(name)] for name in _PACKAGES.split()])


def _table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])
