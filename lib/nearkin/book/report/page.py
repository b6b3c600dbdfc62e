"""What a chapter shows on its page and writes to its results folder."""

import inspect
import json
import zlib
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from html import escape
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from nearkin.book.catalog import find_chapter
from nearkin.book.report.claims import Claim
from nearkin.book.report.exhibits import Exhibits, show, svg_uri
from nearkin.book.report.figures import STYLE, as_svg
from nearkin.book.report.sentences import listing
from nearkin.book.report.tables import html_table
from nearkin.book.report.text import typeset_numbers
from nearkin.book.report.verdict_tables import (
    CLAIM_COLUMNS,
    HOLDS_UP_PLACE,
    claims_html,
    headline_html,
    tally,
)
from nearkin.book.rerun import rerun_command
from nearkin.study.data.datasets import unavailable
from nearkin.study.data.tables import Table, describe_tables
from nearkin.study.selection.fanout import use_scheduler
from nearkin.study.selection.helpers import use_helpers

_MANY_TABLES = 3  # What was done to more than these is folded away.


class Report(Exhibits):
    """A chapter's page and files. All text that it is given is shown as plain text.

    Files go to the folder that NEARKIN_RESULTS names, or else to ``_build/results/CHAPTER``.
    Until `finding` is called, `sweep_tables` and `share_out` also work in other processes: on this
    machine, or on the cluster that the chapter's `scheduler` parameter names.

    Parameters
    ----------
    chapter : str
        The chapter's name.
    namespace : dict
        The notebook's ``globals()``. Its parameters are read and checked at each use.

    Examples
    --------
    >>> from nearkin.book import Report
    >>> Report("granular-knn", {"ks": "[1, 3]"}).values
    {'ks': [1, 3]}
    """

    def __init__(self, chapter: str, namespace: dict[str, Any]) -> None:
        super().__init__(chapter)
        self._declared, self._namespace = find_chapter(chapter), namespace
        self._claims: dict[Any, dict[str, Any]] = {}  # Keyed, so that a cell can run twice.
        self._paper_says = ""
        scheduler, self._workers = self.values.get("scheduler"), ExitStack()
        helpers = use_helpers(at_once="n_reruns" in self.values)  # Reruns are sure to need them.
        self._workers.enter_context(use_scheduler(scheduler) if scheduler else helpers)
        mpl.rcParams.update(STYLE)

    @property
    def values(self) -> dict[str, Any]:
        """The chapter's parameters as they now stand in the notebook, in their types."""
        return self._declared.values_in(self._namespace) if self._declared else {}

    def introduce(self, authors: str, claim: str, picture: Figure) -> None:
        """Give the front page a paper's authors, its claim in plain words, and a `thumbnail`."""
        self._paper_says = claim
        card = {"authors": authors, "claim": claim, "picture": svg_uri(as_svg(picture))}
        self._path("paper.json").write_text(json.dumps(card), encoding="utf-8")

    def parameters(
        self, tables: Sequence[Table] = (), notes: Iterable[str] = (), **meant: Any
    ) -> None:
        """Show the parameters in force, and each table with what was done to it.

        `meant` gives what an empty value came to, such as the names of all `methods`.
        """
        values = {name: _as_text(value) for name, value in (self.values | meant).items()}
        frame = pd.DataFrame(values.items(), columns=["parameter", "value"])
        self.export(frame, "parameters")
        shown = frame["value"].replace({"": "not set", "[]": "not set"})
        details, accounts = html_table(frame.assign(value=shown)), []
        if tables:
            described = describe_tables(tables)
            self.export(described, "datasets")
            details += html_table(described.drop(columns="preparation"))
            # Sentences read better as paragraphs, and many tables share theirs.
            done = described.groupby("preparation", sort=False)["dataset"]
            accounts = [f"{listing(names)}: {account}" for account, names in done if account]
        if len(tables) > _MANY_TABLES:
            details, accounts = details + _paragraphs(accounts), []
        show(_fold("The parameters and tables of this run", details), repr(self.values))
        missing = unavailable(self.values.get("datasets", []))
        self.say(*accounts, *(f"Left out: {reason}." for reason in missing.values()), *notes)

    def say(self, *paragraphs: str) -> None:
        """Show computed prose."""
        if any(paragraphs):
            show(_paragraphs(paragraphs), "\n\n".join(paragraphs))

    def code(self, source: str, language: str = "python") -> None:
        """Show a block of code."""
        show(highlight(source, get_lexer_by_name(language), HtmlFormatter()), source)

    def definition(self, *functions: Any) -> None:
        """Show the source of functions, such as those of `nearkin.definitions`."""
        self.code("\n".join(map(inspect.getsource, functions)))

    def omit_section(self) -> None:
        """Leave this cell's section out of the page, as this run has nothing for it."""
        show('<p class="nk-omit">This run has nothing for this section.</p>', "")

    def folds(self, tables: Sequence[Table], cv: Any, name: str = "folds") -> None:
        """Write each fold's test rows, for a splitter or a function from a table to splits.

        Rows keep their numbers in the source: from 0 in a bundled set, from 1 in a file.
        """
        rows = [
            (table.name, fold, " ".join(map(str, table.frame.index[test].tolist())))
            for table in tables
            for fold, (_, test) in enumerate(cv(table) if callable(cv) else table.splits(cv))
        ]
        self.export(pd.DataFrame(rows, columns=["dataset", "fold", "test_rows"]), name)

    def claims(self, claims: Iterable[Claim], fold: str = "") -> None:
        """Show claims after their evidence, and add them to claims.csv.

        With `fold`, they are folded away under that title.
        """
        new = {(claim.section, claim.claim, claim.basis): claim for claim in claims}
        if not new:
            return
        anchor = f"claims-{zlib.crc32(repr(list(new)).encode()):x}"
        rows = {key: self._claim_row(claim, anchor) for key, claim in new.items()}
        self._claims |= rows
        self.export(self._claim_rows(), "claims")
        frame = pd.DataFrame(rows.values())
        # A rerun on one table leaves dozens untested, which would bury the rest.
        untested = frame["verdict"] == "not testable"
        buried = untested & (untested.sum() > 3)
        html = "" if buried.all() else claims_html(frame[~buried])
        if buried.any():
            html += _fold(f"{buried.sum()} that this run cannot test", claims_html(frame[buried]))
        html = f'<div id="nk-{anchor}">{html}</div>'
        plain = "\n".join(f"{claim.verdict}: {claim.claim}" for claim in new.values())
        show(_fold(f"{fold} {tally(frame)}", html) if fold else html, plain)

    def tally(self) -> str:
        """Count the verdicts so far in a sentence, checks aside."""
        return tally(self._claim_rows())

    def rerun(self, **example: Any) -> None:
        """Show a command that adds `example` to the parameters in force, and link to the files."""
        if chapter := self._declared:
            in_force = chapter.with_values(self.values).overrides
            changes = {name: value for name, value in example.items() if name not in in_force}
            if not changes and "seed" in self.values:
                changes = {"seed": self.values["seed"] + 1}
            self.say(f"This command runs it again into a new folder, changing {listing(changes)}:")
            self.code(rerun_command(chapter, in_force | changes), "text")
        if files := sorted(name for name in self._unlinked if name.endswith(".csv")):
            links = f"The results behind this page: {self._links(files)}"
            show(f'<p class="nk-downloads">{links}</p>', f"Files: {self.folder}")

    def finding(self, *paragraphs: str) -> None:
        """Show what the chapter found, and write it for the front page. Call this last."""
        text = "\n\n".join(filter(None, paragraphs))
        self._path("finding.txt").write_text(text + "\n", encoding="utf-8")
        html = ""
        if self._paper_says:
            html = f"<p><b>The paper's claim.</b> {escape(self._paper_says)}</p>"
            for claim in self._claims.values():
                if claim["tier"] == "headline":
                    html += headline_html("Does it reproduce?", claim, root=None)
            html += HOLDS_UP_PLACE
        html += f'<p class="nk-title">What we found</p>{_paragraphs(paragraphs)}'
        show(f'<div class="nk-finding">{html}</div>', text)
        self._workers.close()

    def _claim_row(self, claim: Claim, table_anchor: str) -> dict[str, Any]:
        """A claim without a figure or table of its own links to the table that it stands in."""
        row = asdict(claim)
        if evidence := row.pop("evidence"):
            self.label(evidence)  # Refuses a link that would lead nowhere.
        link = f"chapters/{self.chapter}.html#nk-{evidence or table_anchor}"
        return {"chapter": self.chapter, **row, "link": link}

    def _claim_rows(self) -> pd.DataFrame:
        return pd.DataFrame(self._claims.values(), columns=CLAIM_COLUMNS)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _paragraphs(paragraphs: Iterable[str]) -> str:
    return "".join(f"<p>{escape(typeset_numbers(text))}</p>" for text in paragraphs if text)


def _fold(summary: str, html: str) -> str:
    return f'<details class="nk-fold"><summary>{escape(summary)}</summary>{html}</details>'
