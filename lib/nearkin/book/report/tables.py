"""A table as HTML, LaTeX and CSV."""

from collections.abc import Callable, Mapping
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from nearkin.book.report.text import heading, latex_text, spreadsheet_text, typeset_numbers
from nearkin.study.intervals import Interval

Digits = int | Mapping[str, int]  # Decimals, for all columns or for some; the rest get three.

_PHONE_WIDTH = 45  # Characters of a table's row that a phone can show.
_NAME = 20  # Characters up to which a page keeps a column's cells on one line.
_SENTENCE = 32  # Characters beyond which LaTeX wraps a column's cells.


def html_table(frame: pd.DataFrame, digits: Digits = 3, bold: Any = False) -> str:
    """Give a table as HTML. On a phone, wide numbers scroll sideways and wide text stacks."""
    rows = _cells(frame, digits, escape, bold, "<b>{}</b>")
    frame = _with_index(frame)
    numeric, names = _numeric(frame), [escape(heading(name)) for name in frame.columns]
    lengths = [max((len(row[at]) for row in rows), default=0) for at in range(len(names))]
    kinds = [
        ' class="nk-number"' if is_number else ' class="nk-name"' if length <= _NAME else ""
        for is_number, length in zip(numeric, lengths, strict=True)
    ]
    head = "".join(f"<th{kind}>{name}</th>" for kind, name in zip(kinds, names, strict=True))
    body = ""
    for row in rows:
        cells = zip(kinds, names, row, strict=True)
        body += "<tr>"
        body += "".join(f'<td{kind} data-name="{name}">{cell}</td>' for kind, name, cell in cells)
        body += "</tr>"
    widest = max((len("".join(row)) for row in rows), default=0)
    values = numeric[1:]  # The first column names the row.
    mostly_text = sum(values) <= len(values) / 2
    wordy = mostly_text and len(values) <= 5 and widest > _PHONE_WIDTH
    return (
        f'<div class="nk-table{" nk-wordy" if wordy else ""}" tabindex="0">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
    )


def latex_table(frame: pd.DataFrame, caption: str, digits: Digits = 3, bold: Any = False) -> str:
    """Give a table as LaTeX, for the booktabs package."""
    rows = _cells(frame, digits, latex_text, bold, r"\textbf{{{}}}")
    frame = _with_index(frame)
    columns = _latex_columns(frame)
    names = [latex_text(heading(name)) for name in frame.columns]
    head, *body = [" & ".join(row) + r" \\" for row in [names, *rows]]
    tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{latex_text(caption)}}}"]
    compact = r"\smallskip\footnotesize\setlength{\tabcolsep}{2.8pt}"  # Five methods fit a page.
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, compact, *tabular, *closing])


def write_csv(frame: pd.DataFrame, path: Path, encoding: str = "utf-8") -> None:
    """Write a table as CSV, with an interval as three columns and text safe for a spreadsheet."""
    columns = []
    for name, column in _with_index(frame).items():
        if is_numeric_dtype(column):
            columns.append(column)
        elif _holds_intervals(column):
            for end, suffix in [("mean", ""), ("low", "_low"), ("high", "_high")]:
                values = [getattr(cell, end, None) for cell in column]
                columns.append(pd.Series(values, column.index, name=f"{name}{suffix}"))
        else:
            columns.append(column.astype(object).map(spreadsheet_text))
    table = (pd.concat(columns, axis=1) if columns else frame).rename(columns=spreadsheet_text)
    table.to_csv(path, index=False, lineterminator="\r\n", encoding=encoding)


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)


def _holds_intervals(column: pd.Series) -> bool:
    return column.dtype == object and any(isinstance(cell, Interval) for cell in column)


def _numeric(frame: pd.DataFrame) -> list[bool]:
    return [is_numeric_dtype(column) or _holds_intervals(column) for _, column in frame.items()]


def _latex_columns(frame: pd.DataFrame) -> str:
    """Numbers stand to the right and names to the left. Sentences share the room, and wrap."""
    kinds = []
    for numeric, (_, column) in zip(_numeric(frame), frame.items(), strict=True):
        is_long = any(len(str(cell)) > _SENTENCE for cell in column)
        kinds.append("r" if numeric else "p" if is_long else "l")
    share = max(0.9 - 0.14 * (len(kinds) - kinds.count("p")), 0.3) / max(kinds.count("p"), 1)
    return "".join(kinds).replace("p", rf"p{{{share:.2f}\linewidth}}")


def _texts(column: pd.Series, digits: Digits) -> list[str]:
    """Write a column's cells. Among amounts, one too small to show is not shown as none."""
    decimals = digits if isinstance(digits, int) else digits.get(str(column.name), 3)
    least = 10.0**-decimals
    are_amounts = is_float_dtype(column) and not (column < 0).any()

    def show(cell: Any) -> str:
        if pd.isna(cell) is True:
            return ""
        if are_amounts and 1e-12 < cell < least / 2:
            return f"< {least:.{decimals}f}"
        if isinstance(cell, float | Interval):
            return typeset_numbers(f"{cell:z.{decimals}f}")
        return str(cell)

    return [show(cell) for cell in column]


def _cells(
    frame: pd.DataFrame, digits: Digits, quote: Callable[[str], str], bold: Any, in_bold: str
) -> list[list[str]]:
    columns = [_texts(column, digits) for _, column in _with_index(frame).items()]
    rows = [[quote(text) for text in row] for row in zip(*columns, strict=True)]
    for row, column in np.argwhere(np.broadcast_to(bold, frame.shape)):
        place = column - frame.shape[1]  # From the right, as the index may stand on the left.
        rows[row][place] = in_bold.format(rows[row][place])
    return rows
