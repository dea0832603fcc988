"""The box that A2D2E puts around each row, in each of its modes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..predictors import Predictor, bind
from .axes import Axis, bins_between, is_time, numbers_of

#: A window reaches this share of the rows to either side.
WINDOW = 0.05
PAPER_DELTA = 0.025


@dataclass(frozen=True, eq=False)
class Side:
    """One feature's side of every row's box. It is the row's own bin unless ``ends`` says else."""

    axis: Axis
    moving: Bools
    #: The donors of the lower and upper ends, (2, rows), and the distances between them.
    ends: Ints | None = None
    lengths: Floats | None = None

    def donors(self, rows: Ints) -> Ints:
        """(2, rows). A pinned row is its own donor."""
        if self.ends is not None:
            return np.where(self.moving[rows], self.ends[:, rows], rows)
        cells = self.axis.cells[rows]
        return np.where(self.moving[rows], self.axis.donors[np.stack([cells, cells + 1])], rows)

    def across_bins(self, rises: Floats, rows: Ints) -> Floats:
        """Carry each box's slope across its row's whole bin."""
        if self.lengths is None:
            return rises
        widths = np.diff(_numbers(pd.Series(self.axis.values)))[self.axis.cells[rows]]
        return np.asarray(rises * (widths / np.where(self.moving, self.lengths, 1)[rows])[:, None])


def cell_side(column: pd.Series, axis: Axis, bins: int) -> Side:
    """Rows at a spike, such as at zero, are pinned: moving them would misstate the others."""
    numbers = _numbers(column)
    # A value with more rows than a bin holds is always an edge.
    edges = numbers[axis.donors]
    points = axis.cells + (numbers == edges[-1])
    on_edge = (axis.cells >= 0) & (numbers == edges[points])
    spikes = np.bincount(points[on_edge], minlength=len(edges)) > max(len(numbers) / bins, 1)
    return Side(axis, (axis.cells >= 0) & ~(on_edge & spikes[points]))


def window_side(column: pd.Series, axis: Axis, bins: int) -> Side:
    """The observed values a twentieth of the rows away, or at least the next distinct ones."""
    numbers = _numbers(column)
    placed = np.flatnonzero(axis.cells >= 0)
    by_value = placed[np.argsort(numbers[placed], kind="stable")]
    first, after = (numbers[by_value].searchsorted(numbers, side) for side in ("left", "right"))
    middle, reach = (first + after - 1) / 2, WINDOW * len(placed)
    ranks = [
        np.minimum(np.floor(middle - reach), first - 1),
        np.maximum(np.ceil(middle + reach), after),
    ]
    ends = by_value[np.clip(ranks, 0, len(placed) - 1).astype(np.int32)]
    lengths = numbers[ends[1]] - numbers[ends[0]]
    return replace(cell_side(column, axis, bins), ends=ends, lengths=lengths)


def paper_sides(
    predictor: Predictor, axes: Mapping[str, Axis], bins: int, delta: float | None
) -> tuple[Predictor, dict[str, Side]]:
    """Cubes centred on the rows. Their ends are new values, held by rows after the table's own."""
    total = len(predictor.frame)
    length = PAPER_DELTA if delta is None else delta
    frame = pd.concat([predictor.frame] * 3, ignore_index=True)
    ends = np.arange(total, 3 * total).reshape(2, total)
    sides = {}
    for name, axis in axes.items():
        column = predictor.column(name)
        numbers, moving = _numbers(column), axis.cells >= 0
        observed = numbers[moving]
        if is_time(column) or (delta is None and (np.abs(observed - 0.5) > 0.5).any()):
            raise InputError(
                f"Paper mode takes one step size for all features, and {name!r} is not scaled to "
                "[0, 1]. Scale the inputs, pass delta, or use the default mode."
            )
        shifted = np.concatenate([numbers, numbers - length / 2, numbers + length / 2])
        frame.isetitem(predictor.positions[name], shifted)
        edges = np.unique(np.quantile(observed, np.linspace(0, 1, bins + 1)))
        cells = axis.cells.copy()
        cells[moving], mass = bins_between(
            edges, observed, edges.searchsorted(observed, "right") - 1
        )
        interpolated = replace(axis, values=edges, cells=cells, mass=mass)
        sides[name] = Side(interpolated, moving, ends, np.full(total, length))
    return bind(predictor, frame), sides


def _numbers(column: pd.Series) -> Floats:
    return np.asarray(numbers_of(column))
