"""Compile small trees into straight-line steps that give each row's curve in every feature.

With the other features held, an ensemble is a step function of feature j. At a split on j, it
jumps by (inside subtree - outside subtree) for the rows whose other features lead to that split,
where both subtrees send the row outside at any later split on j. These jumps telescope, so their
running sum over j's states is the row's exact curve, up to a constant.

Each step works on a whole block of rows, and reads and writes numbered slots. The functions here
use plain loops, since numba takes seconds longer to compile operations on whole arrays.
"""

from typing import TypeAlias

import numpy as np

from ..arrays import Array, Ints
from ..parallel import kernel
from .states import CHILD, FEATURE, LISTED, LOW, SPAN

# A step is (kind, target, mask, a, b, a's constant, b's constant). An operand is a slot of values
# plus a constant, so that a leaf needs no slot. Slot 0 of the values is all zeros, and slot 0 of
# the masks is all rows.
TEST = 0  # masks[target] = the rows inside node a
GATE = 1  # masks[target] = masks[mask] and (masks[a] xor b)
PICK = 2  # values[target] = b where masks[mask], else a
JUMP = 3  # jumps[target] += b - a where masks[mask]

Step: TypeAlias = tuple[int, int, int, int, int, int, int]


@kernel
def compile_jumps(
    starts: Ints, splits: Ints, members: Array, trees: Ints, leaves: Ints,
    counts: Ints, first_jump: Ints,
) -> Ints:  # fmt: skip
    """The steps for some trees. Feature j's jumps start at ``first_jump[j]``; -1 leaves it out."""
    steps = [(TEST, 0, 0, 0, 0, 0, 0)]  # This only gives the list its type.
    swept = np.full(len(counts), -1, np.int64)
    for tree in trees:
        root = starts[tree]
        nodes = splits[root : starts[tree + 1]].copy()
        for n in range(len(nodes)):
            nodes[n, CHILD] -= root
        shared = _shared_steps(steps, nodes, root, leaves)
        for n in range(len(nodes)):
            j = nodes[n, FEATURE]
            if nodes[n, CHILD] != n and first_jump[j] >= 0 and swept[j] != tree:
                swept[j] = tree
                _feature_steps(steps, nodes, members, shared, j, counts[j], first_jump[j])
    return _needed(steps, np.empty((len(steps), 7), leaves.dtype))


@kernel
def _shared_steps(steps: list[Step], nodes: Ints, root: int, leaves: Ints) -> Ints:
    """Compute each node's test, the rows that reach it, and its subtree's value for each row.

    Gives each node's slots for these three, and its constant.
    """
    shared = np.zeros((4, len(nodes)), np.int64)
    test, reach, slot, constant = shared
    tests = 0
    for n in range(len(nodes)):
        constant[n] = leaves[root + n]
        if nodes[n, CHILD] != n:
            tests += 1
            test[n] = slot[n] = tests
            steps.append((TEST, test[n], 0, root + n, 0, 0, 0))
    for n in range(len(nodes)):
        for side in range(2 * (test[n] > 0)):
            child = nodes[n, CHILD] + side
            if test[child]:
                reach[child] = tests + test[child]
                steps.append((GATE, reach[child], reach[n], test[n], side - 1, 0, 0))
    for n in range(len(nodes) - 1, -1, -1):
        if test[n]:
            a, b = nodes[n, CHILD], nodes[n, CHILD] + 1
            steps.append((PICK, slot[n], test[n], slot[a], slot[b], constant[a], constant[b]))
    return shared


@kernel
def _feature_steps(
    steps: list[Step], nodes: Ints, members: Array, shared: Ints, j: int, count: int, offset: int
) -> None:
    """The same again as feature j sees it, wherever its splits make a difference; and its jumps."""
    test, reach, slot, constant = shared[0], shared[1], shared[2].copy(), shared[3].copy()
    # For each node: whether j is split at or below it, and above it, and j's states that get there.
    holds, under, reach_j, first, last = np.zeros((5, len(nodes)), np.int64)
    for n in range(len(nodes) - 1, -1, -1):
        a = nodes[n, CHILD]
        holds[n] = test[n] > 0 and (nodes[n, FEATURE] == j or holds[a] + holds[a + 1] > 0)
    spans, last[0] = [0, int(count)], 2
    free_mask, free_value = len(nodes), len(nodes) // 2 + 1
    for n in range(len(nodes)):
        for side in range(2 * holds[n]):
            child, on_j = nodes[n, CHILD] + side, nodes[n, FEATURE] == j
            under[child], first[child], last[child] = under[n] or on_j, first[n], last[n]
            reach_j[child] = reach_j[n] if on_j else reach[child]
            if on_j and (side or holds[child]):
                first[child] = len(spans)
                _narrow(spans, first[n], last[n], nodes[n], members, side == 1)
                last[child] = len(spans)
            elif under[n] and holds[child]:
                reach_j[child], free_mask = free_mask, free_mask + 1
                steps.append((GATE, reach_j[child], reach_j[n], test[n], side - 1, 0, 0))
    for n in range(len(nodes) - 1, -1, -1):
        a, b = nodes[n, CHILD], nodes[n, CHILD] + 1
        if holds[n] and nodes[n, FEATURE] == j:
            slot[n], constant[n] = slot[a], constant[a]
            for k in range(first[b], last[b]):
                if 0 < spans[k] < count:
                    old, new = a + k % 2, b - k % 2
                    at, mask = offset + spans[k], reach_j[n]
                    steps.append(
                        (JUMP, at, mask, slot[old], slot[new], constant[old], constant[new])
                    )
        elif holds[n] and under[n]:
            slot[n], free_value = free_value, free_value + 1
            steps.append((PICK, slot[n], test[n], slot[a], slot[b], constant[a], constant[b]))


@kernel
def _narrow(
    spans: list[int], start: int, end: int, split: Ints, members: Array, inside: bool
) -> None:
    """Append the part of the intervals ``spans[start:end]`` that is on one side of a split."""
    low, high = split[LOW], split[LOW] + split[SPAN]
    for k in range(start, end, 2):
        state, stop = spans[k], spans[k + 1]
        while state < stop:
            if split[SPAN] == LISTED:
                side, until = members[low + state] > 0, state + 1
                while until < stop and members[low + until] == members[low + state]:
                    until += 1
            else:
                side = low <= state < high
                until = min(stop, low if state < low else high if side else stop)
            if side == inside:
                spans.append(state)
                spans.append(until)
            state = until


@kernel
def _needed(steps: list[Step], program: Ints) -> Ints:
    """Leave out the steps that no jump depends on: most of them, if few features are asked for."""
    slots = 1
    for step in steps:
        slots = max(slots, step[1] + 1)
    masks, values = np.zeros((2, slots), np.bool_)
    first = len(steps)
    for k in range(len(steps) - 1, 0, -1):
        step = steps[k]
        kind, target, mask, a, b, _, _ = step
        needed = kind == JUMP
        if kind == PICK:
            needed, values[target] = values[target], False
        elif kind != JUMP:
            needed, masks[target] = masks[target], False
        if needed:
            masks[mask] = True
            if kind == GATE:
                masks[a] = True
            elif kind != TEST:
                values[a] = values[b] = True
            first -= 1
            for field in range(7):
                program[first, field] = step[field]
    return program[first:]
