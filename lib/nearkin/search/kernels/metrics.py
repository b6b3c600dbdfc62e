"""Each distance twice: exactly in float64, and as a float32 screen with a proven error.

The screen only rules rows in or out where its error cannot matter. For a row x and a query q,
both centered and scaled, it computes a score that satisfies

    score + offset(q)  <=  S  <=  score + offset(q) + 2 * (margin(x) + margin(q)),

where S is the squared distance for the two Euclidean metrics and the distance itself otherwise.
Each of the m steps of a score rounds a partial sum of at most 2 * (size(x) + size(q)) by a
relative 2**-24, and the inputs' own rounding adds five such units, which `screen_error` covers.
As size(x) <= 2 * size(q) + 2 * S, the upper bound needs nothing of x, and no far row loosens it:

    S * (1 - 4 * error)  <=  score + offset(q) + 6 * margin(q).

`EUCLIDEAN` sums products, which is quickest. On few features neighbors lie too close for that, so
`EUCLIDEAN_GAPS` squares differences. A length d then errs by a few units of d and e = 2**-23 * |q|.
As 2 * d * e <= 2**-9 * d**2 + 2**9 * e**2, wider gains cover one part, and a tiny size the other.
"""

import numpy as np

from nearkin.search.arrays import Floats, Singles
from nearkin.search.kernels.jit import helper
from nearkin.search.kernels.scalars import larger
from nearkin.search.kernels.simd import (
    SINGLE_LANES,
    Tile,
    load,
    maximum,
    minimum,
    repeat,
    splat,
    spread,
)

# Other Minkowski orders are screened as Euclidean, through the inequalities between norms.
# The granular metrics read each pair of columns as start + stop and stop of a run [start, stop).
# Both ends rise with a row's value, so two runs that meet share the sum of their stops less the
# larger sum of ends. These distances are not normalized.
EUCLIDEAN, EUCLIDEAN_GAPS, MANHATTAN, CHEBYSHEV, GRANULAR_ABSOLUTE, GRANULAR_RELATIVE = range(6)

_ANY_ORDER = {"reassoc", "contract"}


def minkowski_metric(p: float, n_columns: int) -> int:
    euclidean = EUCLIDEAN_GAPS if n_columns <= 3 else EUCLIDEAN
    return {1: MANHATTAN, np.inf: CHEBYSHEV}.get(p, euclidean)


def screen_error(n_columns: int) -> float:
    return (n_columns + 8) * 2.0**-23


def gains(metric: int, p: float, n_columns: int) -> tuple[float, float]:
    """The least and the most that the screen makes of a distance of 1."""
    ratio = n_columns ** (0.5 - 1 / p) if metric <= EUCLIDEAN_GAPS else 1.0
    relative = 2.0**-9 if metric == EUCLIDEAN_GAPS else 0.0
    least = max(1 - relative - 4 * screen_error(n_columns), 0.0)
    return min(ratio, 1.0) * least, max(ratio, 1.0) * (1 + relative)


@helper(fastmath=_ANY_ORDER)
def size(metric: int, point: Floats) -> float:
    """What the screen's rounding error is proportional to."""
    total = 0.0
    if metric <= EUCLIDEAN_GAPS:
        for column in range(len(point)):
            total += point[column] * point[column]
        total *= 2.0**-16 if metric == EUCLIDEAN_GAPS else 1.0
    elif metric >= GRANULAR_ABSOLUTE:
        total += len(point) / 2
    elif metric == CHEBYSHEV:
        for column in range(len(point)):
            total = larger(total, abs(point[column]))
    else:
        for column in range(len(point)):
            total += abs(point[column])
    return total


@helper
def margin(error: float, size: float) -> float:
    """A point's part of the rounding error. The constant covers float32 underflow."""
    return error * (size + 1e-24)


@helper(forceinline=True)
def offset(metric: int, error: float, point: Floats) -> float:
    """What a point adds on its own, as |x|² does, less its margin."""
    own_size, term = size(metric, point), 0.0
    if metric == EUCLIDEAN:
        term = own_size
    elif metric == GRANULAR_RELATIVE:
        term = own_size / 2
    elif metric == GRANULAR_ABSOLUTE:
        for column in range(0, len(point), 2):
            term -= point[column]
    return term - margin(error, own_size)


