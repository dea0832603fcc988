"""Move every slice's mean down, from the highest order to the intercept."""

from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from itertools import combinations
from math import prod
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats
from ..parallel import kernel
from .grids import Grid, Key, Table, count_rows, faces_of, shape_of
from .pooling import is_too_fine, take_out_pooled
from .solving import take_out_faces
from .source import Source

Weights: TypeAlias = Literal["empirical", "uniform", "laplace"]


class Pure(NamedTuple):
    table: Table
    #: Over the rows, for each output.
    variance: Floats
    pooled: bool


def cascade(
    stored: Iterable[Table], grids: Mapping[Key, Grid], source: Source, weights: Weights, pool: bool
) -> Iterator[Pure]:
    """The pure table for each of ``grids``, and last the one of no features: the intercept."""
    states, outputs = source.states, len(source.intercept)
    values = {key: np.zeros((*shape_of(grid), outputs)) for key, grid in grids.items()}
    values[()] = source.intercept.copy()

    def receive(tables: Iterable[Table]) -> None:
        for table in tables:
            values[table.key] += table.on(grids.get(table.key, ()))

    receive(stored)
    for key, grid in grids.items():
        table, flat = Table(key, grid, values[key]), values[key].reshape(-1, outputs)
        counts = count_rows(key, grid, states)
        pooled = pool and weights == "empirical" and is_too_fine(shape_of(grid), source)
        if pooled:
            receive(take_out_pooled(table, counts, source.distinct_count))
        else:
            receive(_take_out(table, _weigh(weights, counts, grid)))
        yield Pure(table, _variance(counts, flat), pooled)
    yield Pure(Table((), (), values[()]), np.zeros(outputs), False)


def _take_out(table: Table, weights: Floats) -> Iterator[Table]:
    """Make a table pure, in place, and give what was taken out of it."""
    *shape, outputs = table.values.shape
    moved = take_out_faces(np.array(shape), weights, table.values.reshape(-1, outputs))
    for key, grid in zip(
        faces_of(table.key), combinations(table.grid, len(shape) - 1), strict=True
    ):
        sides = shape_of(grid)
        yield Table(key, grid, moved[: prod(sides)].reshape(*sides, outputs))
        moved = moved[prod(sides) :]


def _weigh(weights: Weights, counts: Floats, grid: Grid) -> Floats:
    if weights == "empirical":
        return counts
    if weights == "laplace":
        return counts + 1
    # Every state counts the same, however the terms happen to group them into cells.
    sizes = (np.bincount(cells.of_state).astype(np.float64) for cells in grid)
    return np.ravel(reduce(np.multiply.outer, sizes))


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
