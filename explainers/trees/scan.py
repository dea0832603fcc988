"""Predict small trees by trying every split on a block of rows, in SIMD lanes."""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import Position, borrowing, kernel, unsigned
from .states import CHILD, FEATURE, LISTED, LOW, SPAN

#: The rows that are handled together.
BLOCK = 512
#: Up to this many nodes, it is faster to try every split on all rows than to follow each row.
MOST_SCANNED_NODES = 800
MOST_SCANNED_STATES = 2**15 - 1
SMALL_SET = 32


@borrowing
def mark_inside(
    splits: Ints, node: Position, members: Array, counts: Ints,
    states: Array, marks: Array, line: Position, rows: int,
) -> None:  # fmt: skip
    """Set ``marks[line]`` to -1 for the rows inside a split, and to 0 for the others."""
    feature, low, span = unsigned(splits[node, FEATURE]), splits[node, LOW], splits[node, SPAN]
    if span != LISTED:
        first, width = np.int16(low), np.uint16(span)
        for i in range(rows):
            marks[line, i] = -np.int16(np.uint16(states[feature, i] - first) < width)
    elif counts[feature] <= SMALL_SET:
        bits = unsigned(0)
        for state in range(counts[feature]):
            bits = unsigned(bits | members[unsigned(low + state)] << state)
        for i in range(rows):
            marks[line, i] = -np.int16(unsigned(bits >> unsigned(states[feature, i] & 31)) & 1)
    else:
        for i in range(rows):
            marks[line, i] = -np.int16(members[unsigned(low + states[feature, i])])


@borrowing
def _scan(
    splits: Ints, members: Array, counts: Ints, root: Position, end: int,
    states: Ints, marks: Ints, at: Ints, rows: int,
) -> None:  # fmt: skip
    """Try each split in turn, and move on the rows that are at it. This runs in SIMD lanes."""
    for i in range(rows):
        at[i] = 0
    for position in range(root, end):
        node = unsigned(position)
        if splits[node, CHILD] == node:
            continue
        here, below = np.int16(node - root), np.int16(splits[node, CHILD] - root)
        if splits[node, SPAN] == LISTED:
            mark_inside(splits, node, members, counts, states, marks, 0, rows)
            for i in range(rows):
                at[i] = np.int16(below - marks[0, i]) if at[i] == here else at[i]
        else:
            feature = unsigned(splits[node, FEATURE])
            first, width = np.int16(splits[node, LOW]), np.uint16(splits[node, SPAN])
            for i in range(rows):
                step = np.int16(below + (np.uint16(states[feature, i] - first) < width))
                at[i] = step if at[i] == here else at[i]


@kernel
def scan_sums(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints, counts: Ints,
    states: Ints, start: int, stop: int, sums: Floats,
) -> None:  # fmt: skip
    """Fill ``sums[start:stop]`` for small trees, from states of shape (features, rows)."""
    block = np.zeros((len(states), BLOCK), np.int16)
    marks, at = np.zeros((1, BLOCK), np.int16), np.zeros(BLOCK, np.int16)
    for first in range(start, stop, BLOCK):
        rows = min(BLOCK, stop - first)
        for feature in range(len(states)):
            for i in range(rows):
                block[feature, i] = states[feature, unsigned(first + i)]
        totals = np.zeros((sums.shape[1], BLOCK), leaves.dtype)
        for tree, output in enumerate(outputs):
            root = unsigned(starts[tree])
            _scan(splits, members, counts, root, starts[tree + 1], block, marks, at, rows)
            for k in range(len(leaves)):
                for i in range(rows):
                    totals[unsigned(output + k), i] += leaves[k, root + np.uint16(at[i])]
        for i in range(rows):
            for output in range(len(totals)):
                sums[first + i, output] = totals[output, i]
