"""Sparse weighted ridge regressions, from sums of products that are cheap to resample."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats

#: The penalties with which features are chosen and then fitted. They are the lime package's.
CHOOSING_PENALTY, FITTING_PENALTY = 0.01, 1.0


class Fits(NamedTuple):
    """Several fits of each output: (fits, features, outputs), or (fits, outputs)."""

    weights: Floats
    selected: Bools
    intercepts: Floats
    r2: Floats


def proximity(squared_distance: Floats, width: float) -> Floats:
    """A neighbour's weight: exp(-D^2 / sigma^2)."""
    return np.exp(-squared_distance / width**2)


def products(design: Floats, weights: Floats) -> Floats:
    """Weighted sums of products of a design's columns: (..., samples, columns) to a square."""
    scaled = design * np.sqrt(weights)[..., None]
    return np.asarray(scaled.swapaxes(-1, -2) @ scaled)


def fit_sparse(sums: Floats, features: int, top: int) -> Fits:
    """Fit each output on the ``top`` features that weigh most in a fit on all of them.

    ``sums`` holds, for each fit, the products of the columns: a constant, features and outputs.
    """
    means = sums[:, 0, 1:] / sums[:, 0, :1]
    centred = sums[:, 1:, 1:] - sums[:, 1:, :1] * means[:, None]
    gram, cross = centred[:, :features, :features], centred[:, :features, features:]
    spread = np.diagonal(centred, axis1=1, axis2=2)[:, features:]
    top = min(top, features)
    rough = np.linalg.solve(gram + CHOOSING_PENALTY * np.eye(features), cross)
    chosen = np.argsort(-np.abs(rough), axis=1, kind="stable")[:, :top].swapaxes(1, 2)

    fit, output = np.arange(len(sums))[:, None, None], np.arange(cross.shape[2])[:, None]
    small = gram[fit[..., None], chosen[..., None], chosen[..., None, :]]
    sides = cross[fit, chosen, output]
    found = np.linalg.solve(small + FITTING_PENALTY * np.eye(top), sides[..., None])[..., 0]
    weights, selected = np.zeros(cross.shape), np.zeros(cross.shape, bool)
    weights[fit, chosen, output], selected[fit, chosen, output] = found, True

    explained = (found * (sides + FITTING_PENALTY * found)).sum(axis=2)
    r2 = np.divide(explained, spread, out=np.ones_like(spread), where=spread > 0)
    intercepts = means[:, features:] - (weights * means[:, :features, None]).sum(axis=1)
    return Fits(weights, selected, intercepts, r2)
