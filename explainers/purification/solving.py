"""Weighted least squares for sums of tables.

Moving slice means one side at a time can take thousands of sweeps when features are correlated.
Conjugate gradients reach the same limit in few steps, and treat all sides alike.
"""

from collections.abc import Iterable, Mapping
from math import prod

import numpy as np

from ..arrays import Floats, Ints
from ..parallel import kernel
from .grids import Grid, Key, Table, shape_of

#: What may be left of the slices' means, relative to the root mean square of the values.
TOLERANCE = 1e-12

unsigned = np.uint32


def fit_tables(
    grids: Mapping[Key, Grid], cells: Iterable[Ints], weights: Floats, values: Floats,
    tolerance: float,
) -> list[Table]:  # fmt: skip
    """The tables whose sum is nearest to ``values`` (rows, outputs), given each row's cells."""
    sizes = [prod(shape_of(grid)) for grid in grids.values()]
    starts = np.cumsum(sizes) - sizes
    slots = np.empty((len(grids), len(values)), np.int32)
    for line, start, own in zip(slots, starts, cells, strict=True):
        line[:] = own + start
    fits = [fit_sum(slots, sum(sizes), weights, line, tolerance) for line in values.T.copy()]
    parts = np.split(np.column_stack(fits), starts[1:])
    return [
        Table(key, grid, part.reshape(*shape_of(grid), -1))
        for (key, grid), part in zip(grids.items(), parts, strict=True)
    ]


@kernel
def fit_sum(slots: Ints, size: int, weights: Floats, values: Floats, tolerance: float) -> Floats:
    """The ``size`` numbers that best give each value as the sum of those that its slots name.

    ``slots`` is (tables, values). Of equally good answers, this is the smallest.
    """
    inverse, excess, direction = np.zeros(size), np.empty(size), np.zeros(size)
    _scatter(slots, weights, inverse)
    for k in range(size):
        inverse[k] = 1 / inverse[k] if inverse[k] else 0
    fit, unmet, along = np.zeros(size), np.empty(len(values)), np.empty(len(values))
    total = 0.0
    for i in range(len(values)):
        unmet[i] = weights[i] * values[i]
        total += unmet[i] * values[i]
    previous = np.inf
    # Exact arithmetic would need ``size`` steps at most. The bound only guards against rounding.
    for _ in range(20 * size + 100):
        # Summing the slices afresh keeps rounding from building up in redundant directions.
        excess[:] = 0
        _scatter(slots, unmet, excess)
        left = 0.0
        for k in range(size):
            left += excess[k] * excess[k] * inverse[k]
        if left <= tolerance**2 * total:
            break
        for k in range(size):
            direction[k] = excess[k] * inverse[k] + left / previous * direction[k]
        along[:] = 0
        for line in slots:
            for i in range(len(along)):
                along[i] += direction[unsigned(line[i])]
        curvature = 0.0
        for i in range(len(along)):
            curvature += weights[i] * along[i] * along[i]
        step, previous = left / curvature, left
        for k in range(size):
            fit[k] += step * direction[k]
        for i in range(len(along)):
            unmet[i] -= step * weights[i] * along[i]
    return fit


@kernel
def _scatter(slots: Ints, values: Floats, sums: Floats) -> None:
    for line in slots:
        for i in range(len(values)):
            sums[unsigned(line[i])] += values[i]


@kernel
def take_out_faces(shape: Ints, weights: Floats, values: Floats) -> Floats:
    """Make a flattened table (cells, outputs) pure, in place, and give what was taken out.

    That is a flattened table for each face, end to end, from the one without the last side on.
    """
    held = np.flatnonzero(weights)
    slots = np.empty((len(shape), len(held)), np.int32)
    size, inner = 0, 1
    for face in range(len(shape)):
        side = shape[-1 - face]
        run, block = unsigned(inner), unsigned(inner * side)
        for i in range(len(held)):
            at = unsigned(held[i])
            slots[face, i] = size + at // block * run + at % run
        size, inner = size + len(weights) // side, inner * side
    moved = np.empty((size, values.shape[1]))
    held_weights, held_values = np.empty(len(held)), np.empty(len(held))
    for output in range(values.shape[1]):
        for i in range(len(held)):
            held_weights[i], held_values[i] = weights[held[i]], values[held[i], output]
        fit = fit_sum(slots, size, held_weights, held_values, TOLERANCE)
        for k in range(size):
            moved[k, output] = fit[k]
        start, inner = 0, 1
        for face in range(len(shape)):
            side, cell = shape[-1 - face], 0
            for first in range(start, start + len(weights) // side, inner):
                for _ in range(side):
                    for k in range(inner):
                        values[unsigned(cell + k), output] -= fit[unsigned(first + k)]
                    cell += inner
            start, inner = start + len(weights) // side, inner * side
    return moved
