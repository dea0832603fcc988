"""An explainable boosting machine from interpret, whose terms are tables already."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..errors import ModelError
from ..predictors.binding import CHECKED_ROWS
from ..predictors.black_box import BlackBox
from .grids import Cells, Grid, Key, Table, cells_of, join
from .source import Source


def is_ebm(model: Any) -> bool:
    from_interpret = any(base.__module__.startswith("interpret.") for base in type(model).__mro__)
    return from_interpret and hasattr(model, "term_scores_")


class EbmSource(Source):
    def __init__(self, predictor: BlackBox) -> None:
        ebm, self.owners = predictor.inputs.adapter.source, predictor.inputs.owners
        intercept = np.atleast_1d(ebm.intercept_)
        super().__init__(predictor, ebm.link_ != "identity", len(intercept))
        self.intercept = intercept @ self.selection + self.shift
        # A column is binned once for main effects, and more coarsely for each higher order.
        self.sides = [
            [(int(column), min(len(columns), len(ebm.bins_[column])) - 1) for column in columns]
            for columns in ebm.term_features_
        ]
        self.scores = [
            np.reshape(scores, (*scores.shape[: len(sides)], -1)) @ self.selection
            for sides, scores in zip(self.sides, ebm.term_scores_, strict=True)
        ]
        sizes = {
            side: size
            for sides, scores in zip(self.sides, self.scores, strict=True)
            for side, size in zip(sides, scores.shape, strict=False)
        }
        of_rows = _bins_of_rows(ebm, predictor.inputs.data, sizes)
        self.states = np.zeros(predictor.frame.shape[::-1], np.int32)
        for (column, _), bins in of_rows.items():
            # Missing is bin 0 for interpret, and the last state here.
            states = self.states[self.owners[column]]
            keys = states.astype(np.int64) * (bins.max() + 1) + (bins - 1) % (bins.max() + 1)
            states[:] = _dense_ranks(keys)
        self.state_counts = self.states.max(axis=1) + 1
        #: For each side, the bin of each state of its feature.
        self.bins = {
            side: bins[self.examples(self.owners[side[0]])] for side, bins in of_rows.items()
        }
        self._cells = {side: cells_of(bins) for side, bins in self.bins.items()}
        self._tables = list(self._laid_out(self.stored_grids(np.inf)))
        self._require_agreement(ebm, predictor.inputs.data)

    def _require_agreement(self, ebm: Any, data: Any) -> None:
        theirs = ebm.eval_terms(data[:CHECKED_ROWS]).sum(axis=1)
        theirs = theirs.reshape(len(theirs), -1) @ self.selection + self.intercept
        if not np.allclose(self.sums(self.predictor.unchanged(np.arange(len(theirs)))), theirs):
            raise ModelError(
                "This model's tables, as whydrift reads them, do not add up to its predictions, so "
                "it cannot be purified. Use ale and ale_2d, which need only the predictions."
            )

    def stored_grids(self, most_terms: float) -> Mapping[Key, Grid]:
        found: dict[Key, dict[int, Cells]] = {}
        for sides in self.sides:
            grid = found.setdefault(self._key(sides), {})
            for side in sides:
                feature, cells = int(self.owners[side[0]]), self._cells[side]
                grid[feature] = join(grid.get(feature, cells), cells)
        return {key: tuple(grid[feature] for feature in key) for key, grid in found.items()}

    def _key(self, sides: list[tuple[int, int]]) -> Key:
        """The features behind some columns, without those that are constant in this table."""
        varying = (side for side in sides if len(self._cells[side].first) > 1)
        return tuple(sorted({int(self.owners[column]) for column, _ in varying}))

    def stored_tables(self, grids: Mapping[Key, Grid]) -> Iterator[Table]:
        return iter(self._tables)

    def _laid_out(self, grids: Mapping[Key, Grid]) -> Iterator[Table]:
        totals: dict[Key, Floats] = {}
        for sides, scores in zip(self.sides, self.scores, strict=True):
            key = self._key(sides)
            mesh = dict(zip(key, np.ix_(*(cells.first for cells in grids[key])), strict=True))
            bins = tuple(self.bins[side][mesh.get(self.owners[side[0]], 0)] for side in sides)
            totals[key] = totals.get(key, 0) + scores[bins]
        return (Table(key, grids[key], values) for key, values in totals.items())

    def sums(self, donors: Ints) -> Floats:
        states = np.take_along_axis(self.states, donors, axis=1)
        total = np.tile(self.intercept, (donors.shape[1], 1))
        for table in self._tables:
            total += table.at(states)
        return total


def _dense_ranks(keys: Ints) -> Ints:
    if keys.max() > 64 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]


def _bins_of_rows(
    ebm: Any, data: Any, sizes: Mapping[tuple[int, int], int]
) -> dict[tuple[int, int], Ints]:
    """Each row's bin for each (column, level of binning), by the library's own rules.

    A copy of the model is given terms whose scores are the numbers of their bins.
    """
    bins: dict[tuple[int, int], Ints] = {}
    for level in sorted({level for _, level in sizes}):
        sides = [side for side in sizes if side[1] == level]
        probe = copy.copy(ebm)
        probe.intercept_ = 0.0
        probe.bins_ = [[levels[min(level, len(levels) - 1)]] for levels in ebm.bins_]
        probe.term_features_ = [(column,) for column, _ in sides]
        probe.term_scores_ = [np.arange(sizes[side], dtype=np.float64) for side in sides]
        bins.update(zip(sides, probe.eval_terms(data).T.astype(np.int64), strict=True))
    return bins
