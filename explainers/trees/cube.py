"""The exact mean over all corners of a box, found by following a box down the trees.

A box goes both ways only at a split that parts its two ends, and each way then holds half of
the corners. So the cost follows the splits that a box straddles, not its 2^features corners.
"""

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import kernel
from .states import CHILD, FEATURE, LOW, SPAN, is_inside


@kernel
def cube_rises(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Ints,
    ends: Ints, start: int, stop: int, rises: Floats,
) -> None:  # fmt: skip
    """Add to ``rises`` (boxes, features, outputs) the mean sum at a feature's upper end, less
    that at its lower end. ``ends`` holds states: (boxes, features, 2)."""
    features = ends.shape[1]
    # The features that were parted on the way here, and the end that each was fixed at.
    parted, fixed = np.empty(features, np.int32), np.full(features, -1, np.int32)
    upper_ways = np.empty(features, np.int32)
    for tree, output in enumerate(outputs):
        for box in range(start, stop):
            node, depth = starts[tree], 0
            while True:
                child, j = splits[node, CHILD], splits[node, FEATURE]
                if child != node:
                    low, span = splits[node, LOW], splits[node, SPAN]
                    lower = is_inside(low, span, members, ends[box, j, max(fixed[j], 0)])
                    upper = is_inside(low, span, members, ends[box, j, abs(fixed[j])])
                    if lower != upper:
                        parted[depth], fixed[j], upper_ways[depth] = j, 0, child + upper
                        depth += 1
                    node = child + lower
                    continue
                for level in range(depth):
                    weight = (4 * fixed[parted[level]] - 2) * 0.5**depth
                    for k in range(len(leaves)):
                        rises[box, parted[level], output + k] += weight * leaves[k, node]
                while depth and fixed[parted[depth - 1]] == 1:
                    depth -= 1
                    fixed[parted[depth]] = -1
                if not depth:
                    break
                node, fixed[parted[depth - 1]] = upper_ways[depth - 1], 1
