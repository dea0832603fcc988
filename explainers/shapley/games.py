"""Shapley's formula, and the weights that the methods share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import beta

from ..arrays import Floats


def ordering_shares(before: ArrayLike, after: ArrayLike) -> Floats:
    """The share of orderings in which so many given players precede one, and so many follow."""
    return np.asarray(beta(np.add(before, 1), np.add(after, 1)))


def ordering_table(most: int) -> Floats:
    """``ordering_shares`` for up to so many players on either side."""
    return ordering_shares(np.arange(most + 1)[:, None], np.arange(most + 1))


def kernel_weight(players: int, size: ArrayLike) -> Floats:
    """KernelSHAP's weight of one coalition: (M - 1) / (C(M, s) s (M - s))."""
    return (
        (players - 1)
        / players
        * ordering_shares(np.subtract(size, 1), np.subtract(players - 1, size))
    )


def shapley_values(worth: Floats) -> Floats:
    """From (coalitions, ...) to (players, ...). Bit j of a coalition's position is player j."""
    players = len(worth).bit_length() - 1
    others = np.bitwise_count(np.arange(len(worth) // 2))
    weights = ordering_shares(np.arange(players), np.arange(players)[::-1])[others]
    values = np.empty((players, *worth.shape[1:]))
    for player in range(players):
        halves = worth.reshape(-1, 2, 2**player, *worth.shape[1:])
        gains = (halves[:, 1] - halves[:, 0]).reshape(len(weights), *worth.shape[1:])
        values[player] = np.einsum("c,c...->...", weights, gains)
    return values
