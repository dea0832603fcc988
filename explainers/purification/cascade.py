"""Move every slice's mean down, from the highest order to the intercept."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import combinations
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats, Ints
from ..parallel import kernel
from .grids import Grid, Key, Table, cell_of_rows, faces_of, shape_of
from .solving import take_out_faces

Weights: TypeAlias = Literal["empirical", "uniform", "laplace"]


class Pure(NamedTuple):
    table: Table
    #: Over the rows, for each output.
    variance: Floats


def cascade(
    stored: Iterable[Table], grids: Mapping[Key, Grid], states: Ints, weights: Weights, outputs: int
) -> Iterator[Pure]:
    """The pure table for each of ``grids``, and last the one of no features: the intercept."""
    values = {key: np.zeros((*shape_of(grid), outputs)) for key, grid in grids.items()}
    values[()] = np.zeros(outputs)
    for table in stored:
        values[table.key] += table.on(grids.get(table.key, ()))
    for key, grid in grids.items():
        shape = shape_of(grid)
        flat = values[key].reshape(-1, outputs)
        counts = _count(cell_of_rows(key, grid, states), len(flat))
        moved = take_out_faces(np.array(shape), _weigh(weights, counts, grid), flat)
        start = 0
        for face, sides in zip(faces_of(key), combinations(grid, len(key) - 1), strict=True):
            face_shape = shape_of(sides)
            part = moved[start : start + prod(face_shape)]
            start += len(part)
            table = Table(face, sides, part.reshape(*face_shape, outputs))
            values[face] += table.on(grids.get(face, ()))
        yield Pure(Table(key, grid, values[key]), _variance(counts, flat))
    yield Pure(Table((), (), values[()]), np.zeros(outputs))


def _weigh(weights: Weights, counts: Floats, grid: Grid) -> Floats:
    if weights == "empirical":
        return counts
    if weights == "laplace":
        return counts + 1
    # Every state counts the same, however the terms happen to group them into cells.
    sizes = (np.bincount(cells.of_state).astype(np.float64) for cells in grid)
    return np.ravel(reduce(np.multiply.outer, sizes))


@kernel
def _count(cells: Ints, size: int) -> Floats:
    counts = np.zeros(size)
    for cell in cells:
        counts[np.uint32(cell)] += 1
    return counts


@kernel
def _variance(counts: Floats, values: Floats) -> Floats:
    variance = np.zeros(values.shape[1])
    for output in range(len(variance)):
        rows = total = squares = 0.0
        for cell in range(len(counts)):
            rows += counts[cell]
            total += counts[cell] * values[cell, output]
        for cell in range(len(counts)):
            squares += counts[cell] * (values[cell, output] - total / rows) ** 2
        variance[output] = squares / rows
    return variance
