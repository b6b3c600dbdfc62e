"""Every method's definition, written literally: slow, plain, and importing nothing from nearkin.

Each classifier takes a `Training` and one scaled query and gives an `Answer`. Classes are numbered
in sorted order.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations, product
from statistics import fmean
from typing import NamedTuple

from scipy.special import expit

OUTLIER = "outlier"

# Rules that every method shares


@dataclass
class Training:
    rows: list  # Tuples of scaled features.
    labels: list
    sizes: list  # Rows a class, which stay as they are when rows are left out.

    @property
    def classes(self):
        return range(len(self.sizes))

    @property
    def columns(self):
        return list(zip(*self.rows, strict=True))

    def only(self, kept):
        rows, labels = [self.rows[i] for i in kept], [self.labels[i] for i in kept]
        return replace(self, rows=rows, labels=labels)

    def without(self, left_out):
        return self.only([i for i in range(len(self.rows)) if i != left_out])

    def of_class(self, label):
        return self.only([i for i, own in enumerate(self.labels) if own == label])

    def on(self, features):
        return replace(self, rows=[tuple(row[a] for a in features) for row in self.rows])


class Answer(NamedTuple):
    winner: int
    shares: list


def prepare(X, y, queries, scale=True):
    """Return the training set and the queries, scaled by the training minimum and maximum."""
    ranges = [(min(column), max(column)) for column in zip(*X, strict=True)]

    def scaled(row):
        if not scale:
            return tuple(float(value) for value in row)
        return tuple(
            float((value - low) / (high - low)) if high > low else 0.0
            for value, (low, high) in zip(row, ranges, strict=True)
        )

    names = sorted(set(y))
    labels = [names.index(name) for name in y]
    sizes = [labels.count(label) for label in range(len(names))]
    return Training([scaled(row) for row in X], labels, sizes), [scaled(row) for row in queries]


def distance(a, b, p=2):
    gaps = [abs(u - v) for u, v in zip(a, b, strict=True)]
    largest = max(gaps)
    if largest == 0 or p == math.inf:
        return largest
    return largest * sum((gap / largest) ** p for gap in gaps) ** (1 / p)  # Cannot overflow.


def distances_to(train, query, p=2):
    return [distance(row, query, p) for row in train.rows]


def equal(a, b):
    return math.isclose(a, b, rel_tol=1e-9)


def at_most(a, b):
    return a <= b or equal(a, b)


def smallest(candidates, *keys):
    """Return the first candidate that is smallest by each key in turn."""
    for key in keys:
        values = [key(candidate) for candidate in candidates]
        low = min(values)
        candidates = [c for c, value in zip(candidates, values, strict=True) if equal(value, low)]
    return candidates[0]


def normalized(values):
    return [value / sum(values) for value in values]


def kth(distances, k):
    return sorted(distances)[:k][-1]


def k_nearest(distances, k):
    """Weigh each row: 1 if nearer than the k-th distance, an equal part of the rest if at it."""
    edge = kth(distances, k)
    at_edge = [equal(d, edge) for d in distances]
    nearer = [d < edge and not equal(d, edge) for d in distances]
    part = (min(k, len(distances)) - sum(nearer)) / sum(at_edge)
    return [1 if near else part if at else 0 for near, at in zip(nearer, at_edge, strict=True)]


def ball(distances, radius):
    return [int(at_most(d, max(radius, min(distances)))) for d in distances]


def voters(train, distances, weights, label):
    """List the (distance, weight) of each row of a class that has a say."""
    rows = zip(train.labels, distances, weights, strict=True)
    return [(d, weight) for own, d, weight in rows if own == label and weight > 0]


def class_totals(train, distances, weights):
    return [sum(w for _, w in voters(train, distances, weights, c)) for c in train.classes]


def decide(train, totals, distances, weights):
    """The largest total wins, then the nearest voter, then the larger class, then the first."""
    winner = smallest(
        train.classes,
        lambda c: -totals[c],
        lambda c: min((d for d, _ in voters(train, distances, weights, c)), default=math.inf),
        lambda c: -train.sizes[c],
    )
    return Answer(winner, normalized(totals))


def vote(train, distances, weights):
    return decide(train, class_totals(train, distances, weights), distances, weights)


def knn(train, query, n_neighbors=5, weights="uniform", p=2):
    distances = distances_to(train, query, p)
    say = k_nearest(distances, n_neighbors)
    first, last = min(distances), kth(distances, n_neighbors)
    if weights == "dudani" and not equal(first, last):
        say = [
            0 if at_most(last, d) else weight * (last - d) / (last - first)
            for d, weight in zip(distances, say, strict=True)
        ]
    return vote(train, distances, say)


# Granular kNN


def granules(train, point, delta):
    """Give, for each feature, the set of training rows within delta of the point."""
    return [
        {i for i, value in enumerate(column) if at_most(abs(value - center), delta)}
        for column, center in zip(train.columns, point, strict=True)
    ]


def granular_distances(train, query, delta=0.3, distance="absolute"):
    clipped = [min(max(v, min(c)), max(c)) for v, c in zip(query, train.columns, strict=True)]
    own = granules(train, clipped, delta)
    return [
        fmean(
            len(g ^ h) / (len(train.rows) if distance == "absolute" else len(g | h))
            for g, h in zip(own, granules(train, row, delta), strict=True)
        )
        for row in train.rows
    ]


def granular_knn(train, query, n_neighbors=5, delta=0.3, distance="absolute"):
    distances = granular_distances(train, query, delta, distance)
    return vote(train, distances, k_nearest(distances, n_neighbors))


# Neighborhoods, reducts and their ensemble


def neighborhood(train, query, radius=0.1, radius_rule="fixed", p=2):
    distances = distances_to(train, query, p)
    if radius_rule == "relative":
        radius = min(distances) + radius * (max(distances) - min(distances))
    return vote(train, distances, ball(distances, radius))


def nder(train, features, radius=0.1, radius_rule="fixed"):
    train = train.on(features)
    return fmean(
        neighborhood(train.without(i), row, radius, radius_rule).winner != train.labels[i]
        for i, row in enumerate(train.rows)
    )


def ranked_features(train, chosen, **rule):
    """Rank the unused, varying features by the NDER after adding each; lower column first."""
    unused = [a for a, c in enumerate(train.columns) if a not in chosen and min(c) < max(c)]
    return sorted(unused, key=lambda a: nder(train, [*chosen, a], **rule))


def keeps_bound(train, features, **rule):
    everything = range(len(train.columns))
    return bool(features) and nder(train, features, **rule) <= nder(train, everything, **rule)


def greedy_reduct(train, **rule):
    chosen = []
    while not keeps_bound(train, chosen, **rule):
        chosen.append(ranked_features(train, chosen, **rule)[0])
    return chosen


def could_be_drawn(train, reduct, n_candidates, **rule):
    """Say whether each step took one of the best candidates, and the search stopped on time."""
    return keeps_bound(train, reduct, **rule) and all(
        not keeps_bound(train, reduct[:step], **rule)
        and feature in ranked_features(train, reduct[:step], **rule)[:n_candidates]
        for step, feature in enumerate(reduct)
    )


def pruned(train, reduct, **rule):
    while True:
        before = reduct
        for feature in reversed(before):
            rest = [a for a in reduct if a != feature]
            if keeps_bound(train, rest, **rule):
                reduct = rest
        if reduct == before:
            return reduct


def ensemble(train, query, reducts, radii, radius_rule="fixed"):
    members = [
        neighborhood(train.on(reduct), [query[a] for a in reduct], radius, radius_rule)
        for reduct, radius in zip(reducts, radii, strict=True)
    ]
    votes = [sum(member.winner == c for member in members) for c in train.classes]
    winner = smallest(
        train.classes,
        lambda c: -votes[c],
        lambda c: -sum(member.shares[c] for member in members),
        lambda c: -train.sizes[c],
    )
    return Answer(winner, normalized(votes))


# Adaptive radius


def adaptive_radii(train, max_neighbors=10, p=2):
    """Give each row the K-th distance at its first right leave-one-out vote; NaN for noise."""

    def radius(i):
        others, row = train.without(i), train.rows[i]
        for k in range(1, max_neighbors + 1):
            if knn(others, row, k, p=p).winner == train.labels[i]:
                return kth(distances_to(others, row, p), k)
        return math.nan

    radii = [radius(i) for i in range(len(train.rows))]
    return [0.0] * len(radii) if all(map(math.isnan, radii)) else radii


def adaptive_radius(train, query, radii, p=2):
    kept = [i for i, radius in enumerate(radii) if not math.isnan(radius)]
    distances = distances_to(train.only(kept), query, p)
    radius = max(radii[i] for i, d in zip(kept, distances, strict=True) if equal(d, min(distances)))
    return vote(train.only(kept), distances, ball(distances, radius))


# Centroid neighbors and their predecessors


def extent_of(train):
    return max(max(column) - min(column) for column in train.columns)


def centroid_distance(rows, query, extent, weights=None):
    # Averaging differences, not rows, keeps the digits of data far from the origin.
    offset = [fmean([row[a] - query[a] for row in rows], weights) for a in range(len(query))]
    length = math.hypot(*offset)
    return 0.0 if length < 1e-12 * extent else length


def chain(train, query, k, extent):
    """Return the chain's row numbers, and the distances to its running centroids."""
    taken, distances = [], []

    def after_adding(i):
        return centroid_distance([train.rows[j] for j in [*taken, i]], query, extent)

    def turn(i):
        pairs = list(zip(train.rows, train.labels, strict=True))
        return (sum(pairs[j] == pairs[i] for j in taken) + 0.5) / pairs.count(pairs[i])

    for _ in range(min(k, len(train.rows))):
        best = smallest(
            [i for i in range(len(train.rows)) if i not in taken],
            after_adding,
            lambda i: distance(train.rows[i], query),
            lambda i: sorted(train.rows).index(train.rows[i]),
            turn,
            lambda i: -train.sizes[train.labels[i]],
            lambda i: train.labels[i],
        )
        distances.append(after_adding(best))
        taken.append(best)
    return taken, distances


