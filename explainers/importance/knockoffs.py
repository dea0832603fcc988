"""Model-X knockoffs (Candès and others 2018) from a Gaussian copula, by maximum entropy."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..arrays import Floats, Ints
from ..effects.axes import FEW_VALUES, numbers_of
from ..errors import InputError
from ..seeding import permutations
from .association import ranked, whitened
from .conditional import conditional_draws
from .groups import Units
from .scoring import Draw, shuffler

#: Keeps the covariance invertible when one feature is a function of others.
RIDGE = 1e-6
SETTLED = 1e-4


def knockoff_draws(frame: pd.DataFrame, units: Units, seed: int) -> dict[str, Draw]:
    """Each row takes the observed value that has its knockoff's rank, so the column keeps its
    distribution. Features that no copula suits are conditioned on, and shuffled conditionally."""
    if any(len(members) > 1 for members in units.values()):
        raise InputError("Knockoffs replace one feature at a time. For groups use 'conditional'.")
    smooth = [name for name in sorted(frame.columns) if _is_continuous(frame[name])]
    rough = {name: members for name, members in units.items() if members[0] not in smooth}
    draws = conditional_draws(frame, rough, seed) if rough else {}
    if len(rough) == len(units):
        return draws
    normal = ndtri((np.arange(len(frame)) + 0.5) / len(frame))
    orders = {name: _ascending(frame[name], seed) for name in smooth}
    scores = np.column_stack([normal[np.argsort(orders[name])] for name in smooth])
    given = [ranked(frame[name]) for name in sorted(set(frame.columns) - set(smooth))]
    basis = whitened(np.hstack([np.zeros((len(frame), 1)), *given]))
    means, spreads = _knockoff_law(scores, scores - basis @ (basis.T @ scores))

    def draw_for(name: str) -> Draw:
        position, shuffle = smooth.index(name), shuffler(len(frame), (name,), seed)

        def draw(repeats: range) -> Ints:
            knockoffs = means[:, position] + spreads[position] * normal[shuffle(repeats)]
            donors = np.empty(knockoffs.shape, np.int32)
            np.put_along_axis(donors, np.argsort(knockoffs, kind="stable"), orders[name], axis=1)
            return donors

        return draw

    return draws | {name: draw_for(units[name][0]) for name in units if name not in rough}


def _is_continuous(column: pd.Series) -> bool:
    numbers = numbers_of(column)
    return (
        numbers is not None and np.isfinite(numbers).all().item() and column.nunique() > FEW_VALUES
    )


def _ascending(column: pd.Series, seed: int) -> Ints:
    """The rows by value, with ties in random order."""
    numbers = np.asarray(numbers_of(column))
    return np.lexsort([permutations(1, len(column), seed, "ties", column.name)[0], numbers])


def _knockoff_law(scores: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The knockoffs' means (rows, features), and each feature's spread around them."""
    covariance = residuals.T @ residuals / len(scores) + RIDGE * np.eye(scores.shape[1])
    precision, gaps = np.linalg.inv(covariance), maximum_entropy_gaps(covariance)
    variances = 2 * gaps - gaps**2 * np.diag(precision)
    return scores - residuals @ precision * gaps, np.sqrt(variances.clip(0))


def maximum_entropy_gaps(covariance: Floats) -> Floats:
    """The ``s`` that maximises ``log det(2 C - diag(s)) + sum(log s)``, one entry at a time.

    A feature's covariance with its own knockoff is its variance less its gap.
    """
    gaps = np.zeros(len(covariance))
    inverse = np.linalg.inv(2 * covariance)
    change = np.inf
    while change > SETTLED:
        before = gaps.copy()
        for j in range(len(gaps)):
            step = (1 / inverse[j, j] - gaps[j]) / 2
            inverse += np.outer(inverse[j], inverse[j] * (step / (1 - step * inverse[j, j])))
            gaps[j] += step
        change = np.abs(before / gaps - 1).max()
    return gaps
