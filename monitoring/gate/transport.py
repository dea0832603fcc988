"""Undo a feature's change of distribution, moving each fresh row as little as possible.

A column here holds the reference rows first, then the fresh ones.
"""

import numpy as np
import pandas as pd

from whydrift.explainers.arrays import Ints
from whydrift.explainers.effects.axes import FEW_VALUES, numbers_of
from whydrift.explainers.seeding import permutations

_GROUPS = 10


def transport(column: pd.Series, split: int, seed: int) -> tuple[Ints, Ints]:
    """For each fresh row, a donor of its value without the change, and its group of like rows."""
    old = np.arange(split)
    # In a random order, so that ties are broken without regard to the table's own order.
    new = split + permutations(1, len(column) - split, seed, "transport", column.name)[0]
    numbers, levels = numbers_of(column), pd.factorize(column)[0] + 1
    donors = np.arange(len(column))
    if numbers is None or levels.max() <= FEW_VALUES:
        donors[new] = _by_level(levels, old, new)
        return donors[split:], np.where(donors == np.arange(len(column)), 0, levels + 1)[split:]
    missing = np.isnan(numbers)
    donors[new] = _by_level(missing.astype(int), old, new)
    groups = np.where(missing, _GROUPS, _GROUPS + 1)
    kept, known = new[(donors[new] == new) & ~missing[new]], old[~missing[old]]
    if len(kept):
        kept = kept[np.argsort(numbers[kept], kind="stable")]
        donors[kept] = _spaced(known[np.argsort(numbers[known])], len(kept))
        groups[kept] = np.arange(len(kept)) * _GROUPS // len(kept)
    return donors[split:], groups[split:]


def _by_level(levels: Ints, old: Ints, new: Ints) -> Ints:
    """Rows stay at their level while the reference has room there; the others fill what is left."""
    wanted = _spaced(old[np.argsort(levels[old], kind="stable")], len(new))
    have, room = (np.bincount(levels[rows], minlength=levels.max() + 1) for rows in (new, wanted))
    donors = new.copy()
    donors[_beyond(levels[new], room)] = wanted[_beyond(levels[wanted], have)]
    return donors


def _beyond(levels: Ints, allowed: Ints) -> Ints:
    """The positions at which a level has already occurred as often as is allowed."""
    seen = pd.Series(levels).groupby(levels).cumcount().to_numpy()
    return np.flatnonzero(seen >= allowed[levels])


def _spaced(rows: Ints, count: int) -> Ints:
    return np.asarray(rows[((np.arange(count) + 0.5) * len(rows) / count).astype(int)])