def kncn(train, query, n_neighbors=5):
    taken, _ = chain(train, query, n_neighbors, extent_of(train))
    return vote(train, distances_to(train, query), [i in taken for i in range(len(train.rows))])


def lowest_score(train, query, score):
    """Score each class on its own rows. Shares go as 1/score², and zero scores take all."""
    scores = [score(train.of_class(c)) for c in train.classes]
    totals = [float(s == 0) if 0 in scores else (min(scores) / s) ** 2 for s in scores]
    winner = smallest(
        train.classes,
        lambda c: scores[c],
        lambda c: min(distances_to(train.of_class(c), query)),
        lambda c: -train.sizes[c],
    )
    return Answer(winner, normalized(totals))


def rank_weighted(distances):
    return fmean(sorted(distances), [1 / i for i in range(1, len(distances) + 1)])


def lwkncn(train, query, n_neighbors=5, weights="complement"):
    def score(own):
        _, distances = chain(own, query, n_neighbors, extent_of(train))
        k, total = len(distances), sum(distances)
        if k == 1 or total == 0:
            return total
        if weights == "complement":
            return sum((total - d) / ((k - 1) * total) * d for d in distances)
        if weights == "inverse":
            return 0.0 if 0 in distances else fmean(distances, [1 / d for d in distances])
        return rank_weighted(distances)

    return lowest_score(train, query, score)


