"""Kernels that follow a whole box down the trees, instead of each of its corners.

A box goes both ways only at a split that parts its two ends. So the cost follows the few splits
that a box straddles, not the number of its corners or features.
"""

from typing import Any

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import borrowing, kernel, unsigned
from .states import CHILD, FEATURE, LOW, SPAN, is_inside

# The lines of a trail. For each fork on the way here, the feature that was parted and the node
# that its upper end goes to; and for each feature, the end that it is fixed at, or else FREE.
PARTED, UPPER_WAY, END = range(3)
FREE = -1


@borrowing
def _to_leaf(
    splits: Ints, members: Array, ends: Ints, box: Any, trail: Ints, node: Any, forks: int
) -> tuple[int, int]:
    """Descend, taking the lower end at each fork. Gives the leaf and the forks behind it."""
    while splits[unsigned(node), CHILD] != node:
        at = unsigned(node)
        j, low, span = unsigned(splits[at, FEATURE]), splits[at, LOW], splits[at, SPAN]
        lower = is_inside(low, span, members, ends[box, j, 0])
        upper = is_inside(low, span, members, ends[box, j, 1])
        node = splits[at, CHILD] + lower
        if lower != upper:
            if trail[END, j] == FREE:
                trail[PARTED, forks], trail[UPPER_WAY, forks] = j, splits[at, CHILD] + upper
                trail[END, j] = 0
                forks += 1
            elif trail[END, j]:
                node = splits[at, CHILD] + upper
    return node, forks


@borrowing
def _turn_back(trail: Ints, forks: int) -> tuple[int, int]:
    """The upper way of the last fork that has one left, or -1, and the forks behind it."""
    while forks and trail[END, trail[PARTED, forks - 1]]:
        forks -= 1
        trail[END, trail[PARTED, forks]] = FREE
    if not forks:
        return -1, 0
    trail[END, trail[PARTED, forks - 1]] = 1
    return int(trail[UPPER_WAY, forks - 1]), forks


@kernel
def cube_rises(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    ends: Ints, start: int, stop: int, rises: Floats,
) -> None:  # fmt: skip
    """Add to ``rises`` (boxes, features, outputs) the mean sum at a feature's upper end, less
    that at its lower end, over all corners. ``ends`` holds states: (boxes, features, 2)."""
    trail = np.full((3, ends.shape[1]), FREE, np.int32)
    for tree, output in enumerate(outputs):
        for box in range(start, stop):
            node: Any = np.int64(starts[tree])
            forks = 0
            while node >= 0:
                leaf, forks = _to_leaf(splits, members, ends, box, trail, node, forks)
                for fork in range(forks):
                    feature = trail[PARTED, fork]
                    weight = (4 * trail[END, feature] - 2) * 0.5**forks
                    for k in range(len(leaves)):
                        rises[box, feature, output + k] += weight * leaves[k, leaf]
                node, forks = _turn_back(trail, forks)


@kernel
def corner_sums(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    ends: Ints, choice: Ints, patterns: Ints, start: int, stop: int, sums: Floats,
) -> None:  # fmt: skip
    """Fill ``sums`` (boxes, runs, outputs) at the corners that the runs choose.

    ``choice`` is (boxes, features), and ``patterns`` holds -1 for an upper end and 0 for a lower.
    """
    _, runs, width = sums.shape
    trail = np.full((3, ends.shape[1]), FREE, np.int32)
    reached = np.empty(runs, np.int8)
    shared = np.zeros((stop - start, width), leaves.dtype)
    own = np.zeros((stop - start, width, runs), leaves.dtype)
    for tree, output in enumerate(outputs):
        for i in range(stop - start):
            box, root = unsigned(start + i), np.int64(starts[tree])
            first, forks = _to_leaf(splits, members, ends, box, trail, root, 0)
            for k in range(len(leaves)):
                shared[i, unsigned(output + k)] += leaves[k, unsigned(first)]
            node, forks = _turn_back(trail, forks)
            while forks:
                leaf, forks = _to_leaf(splits, members, ends, box, trail, node, forks)
                for fork in range(forks):
                    feature = trail[PARTED, fork]
                    pattern, flip = unsigned(choice[box, feature]), np.int8(trail[END, feature] - 1)
                    unmasked = -np.int8(fork == 0)
                    for run in range(runs):
                        reached[run] = (reached[run] | unmasked) & (patterns[pattern, run] ^ flip)
                for k in range(len(leaves)):
                    gain, line = leaves[k, leaf] - leaves[k, first], unsigned(output + k)
                    for run in range(runs):
                        own[i, line, run] += gain & reached[run]
                node, forks = _turn_back(trail, forks)
    for i in range(stop - start):
        for output in range(width):
            for run in range(runs):
                sums[start + i, run, output] = np.int64(shared[i, output]) + own[i, output, run]
