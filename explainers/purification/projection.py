"""Low-order terms for trees that are too deep to be laid out as tables.

The sums are fitted by least squares with tables on coarser grids. What is left has mean zero in
every cell of those tables, as the terms of higher orders would have.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from ..arrays import Floats, Ints
from ..effects.axes import numbers_of
from ..seeding import integers
from .cascade import Weights
from .grids import Cells, Grid, Key, Table, cell_of_rows, cells_of, distinct_rows
from .solving import fit_tables
from .source import Source

#: For the last fit, and for those that only serve to choose terms.
TOLERANCE, ROUGH_TOLERANCE = 1e-5, 3e-3
#: The mixed rows that stand for uniform weights, and those that Laplace weights add to the table.
UNIFORM_ROWS = 2**15
SMOOTHING_ROWS = 256
#: For each order: the terms that are tried, those that may be kept, and their cells.
MOST_TRIED = 600
MOST_KEPT = 40
MOST_CELLS_PER_ROW = 0.125
#: A term is kept if it takes this many times what its cells would take of pure noise, and this
#: share of the model's variance.
LEAST_GAIN = 2.5
LEAST_SHARE = 1e-4


def project(source: Source, weights: Weights, order: int, seed: int) -> list[Table]:
    """Tables of up to ``order`` features whose sum is as near to the model as they allow."""
    donors = _weighted_rows(source, weights, seed)
    states = np.array([own.take(given) for own, given in zip(source.states, donors, strict=True)])
    first, copies = distinct_rows(states)
    states, target = states[:, first].copy(), source.sums(donors[:, first]) - source.intercept
    del donors
    rows, linked = len(target), source.linked_features()
    used = np.flatnonzero((linked.diagonal() > 0) & (source.state_counts > 1)).tolist()
    gains = source.cut_gains()
    rankings = {j: _Ranking(source, j, states[j], target, gains[j]) for j in used}

    # The main effects share out one cell for every eight rows, more to those that matter more.
    sizes = np.sqrt(linked.diagonal())
    finest = {j: int(np.clip(rows / 8 * sizes[j] / sizes[used].sum(), 2, 256)) for j in used}
    kept: dict[Key, Grid] = {(): ()} | {(j,): (rankings[j].cells(finest[j]),) for j in used}
    for size in range(2, min(order, len(used)) + 1):
        rough = _fit(kept, states, copies, target, ROUGH_TOLERANCE)
        left = target - sum(table.at(states) for table in rough)
        # A weak term shows only on a coarse grid, and a strong one deserves a fine grid.
        bins = int(np.clip((rows / 25) ** (1 / size) // 2, 2, 16))
        keys = _candidates(kept, size, used, linked)
        sides = [{j: rankings[j].cells(n) for j in used} for n in (max(bins * 2 // 3, 2), 2 * bins)]
        tried = [(key, tuple(side[j] for j in key)) for side in sides for key in keys]
        least = LEAST_SHARE * target.var(axis=0).sum()
        chosen = sorted(_worthwhile(tried, states, left, least))
        if not chosen:
            break
        kept |= dict(tried[k] for k in chosen)
    return _fit(kept, states, copies, target, TOLERANCE)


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
    tried: list[tuple[Key, Grid]], states: Ints, left: Floats, least: float
) -> Iterator[int]:
    """Take terms, the best first, as long as they explain what those before them did not."""
    left = left.T.copy()

    def measure(k: int) -> tuple[float, Ints, Floats]:
        cells = cell_of_rows(*tried[k], states).astype(np.intp)
        counts = np.bincount(cells)
        means = np.array([np.bincount(cells, line) for line in left]) / np.maximum(counts, 1)
        gain = (means**2 @ counts).sum() / len(cells)
        noise = unexplained * np.count_nonzero(counts) / len(cells)
        return (gain - noise if gain > LEAST_GAIN * noise else 0.0), cells, means

    unexplained = np.square(left).mean(axis=1).sum()
    gains = {k: measure(k)[0] for k in range(len(tried))}
    room = MOST_CELLS_PER_ROW * left.shape[1]
    for _ in range(MOST_KEPT):
        if room <= 0:
            return
        # Gains mostly shrink, so only the best is measured again.
        while gains and gains[k := max(gains, key=gains.__getitem__)] > least:
            gains[k], cells, means = measure(k)
            if gains[k] > least and gains[k] == max(gains.values()):
                break
        else:
            return
        del gains[k]
        left -= means[:, cells]
        room -= np.count_nonzero(means.any(axis=0))
        unexplained = np.square(left).mean(axis=1).sum()
        yield k


def _fit(
    grids: dict[Key, Grid], states: Ints, copies: Floats, target: Floats, tolerance: float
) -> list[Table]:
    """The tables that together fit best. The first of ``grids`` is the constant's."""
    cells = (cell_of_rows(key, grid, states) for key, grid in grids.items())
    mean = target.mean(axis=0)
    constant, *tables = fit_tables(grids, cells, copies, target - mean, tolerance)
    return [Table((), (), constant.values + mean), *tables]
