"""KernelSHAP: Shapley values as a weighted regression on sampled coalitions.

The values are the mean of those against each single background row. Each of these gets
coalitions and a regression of its own, so that their errors cancel in the mean. Coalitions come
with their complements, which makes the fit exact for interactions of two features.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..predictors import Boxes, Predictor
from ..predictors.base import BATCH_CELLS
from .coalitions import Coalitions
from .exact import name_order, value_codes
from .representatives import representatives

MOST_KERNEL_FEATURES = 2000
#: The most coalitions times features for one background row.
MOST_CELLS = 2**24
#: The fewest pairs of coalitions, per feature, with which a background row is worth a regression.
PAIRS_PER_FEATURE = 2


def least_coalitions(features: int) -> int:
    """The predictions that one background row takes at the least."""
    return int(max(1, min(2 * PAIRS_PER_FEATURE * features, 2**features - 2)))


def kernel_values(
    predictor: Predictor, rows: Ints, background: Ints, samples: int, seed: int
) -> tuple[Floats, int]:
    """The values (rows, features, outputs) from about ``samples`` predictions for each row, and
    the number of background rows that they rest on."""
    order = name_order(predictor)
    features, own = len(order), predictor.predictions
    affordable = max(1, samples // least_coalitions(features))
    each = min(samples // min(affordable, len(background)), MOST_CELLS // features)
    coalitions = Coalitions(features, each // 2)
    background, shares = representatives(predictor, background, affordable, seed)
    codes, lines = value_codes(predictor)[order].T, np.argsort(order)
    cells = (2 * len(coalitions.weights) + features) * max(features, own.shape[1])
    step = min(len(rows), max(1, BATCH_CELLS // cells))
    together = max(1, BATCH_CELLS // (cells * step))

    values = np.zeros((len(rows), features, own.shape[1]))
    for first in range(0, len(background), together):
        others = background[first : first + together]
        members = coalitions.draw(first, len(others), seed).swapaxes(1, 2)
        patterns = np.concatenate([members, ~members], axis=2).reshape(len(others) * features, -1)
        regression = _Regression(members, coalitions.weights)
        for start in range(0, len(rows), step):
            unknown, known = np.meshgrid(others, rows[start : start + step], indexing="ij")
            choice = lines[:, None] + features * np.repeat(np.arange(len(others)), known.shape[1])
            lower, upper = (predictor.unchanged(side.ravel()) for side in (unknown, known))
            worth: Floats = np.zeros((known.size, 0, own.shape[1]))
            if patterns.size:  # A single feature has no coalition to try.
                worth = predictor.corners(Boxes(lower, upper, choice, patterns))
            worth = worth.reshape(*known.shape, *worth.shape[1:])
            found = regression.solve(
                worth, own[known] - own[unknown], codes[known] != codes[unknown]
            )
            weighted = found * shares[first : first + together, None, None]
            values[start : start + step] += weighted.sum(axis=0)
    return values[:, lines], len(background)


class _Regression:
    """Fits the difference between each coalition's worth and its complement's.

    All arrays start with an axis of background rows and one of explained rows.
    """

    def __init__(self, members: Bools, weights: Floats) -> None:
        signs = np.where(members, 1.0, -1.0)[:, None]
        self.weighted = signs * weights
        # The sum of the values is fixed, so a constant here changes nothing but the rank.
        self.gram = self.weighted @ signs.swapaxes(2, 3) + 1

    def solve(self, worth: Floats, total: Floats, differs: Bools) -> Floats:
        """Values (..., features, outputs) that add up to ``total`` (..., outputs).

        Features on which the two rows agree get exactly zero. Leaving them out is sound, since
        the Shapley kernel over all features, summed over some, is the kernel over the rest.
        """
        with_it, without = np.split(worth, 2, axis=2)
        active = differs[..., None]
        sides: Floats = np.concatenate(
            [self.weighted @ (with_it - without) * active, active], axis=3
        )
        grams = np.where(active & differs[..., None, :], self.gram, np.eye(differs.shape[2]))
        free, direction = np.split(np.linalg.solve(grams, sides), [-1], axis=3)
        reach = np.where(active.any(axis=2), direction.sum(axis=2), 1)
        return np.asarray(free + direction * ((total - free.sum(axis=2)) / reach)[:, :, None])
