"""Shapley values straight from their definitions: slow, and plainly right."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd


def by_definition(worth, players):
    """``worth`` takes a frozenset of players. Gives an array with the players on the first axis."""
    known = {
        frozenset(members): np.asarray(worth(frozenset(members)))
        for size in range(players + 1)
        for members in combinations(range(players), size)
    }

    def value(player):
        return sum(
            factorial(len(others)) * factorial(players - len(others) - 1) / factorial(players)
            * (known[others | {player}] - known[others])
            for others in known
            if player not in others
        )  # fmt: skip

    return np.array([value(player) for player in range(players)])


def interventional(predict, X, background):
    """(rows, features, outputs), from one call of ``predict`` on every mix of rows."""
    both, features = pd.concat([X, background], ignore_index=True), X.shape[1]
    coalition, row, other = np.indices((2**features, len(X), len(background))).reshape(3, -1)
    mixed = pd.DataFrame(
        {
            name: both[name].array.take(np.where(coalition >> j & 1, row, len(X) + other))
            for j, name in enumerate(X)
        }
    )
    means = np.reshape(predict(mixed), (2**features, len(X), len(background), -1)).mean(axis=2)
    values = by_definition(lambda members: means[sum(2**j for j in members)], features)
    return values.swapaxes(0, 1)


def path_dependent(tree, row):
    """One row's values for a scikit-learn regression tree, on its first output."""
    nodes = tree.tree_

    def expected(node, members):
        left, right = nodes.children_left[node], nodes.children_right[node]
        if left < 0:
            return nodes.value[node, 0, 0]
        if nodes.feature[node] in members:
            goes_left = np.float32(row[nodes.feature[node]]) <= nodes.threshold[node]
            return expected(left if goes_left else right, members)
        cover = nodes.weighted_n_node_samples
        return sum(cover[side] * expected(side, members) for side in (left, right)) / cover[node]

    return by_definition(lambda members: expected(0, members), len(row))
