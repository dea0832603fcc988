"""Which corners of its box each row visits: a randomised Hadamard design and its fold-over."""

from collections.abc import Sequence
from functools import cache
from math import isqrt

import numpy as np

from ..arrays import Bools, Floats, Ints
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

    def rises(self, answers: Floats, choice: Ints) -> Floats:
        """From answers (boxes, runs, outputs), each feature's mean at its upper end less that at
        its lower end: (boxes, features, outputs)."""
        boxes, runs, outputs = answers.shape
        # Measuring from the first run makes a rise exactly zero where all runs agree.
        centred = np.subtract(answers.transpose(0, 2, 1), answers[:, 0, :, None], order="C")
        # On a grid this coarse, sums are exact, whatever order the threads add them in.
        largest = np.frexp(np.abs(centred).max(axis=2, keepdims=True))[1].clip(-900)
        unit = np.ldexp(1.0, largest + runs.bit_length() - 52)
        centred = np.rint(centred / unit)
        signs = np.where(self.patterns, 1.0, -1.0)
        if not self.is_full_cube:  # The second half of the patterns and runs mirrors the first.
            half = runs // 2
            centred, signs = centred[..., :half] - centred[..., half:], signs[:half, :half]
        sums = (centred.reshape(boxes * outputs, -1) @ signs.T).reshape(boxes, outputs, -1)
        mirrored, pattern = np.divmod(choice.T[:, None], len(signs))
        chosen = np.take_along_axis(sums, pattern, axis=2) * (1 - 2 * mirrored)
        return np.asarray(chosen * (unit * (2 / runs))).transpose(0, 2, 1)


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
