"""Interventional TreeSHAP for few rows: each is walked down the trees with each background row.

The walk forks where the two part ways on a feature for the first time. A leaf is then reached
in the orderings that put the features taken from the explained row before the others. This visits
few of a large tree's leaves, but its cost is rows times background.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..arrays import Array, Floats, Ints
from ..parallel import in_blocks, kernel
from ..trees.states import CHILD, FEATURE, LOW, SPAN, StateTrees, is_inside
from .games import ordering_table

#: Processor cycles for a visited node, and the pairs on which the visits are counted.
CYCLES_PER_NODE, TRIAL_PAIRS = 25, 8


def pairwise_values(
    trees: StateTrees, longest: int, leaves: Floats, rows: Ints, background: Ints
) -> Floats:
    """The values (features, outputs, rows). No path has more than ``longest`` features."""
    values = np.zeros((len(rows), len(trees.states), len(trees.form.intercept)))
    in_blocks(_walker(trees, longest, leaves, rows, background, values), len(rows), 1, 64)
    return values.transpose(1, 2, 0) / len(background)


def pairwise_steps(
    trees: StateTrees, longest: int, leaves: Floats, rows: Ints, background: Ints
) -> float:
    """Roughly the processor cycles, from a trial on a few pairs."""
    trial = background[:: -(-len(background) // TRIAL_PAIRS)]
    ends = rows[[0, -1]]
    unused = np.zeros((len(ends), len(trees.states), len(trees.form.intercept)))
    visits = _walker(trees, longest, leaves, ends, trial, unused)(0, len(ends))
    per_pair = visits / (len(ends) * len(trial)) * (CYCLES_PER_NODE + 2 * leaves.shape[1])
    return float(per_pair * len(rows) * len(background))


def _walker(
    trees: StateTrees, longest: int, leaves: Floats, rows: Ints, background: Ints, values: Floats
) -> Callable[[int, int], int]:
    return partial(
        _add_values, trees.starts, trees.splits, trees.members, trees.form.outputs.astype(np.int32),
        leaves, ordering_table(longest), trees.states.T.take(rows, axis=0),
        trees.states.T.take(background, axis=0), values,
    )  # fmt: skip


@kernel
def _add_values(
    starts: Ints, splits: Ints, members: Array, outputs: Ints, leaves: Floats, orderings: Floats,
    rows: Ints, background: Ints, values: Floats, start: int, stop: int,
) -> int:  # fmt: skip
    """Add to ``values`` (rows, features, outputs), and count the nodes that were visited."""
    # For each fork on the way: its feature, the background's branch, and which one is being walked.
    forked, second = np.empty(len(orderings), np.uint32), np.empty(len(orderings), np.uint32)
    from_row = np.empty(len(orderings), np.bool_)
    visits = 0
    for tree in range(len(outputs)):
        for row in range(start, stop):
            for other in range(len(background)):
                node, forks, known = np.uint32(starts[tree]), 0, 0
                while True:
                    visits += 1
                    child = splits[node, CHILD]
                    if child != node:
                        feature = np.uint32(splits[node, FEATURE])
                        low, span = splits[node, LOW], splits[node, SPAN]
                        side = is_inside(low, span, members, rows[row, feature])
                        theirs = is_inside(low, span, members, background[other, feature])
                        if side != theirs:
                            k = 0
                            while k < forks and forked[k] != feature:
                                k += 1
                            if k == forks:
                                forked[k], second[k], from_row[k] = feature, child + theirs, True
                                forks, known = forks + 1, known + 1
                            side = side if from_row[k] else theirs
                        node = np.uint32(child + side)
                        continue

                    gain = orderings[known - 1, forks - known] if known else 0.0
                    loss = orderings[known, forks - known - 1] if known < forks else 0.0
                    for output in range(leaves.shape[1]):
                        value, column = leaves[node, output], outputs[tree] + output
                        for k in range(forks if value else 0):
                            values[row, forked[k], column] += value * (
                                gain if from_row[k] else -loss
                            )
                    if not known:
                        break
                    while not from_row[forks - 1]:
                        forks -= 1
                    from_row[forks - 1], node, known = False, second[forks - 1], known - 1
    return visits
