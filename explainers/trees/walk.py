"""Kernels that send rows down the trees, without a branch that depends on the data."""

from typing import TypeAlias

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import borrowing, kernel
from .states import CHILD, FEATURE, LISTED, LOW, SPAN, is_inside

#: The rows that are handled together.
BLOCK = 512
#: Up to this many nodes, it is faster to try every split on all rows than to follow each row.
MOST_SCANNED_NODES = 800
MOST_SCANNED_STATES = 2**15 - 1
SMALL_SET = 32
#: The steps between looks at which walkers have arrived.
STRIDE = 3

# Indexing by an unsigned number spares the test for a negative index.
unsigned = np.uint32
Position: TypeAlias = int | np.uint32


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


@borrowing
def _descend(
    splits: Ints, members: Array, states: Ints, walkers: Ints, active: Ints, count: int
) -> None:
    """Take the first ``count`` walkers to their leaves, one step each in turn.

    A walker is (node, where its row starts in ``states``, a changed feature, that feature's
    state). Interleaving them hides the wait for memory.
    """
    for k in range(count):
        active[k] = k
    while count:
        for _ in range(STRIDE):  # A leaf leads to itself, so a step too many does no harm.
            for k in range(count):
                w = unsigned(active[k])
                node = unsigned(walkers[w, 0])
                feature = splits[node, FEATURE]
                own, changed = states[unsigned(walkers[w, 1] + feature)], walkers[w, 3]
                state = changed if feature == walkers[w, 2] else own
                inside = is_inside(splits[node, LOW], splits[node, SPAN], members, state)
                walkers[w, 0] = splits[node, CHILD] + inside
        kept = unsigned(0)
        for k in range(count):
            w = unsigned(active[k])
            active[kept] = w
            kept = unsigned(kept + (splits[unsigned(walkers[w, 0]), CHILD] != walkers[w, 0]))
        count = int(kept)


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


@kernel
def walk_sums(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    states: Ints, start: int, stop: int, sums: Floats,
) -> None:  # fmt: skip
    """Fill ``sums[start:stop]`` for trees of any size, from states of shape (rows, features)."""
    rows = stop - start
    walkers, active = np.full((rows, 4), -1, np.int32), np.empty(rows, np.int32)
    flat, totals = states[start:stop].reshape(-1), sums[start:stop]
    for i in range(rows):
        walkers[i, 1] = i * states.shape[1]
    for tree, output in enumerate(outputs):
        for i in range(rows):
            walkers[i, 0] = starts[tree]
        _descend(splits, members, flat, walkers, active, rows)
        for k in range(len(leaves)):
            for i in range(rows):
                totals[i, output + k] += leaves[k, unsigned(walkers[i, 0])]


@kernel
def walk_changes(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    states: Ints, asked: Ints, first_asked: Ints, gains: Ints,
) -> None:  # fmt: skip
    """Add to ``gains`` (rows, questions, outputs) what each question changes in each row's sum.

    ``asked`` is (rows, questions): new states, those of feature ``j`` from ``first_asked[j]`` on.
    Only a question that leaves the row's own path is walked, and only from where it leaves.
    """
    rows, questions = asked.shape
    features = states.shape[1]
    flat = states.reshape(-1)
    capacity = 2048 + questions
    walkers, active = np.empty((capacity, 4), np.int32), np.empty(capacity, np.int32)
    origins = np.empty((capacity, 3), np.int32)
    # Where each question turns off the row's path. No turn leads to node 0, which is a root.
    turns, about = np.zeros(questions, np.int32), np.empty(questions, np.int32)
    for feature in range(features):
        for q in range(first_asked[feature], first_asked[feature + 1]):
            about[q] = feature
    for tree, output in enumerate(outputs):
        count = 0
        for row in range(rows):
            node = unsigned(starts[tree])
            while splits[node, CHILD] != node:
                feature, child = unsigned(splits[node, FEATURE]), splits[node, CHILD]
                low, span = splits[node, LOW], splits[node, SPAN]
                side = is_inside(low, span, members, states[row, feature])
                for question in range(first_asked[feature], first_asked[feature + 1]):
                    q = unsigned(question)
                    differs = is_inside(low, span, members, asked[row, q]) != side
                    turns[q] |= (child + 1 - side) & -np.int32(differs & (turns[q] == 0))
                node = unsigned(child + side)
            for q in range(questions):
                w = unsigned(count)
                walkers[w, 0], walkers[w, 1] = turns[q], row * features
                walkers[w, 2], walkers[w, 3] = about[q], asked[row, q]
                origins[w, 0], origins[w, 1], origins[w, 2] = row, q, node
                count += turns[q] != 0
                turns[q] = 0
            if count + questions >= capacity or row == rows - 1:
                _descend(splits, members, flat, walkers, active, count)
                for k in range(len(leaves)):
                    for j in range(count):
                        gain = (
                            leaves[k, unsigned(walkers[j, 0])] - leaves[k, unsigned(origins[j, 2])]
                        )
                        gains[unsigned(origins[j, 0]), unsigned(origins[j, 1]), output + k] += gain
                count = 0
