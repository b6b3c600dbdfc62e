"""Trials of the members: some training rows judge, and the others learn and vote."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from nearkin.auto.columns import Rows
from nearkin.auto.copies import original_rows
from nearkin.auto.members import Member, Panel
from nearkin.auto.network import Network
from nearkin.search.arrays import Floats, Ints
from nearkin.search.threads import map_blocks

_FEW_ROWS = 1200
_COST_A_ROW = 2000  # Low enough that small tables, which threads would slow, get none.
MOST_JUDGES = 1000  # In one part.


class Trial(NamedTuple):
    """Rows to be classified as if they were new, and the rows that may learn and vote."""

    judges: Ints
    voters: Ints


def plan_trials(X: Floats, y: Ints, groups: Ints | None) -> list[Trial]:
    """Deal shuffled rows into parts. A part is judged without its rows' copies and groups."""
    n_parts = 6 if len(X) <= _FEW_ROWS else 4  # A small table cannot spare a quarter of its rows.
    originals = original_rows(X)
    units = originals if groups is None else pd.factorize(groups)[0]
    _, firsts, units = np.unique(units, return_index=True, return_inverse=True)
    # Dealt class by class, so that each part has its share of every class.
    parts = (y[firsts].argsort(kind="stable").argsort() % n_parts)[units]
    trials: list[Trial] = []
    for part in range(n_parts):
        voters = np.flatnonzero(~np.isin(originals, originals[parts == part]))
        # A row whose class has no voter cannot be right, and tells nothing about the members.
        judges = np.flatnonzero((parts == part) & np.isin(y, y[voters]))[:MOST_JUDGES]
        if len(judges):
            trials.append(Trial(judges, voters))
    return trials


class Evidence(NamedTuple):
    """What the trials showed, and the network that each of them trained."""

    judges: Ints
    scores: Floats  # (members, judges, classes)
    networks: Sequence[Network]


def run_trials(
    trials: Sequence[Trial],
    members: Sequence[Member],
    rows: Rows,
    y: Ints,
    seed: int,
    n_jobs: int | None,
) -> Evidence:
    """Have every member classify each trial's judges, from that trial's voters alone."""
    n_classes = int(y.max()) + 1
    if not trials:  # No class has two different rows.
        return Evidence(y[:0], np.empty((len(members), 0, n_classes)), [])

    def run(one: slice) -> tuple[Network, Floats]:
        judges, voters = trials[one.start]
        known, new = rows.take(voters), rows.take(judges)
        network = Network(known, y[voters], new, y[judges], n_classes, seed + one.start)
        return network, Panel(members, known, y[voters], n_classes, [network]).scores(new)

    results = map_blocks(run, len(trials), _COST_A_ROW * len(y), n_jobs, largest=1)
    networks, scores = zip(*results, strict=True)
    return Evidence(np.hstack([trial.judges for trial in trials]), np.hstack(scores), networks)
