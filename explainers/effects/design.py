"""Which corners of its box each row visits: a randomised Hadamard design and its fold-over."""

from collections.abc import Sequence
from functools import cache
from math import isqrt

import numpy as np

from ..arrays import Bools, Ints
from ..seeding import integers, permutations


class Design:
    """Balanced, orthogonal runs for the moving features.

    ``patterns`` is (patterns, runs), True for the upper end. Each row gives each feature a
    pattern of its own, with a random sign, so that a slope is unbiased for the full cube's.
    """

    def __init__(self, features: Sequence[str], seed: int) -> None:
        self.features, self.seed = features, seed
        count = len(features)
        columns = _smallest_hadamard(count)
        self.is_full_cube = 2**count <= 2 * len(columns)
        if self.is_full_cube:
            self.patterns: Bools = (np.arange(2**count) >> np.arange(count)[:, None]) % 2 == 1
        else:
            self.patterns = np.block([[columns, ~columns], [~columns, columns]])

    def choice(self, first_row: int, rows: int) -> Ints:
        """The pattern of each (feature, row). It goes by name, not by the order of the columns."""
        by_name = np.argsort(np.argsort(self.features)).astype(np.int32)
        if self.is_full_cube:
            return np.repeat(by_name[:, None], rows, axis=1)
        order = len(self.patterns) // 2
        columns = permutations(rows, order, self.seed, "design", first=first_row).T[by_name]
        signs = [integers(2, rows, self.seed, "sign", n, first=first_row) for n in self.features]
        return np.asarray(columns + order * np.array(signs))


@cache
def _smallest_hadamard(least: int) -> Bools:
    while (matrix := _hadamard(least)) is None:
        least += 1
    return matrix


def _hadamard(order: int) -> Bools | None:
    """A Hadamard matrix, with True for +1, by Sylvester's doubling or Paley's construction."""
    if order == 1:
        return np.ones((1, 1), bool)
    if order % 2 == 0 and (half := _hadamard(order // 2)) is not None:
        return np.block([[half, half], [half, ~half]])
    prime = order - 1
    if prime % 4 != 3 or any(prime % factor == 0 for factor in range(2, isqrt(prime) + 1)):
        return None
    numbers = np.arange(prime)
    matrix = np.ones((order, order), bool)
    matrix[1:, 0] = False
    matrix[1:, 1:] = np.isin(numbers, numbers**2 % prime)[(numbers - numbers[:, None]) % prime]
    return matrix
