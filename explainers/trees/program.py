"""Compile small trees into straight-line steps that give each row's curve in every feature.

With the other features held, an ensemble is a step function of feature j. At a split on j, it
jumps by (inside subtree - outside subtree) for the rows whose other features lead to that split,
where both subtrees send the row outside at any later split on j. These jumps telescope, so their
running sum over j's states is the row's exact curve, up to a constant.

Each step works on a whole block of rows, and reads and writes numbered slots.
"""

import numpy as np

from ..arrays import Array, Ints
from ..parallel import inline, kernel
from .states import CHILD, FEATURE, LISTED, LOW, SPAN

# A step is (kind, target, mask, a, b, a's constant, b's constant). An operand is a slot of values
# plus a constant, so that a leaf needs no slot. Slot 0 of the values is all zeros, and slot 0 of
# the masks is all rows.
TEST = 0  # masks[target] = the rows inside node a
GATE = 1  # masks[target] = masks[mask] and (masks[a] xor b)
PICK = 2  # values[target] = b where masks[mask], else a
JUMP = 3  # jumps[target] += b - a where masks[mask]


@inline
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
def compile_jumps(
    starts: Ints, splits: Ints, members: Array, trees: Ints, leaves: Ints,
    counts: Ints, first_jump: Ints,
) -> Ints:  # fmt: skip
    """The steps for some trees. Feature j's jumps start at ``first_jump[j]``; -1 leaves it out."""
    steps = [(0, 0, 0, 0, 0, 0, 0)]
    steps.pop()
    swept = np.full(len(counts), -1, np.int64)
    for tree in trees:
        root, size = starts[tree], starts[tree + 1] - starts[tree]
        nodes = splits[root : root + size]
        # For each node: its test, the rows that reach it, and its subtree's value for each row.
        test, reach, slot, constant = np.zeros((4, size), np.int64)
        masks = values = 1
        for n in range(size):
            child = nodes[n, CHILD] - root
            if child == n:
                constant[n] = leaves[root + n]
                continue
            test[n], masks = masks, masks + 1
            steps.append((TEST, test[n], 0, root + n, 0, 0, 0))
        for n in range(size):
            for side in range(2 * (test[n] > 0)):
                child = nodes[n, CHILD] - root + side
                if test[child]:
                    reach[child], masks = masks, masks + 1
                    steps.append((GATE, reach[child], reach[n], test[n], side - 1, 0, 0))
        for n in range(size - 1, 0, -1):
            if test[n]:
                a = nodes[n, CHILD] - root
                slot[n], values = values, values + 1
                steps.append(
                    (PICK, slot[n], test[n], slot[a], slot[a + 1], constant[a], constant[a + 1])
                )

        # The same again as seen by one feature, where its splits make a difference.
        holds, under, reach_j, slot_j, constant_j, first, last = np.zeros((7, size), np.int64)
        for chosen in range(size):
            j = nodes[chosen, FEATURE]
            if not test[chosen] or first_jump[j] < 0 or swept[j] == tree:
                continue
            swept[j] = tree
            for n in range(size - 1, -1, -1):
                a = nodes[n, CHILD] - root
                holds[n] = test[n] > 0 and (nodes[n, FEATURE] == j or holds[a] + holds[a + 1] > 0)
                slot_j[n], constant_j[n] = slot[n], constant[n]
            spans = [0, np.int64(counts[j])]
            last[0], free_mask, free_value = 2, masks, values
            for n in range(size):
                for side in range(2 * holds[n]):
                    child, on_j = nodes[n, CHILD] - root + side, nodes[n, FEATURE] == j
                    under[child], first[child], last[child] = under[n] or on_j, first[n], last[n]
                    reach_j[child] = reach_j[n] if on_j else reach[child]
                    if on_j and (side or holds[child]):
                        first[child] = len(spans)
                        _narrow(spans, first[n], last[n], nodes[n], members, side == 1)
                        last[child] = len(spans)
                    elif under[n] and holds[child]:
                        reach_j[child], free_mask = free_mask, free_mask + 1
                        steps.append((GATE, reach_j[child], reach_j[n], test[n], side - 1, 0, 0))
            for n in range(size - 1, -1, -1):
                a = nodes[n, CHILD] - root
                if holds[n] and nodes[n, FEATURE] == j:
                    slot_j[n], constant_j[n] = slot_j[a], constant_j[a]
                    for k in range(first[a + 1], last[a + 1]):
                        if 0 < spans[k] < counts[j]:
                            low, high = a + k % 2, a + 1 - k % 2
                            steps.append(
                                (
                                    JUMP,
                                    first_jump[j] + spans[k],
                                    reach_j[n],
                                    slot_j[low],
                                    slot_j[high],
                                    constant_j[low],
                                    constant_j[high],
                                )
                            )
                elif holds[n] and under[n]:
                    slot_j[n], free_value = free_value, free_value + 1
                    steps.append(
                        (
                            PICK,
                            slot_j[n],
                            test[n],
                            slot_j[a],
                            slot_j[a + 1],
                            constant_j[a],
                            constant_j[a + 1],
                        )
                    )
    program = np.empty((len(steps), 7), leaves.dtype)
    for k, step in enumerate(steps):
        for field in range(7):
            program[k, field] = step[field]
    return program
