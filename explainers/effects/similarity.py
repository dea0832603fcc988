"""An order for unordered levels, so that each step between neighbours stays near the data."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats, Ints
from .axes import Axis

#: The other features that are consulted. More would cost time and hardly change the order.
MOST_CONTEXT_FEATURES = 32


def ordered_by_similarity(axis: Axis, context: Mapping[str, Axis]) -> Axis:
    """Lay the levels on a line by how the other features differ between them.

    As in Apley and Zhu (2020), the distances are Kolmogorov-Smirnov for ordered features and
    total variation for the rest, and the line comes from classical scaling.
    """
    if axis.kind != "categorical" or len(axis.values) < 3:
        return axis
    distances = np.zeros((len(axis.values), len(axis.values)))
    for name in sorted(context):
        if name != axis.feature:
            distances += _distances(axis, context[name])
    return axis.reordered(_along_a_line(distances))


def _distances(axis: Axis, other: Axis) -> Floats:
    width = len(other.values) + 1
    pairs = (axis.cells.astype(np.int64) + 1) * width + other.cells + 1
    table = np.bincount(pairs, minlength=(len(axis.values) + 1) * width).reshape(-1, width)[1:]
    shares = table / table.sum(axis=1, keepdims=True)
    gaps = shares[:, None] - shares[None]
    if other.kind == "categorical":
        return np.asarray(np.abs(gaps).sum(axis=2) / 2)
    return np.asarray(np.abs(gaps.cumsum(axis=2)).max(axis=2))


def _along_a_line(distances: Floats) -> Ints:
    squares = np.square(distances)
    centred = squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean()
    spreads, lines = np.linalg.eigh(-centred)
    if spreads[-1] - spreads[-2] < 1e-9:  # No direction stands out: keep the order of the names.
        return np.arange(len(distances))
    # Rounding and a fixed sign keep the order the same on every machine.
    line = lines[:, -1].round(9)
    return np.argsort(line * -np.sign(line[np.flatnonzero(line)[0]]), kind="stable")
