"""Writing text so that a reader's own words stay text in every format."""

import re
import string
import unicodedata
from typing import Any

_LABELS = {
    "n_neighbors": "k",
    "n_estimators": "reducts",
    "n_candidates": "F",
    "max_neighbors": "largest K",
    "delta": "δ",
    "eta": "η",
    "gamma_accept": "γ accept",
    "gamma_reject": "γ reject",
    "dataset": "table",
    "f1_macro": "macro F1",
    "roc_auc": "AUC",
    "balanced_accuracy": "balanced accuracy",
    "log_loss": "log loss",
    "mean_rank": "mean rank",
    "reduct_length": "reduct length",
    "reduct_stability": "stability",
}
_MARKDOWN = str.maketrans({mark: f"\\{mark}" for mark in string.punctuation})

# pdfLaTeX reads accented Latin letters, but takes mathematical signs only as commands.
_MATH = {
    **{letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεηθκμπρστφχω"},
    **{"λ": "lambda", "Δ": "Delta", "Σ": "Sigma", "Ω": "Omega", "Θ": "Theta"},
    **{"≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx", "∞": "infty", "→": "to"},
    **{"∩": "cap", "∪": "cup", "⊕": "oplus", "∈": "in", "⊆": "subseteq", "∅": "emptyset"},
}
_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*"}  # At the start of a row, these would modify \\.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "−": "$-$"}
    | {sign: f"$\\{command}$" for sign, command in _MATH.items()}
    | {low: f"$_{digit}$" for digit, low in enumerate("₀₁₂₃₄₅₆₇₈₉")}
)
_HYPHEN_AS_MINUS = re.compile(r"(?<![^\s\[(])-(?=\d+\.\d)")  # Not in a quoted label, as “-1.0”.
_SIGNED_ZERO = re.compile(r"(?<![^\s\[(])\+(?=0\.0+(?!\d))")
_INSIDE_INTERVAL = re.compile(r"(?<=\d,) (?=[−+]?\d+\.\d+\])")
_FORMULA = re.compile(r"(?![-+][\d.]+$)\s*[-+=@]")  # A plain number, such as the label -1, is none.


def column_label(column: str) -> str:
    """Name a parameter or a score as the book's prose does.

    Examples
    --------
    >>> from nearkin.book import column_label
    >>> column_label("n_neighbors"), column_label("set_utility")
    ('k', 'set utility')
    """
    return _LABELS.get(column, column.replace("_", " "))


def class_label(label: Any) -> str:
    """Name a class in a legend, where a bare number would be a riddle."""
    return f"class {label}" if str(label).isdigit() else str(label)


def heading(column: Any) -> str:
    """Name a table's column: as the prose does, unless it may be a reader's own name."""
    return _LABELS.get(column, str(column))


def typeset_numbers(text: str) -> str:
    """Give negative decimals a minus sign and zero none, and keep each interval on one line."""
    text = _SIGNED_ZERO.sub("", _HYPHEN_AS_MINUS.sub("−", text))
    return _INSIDE_INTERVAL.sub("\N{NO-BREAK SPACE}", text)


def markdown_text(text: str) -> str:
    """Escape one line of text for Markdown or MyST."""
    return " ".join(text.split()).translate(_MARKDOWN)


def latex_text(text: str) -> str:
    """Escape one line of text for LaTeX."""
    return " ".join(text.split()).translate(_LATEX)


def spreadsheet_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
