"""Judged claims as a page shows them. Each function takes rows of claims.csv."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pandas as pd

from nearkin.book.report.sentences import counted, listing
from nearkin.book.report.text import typeset_numbers

# Each verdict, and how a sentence says it of one claim and of several.
VERDICTS = {
    "reproduced": ("reproduces", "reproduce"),
    "depends on the split": ("depends on the split", "depend on the split"),
    "not reproduced": ("does not reproduce", "do not reproduce"),
    "better": ("holds up", "hold up"),
    "unsettled": ("is unsettled", "are unsettled"),
    "no gain": ("shows no gain", "show no gain"),
    "worse": ("turns out worse", "turn out worse"),
    "not testable": ("cannot be tested", "cannot be tested"),
}
_NONE = {
    "not reproduced": "None of the {} claims reproduces.",
    "not testable": "None of the {} claims can be tested.",
}
CLAIM_COLUMNS = [
    *("chapter", "claim", "section", "basis", "paper", "ours", "estimate", "low", "high", "rule"),
    *("verdict", "tier", "share", "link"),
]
HOLDS_UP_PLACE = "<!-- Does it hold up? -->"  # Filled in once the comparison has run too.


def tally(claims: pd.DataFrame) -> str:
    """Count verdicts in a sentence, checks aside."""
    counts = claims.loc[claims["tier"] != "check", "verdict"].value_counts()
    if len(counts) == 1:
        ((verdict, count),) = counts.items()
        singular, plural = VERDICTS[str(verdict)]
        if count == 1:
            return f"The one claim {singular}."
        return _NONE.get(str(verdict), f"All {{}} claims {plural}.").format(count)
    parts = [
        f"{counts[verdict]} {singular if counts[verdict] == 1 else plural}"
        for verdict, (singular, plural) in VERDICTS.items()
        if verdict in counts
    ]
    return f"Of {counted(counts.sum(), 'claim')}, {listing(parts)}." if parts else ""


def badge(claim: Mapping[Any, Any], root: str | None) -> str:
    """A verdict as a link to its evidence: from `root`, or within the page if that is None."""
    link = claim["link"]
    address = link[link.index("#") :] if root is None else root + link
    kind = claim["verdict"].replace(" ", "-")
    return f'<a class="nk-verdict nk-{kind}" href="{escape(address)}">{claim["verdict"]}</a>'


def headline_html(question: str, claim: Mapping[Any, Any], root: str | None) -> str:
    """A headline's question, verdict and measurement as a paragraph."""
    text = {name: escape(typeset_numbers(claim[name])) for name in ("claim", "ours", "basis")}
    return (
        f"<p><b>{question}</b> {badge(claim, root)}<br>Tested: <i>{text['claim']}</i> "
        f"{text['ours']} <small>Basis: {text['basis']}.</small></p>"
    )


def _source(section: str) -> str:
    """Word a claim's section: a number in its paper, a name there, or the name of a chapter."""
    if section[:1].isdigit():
        return f"Section {section} of our copy"
    return f"From the chapter {section}" if section.islower() else section


def claims_html(claims: pd.DataFrame, root: str | None = None) -> str:
    """Claims as a table of three columns, which a phone can show."""
    rules = {*claims["rule"].dropna()} - {""}
    shared_rule = len(rules) == 1 and len(claims) > 1
    rows = []
    for claim in claims.astype(object).fillna("").to_dict("records"):
        text = {name: escape(typeset_numbers(str(value))) for name, value in claim.items()}
        section = _source(text["section"])
        tier = "" if claim["tier"] == "detail" else f"<b>{text['tier'].capitalize()}.</b> "
        measured = text["ours"]
        if claim["paper"]:
            measured = f"<small>Paper:</small> {text['paper']}<br><small>Ours:</small> {measured}"
        own_rule = claim["rule"] and not shared_rule
        rule = f"<br><small>Test: {text['rule']}</small>" if own_rule else ""
        rows.append(
            f"<tr><td>{text['claim']}<br><small>{tier}{section}. Basis: {text['basis']}.</small>"
            f"</td><td>{measured}{rule}</td>"
            f"<td>{badge(claim, root)}</td></tr>"
        )
    below = f"<p><small>Test: {escape(rules.pop())}</small></p>" if shared_rule else ""
    return (
        '<div class="nk-table nk-claims"><table><thead><tr><th>Claim</th><th>Measurement</th>'
        f"<th>Verdict</th></tr></thead><tbody>{''.join(rows)}</tbody></table></div>{below}"
    )
