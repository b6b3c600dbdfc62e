"""A paper's claim, and the evidence that gives it a verdict."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nearkin.study.intervals import Interval, central_interval
from nearkin.study.stats.verdicts import (
    FEWEST_RERUNS,
    FEWEST_TABLES,
    gain_over_tables,
    rerun_verdict,
)

TIERS = ("headline", "detail", "check")
_NOT_RUN = "This run leaves out its data or its settings."
_HOLDS_UP = (
    "Better if the 95% interval lies above zero and more tables are won than lost, and worse for "
    "the reverse. Otherwise no gain if the interval ends below +1 point, and unsettled if not."
)
_TOO_FEW = f"A verdict needs at least {FEWEST_RERUNS} reruns."


@dataclass(frozen=True)
class Claim:
    """One checkable sentence of a paper. Each method judges it by a rule and returns a copy.

    Parameters
    ----------
    claim : str
        The sentence.
    section : str
        Where the paper says it. For `holds_up`, the name of the paper's chapter.
    basis : str
        What the verdict rests on: the paper's data or a substitute, a printed or inferred formula.
    paper : str, optional
        What the paper reports.
    tier : {"headline", "detail", "check"}, default="detail"
        A check is true by construction, as a theorem is, and no tally counts it.
    evidence : str, optional
        The name of the figure or table that the verdict links to.

    Examples
    --------
    >>> from nearkin.book import Claim
    >>> claim = Claim("A beats B.", section="4", basis="paper's data")
    >>> judged = claim.reruns([True] * 9 + [False], rule="A is ahead on more tables than behind.")
    >>> judged.verdict, judged.ours
    ('reproduced', 'Held in 9 of 10 reruns.')
    """

    claim: str
    section: str
    basis: str
    paper: str = ""
    ours: str = _NOT_RUN
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    rule: str = ""
    verdict: str = "not testable"
    tier: str = "detail"
    share: float = math.nan
    evidence: str = ""

    def __post_init__(self) -> None:
        if self.tier not in TIERS:
            raise ValueError(f"tier must be one of {', '.join(TIERS)}; got {self.tier!r}")

    def reruns(
        self,
        held: ArrayLike,
        rule: str,
        ours: str = "",
        otherwise: Mapping[str, ArrayLike] | None = None,
    ) -> "Claim":
        """Judge the sentence by whether it `held` in each rerun of the paper's protocol.

        `rule` words the test of one run, and `ours` adds a measurement. `otherwise` holds the
        outcomes under other readings, by names such as "On single splits"; they decide nothing.
        """
        held = np.asarray(held, dtype=bool)
        if len(held) < FEWEST_RERUNS:
            return self.untestable(_TOO_FEW if len(held) else _NOT_RUN)
        sentences = [f"Held in {held.sum()} of {len(held)} reruns.", ours]
        for reading, other in (otherwise or {}).items():
            if np.size(other):
                sentences.append(f"{reading}: {np.count_nonzero(other)} of {np.size(other)}.")
        ours, share = " ".join(filter(None, sentences)), float(held.mean())
        return replace(self, ours=ours, rule=rule, verdict=rerun_verdict(held), share=share)

    def printed(self, value: float, samples: ArrayLike, ours: str = "") -> "Claim":
        """Judge a printed figure by what each rerun gives for it, in the same unit."""
        if np.size(samples) < FEWEST_RERUNS:
            return self.untestable(_TOO_FEW if np.size(samples) else _NOT_RUN)
        found = central_interval(samples)
        digits = _digits_to_tell(found, value)
        measured = (
            f"Mean {found.mean:z.{digits}f}, and {found.low:z.{digits}f} to "
            f"{found.high:z.{digits}f} in the central 95% of {np.size(samples)} reruns. {ours}"
        )
        inside = round(found.low, digits) <= round(value, digits) <= round(found.high, digits)
        rule = "The printed figure lies in the central 95% of the reruns."
        claim = replace(self._measured(found), paper=self.paper or f"{value:z.{digits}f}")
        return claim.exact(inside, measured.strip(), rule)

    def holds_up(self, differences: pd.Series, rival: str, but: str = "") -> "Claim":
        """Judge a gain over `rival` by what `paired` gives, as `gain_over_tables` does.

        `but` is a reservation, which stays beside the figure wherever that is quoted.
        """
        if differences.empty:
            return self.untestable(_NOT_RUN)
        gain = gain_over_tables(differences)
        found, n_tables = gain.interval, gain.wins + gain.ties + gain.losses
        marks = [0] if gain.verdict in ("better", "worse") else [0, 1]
        digits = max(_digits_to_tell(found, mark) for mark in marks)
        mean = found if n_tables >= FEWEST_TABLES else found.mean
        reservation = f", but {but}" if but else ""
        sentences = [f"Mean {mean:+z.{digits}f} points against {rival}{reservation}."]
        if n_tables > 1:
            sentences.append(
                f"Over {n_tables} tables the median is {gain.median:+z.1f}, with "
                f"{gain.wins} won, {gain.ties} tied and {gain.losses} lost."
            )
        if n_tables < FEWEST_TABLES:
            sentences.append(f"An interval needs at least {FEWEST_TABLES} tables.")
        if gain.largest:
            sentences.append(f"Over a third of the gain is from one table, {gain.largest}.")
        ours = " ".join(sentences)
        return replace(self._measured(found), ours=ours, rule=_HOLDS_UP, verdict=gain.verdict)

    def exact(self, holds: bool, ours: str, rule: str = "It must hold in every case.") -> "Claim":
        """Judge a fact that no split can change."""
        verdict = "reproduced" if holds else "not reproduced"
        return replace(self, ours=ours, rule=rule, verdict=verdict)

    def untestable(self, reason: str = _NOT_RUN) -> "Claim":
        """Give the reason why there is no verdict."""
        return Claim(self.claim, self.section, self.basis, self.paper, reason, tier=self.tier)

    def _measured(self, interval: Interval) -> "Claim":
        return replace(self, estimate=interval.mean, low=interval.low, high=interval.high)


def _digits_to_tell(interval: Interval, mark: float) -> int:
    """The fewest decimals, up to four, that show on which side of `mark` each end lies."""
    ends = [end for end in (interval.low, interval.high) if round(end, 4) != round(mark, 4)]
    telling = (n for n in range(1, 4) if all(round(end, n) != round(mark, n) for end in ends))
    return next(telling, 4)