def local_mean(train, query, n_neighbors=5, neighbors="nearest"):
    def score(own):
        if neighbors == "centroid":
            return chain(own, query, n_neighbors, extent_of(train))[1][-1]
        weights = k_nearest(distances_to(own, query), n_neighbors)
        return centroid_distance(own.rows, query, extent_of(train), weights)

    return lowest_score(train, query, score)


def pseudo_nn(train, query, n_neighbors=5):
    return lowest_score(
        train, query, lambda own: rank_weighted(sorted(distances_to(own, query))[:n_neighbors])
    )


# Belief functions. A mass function is a dict from a frozenset of classes to its mass.


def dempster(*sources):
    combined = defaultdict(float)
    for choice in product(*(source.items() for source in sources)):
        if common := frozenset.intersection(*(focal for focal, _ in choice)):
            combined[common] += math.prod(mass for _, mass in choice)
    return dict(zip(combined, normalized(combined.values()), strict=True))


def pignistic(train, masses):
    """Share each mass equally among its classes; the outlier class takes no part."""
    return [
        sum(mass / len(focal - {OUTLIER}) for focal, mass in masses.items() if c in focal)
        for c in train.classes
    ]


def with_gaps_filled(values):
    """Give a class with one row or no spread (None or 0) the mean of the others, or 1."""
    known = [value for value in values if value]
    return [value or (fmean(known) if known else 1.0) for value in values]


def starting_gammas(train):
    def gamma(own):
        gaps = [distance(a, b) for a, b in combinations(own.rows, 2)]
        return 1 / fmean(gaps) if any(gaps) else None

    return with_gaps_filled([gamma(train.of_class(c)) for c in train.classes])


