"""Purify a table that is too fine for the rows, by pooling neighbouring slices.

If nearly every row has a slice to itself, the slices' means are the rows' own values: a real
interaction would vanish, and come back as noise in the orders below it.
"""

from collections.abc import Iterator
from math import prod

import numpy as np

from ..arrays import Array, Floats, Ints
from .grids import Cells, Grid, Key, Table, cell_of_rows, cells_of, faces_of, shape_of
from .solving import fit_tables
from .source import Source

#: A face with no more slices than this is never pooled.
FEW_SLICES = 64
#: Chance then moves about one part in this many of a term's variance to the orders below.
ROWS_PER_SLICE = 32
TOLERANCE = 1e-9


def most_slices(rows: int, order: int) -> int:
    return max(FEW_SLICES, rows // (ROWS_PER_SLICE * order))


def is_too_fine(shape: tuple[int, ...], source: Source) -> bool:
    slices = prod(shape) // min(shape)
    return slices > FEW_SLICES and slices > most_slices(source.distinct_count, len(shape))


def take_out_pooled(table: Table, counts: Floats, rows: int) -> list[Table]:
    """Make a table pure, in place, for its pooled slices, and give what was taken out."""
    shape, held = shape_of(table.grid), np.flatnonzero(counts)
    places, weights = np.unravel_index(held, shape), counts[held]
    masses = [np.bincount(place, weights, size) for place, size in zip(places, shape, strict=True)]
    # Here the table's sides stand for features, and its cells along each side for their states.
    most = most_slices(rows, len(shape))
    grids = dict(_pooled_faces(tuple(range(len(shape))), masses, most))
    flat = table.values.reshape(len(counts), -1)
    cells = np.array(places, np.int32)
    slots = [cell_of_rows(axes, grid, cells) for axes, grid in grids.items()]
    moved = []
    for part in fit_tables(grids, slots, weights, flat[held], TOLERANCE):
        own = tuple(table.grid[axis] for axis in part.key)
        values = part.values[np.ix_(*(side.of_state for side in part.grid))]
        others = [axis for axis in range(len(shape)) if axis not in part.key]
        np.subtract(table.values, np.expand_dims(values, others), out=table.values)
        moved.append(Table(tuple(table.key[axis] for axis in part.key), own, values))
    return moved


def _pooled_faces(axes: Key, masses: list[Array], most: int) -> Iterator[tuple[Key, Grid]]:
    """Each face on at most so many cells. Below one that lost detail come its own, finer faces."""
    waiting = list(faces_of(axes))
    for face in waiting:
        sizes = [len(masses[axis]) for axis in face]
        longest = max(sizes)
        while longest > 2 and prod(min(size, longest) for size in sizes) > most:
            longest = min(longest - 1, most)
        yield face, tuple(_pooled(masses[axis], longest) for axis in face)
        if longest < max(sizes) and len(face) > 1:
            waiting.extend(lower for lower in faces_of(face) if lower not in waiting)


def _pooled(mass: Floats, pools: int) -> Cells:
    """Neighbouring cells together, in pools with about as many rows each."""
    labels: Ints = np.arange(len(mass))
    if len(mass) > pools:
        middles = (np.cumsum(mass) - mass / 2) / mass.sum()
        labels = np.minimum(middles * pools, pools - 1).astype(np.int32)
    return cells_of(labels)