@helper(forceinline=True)
def _runs(panels: Singles, x: int, queries: Singles, q: int) -> tuple[Tile, Tile, Tile]:
    """The sums of the ends of the rows' runs and of the queries', and the sums of their stops."""
    stops = load(panels, x + SINGLE_LANES) + spread(queries, q + 1, queries.shape[1])
    return load(panels, x), spread(queries, q, queries.shape[1]), stops


@helper(forceinline=True)
def screen(metric: int, panels: Singles, panel: int, queries: Singles, first: int) -> Tile:
    """Scores of one panel of rows against the tile of queries that starts at `first`.

    A panel holds a column a line, and then a line of offsets. `EUCLIDEAN` queries come multiplied
    by -2.
    """
    m = queries.shape[1]
    x, q = panel * (m + 1) * SINGLE_LANES, first * m
    offsets, zero = load(panels, x + m * SINGLE_LANES), splat(np.float32(0))
    total = repeat(offsets)
    if metric == EUCLIDEAN:
        for column in range(m):
            total = total + load(panels, x + column * SINGLE_LANES) * spread(queries, q + column, m)
    elif metric == EUCLIDEAN_GAPS:
        for column in range(m):
            gap = load(panels, x + column * SINGLE_LANES) - spread(queries, q + column, m)
            total = total + gap * gap
    elif metric == MANHATTAN:
        for column in range(m):
            gap = load(panels, x + column * SINGLE_LANES) - spread(queries, q + column, m)
            total = total + maximum(gap, zero - gap)
    elif metric == CHEBYSHEV:
        total = repeat(zero)
        for column in range(m):
            gap = load(panels, x + column * SINGLE_LANES) - spread(queries, q + column, m)
            total = maximum(maximum(gap, zero - gap), total)
        total = total + offsets
    elif metric == GRANULAR_ABSOLUTE:
        for column in range(0, m, 2):
            ends, their_ends, stops = _runs(panels, x + column * SINGLE_LANES, queries, q + column)
            # With the offsets, this makes |x| + |q| - 2 |x ∩ q|.
            total = total + minimum(maximum(ends, their_ends), stops) * splat(np.float32(2))
    else:
        for column in range(0, m, 2):
            ends, their_ends, stops = _runs(panels, x + column * SINGLE_LANES, queries, q + column)
            shared = maximum(stops - maximum(ends, their_ends), zero)
            total = total - shared / (stops - minimum(ends, their_ends))
    return total


@helper(fastmath=_ANY_ORDER)
def minkowski(x: Floats, q: Floats, p: float) -> float:
    """The distance of order p, from direct differences."""
    total = 0.0
    if p == 2:
        for column in range(len(x)):
            total += (x[column] - q[column]) * (x[column] - q[column])
        if 1e-280 < total < np.inf:
            return np.sqrt(total)
    elif p == 1:
        for column in range(len(x)):
            total += abs(x[column] - q[column])
        return total
    # Dividing by the largest difference keeps the powers in range.
    largest = 0.0
    for column in range(len(x)):
        largest = larger(largest, abs(x[column] - q[column]))
    if largest == 0 or p == np.inf:
        return largest
    total = 0.0
    for column in range(len(x)):
        total += (abs(x[column] - q[column]) / largest) ** p
    return largest * total ** (1 / p)


@helper(fastmath=_ANY_ORDER)
def granular(x: Floats, q: Floats, relative: bool) -> float:
    """The sum over features of |x ⊕ q|, each divided by |x ∪ q| if relative."""
    total = 0.0
    for feature in range(len(x) // 2):
        ends, their_ends = x[2 * feature], q[2 * feature]
        stops = x[2 * feature + 1] + q[2 * feature + 1]
        shared = larger(stops - larger(ends, their_ends), 0.0)
        union = 2 * stops - ends - their_ends - shared
        total += (union - shared) / union if relative else union - shared
    return total


@helper(forceinline=True)
def distance(metric: int, p: float, x: Floats, q: Floats) -> float:
    if metric >= GRANULAR_ABSOLUTE:
        return granular(x, q, metric == GRANULAR_RELATIVE)
    return minkowski(x, q, p)
