"""Does each paper's gain hold up, on tables that its authors did not choose?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nearkin.book.report.claims import Claim
from nearkin.book.report.figures import Plot, panels
from nearkin.book.report.sentences import counted, listing
from nearkin.book.report.verdict_tables import VERDICTS
from nearkin.study.selection.registry import BLACK, METHODS, Method
from nearkin.study.stats.paired import paired
from nearkin.study.stats.ranks import can_reject, holm
from nearkin.study.stats.verdicts import FEWEST_TABLES, Gain, gain_over_tables

# BK-NN's own baseline first, which gives the headline, as for every other paper.
_SET_RIVALS = {
    "EK-NN margin": "EK-NN's sets of the same size",
    "KNN margin": "KNN's sets of the same size",
    "Conformal": "KNN's conformal sets of the same size",
}
_SET_SUMMARIES = {
    "EK-NN margin": "EK-NN, adding its next likeliest classes until it names as many as BK-NN.",
    "KNN margin": "KNN, adding the classes fewest votes behind until it names as many as BK-NN.",
    "Conformal": "KNN, adding the classes with the most votes until it names as many as BK-NN.",
}


@dataclass(frozen=True, eq=False)
class Contest:
    """A proposed method against one rival."""

    method: Method
    rival: str
    gains: pd.Series  # One for each table; empty if either did not run.
    is_headline: bool

    @property
    def name(self) -> str:
        return f"{self.method.name} − {self.rival}"

    @property
    def is_control(self) -> bool:
        return self.rival in (self.method.control, *_SET_RIVALS)

    @cached_property
    def gain(self) -> Gain:
        return gain_over_tables(self.gains)

    @property
    def is_won(self) -> bool:
        return len(self.gains) > 0 and self.gain.verdict == "better"


def contests(scores: pd.DataFrame, set_errors: pd.DataFrame) -> Iterator[Contest]:
    """Pair each proposed method with its paper's baselines, with KNN and with its control.

    BK-NN answers with sets, so it is judged by `set_errors`, where lower is better.
    """
    chapters_seen = set()
    for method in (method for method in METHODS.values() if method.role == "proposed"):
        if method.name == "BK-NN":
            gains = {r: paired(set_errors, r, method.name, score="error") for r in _SET_RIVALS}
        else:
            rivals = filter(None, [*method.baselines, "KNN", method.control])
            gains = {rival: paired(scores, method.name, rival) for rival in rivals}
        for rival, each in gains.items():
            by_table = each.groupby("dataset", sort=False).mean()
            yield Contest(method, rival, by_table, method.chapter not in chapters_seen)
            chapters_seen.add(method.chapter)


def judge(contest: Contest, basis: str, played: Sequence[Contest] = ()) -> Claim:
    """Give a contest its verdict. A headline that is won says if a control was not beaten."""
    method, rival = contest.method, contest.rival
    in_words = _SET_RIVALS.get(rival) or METHODS[rival].in_words or rival
    named = in_words if rival in in_words else f"{in_words} ({rival})"
    if rival in _SET_RIVALS:
        text = f"{method.name} errs less than {named}."
    else:
        control = "its control, " if rival == method.control else ""
        text = f"{method.name} is more accurate than {control}{named}."
    if method.inferred:
        basis += "; inferred formula"
    tier, evidence = ("headline", "headlines") if contest.is_headline else ("detail", "contests")
    claim = Claim(text, method.chapter, basis, tier=tier, evidence=evidence)
    controls = [other for other in played if other.method is method and other.is_control]
    unbeaten = [other.rival for other in controls if not other.is_won]
    but = ""
    if contest.is_headline and contest.is_won and unbeaten:
        but = f"not clearly ahead of a simpler control, {listing(unbeaten)}"
    return claim.holds_up(contest.gains, in_words, but)


def describe_sides(played: Sequence[Contest]) -> pd.DataFrame:
    """Say what each method and each rival of these contests is."""
    rows = {}
    for contest in played:
        method, rival = contest.method, contest.rival
        rows[method.name] = ("proposed", method.summary)
        role = "control" if contest.is_control and not contest.is_headline else "baseline"
        summary = _SET_SUMMARIES.get(rival) or METHODS[rival].summary
        rows[rival] = (role, summary)
    return pd.DataFrame.from_dict(rows, "index", columns=["role", "what it is"]).rename_axis("name")


def contest_table(played: Sequence[Contest]) -> pd.DataFrame:
    """Tabulate each contest's gain in points, and how it is spread over the tables."""
    rows = {}
    for contest in played:
        gain = contest.gain
        bounded = len(contest.gains) >= FEWEST_TABLES
        rows[contest.name] = {
            "mean gain": gain.interval if bounded else gain.interval.mean,
            "median": gain.median,
            "won": gain.wins,
            "tied": gain.ties,
            "lost": gain.losses,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("contest")


def plot_headlines(headlines: Sequence[Contest]) -> Plot:
    """Draw each table's gain as a dot, above the mean and its interval."""
    figure, (ax,) = panels(height=0.55 * len(headlines))
    drawn = []
    for at, contest in enumerate(headlines):
        points, mean = 100 * contest.gains, contest.gain.interval
        scatter = np.random.default_rng(0).uniform(-0.3, 0, len(points))
        ax.plot(points, at + scatter, "o", color=contest.method.color, alpha=0.7, mew=0)
        ax.plot([mean.low, mean.high], [at + 0.18] * 2, color=BLACK, linewidth=2)
        ax.plot(mean.mean, at + 0.18, "|", color=BLACK, markersize=9, mew=2)
        drawn.append(points.rename("gain").reset_index().assign(contest=contest.name, mean=mean))
    ax.axvline(0, color=BLACK, linewidth=0.8, zorder=1)
    ax.set_yticks(range(len(headlines)), [c.name.replace(" − ", "\n− ") for c in headlines])
    ax.set(ylim=(len(headlines) - 0.5, -0.5), xlabel="points gained")
    ax.grid(axis="x")
    figure.data = pd.concat(drawn)
    return figure


def read_holm(headlines: Sequence[Contest]) -> str:
    """Say which headlines' differences are still clear when all are tested together."""
    gains = {contest.method.name: contest.gain for contest in headlines}
    clear = [name for name, gain in gains.items() if gain.verdict in ("better", "worse")]
    if len(gains) < 2 or not clear:
        return ""
    if not can_reject(len(headlines[0].gains), len(gains)):
        return "On so few tables, no difference could survive Holm's correction."
    corrected = dict(zip(gains, holm([gain.p for gain in gains.values()]), strict=True))
    lost = [name for name in clear if corrected[name] > 0.05]
    kept = [name for name in clear if name not in lost]
    sentence = f"After allowing for {counted(len(gains), 'test')} at once (Holm's correction),"
    if not kept:
        return f"{sentence} no difference is clear."
    sentence += f" the difference is still clear for {listing(kept)}"
    return f"{sentence}, but not for {listing(lost)}." if lost else f"{sentence}."


def read_headlines(headlines: Sequence[Contest]) -> str:
    """Group the papers' methods by how they fare against their own baselines."""
    verdicts = pd.Series({c.method.name: c.gain.verdict for c in headlines})
    parts = [
        f"{listing(names.index)} {VERDICTS[str(verdict)][len(names) > 1]}"
        for verdict, names in verdicts.groupby(verdicts, sort=False)
    ]
    return f"Against the papers' own baselines, {'; '.join(parts)}." if parts else ""
