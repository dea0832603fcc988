"""Mean predictions in regions of the table: where one condition holds, or two.

A model that fits its training rows reproduces their mean label in any sizeable region. So a
region's mean moves when labels there were spoiled, however the model spreads the blame over
correlated features, and its retraining noise shrinks with the region's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.conditions import conditions

MIN_ROWS = 20
MIN_SHARE = 0.01
MIN_PAIR_SHARE = 0.025
MAX_PAIRED_FEATURES = 24
_BLOCK = 16_384


@dataclass(frozen=True, eq=False)
class Regions:
    """Aggregates over at least ``MIN_ROWS`` rows each.

    Attributes:
        conditions: Pairs of a feature and a text, such as ``["age", "at least 60"]``.
        members: The two conditions of each region, (regions, 2); the same twice if it has one.
        share: Each region's share of the rows.
        mean: The mean prediction, (regions, outputs).
        variance: How far outcomes scatter around the predictions there.
    """

    conditions: list[list[str]]
    members: Floats
    share: Floats
    mean: Floats
    variance: Floats


def measure_regions(
    table: pd.DataFrame, ranked: Sequence[str], mean: Floats, variance: Floats
) -> Regions:
    """Average values (rows, outputs) over the regions of features, the most important first."""
    rows = len(table)
    values = np.hstack([np.ones((rows, 1)), mean, variance])
    named: list[list[str]] = []
    sums = [np.empty((0, values.shape[1]))]
    paired, masks = [], []
    for feature in sorted(ranked):
        for condition in conditions(table[feature], max(MIN_ROWS, round(MIN_SHARE * rows))):
            if condition.broad and feature in ranked[:MAX_PAIRED_FEATURES]:
                paired.append(len(named))
                masks.append(condition.rows)
            named.append([feature, condition.text])
            sums.append((condition.rows @ values)[None])
    members = [np.repeat(np.arange(len(named)), 2).reshape(-1, 2)]
    if paired:
        joint = _joint_sums(np.array(masks), values)
        owners = np.array([named[at][0] for at in paired], dtype=object)
        size = joint[..., 0]
        # A pair that is nearly one of its conditions says nothing new.
        alone = np.minimum.outer(size.diagonal(), size.diagonal())
        kept = (size >= max(MIN_ROWS, MIN_PAIR_SHARE * rows)) & (size <= 0.9 * alone)
        first, second = np.nonzero(np.triu(kept & (owners[:, None] != owners)))
        members.append(np.array(paired)[np.column_stack([first, second])])
        sums.append(joint[first, second])
    totals = np.vstack(sums)
    means = np.hsplit(totals[:, 1:] / totals[:, :1], 2)
    return Regions(named, np.vstack(members).astype(float), totals[:, 0] / rows, *means)


def _joint_sums(masks: Floats, values: Floats) -> Floats:
    """The sum of each column of values where two masks both hold: (masks, masks, columns)."""
    joint = np.zeros((len(masks), len(masks), values.shape[1]))
    for start in range(0, len(values), _BLOCK):
        block = masks[:, start : start + _BLOCK].astype(float)
        for at, column in enumerate(values[start : start + _BLOCK].T):
            joint[..., at] += (block * column) @ block.T
    return joint
