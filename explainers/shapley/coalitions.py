"""The coalitions that KernelSHAP tries. Each stands for itself and its complement."""

from itertools import combinations
from math import comb

import numpy as np

from ..arrays import Bools, Floats
from ..seeding import permutations
from .games import kernel_weight


def draw_coalitions(players: int, pairs: int, designs: int, seed: int) -> tuple[Bools, Floats]:
    """Independent designs (designs, pairs, players), and the weight of each pair.

    The smallest sizes, which weigh most, are listed in full as long as their share of the pairs
    covers them. Single players always are, so that every design determines the values. The
    other sizes share the remaining pairs evenly (Musco and Witter 2025).
    """
    sizes = list(range(1, players // 2 + 1))
    listed, weights = [np.zeros((0, players), bool)], [np.zeros(0)]
    while sizes:
        size, count = sizes[0], _pairs_of_size(players, sizes[0])
        if size > 1 and count * len(sizes) > pairs and pairs < _pairs_of_sizes(players, sizes):
            break
        # Of a coalition and an equally large complement, the one with player 0 comes first.
        members = np.array(list(combinations(range(players), size))[:count])
        listed.append(np.eye(players, dtype=bool)[members].any(axis=1))
        weights.append(np.full(count, kernel_weight(players, size)))
        pairs -= count
        sizes.pop(0)
    fixed = np.concatenate(listed)
    coalitions = np.broadcast_to(fixed, (designs, *fixed.shape))
    if sizes:
        drawn_sizes = np.resize(sizes, max(pairs, len(sizes)))
        ranks = permutations(designs * len(drawn_sizes), players, seed, "coalitions")
        drawn = ranks.reshape(designs, -1, players) < drawn_sizes[:, None]
        coalitions = np.concatenate([coalitions, drawn], axis=1)
        # A size's total weight, in a form that does not overflow, is shared among its draws.
        total = (players - 1) / (drawn_sizes * (players - drawn_sizes))
        total[2 * drawn_sizes == players] /= 2
        weights.append(total / np.bincount(drawn_sizes)[drawn_sizes])
    return coalitions, np.concatenate(weights)


def _pairs_of_size(players: int, size: int) -> int:
    return comb(players, size) // (2 if 2 * size == players else 1)


def _pairs_of_sizes(players: int, sizes: list[int]) -> int:
    return sum(_pairs_of_size(players, size) for size in sizes)
