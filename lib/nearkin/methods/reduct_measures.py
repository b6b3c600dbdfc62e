"""What a reduct search minimizes: NDER, the lack of dependency, or a reader's function."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from numbers import Real
from threading import get_ident

import numpy as np

from nearkin.methods.parameters import Allowed, one_of
from nearkin.methods.reduct_kernels import BallScratch, add_losses
from nearkin.methods.subset_balls import Subset, SubsetBalls
from nearkin.search.arrays import Floats, Ints
from nearkin.search.kernels.columns import tiled
from nearkin.search.kernels.simd import DOUBLE_LANES, TILE_ROWS
from nearkin.search.threads import map_blocks, thread_count

LossFunction = Callable[[Floats, Ints, Floats], float]
Measure = str | LossFunction

_BUILT_IN = one_of("nder", "dependency")
MEASURE = Allowed(
    f"{_BUILT_IN.wanted}, or a function of X, y and counts",
    lambda x: callable(x) or _BUILT_IN.holds(x),
)

# A block holds a number for each pair of its own rows and all rows. So many fit the cache.
_BLOCK_PAIRS = 2**18
_FEWEST_BLOCK_ROWS = 96
# Each pair's largest gap narrows the search for the farthest row. It pays from so many subsets.
_WORTH_GAPS = 4
_NO_COUNTS = np.empty((0, 0, 0))


class SubsetLosses:
    """Scores feature subsets of one table, and remembers the scores. Lower is better.

    The built-in measures give the summed weight of the rows that lose their leave-one-out vote,
    or whose ball holds another class.
    """

    def __init__(
        self, balls: SubsetBalls, radius: float, measure: Measure, n_jobs: int | None
    ) -> None:
        self._table = balls.table(radius)._replace(votes=measure == "nder")
        self._X, self._y, self._places = balls.X, balls.y, balls.places
        self._measure, self._n_jobs = measure, n_jobs
        self._known: dict[Subset, Floats] = {}
        sizes = len(balls.y), len(self._table.class_sizes)
        self._scratch = lru_cache(thread_count(n_jobs))(partial(_new_scratch, *sizes))

    def of(self, subset: Subset) -> float:
        """The loss of a subset that is not empty."""
        last = max(subset)
        return float(self.after_adding([subset - {last}])[0, last])

    def after_adding(self, subsets: Sequence[Subset]) -> Floats:
        """For subsets of one size, the loss with each further feature; infinity at their own."""
        if new := [subset for subset in dict.fromkeys(subsets) if subset not in self._known]:
            held = np.array([sorted(subset) for subset in new], np.int64)
            is_lacking = np.ones((len(new), self._X.shape[1]), np.bool_)
            is_lacking[np.arange(len(new))[:, None], held] = False
            candidates = is_lacking.nonzero()[1].reshape(len(new), -1)
            losses = np.full(is_lacking.shape, np.inf)
            losses[is_lacking] = np.ravel(self._score(held, candidates))
            self._known.update(zip(new, losses, strict=True))
        return np.array([self._known[subset] for subset in subsets])

    def _score(self, subsets: Ints, candidates: Ints) -> Floats | list[float]:
        if isinstance(self._measure, str):
            return self._judge(subsets, candidates, _NO_COUNTS)
        (n, n_classes), losses = (len(self._y), len(self._table.class_sizes)), []
        for subset, features in zip(subsets, candidates, strict=True):
            counts = tiled(n * n_classes, len(features)).reshape(n, n_classes, -1)
            self._judge(subset[None], features[None], counts)
            counts[np.arange(n), self._table.labels] += 1  # A ball holds its own row.
            for lane, feature in enumerate(features):
                columns = np.sort([*subset, feature])
                losses.append(self._ask(self._measure, columns, counts[self._places, :, lane]))
        return losses

    def _ask(self, function: LossFunction, columns: Ints, counts: Floats) -> float:
        loss = function(self._X[:, columns], self._y.copy(), counts)
        if not (isinstance(loss, Real) and math.isfinite(loss)):
            raise ValueError(f"measure must return a finite number; got {loss!r}.")
        return float(loss)

    def _judge(self, subsets: Ints, candidates: Ints, counts: Floats) -> Floats:
        """Run the kernel over all rows. The last candidate also fills the spare lanes."""
        n, n_candidates = len(self._y), candidates.shape[1]
        width = n_candidates + -n_candidates % DOUBLE_LANES
        lanes = candidates.take(np.arange(width), axis=1, mode="clip")
        has_gaps = self._table.relative and len(subsets) >= _WORTH_GAPS

        def losses_of(block: slice) -> Floats:
            n_gap_rows = block.stop - block.start + TILE_ROWS if has_gaps else 0
            scratch, losses = self._scratch(n_gap_rows, width, get_ident()), np.zeros(lanes.shape)
            add_losses(
                self._table, scratch, subsets, lanes, block.start, block.stop, losses, counts
            )
            return losses[:, :n_candidates]

        cost = 4 * len(subsets) * n * (self._X.shape[1] + DOUBLE_LANES)
        largest = max(_BLOCK_PAIRS // n, _FEWEST_BLOCK_ROWS) if has_gaps else n
        return np.sum(map_blocks(losses_of, n, cost, self._n_jobs, largest), axis=0)


def _new_scratch(n: int, n_classes: int, n_gap_rows: int, width: int, _thread: int) -> BallScratch:
    """Room for one thread's kernel calls. On a small table, making it takes as long as a call."""
    by_row, by_lane = tiled(TILE_ROWS + n_gap_rows, n), tiled(3 + n, width)
    by_class = tiled(2 * n_classes + 2, DOUBLE_LANES)
    return BallScratch(
        gaps=by_row[TILE_ROWS:],
        squares=by_row[:TILE_ROWS],
        candidates=by_lane[3:].ravel(),
        chosen=np.empty(n + DOUBLE_LANES + 1, np.int32),
        lows=by_lane[0],
        highs=by_lane[1],
        limits=by_lane[2],
        present=np.empty(n_classes, np.int64),
        counts=by_class[:n_classes],
        nearest=by_class[n_classes:-2],
        roots=by_class[-2:].ravel(),
    )
