"""Numbered figures and tables: each is shown on the page and written to its own files."""

import os
from base64 import b64encode
from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from nearkin.book.report.explorer import Explorer
from nearkin.book.report.figures import phone_svg, save_figure
from nearkin.book.report.tables import Digits, html_table, latex_table, write_csv


class Exhibits:
    """The part of a `Report` that numbers figures and tables, and keeps their files."""

    def __init__(self, chapter: str) -> None:
        self.chapter = chapter
        self.folder = Path(os.environ.get("NEARKIN_RESULTS") or f"_build/results/{chapter}")
        self._link_prefix = os.environ.get("NEARKIN_LINKS", f"{self.folder.as_posix()}/")
        self._unlinked: set[str] = set()  # Files that no caption offers.
        self._numbered: dict[str, list[str]] = {"Figure": [], "Table": []}

    def table(
        self,
        frame: pd.DataFrame,
        name: str,
        caption: str,
        digits: Digits = 3,
        *,
        bold: Any = False,
        fold: bool = False,
    ) -> None:
        """Show a table, and write it as CSV and LaTeX. A named index becomes columns.

        `digits` gives the decimals, or maps some columns to theirs.
        `bold` is True for the cells to set in bold. With `fold`, only the caption is in view.
        """
        self.export(frame, name)
        latex = latex_table(frame, caption, digits, bold)
        self._path(f"{name}.tex").write_text(latex, encoding="utf-8")
        files = [f"{name}.csv", f"{name}.tex"]
        self._exhibit("Table", name, caption, html_table(frame, digits, bold), files, fold)

    def figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        data: pd.DataFrame | None = None,
        *,
        fold: bool = False,
        keep_svg: bool = False,
    ) -> None:
        """Show a figure, and write it as PDF and the `data` that it draws as CSV.

        The book's plots know their data. The figure's label ends the caption. `keep_svg` also
        writes its narrow form as SVG, for another page to show.
        """
        if data is None:
            data = getattr(figure, "data", None)
        files = [f"{name}.pdf"]
        if data is not None:
            self.export(data, name)
            files.insert(0, f"{name}.csv")
        narrow, wide = phone_svg(figure), save_figure(figure, self._path(f"{name}.pdf"))
        if keep_svg:
            self._path(f"{name}.svg").write_bytes(narrow)
        picture = (
            f'<picture><source media="screen and (max-width: 600px)" srcset="{svg_uri(narrow)}">'
            f'<img src="{svg_uri(wide)}" alt="{escape(caption)}"></picture>'
        )
        caption = f"{caption} {figure.get_label()}".strip()
        self._exhibit("Figure", name, caption, picture, files, fold)

    def explorer(self, explorer: Explorer, name: str, caption: str) -> None:
        """Show an explorer as a figure, and write its curves and its picture as CSV."""
        self.export(explorer.curves, name)
        self.export(explorer.picture, f"{name}_picture")
        files = [f"{name}.csv", f"{name}_picture.csv"]
        self._exhibit("Figure", name, caption, explorer.html(), files, fold=False)

    def export(self, frame: pd.DataFrame, name: str) -> None:
        """Write a table as CSV without showing it."""
        write_csv(frame, self._path(f"{name}.csv"))

    def label(self, name: str) -> str:
        """Give the number of a figure or table that has been shown, such as "Figure 2"."""
        for kind, names in self._numbered.items():
            if name in names:
                return f"{kind} {names.index(name) + 1}"
        raise ValueError(f"no figure or table called {name!r} has been shown")

    def _exhibit(
        self, kind: str, name: str, caption: str, body: str, files: list[str], fold: bool
    ) -> None:
        if name not in self._numbered[kind]:  # A cell that runs twice keeps its numbers.
            self._numbered[kind].append(name)
        self._unlinked -= {*files}
        links = self._links(files, short=len({Path(file).suffix for file in files}) > 1)
        title = f"<b>{self.label(name)}.</b> {escape(caption)} "
        title += f'<span class="nk-files">{links}</span>'
        # An anchor inside a fold opens it when a link leads there.
        body = f'<div class="nk-{kind.lower()}-body" id="nk-{escape(name)}">{body}</div>'
        if fold:
            html = f'<details class="nk-fold"><summary>{title}</summary>{body}</details>'
        elif kind == "Table":
            html = f"<figure><figcaption>{title}</figcaption>{body}</figure>"
        else:
            html = f"<figure>{body}<figcaption>{title}</figcaption></figure>"
        show(html, f"{self.label(name)}. {caption}")

    def _links(self, files: Iterable[str], short: bool = False) -> str:
        return " ".join(
            f'<a href="{escape(self._link_prefix + file)}" download>'
            f"{file.rpartition('.')[2].upper() if short else escape(file)}</a>"
            for file in files
        )

    def _path(self, name: str) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        self._unlinked.add(name)
        return self.folder / name


def svg_uri(svg: bytes) -> str:
    """Give an image as an address that needs no file."""
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def show(html: str, plain: str) -> None:
    """Display a cell's output."""
    # The classes keep MathJax from typesetting a label such as $x_1$.
    block = f'<div class="nk-report tex2jax_ignore mathjax_ignore">{html}</div>'
    display({"text/html": block, "text/plain": plain}, raw=True)
