"""Shuffles among rows that are alike in the other features (Molnar and others 2023)."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from ..arrays import Floats, Ints
from ..parallel import parallel_map
from ..seeding import permutations, sample_rows
from .association import MOST_ROWS, associations, binned, ranked
from .groups import Units
from .scoring import Draw, shuffler

#: A feature is conditioned on this many others, those most closely tied to it.
CONTEXT_FEATURES = 8
LEAST_ALIKE_ROWS = 20


def conditional_draws(frame: pd.DataFrame, units: Units, seed: int) -> dict[str, Draw]:
    """Rows are alike if they share a leaf of a tree that predicts the feature from the others."""
    names = sorted(frame.columns)
    sample = frame.iloc[sample_rows(len(frame), MOST_ROWS, seed)]
    ties = associations([binned(sample[name]) for name in names]).round(4)
    halves = np.array_split(permutations(1, len(frame), seed, "halves")[0], 2)

    def numbers(features: list[str]) -> Floats:
        return np.hstack([ranked(frame[name]) for name in features]).astype(np.float32)

    def draw_for(members: tuple[str, ...]) -> Draw:
        closeness = ties[[names.index(member) for member in members]].max(axis=0)
        others = [names[k] for k in np.argsort(-closeness, kind="stable")]
        context = [name for name in others if name not in members][:CONTEXT_FEATURES]
        shuffle = shuffler(len(frame), members, seed)
        if not context:
            return shuffle
        return _within(_strata(numbers(context), numbers(sorted(members)), halves), shuffle)

    return dict(zip(units, parallel_map(draw_for, units.values()), strict=True))


def _strata(context: Floats, target: Floats, halves: list[Ints]) -> Ints:
    """Each half is sorted by the other half's tree. Its own would find likeness in mere noise."""
    strata = np.empty(len(context), np.int32)
    for half, (sorted_rows, fitted_rows) in enumerate([halves, halves[::-1]]):
        tree = DecisionTreeRegressor(min_samples_leaf=LEAST_ALIKE_ROWS, random_state=0)
        tree.fit(context[fitted_rows[:MOST_ROWS]], target[fitted_rows[:MOST_ROWS]])
        strata[sorted_rows] = 2 * tree.apply(context[sorted_rows]) + half
    return strata


def _within(strata: Ints, shuffle: Draw) -> Draw:
    """Line each stratum up at random, and give each row the value of the next."""
    sizes = np.unique(strata, return_counts=True)[1]
    following = np.arange(1, len(strata) + 1)
    following[np.cumsum(sizes) - 1] -= sizes

    def draw(repeats: range) -> Ints:
        orders = shuffle(repeats)
        lined_up = np.take_along_axis(orders, np.argsort(strata[orders], kind="stable"), axis=1)
        np.put_along_axis(orders, lined_up, lined_up[:, following], axis=1)
        return orders

    return draw
