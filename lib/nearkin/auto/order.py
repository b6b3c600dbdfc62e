"""Orders of rows, columns and classes that follow from a table's contents alone.

Auto draws rows at random and rounds as it sums. Once the table is in these orders, neither can
depend on how it happened to be arranged, or on what its classes are called.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nearkin.search.arrays import Floats, Ints

Hashes = NDArray[np.uint64]

_ROUNDS = 4


class Order(NamedTuple):
    """Positions in the given table."""

    rows: Ints
    columns: Ints
    classes: Ints


def content_order(X: Floats, y: Ints, groups: Ints) -> Order:
    """Order a table by its contents. If all of it is repeated, list only one of its copies.

    A row is known by its values in the columns, and a column by its values in the rows, so each
    round of hashing tells more of them apart. Only those that a symmetry of the whole table
    exchanges stay tied.
    """
    cells = _mixed(_value_ranks(X))
    rows = _once(row_hashes(np.column_stack([cells, _mixed(y), _mixed(groups)])))
    cells, y, groups = cells[rows], y[rows], groups[rows]
    of_rows = np.zeros(len(rows), np.uint64)
    for _ in range(_ROUNDS):
        of_columns = _mixed(cells + of_rows[:, None]).sum(axis=0)
        of_classes, of_groups = _totals(of_rows + 1, y), _totals(of_rows + 2, groups)
        of_rows = _mixed(cells + of_columns).sum(axis=1) + of_classes[y] + of_groups[groups]
    columns = np.lexsort([X.min(axis=0), X.max(axis=0), of_columns])
    classes = of_classes.argsort(kind="stable")
    by_contents = np.lexsort([classes.argsort()[y], of_rows, row_hashes(cells[:, columns])])
    return Order(rows[by_contents], columns, classes)


def _value_ranks(X: Floats) -> Ints:
    """Number each column's distinct values from the smallest, whatever their unit."""
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in X.T])


def row_hashes(cells: np.ndarray) -> Hashes:
    """A number for each row, which other rows share only if they are equal."""
    places = np.arange(cells.shape[1], dtype=np.uint64)
    return _mixed(_mixed(cells) + places).sum(axis=1, dtype=np.uint64)


def _once(hashes: Hashes) -> Ints:
    _, rows, counts = np.unique(hashes, return_index=True, return_counts=True)
    return rows.repeat(counts // np.gcd.reduce(counts))


def _totals(hashes: Hashes, codes: Ints) -> Hashes:
    totals = np.zeros(codes.max() + 1, np.uint64)
    np.add.at(totals, codes, _mixed(hashes))
    return totals


def _mixed(values: np.ndarray) -> Hashes:
    # Adding 0 turns -0.0 into 0.0. The hash of 0 is 0, which a sum would not count.
    return pd.util.hash_array(values.ravel() + 0).reshape(values.shape) + 1
