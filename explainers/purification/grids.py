"""Tables of values on grids whose cells are sets of a feature's states."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import prod
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..parallel import kernel

#: The positions of a term's features, in ascending order.
Key: TypeAlias = tuple[int, ...]


class Cells(NamedTuple):
    """One side of a grid: each state's cell, and each cell's first state."""

    of_state: Ints
    first: Ints


Grid: TypeAlias = tuple[Cells, ...]


def cells_of(labels: Ints) -> Cells:
    """Give states one cell where they have the same label, a whole number from zero up."""
    return Cells(*_join(np.zeros(len(labels), np.int32), labels.astype(np.int32)))


def join(one: Cells, other: Cells) -> Cells:
    """The largest cells that each lie within a cell of both."""
    if one is other or len(one.first) == len(one.of_state) or len(other.first) == 1:
        return one
    return Cells(*_join(one.of_state, other.of_state))


def shape_of(grid: Grid) -> tuple[int, ...]:
    return tuple([len(cells.first) for cells in grid])


def cell_of_rows(key: Key, grid: Grid, states: Ints) -> Ints:
    """Each row's cell in the flattened grid, from states of shape (features, rows)."""
    index = np.zeros(states.shape[1], np.int32)
    for feature, cells in zip(key, grid, strict=True):
        _extend(index, len(cells.first), cells.of_state, states[feature])
    return index


def distinct_rows(states: Ints) -> tuple[Ints, Floats]:
    """One of each set of rows that have the same states, and the size of each set."""
    sets, count = np.zeros(states.shape[1], np.int64), 1
    for own in states:
        width = int(own.max()) + 1
        if count * width >= 2**62:
            sets, seen = pd.factorize(sets)
            count = len(seen)
        sets, count = sets * width + own, count * width
    _, first, sizes = np.unique(sets, return_index=True, return_counts=True)
    order = np.argsort(first)
    return first[order], sizes[order].astype(np.float64)


def count_rows(key: Key, grid: Grid, states: Ints) -> Floats:
    """The rows in each cell of the flattened grid."""
    size = prod(shape_of(grid))
    if len(key) > 3:
        return np.bincount(cell_of_rows(key, grid, states), minlength=size).astype(np.float64)
    # The usual case takes one pass, in which absent sides have no stride.
    (a, b, c), (of_a, of_b, of_c) = (key * 3)[:3], [cells.of_state for cells in (grid * 3)[:3]]
    b_cells, c_cells = (*shape_of(grid), 0, 0)[1:3]
    return _count(states[a], states[b], states[c], of_a, of_b, of_c, b_cells, c_cells, size)


@dataclass(frozen=True, eq=False)
class Table:
    """A function of a few features. ``values`` has the grid's shape, and then the outputs."""

    key: Key
    grid: Grid
    values: Floats

    def on(self, grid: Grid) -> Floats:
        """The values on a finer grid."""
        values = self.values
        for axis, (own, finer) in enumerate(zip(self.grid, grid, strict=True)):
            if len(own.first) < len(finer.first):
                values = values.take(own.of_state[finer.first], axis)
        return values

    def at(self, states: Ints) -> Floats:
        """The values (rows, outputs) for states of shape (features, rows)."""
        flat = self.values.reshape(-1, self.values.shape[-1])
        return flat.take(cell_of_rows(self.key, self.grid, states), axis=0)


def final_grids(
    stored: Iterable[tuple[Key, Grid]], most_terms: float, most_cells: float
) -> dict[Key, Grid] | None:
    """The grid of every term that will hold anything, highest order first; None if too many.

    A term receives from each term that has its features and one more, so it needs their cuts too.
    """
    by_order: dict[int, dict[Key, Grid]] = {}

    def add(key: Key, grid: Grid) -> None:
        grids = by_order.setdefault(len(key), {})
        grids[key] = tuple(map(join, grids[key], grid)) if key in grids else grid

    for key, grid in stored:
        add(key, grid)
    final: dict[Key, Grid] = {}
    cells = 0
    for order in range(max(by_order, default=0), 0, -1):
        for key, grid in sorted(by_order[order].items()):
            final[key] = grid
            cells += prod(shape_of(grid))
            if len(final) > most_terms or cells > most_cells:
                return None
            for face in zip(faces_of(key), combinations(grid, order - 1), strict=True):
                add(*face)
    return final


def faces_of(key: Key) -> Iterable[Key]:
    """The terms with one feature fewer: first without the last feature, last without the first."""
    return combinations(key, len(key) - 1)


@kernel
def _join(one: Ints, other: Ints) -> tuple[Ints, Ints]:
    """Cells are numbered by their first state, so equal partitions come out equal."""
    of_state, first = np.empty(len(one), np.int32), np.empty(len(one), np.int32)
    # The new cells within each cell of ``one`` form a chain.
    latest, before = np.full(len(one), -1, np.int32), np.empty(len(one), np.int32)
    count = 0
    for state in range(len(one)):
        cell = latest[one[state]]
        while cell >= 0 and other[first[cell]] != other[state]:
            cell = before[cell]
        if cell < 0:
            cell = count
            first[cell], before[cell], latest[one[state]] = state, latest[one[state]], cell
            count += 1
        of_state[state] = cell
    return of_state, first[:count]


@kernel
def _extend(index: Ints, size: int, cell_of_state: Ints, states: Ints) -> None:
    for row in range(len(index)):
        index[row] = index[row] * size + cell_of_state[np.uint32(states[row])]


@kernel
def _count(
    a: Ints, b: Ints, c: Ints, of_a: Ints, of_b: Ints, of_c: Ints, b_cells: int, c_cells: int,
    size: int,
) -> Floats:  # fmt: skip
    inner = max(c_cells, 1)
    at_a, at_b = of_a * (max(b_cells, 1) * inner), of_b * (min(b_cells, 1) * inner)
    at_c = of_c * min(c_cells, 1)
    counts = np.zeros(size, np.int32)
    for row in range(len(a)):
        cell = at_a[np.uint32(a[row])] + at_b[np.uint32(b[row])] + at_c[np.uint32(c[row])]
        counts[np.uint64(cell)] += 1
    return counts.astype(np.float64)