def eknn_masses(train, query, gammas, n_neighbors=5, alpha=0.95):
    distances, frame = distances_to(train, query), frozenset(train.classes)
    masses = {frame: 1.0}
    for label, d, weight in zip(
        train.labels, distances, k_nearest(distances, n_neighbors), strict=True
    ):
        doubt = (1 - alpha * math.exp(-gammas[label] * d * d)) ** weight
        masses = dempster(masses, {frozenset([label]): 1 - doubt, frame: doubt})
    return masses


def eknn(train, query, gammas, n_neighbors=5, alpha=0.95):
    bets = pignistic(train, eknn_masses(train, query, gammas, n_neighbors, alpha))
    distances = distances_to(train, query)
    return decide(train, bets, distances, k_nearest(distances, n_neighbors))


def eknn_cost(train, gammas, n_neighbors=5, alpha=0.95):
    def squared_error(i):
        bets = eknn(train.without(i), train.rows[i], gammas, n_neighbors, alpha).shares
        return sum((bet - (c == train.labels[i])) ** 2 for c, bet in enumerate(bets))

    return fmean(map(squared_error, range(len(train.rows)))) / 2


def mean_distances(train, n_neighbors):
    def spread(own):
        if len(own.rows) == 1:
            return None
        return fmean(
            fmean(sorted(distances_to(own.without(i), row))[:n_neighbors])
            for i, row in enumerate(own.rows)
        )

    return with_gaps_filled([spread(train.of_class(c)) for c in train.classes])


@dataclass
class BeliefKNN:
    train: Training
    n_neighbors: int = 9
    gamma_accept: float = 2.0
    gamma_reject: float = 5.0
    eta: float = 0.2
    steepness: float = 4.0

    def __post_init__(self):
        self.spreads = mean_distances(self.train, self.n_neighbors)

    def neighbors(self, query):
        distances = distances_to(self.train, query)
        return distances, k_nearest(distances, self.n_neighbors)

    def class_masses(self, query, label):
        """Fuse a class's neighbors into (yes, no, unknown) by Dempster's rule.

        The rule multiplies commonalities, which lets a neighbor's weight be an exponent.
        """
        own = voters(self.train, *self.neighbors(query), label)
        if not own:
            return [0.0, 1.0, 0.0]
        yes_or_unknown = no_or_unknown = unknown = 1.0
        for d, weight in own:
            accept = self.steepness * (self.gamma_accept - d / self.spreads[label])
            reject = self.steepness * (d / self.spreads[label] - self.gamma_reject)
            yes_or_unknown *= expit(-reject) ** weight
            no_or_unknown *= expit(-accept) ** weight
            # 1 - yes - no, written so that the two small terms are subtracted.
            rest = expit(-accept) - expit(reject) if accept > 0 else expit(-reject) - expit(accept)
            unknown *= max(rest, 0) ** weight
        return normalized([yes_or_unknown - unknown, no_or_unknown - unknown, unknown])

    def largest_meta_class(self, query):
        counts = class_totals(self.train, *self.neighbors(query))
        t = max(1, math.ceil(self.eta * min(self.n_neighbors, len(self.train.rows)) - 1e-9))
        return sum(at_most(max(counts) - count, t) for count in counts)

    def kept_masses(self, query):
        """Go through everything that the classes could say together; not yet normalized."""
        limit, kept = self.largest_meta_class(query), defaultdict(float)
        says = [
            list(zip(["yes", "no", "unknown"], self.class_masses(query, c), strict=True))
            for c in self.train.classes
        ]
        for choice in product(*says):
            accepted = {c for c, (word, _) in enumerate(choice) if word == "yes"}
            unsure = {c for c, (word, _) in enumerate(choice) if word == "unknown"}
            if len(accepted) <= limit:
                focal = frozenset(accepted or {OUTLIER, *unsure})
                kept[focal] += math.prod(mass for _, mass in choice)
        return kept

    def masses(self, query):
        kept = self.kept_masses(query)
        return dict(zip(kept, normalized(kept.values()), strict=True))

    def decision(self, query):
        """Return the decided classes: none for a rejection."""
        masses = self.masses(query)
        focal = smallest(
            sorted(masses, key=lambda focal: sorted(focal - {OUTLIER})),
            lambda focal: -masses[focal],
            lambda focal: OUTLIER in focal,
            len,
            lambda focal: -sum(self.train.sizes[c] for c in focal - {OUTLIER}),
        )
        return frozenset() if OUTLIER in focal else focal

    def answer(self, query):
        masses = self.masses(query)
        if masses[frozenset([OUTLIER])] >= 1 - 1e-9:
            return knn(self.train, query, 1)
        return decide(self.train, pignistic(self.train, masses), *self.neighbors(query))
