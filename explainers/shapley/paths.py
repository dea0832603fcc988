"""What lies on the way from a tree's root to each of its nodes."""

from typing import NamedTuple

import numpy as np

from ..arrays import Ints
from ..parallel import kernel
from ..trees.states import CHILD, FEATURE, StateTrees


class Paths(NamedTuple):
    """One entry per node. A node stands for the branch that leads to it."""

    #: A root is its own parent.
    parent: Ints
    depth: Ints
    #: The nearest branch above on the same feature, or else the root.
    earlier: Ints
    #: How many distinct features the path has, and which of them this branch tests.
    features: Ints
    slot: Ints
    #: The splits at and below the node.
    splits_below: Ints


def paths_of(trees: StateTrees) -> Paths:
    paths = Paths(*np.zeros((len(Paths._fields), len(trees.splits)), np.int32))
    _trace(trees.starts, trees.splits, *paths)
    return paths


@kernel
def _trace(
    starts: Ints, splits: Ints,
    parent: Ints, depth: Ints, earlier: Ints, features: Ints, slot: Ints, splits_below: Ints,
) -> None:  # fmt: skip
    for tree in range(len(starts) - 1):
        root = starts[tree]
        parent[root] = earlier[root] = root
        for node in range(root, starts[tree + 1]):
            first = splits[node, CHILD]
            if first == node:
                continue
            above = node
            while above != root and splits[parent[above], FEATURE] != splits[node, FEATURE]:
                above = parent[above]
            for child in range(first, first + 2):
                parent[child], depth[child], earlier[child] = node, depth[node] + 1, above
                features[child] = features[node] + (above == root)
                slot[child] = features[node] if above == root else slot[above]
        for node in range(starts[tree + 1] - 1, root - 1, -1):
            first = splits[node, CHILD]
            if first != node:
                splits_below[node] = 1 + splits_below[first] + splits_below[first + 1]
