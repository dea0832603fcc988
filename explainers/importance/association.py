"""Features of any type as blocks of numbers, and how closely two of them go together."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..effects.axes import axis_of, numbers_of

#: Associations are estimated on a sample of this many rows.
MOST_ROWS = 20_000
#: Rarer levels share one indicator.
MOST_LEVELS = 16


def ranked(column: pd.Series) -> Floats:
    """(rows, columns): a number's rank from 0 to 1 and whether it is missing, or else levels."""
    numbers = numbers_of(column)
    if numbers is None:
        return _indicators(axis_of(column, 1).cells)
    ranks = pd.Series(numbers).rank(pct=True).fillna(0.5).to_numpy()
    missing = np.isnan(numbers)
    return np.column_stack([ranks, missing]) if missing.any() else ranks[:, None]


def binned(column: pd.Series) -> Floats:
    """(rows, columns): indicators of a few bins or levels, which show any shape of dependence."""
    return _indicators(axis_of(column, 5, few_values=5).cells)


def _indicators(cells: Ints) -> Floats:
    commonest = np.argsort(-np.bincount(cells + 1), kind="stable")[:MOST_LEVELS] - 1
    return np.asarray(cells[:, None] == commonest, np.float32)


def whitened(block: Floats) -> Floats:
    """Orthonormal columns that span the block's variation. A constant block has none."""
    centred = block - block.mean(axis=0, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred.T @ centred)
    kept = variances > 1e-9 * max(variances[-1], 1)
    return np.asarray(centred @ (directions[:, kept] / np.sqrt(variances[kept])))


def associations(blocks: Sequence[Floats]) -> Floats:
    """(features, features), from 0 to 1: the root mean square of the canonical correlations.

    On ranks and levels this is Spearman's correlation between two numbers, the correlation ratio
    between a number and a category, and Cramér's V between two categories, less its chance level.
    """
    bases = [whitened(block).astype(np.float32) for block in blocks]
    widths = np.array([basis.shape[1] for basis in bases])
    owner = np.repeat(np.eye(len(bases), dtype=np.float32), widths, axis=0)
    joined = np.hstack(bases)
    shared = owner.T @ np.square(joined.T @ joined) @ owner - np.outer(widths, widths) / len(joined)
    return np.asarray(np.sqrt(np.clip(shared / np.minimum.outer(widths, widths).clip(1), 0, 1)))
