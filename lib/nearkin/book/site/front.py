"""The book's answers, gathered from the chapters' results: the front page and the claims' page."""

import json
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from sphinx.application import Sphinx

from nearkin.book.catalog import Chapter, read_chapters
from nearkin.book.report.claims import TIERS
from nearkin.book.report.sentences import listing
from nearkin.book.report.text import markdown_text, typeset_numbers
from nearkin.book.report.verdict_tables import CLAIM_COLUMNS, badge, claims_html, tally
from nearkin.book.site import RESULTS
from nearkin.study.selection.contenders import PAPERS
from nearkin.study.selection.registry import METHODS

COMPARISON = "comparison"  # The chapter that says whether each paper's gain holds up.
GAINS = f"{COMPARISON}/gains.svg"  # Among the results: each method's gain over tuned KNN.
GAINS_CAPTION = (
    "Mean gain in accuracy over KNN, the plain vote of the k nearest rows, with 95% intervals "
    "over tables. The papers' methods are in bold, and Auto is this book's own. The rest are "
    "older neighbor rules and scikit-learn's classifiers."
)


class Paper(NamedTuple):
    """A paper's chapter, what it gave to `Report.introduce`, and its two headline claims."""

    chapter: Chapter
    authors: str
    claim: str
    picture: str
    reproduces: dict[Any, Any] | None
    holds_up: dict[Any, Any] | None


def gather_claims(root: Path, results: Path) -> pd.DataFrame:
    """Join the claims of every chapter that has a folder in ``results``."""
    files = [results / name / "claims.csv" for name in read_chapters(root)]
    tables = [
        pd.read_csv(file, dtype=str, keep_default_na=False) for file in files if file.exists()
    ]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=CLAIM_COLUMNS)


def gather_papers(root: Path, results: Path) -> dict[str, Paper]:
    """Describe each chapter that introduces a paper."""
    headlines = gather_claims(root, results).query("tier == 'headline'").to_dict("records")
    own = {claim["chapter"]: claim for claim in headlines}
    compared = {claim["section"]: claim for claim in headlines if claim["chapter"] == COMPARISON}
    papers = {}
    for name, chapter in read_chapters(root).items():
        if (file := results / name / "paper.json").exists():
            card = json.loads(file.read_bytes())
            papers[name] = Paper(
                chapter, **card, reproduces=own.get(name), holds_up=compared.get(name)
            )
    return papers


def briefly(claim: dict[Any, Any]) -> str:
    """Give the figure that decides a headline, and say if a stand-in lies under it."""
    if claim["verdict"] == "not testable":
        return ""
    figure = typeset_numbers(claim["ours"]).partition(". ")[0].removesuffix(".")
    figure = figure.replace("Held", "held").removeprefix("Mean ")
    if claim["basis"].startswith("reimplement"):
        return f"{figure}, in an experiment of ours"
    in_doubt = "inferred" in claim["basis"] or "substitute" in claim["basis"]
    if in_doubt and claim["verdict"] in ("not reproduced", "no gain", "worse"):
        return f"{figure}, on our reading"
    return figure


def answers(app: Sphinx) -> str:
    """A row for each paper, beside the figure of every method's gain."""
    rows = ""
    for name, paper in gather_papers(app.srcdir, app.srcdir / RESULTS).items():
        questions = {"Reproduces?": paper.reproduces, "Holds up?": paper.holds_up}
        verdicts = "".join(
            f"<dt>{question}</dt>"
            f"<dd>{badge(claim, '')} <small>{escape(briefly(claim))}</small></dd>"
            for question, claim in questions.items()
            if claim
        )
        rows += (
            f'<div class="nk-paper"><img src="{paper.picture}" alt="">'
            f'<div><p><a href="chapters/{name}.html"><b>{escape(paper.chapter.title)}</b></a> '
            f"<small>{escape(paper.authors)} · {_methods_of(name)}</small><br>"
            f"{escape(paper.claim)}</p>"
            f"<dl>{verdicts}</dl></div></div>"
        )
    figure = ""
    if (app.srcdir / RESULTS / GAINS).exists():
        figure = (
            f'<figure><a href="chapters/{COMPARISON}.html#nk-gains">'
            f'<img src="results/{GAINS}" alt="Gains over tuned KNN"></a><figcaption>'
            f'{GAINS_CAPTION} <a href="chapters/{COMPARISON}.html#nk-contenders">What each is.</a>'
            "</figcaption></figure>"
        )
    return f'<div class="nk-report nk-answers"><div>{rows}</div>{figure}</div>'


def _methods_of(chapter: str) -> str:
    return ", ".join(name for name in PAPERS if METHODS[name].chapter == chapter)


def changed_parameters(app: Sphinx) -> str:
    """A note, if this is not the book at its defaults."""
    chapters = read_chapters(app.srcdir).values()
    changed = [f"`{chapter.name}`" for chapter in chapters if chapter.overrides]
    if not changed:
        return ""
    which = "every chapter" if len(changed) == len(chapters) else listing(changed)
    return (
        f"```{{note}}\nThis build ran {which} with other than the default parameters, "
        "so its findings may differ from the book's.\n```"
    )


def findings(app: Sphinx) -> str:
    """The first paragraph of the finding of each chapter that is about no one paper."""
    blocks = []
    for name, chapter in read_chapters(app.srcdir).items():
        folder = app.srcdir / RESULTS / name
        if (folder / "finding.txt").exists() and not (folder / "paper.json").exists():
            finding = (folder / "finding.txt").read_text(encoding="utf-8").partition("\n\n")[0]
            link = f"[{chapter.title}](chapters/{chapter.path.name})"
            blocks.append(f"{link}\n: {markdown_text(typeset_numbers(finding))}")
    return "\n\n".join(blocks)


def claims(app: Sphinx) -> str:
    """Every claim, under its chapter."""
    table, chapters = gather_claims(app.srcdir, app.srcdir / RESULTS), read_chapters(app.srcdir)
    is_compared = table["chapter"] == COMPARISON
    questions = {"Do they reproduce?": table[~is_compared], "Do they hold up?": table[is_compared]}
    blocks = [f"**{question}** {tally(rows)}" for question, rows in questions.items() if len(rows)]
    for name, rows in table.groupby("chapter", sort=False):
        by_tier = rows.sort_values("tier", key=lambda tiers: tiers.map(TIERS.index), kind="stable")
        html = claims_html(by_tier, root="../../").replace("\n", " ")  # MyST leaves one line alone.
        title = chapters[str(name)].title
        blocks += [f"## {title}", tally(rows), f'<div class="nk-report">{html}</div>']
    return "\n\n".join(blocks)
