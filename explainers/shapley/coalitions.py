"""The coalitions that KernelSHAP tries. Each stands for a pair: itself and its complement."""

from itertools import combinations
from math import comb

import numpy as np

from ..arrays import Bools
from ..seeding import permutations
from .games import kernel_weight


class Coalitions:
    """How about so many pairs are spread over the sizes, and the weight of each pair.

    The smallest sizes, which weigh most, are listed in full as long as their share of the pairs
    covers them. Single players always are, so that every draw determines the values. The other
    sizes share the remaining pairs evenly.
    """

    def __init__(self, players: int, pairs: int) -> None:
        self.players = players
        sizes = list(range(1, players // 2 + 1))
        listed, weights = [np.zeros((0, players), bool)], [np.zeros(0)]
        covers_all = pairs >= 2 ** (players - 1) - 1
        while sizes:
            size = sizes[0]
            count = comb(players, size) // (2 if 2 * size == players else 1)
            if size > 1 and count * len(sizes) > pairs and not covers_all:
                break
            # Of a coalition and an equally large complement, the one with player 0 comes first.
            members = np.array(list(combinations(range(players), size))[:count])
            listed.append(np.zeros((count, players), bool))
            np.put_along_axis(listed[-1], members, True, axis=1)
            weights.append(np.full(count, kernel_weight(players, size)))
            pairs -= count
            sizes.pop(0)
        self.listed = np.concatenate(listed)
        self.sizes = np.resize(np.array(sizes, int), max(pairs, len(sizes)) if sizes else 0)
        # A size's total weight, in a form that does not overflow, is shared among its draws.
        total = (players - 1) / (self.sizes * (players - self.sizes))
        total[2 * self.sizes == players] /= 2
        self.weights = np.concatenate([*weights, total / np.bincount(self.sizes)[self.sizes]])

    def draw(self, first: int, count: int, seed: int) -> Bools:
        """The independent draws from ``first`` on: (count, pairs, players)."""
        each = len(self.sizes)
        ranks = permutations(count * each, self.players, seed, "coalitions", first=first * each)
        drawn = ranks.reshape(count, each, self.players) < self.sizes[:, None]
        return np.hstack([np.broadcast_to(self.listed, (count, *self.listed.shape)), drawn])
