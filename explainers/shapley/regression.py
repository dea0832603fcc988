"""KernelSHAP: Shapley values as a weighted regression on sampled coalitions.

The values are the mean of those against each single background row. Each of these gets
coalitions and a regression of its own, so that their errors cancel in the mean. Coalitions come
with their complements, which makes the fit exact for interactions of two features.
"""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..predictors import Boxes, Predictor
from ..predictors.base import BATCH_CELLS
from ..seeding import sample_rows
from .coalitions import draw_coalitions
from .exact import name_order, value_codes

MOST_KERNEL_FEATURES = 2000
#: Beyond so many background rows, the designs are used again.
MOST_DESIGNS = 64
MOST_DESIGN_CELLS = 2**24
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
    pairs = min(samples // min(affordable, len(background)) // 2, MOST_DESIGN_CELLS // features)
    background, shares = _representatives(own, background, affordable, seed)
    designs = max(
        1, min(len(background), MOST_DESIGNS, MOST_DESIGN_CELLS // (pairs * features + 1))
    )
    coalitions, weights = draw_coalitions(features, pairs, designs, seed)
    differs = value_codes(predictor)[order].T
    step = max(1, BATCH_CELLS // ((len(weights) + features) * max(features, own.shape[1])))
    values = np.zeros((len(rows), features, own.shape[1]))
    for design, members in enumerate(coalitions):
        patterns = np.hstack([members.T, ~members.T])
        others, their_shares = background[design::designs], shares[design::designs]
        regression = _Regression(members, weights)
        for start in range(0, len(rows) * len(others), step):
            pair = np.arange(start, min(start + step, len(rows) * len(others)))
            row, other = np.divmod(pair, len(others))
            known, unknown = rows[row], others[other]
            choice = np.repeat(np.argsort(order)[:, None], len(pair), axis=1)
            boxes = Boxes(
                predictor.unchanged(unknown), predictor.unchanged(known), choice, patterns
            )
            worth = predictor.corners(boxes) if len(weights) else own[known][:, None][:, :0]
            found = regression.solve(
                worth, own[known] - own[unknown], differs[known] != differs[unknown]
            )
            np.add.at(values, row, found * their_shares[other, None])
    return values[:, np.argsort(order)], len(background)


def _representatives(
    predictions: Floats, background: Ints, most: int, seed: int
) -> tuple[Ints, Floats]:
    """The background or a sample of it, with weights (rows, outputs).

    A sample's weights are tilted until its mean prediction is the whole background's. The rows
    with the extreme predictions join it, at first with no weight, so that this is always possible.
    """
    whole = predictions[background]
    if len(background) <= most:
        return background, np.full(whole.shape, 1 / len(background))
    sample = sample_rows(len(background), most, seed, "kernel background")
    chosen = np.unique(np.concatenate([sample, whole.argmin(axis=0), whole.argmax(axis=0)]))
    gap = whole.mean(axis=0) - whole[sample].mean(axis=0)
    spread = whole[chosen] - whole[chosen].mean(axis=0)
    variation = (spread**2).sum(axis=0)
    # Predictions that differ only by rounding leave nothing to mend.
    mendable = np.abs(gap) > 1e-13 * np.abs(whole).max(axis=0)
    tilt = np.divide(gap, variation, out=np.zeros_like(gap), where=mendable & (variation > 0))
    return background[chosen], np.isin(chosen, sample)[:, None] / most + tilt * spread


class _Regression:
    """Fits the difference between each coalition's worth and its complement's."""

    def __init__(self, members: Bools, weights: Floats) -> None:
        signs = np.where(members, 1.0, -1.0)
        self.weighted = signs.T * weights
        # The sum of the values is fixed, so a constant here changes nothing but the rank.
        self.gram = self.weighted @ signs + 1

    def solve(self, worth: Floats, total: Floats, differs: Bools) -> Floats:
        """Values (pairs, features, outputs) that add up to ``total`` (pairs, outputs).

        Features on which the two rows agree get exactly zero. Leaving them out is sound, since
        the Shapley kernel over all features, summed over some, is the kernel over the rest.
        """
        with_it, without = np.split(worth, 2, axis=1)
        active = differs[:, :, None].astype(np.float64)
        sides = np.concatenate([self.weighted @ (with_it - without) * active, active], axis=2)
        solved = np.empty_like(sides)
        complete = differs.all(axis=1)
        if complete.any():
            stacked = sides[complete].swapaxes(0, 1)
            found = np.linalg.solve(self.gram, stacked.reshape(len(stacked), -1))
            solved[complete] = found.reshape(stacked.shape).swapaxes(0, 1)
        some = differs[~complete]
        grams = np.where(some[:, :, None] & some[:, None], self.gram, np.eye(len(self.gram)))
        solved[~complete] = np.linalg.solve(grams, sides[~complete])
        free, direction = solved[..., :-1], solved[..., -1:]
        reach = np.where(differs.any(axis=1)[:, None], direction.sum(axis=1), 1)
        return np.asarray(free + direction * ((total - free.sum(axis=1)) / reach)[:, None])
