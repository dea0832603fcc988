"""Low-order terms for trees that are too deep to be laid out as tables.

The sums are fitted by least squares with tables on coarser grids. What is left has mean zero in
every cell of those tables, as the terms of higher orders would have.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import prod

import numpy as np

from ..arrays import Floats, Ints
from ..effects.axes import numbers_of
from ..seeding import integers
from .cascade import Weights
from .grids import Cells, Grid, Key, Table, cell_of_rows, cells_of, shape_of
from .solving import fit_sum
from .source import Source

TOLERANCE = 1e-7
#: The mixed rows that stand for uniform weights, and those that Laplace weights add to the table.
UNIFORM_ROWS = 2**15
SMOOTHING_ROWS = 256
#: For each order: the terms that are tried, and those that may be kept.
MOST_TRIED = 600
MOST_KEPT = 40
#: A term is kept if it takes this many times what its cells would take of pure noise, and this
#: share of the model's variance.
LEAST_GAIN = 2.5
LEAST_SHARE = 1e-4


def project(source: Source, weights: Weights, order: int, seed: int) -> list[Table]:
    """Tables of up to ``order`` features whose sum is as near to the model as they allow."""
    donors = _weighted_rows(source, weights, seed)
    states = np.array([own.take(given) for own, given in zip(source.states, donors, strict=True)])
    target = source.sums(donors) - source.intercept
    del donors
    rows, linked = len(target), source.linked_features()
    used = np.flatnonzero((linked.diagonal() > 0) & (source.state_counts > 1)).tolist()
    gains = source.cut_gains()
    rankings = {j: _Ranking(source, j, states[j], target, gains[j]) for j in used}

    finest = int(np.clip(rows // (8 * max(len(used), 1)), 8, 256))
    kept: dict[Key, Grid] = {(): ()} | {(j,): (rankings[j].cells(finest),) for j in used}
    tables, left = _fit(kept, states, target)
    for size in range(2, min(order, len(used)) + 1):
        bins = int(np.clip((rows / 100) ** (1 / size), 4 if size == 2 else 2, 32))
        sides = {j: rankings[j].cells(bins) for j in used}
        tried = {key: tuple(sides[j] for j in key) for key in _candidates(kept, size, used, linked)}
        chosen = dict(_worthwhile(tried, states, left, LEAST_SHARE * target.var(axis=0).sum()))
        if not chosen:
            break
        kept |= chosen
        tables, left = _fit(kept, states, target)
    return tables


def _weighted_rows(source: Source, weights: Weights, seed: int) -> Ints:
    """Donors (features, rows) for rows that are distributed as the weights say."""
    predictor = source.predictor
    own = predictor.unchanged(np.arange(len(predictor.frame), dtype=np.int32))
    if weights == "empirical":
        return own
    count = UNIFORM_ROWS if weights == "uniform" else SMOOTHING_ROWS
    drawn = np.array(
        [
            source.examples(j)[integers(source.state_counts[j], count, seed, "uniform", name)]
            for j, name in enumerate(predictor.features)
        ]
    )
    return drawn if weights == "uniform" else np.hstack([own, drawn])


class _Ranking:
    """A feature's states on a line, spaced half by their rows and half by the splits' gains."""

    def __init__(
        self, source: Source, feature: int, states: Ints, target: Floats, gains: Floats
    ) -> None:
        column = source.predictor.frame.iloc[:, feature]
        counts = np.bincount(states, minlength=len(gains))
        order, gaps = np.arange(len(gains)), counts / counts.sum()
        if numbers_of(column) is None:
            strongest = target[:, target.var(axis=0).argmax()]
            means = np.bincount(states, strongest, len(gains)) / np.maximum(counts, 1)
            order = np.argsort(means, kind="stable")
        elif gains.any():
            gaps = gaps + gains / gains.sum()
        self.place = np.empty(len(gains))
        self.place[order] = np.cumsum(gaps[order]) / gaps.sum()
        self.missing = source.states[feature][np.flatnonzero(column.isna())[:1]]

    def cells(self, bins: int) -> Cells:
        if len(self.place) <= bins + bins // 2:
            return cells_of(np.arange(len(self.place)))
        labels = np.minimum(self.place * bins, bins - 1).astype(np.int32)
        labels[self.missing] = bins
        return cells_of(labels)


def _candidates(kept: Iterable[Key], size: int, used: list[int], linked: Floats) -> list[Key]:
    """Kept terms with one feature more, where each two features meet on some path."""
    grown = {
        tuple(sorted((*key, j)))
        for key in kept
        if len(key) == size - 1
        for j in used
        if j not in key
    }
    weakest = {key: min(linked[pair] for pair in combinations(key, 2)) for key in sorted(grown)}
    return sorted((key for key in weakest if weakest[key]), key=lambda key: -weakest[key])[
        :MOST_TRIED
    ]


def _worthwhile(
    tried: dict[Key, Grid], states: Ints, left: Floats, least: float
) -> Iterator[tuple[Key, Grid]]:
    """Take terms, the best first, as long as they explain what those before them did not."""
    left = left.T.copy()

    def measure(key: Key) -> tuple[float, Ints, Floats]:
        cells = cell_of_rows(key, tried[key], states).astype(np.intp)
        counts = np.bincount(cells)
        means = np.array([np.bincount(cells, line) for line in left]) / np.maximum(counts, 1)
        gain = (means**2 @ counts).sum() / len(cells)
        noise = unexplained * np.count_nonzero(counts) / len(cells)
        return (gain - noise if gain > LEAST_GAIN * noise else 0.0), cells, means

    unexplained = np.square(left).mean(axis=1).sum()
    gains = {key: measure(key)[0] for key in tried}
    for _ in range(MOST_KEPT):
        # Gains mostly shrink, so only the best is measured again.
        while gains and gains[key := max(gains, key=gains.__getitem__)] > least:
            gains[key], cells, means = measure(key)
            if gains[key] > least and gains[key] == max(gains.values()):
                break
        else:
            return
        del gains[key]
        left -= means[:, cells]
        unexplained = np.square(left).mean(axis=1).sum()
        yield key, tried[key]


def _fit(grids: dict[Key, Grid], states: Ints, target: Floats) -> tuple[list[Table], Floats]:
    """The tables that together fit best, and what they leave."""
    sizes = [prod(shape_of(grid)) for grid in grids.values()]
    starts = np.cumsum(sizes) - sizes
    slots = np.empty((len(grids), len(target)), np.int32)
    for line, start, (key, grid) in zip(slots, starts, grids.items(), strict=True):
        line[:] = cell_of_rows(key, grid, states) + start
    mean, ones = target.mean(axis=0), np.ones(len(target))
    fit = np.column_stack(
        [fit_sum(slots, sum(sizes), ones, line, TOLERANCE) for line in (target - mean).T.copy()]
    )
    fit[0] += mean
    tables = [
        Table(key, grid, part.reshape(*shape_of(grid), -1))
        for (key, grid), part in zip(grids.items(), np.split(fit, starts[1:]), strict=True)
    ]
    return tables, target - sum(fit.take(line, axis=0) for line in slots)
