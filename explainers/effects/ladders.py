"""An axis as steps between points, so that 2D ALE treats numbers, levels and missing alike."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from .axes import Axis, numbers_of
from .curves import curve_on


class Move(NamedTuple):
    """The step that each row takes, or -1, from one line of donors to another."""

    steps: Ints
    low: int
    high: int


class Ladder:
    """Step ``k`` leads from point ``k`` to the next. A last step leads to missing, if any is.

    A row's *place* is its level, the upper edge of its bin, or the missing point.
    """

    def __init__(self, axis: Axis, column: pd.Series, bins: int) -> None:
        self.axis = axis
        blank = np.empty((2, 0))
        self.values = curve_on(axis, blank, blank, blank).values
        self.has_missing = bool(len(axis.missing_rows))
        self.size, known = len(self.values), len(axis.values)
        self.binned = axis.kind == "numeric" and known > 1
        self.missing_step = max(known - 1, 0)
        self.step_count = self.missing_step + self.has_missing

        self.places = np.where(axis.cells >= 0, axis.cells.astype(np.int64) + self.binned, -1)
        self.places[axis.missing_rows] = known
        self.holds_rows = np.arange(self.size) >= self.binned

        #: (points, steps): the steps that add up to each point.
        self.climb = np.tri(self.size, self.step_count, -1)
        #: (steps, places): whose rows take each step.
        self.takers = np.eye(self.step_count, self.size, 1)
        #: (places, points): how a bin's rows are shared between its edges.
        self.spread = np.eye(self.size)
        if self.binned:
            upper = _upper_shares(axis, column, bins)
            self.spread[:known, :known] = np.diag(np.r_[1, upper]) + np.diag(1 - upper, -1)
        else:
            self.takers += np.eye(self.step_count, self.size)
        if self.has_missing:
            # Every observed row takes this step, from its level or from both edges of its bin.
            starts = axis.counts + self.binned * np.r_[axis.counts[1:], 0][:known]
            self.climb[-1] = starts @ self.climb[:known] / max(starts.sum(), 1)
            self.climb[-1, -1] = 1
            self.takers[-1] = np.arange(self.size) < known

    @property
    def midpoints(self) -> Floats:
        """The middle of each step between observed points, on a scale whose range is one."""
        values = self.axis.values
        by_size = self.axis.kind == "numeric" and values.dtype.kind in "iuf"
        points = values.astype(np.float64) if by_size else np.arange(len(values), dtype=np.float64)
        if len(points) < 2:
            return points[:0]
        return np.asarray((points[1:] + points[:-1]) / 2 / (points[-1] - points[0]))

    def moves(self, rows: Ints) -> tuple[Ints, list[Move]]:
        """Donors (lines, rows) for some observed rows, and the moves between those lines."""
        axis = self.axis
        cells = axis.cells[rows].astype(np.int64)
        if self.binned:
            lines, moves = [axis.donors[cells], axis.donors[cells + 1]], [Move(cells, 0, 1)]
        elif len(axis.values) == 2 and not self.has_missing:
            lines = [np.where(cells == k, rows, axis.donors_at(0 * cells + k)) for k in (0, 1)]
            moves = [Move(0 * cells, 0, 1)]
        else:
            below, above = cells - 1, np.where(cells < self.missing_step, cells, -1)
            lines = [
                np.where(below >= 0, axis.donors_at(np.maximum(below, 0)), rows),
                np.where(above >= 0, axis.donors_at(above + 1), rows),
            ]
            lines.append(rows)
            moves = [Move(below, 0, 2), Move(above, 2, 1)]
        if self.has_missing:
            step = np.full(len(rows), self.missing_step)
            moves += [Move(step, low, len(lines)) for low in ((0, 1) if self.binned else (2,))]
            lines.append(np.full(len(rows), axis.missing_rows[0]))
        return np.array(lines, np.int32), moves


def _upper_shares(axis: Axis, column: pd.Series, bins: int) -> Floats:
    """Rows count half for each edge, as published. Those in a spike on an edge count for it alone.

    Otherwise a column of mostly zeros would be weighed as if half its rows were at the next edge.
    """
    placed = axis.cells >= 0
    numbers, cells = np.asarray(numbers_of(column)), axis.cells[placed]
    edges, numbers, size = numbers[axis.donors], numbers[placed], len(axis.values) - 1
    low, high = (np.bincount(cells, numbers == edges[cells + k], size) for k in (0, 1))
    usual = max(len(cells) / bins, 1)
    spikes = high * (high > usual) - low * (low > usual)
    return np.asarray((1 + spikes / np.maximum(np.bincount(cells, minlength=size), 1)) / 2)
