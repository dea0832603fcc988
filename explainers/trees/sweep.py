"""Run compiled trees over blocks of rows, and look every question up in the rows' curves."""

import numpy as np

from ..arrays import Array, Ints
from ..parallel import kernel, unsigned
from .program import GATE, PICK, TEST
from .scan import mark_inside

#: The rows that are handled together: few enough for a tree's slots to stay in the cache.
LANES = 128


@kernel
def sweep(
    program: Ints, slots: int, splits: Ints, members: Array, counts: Ints, first_jump: Ints,
    states: Ints, rows: Ints, features: Ints, asked: Ints, start: int, stop: int, gains: Ints,
) -> None:  # fmt: skip
    """Fill ``gains[:, start:stop]`` with what each question changes in each row's sum.

    Question ``q`` gives ``rows[i]`` the state ``asked[q, i]`` in ``features[q]``.
    """
    block = np.zeros((len(states), LANES), np.int16)
    masks = np.full((slots, LANES), -1, np.int8)
    values = np.zeros((slots, LANES), program.dtype)
    curves = np.zeros(((first_jump + counts).max(), LANES), program.dtype)
    flat = curves.reshape(-1)
    for first in range(start, stop, LANES):
        size = min(LANES, stop - first)
        for feature in range(len(states)):
            for i in range(size):
                block[feature, i] = states[feature, unsigned(rows[unsigned(first + i)])]
        flat[:] = 0
        _run(program, splits, members, counts, block, masks, values, curves)
        for k in range(curves.size - LANES):
            flat[k + LANES] += flat[k]
        own = values[1]
        for q, feature in enumerate(features):
            offset = first_jump[feature]
            if q == 0 or feature != features[q - 1]:
                for i in range(size):
                    own[i] = curves[unsigned(offset + block[feature, i]), i]
            for i in range(size):
                state = unsigned(offset + asked[q, unsigned(first + i)])
                gains[q, unsigned(first + i)] = curves[state, i] - own[i]  # Overflow cancels here.


@kernel
def _run(
    program: Ints, splits: Ints, members: Array, counts: Ints,
    block: Ints, masks: Ints, values: Ints, jumps: Ints,
) -> None:  # fmt: skip
    for step in range(len(program)):
        kind = program[step, 0]
        target, mask = unsigned(program[step, 1]), unsigned(program[step, 2])
        a, b = unsigned(program[step, 3]), unsigned(program[step, 4])
        a_plus, b_plus = program[step, 5], program[step, 6]
        if kind == TEST:
            mark_inside(splits, a, members, counts, block, masks, target, LANES)
        elif kind == GATE:
            for i in range(LANES):
                masks[target, i] = masks[mask, i] & (masks[a, i] ^ np.int8(b))
        elif kind == PICK and a == b:  # Two leaves, which saves reading them.
            for i in range(LANES):
                values[target, i] = a_plus + ((b_plus - a_plus) & masks[mask, i])
        elif a == b:
            for i in range(LANES):
                jumps[target, i] += (b_plus - a_plus) & masks[mask, i]
        elif kind == PICK:
            for i in range(LANES):
                outside, inside = values[a, i] + a_plus, values[b, i] + b_plus
                values[target, i] = outside + ((inside - outside) & masks[mask, i])
        else:
            for i in range(LANES):
                jumps[target, i] += (values[b, i] - values[a, i] + b_plus - a_plus) & masks[mask, i]
