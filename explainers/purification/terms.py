"""A purified term, and its cells in the table's own values."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Ints
from ..effects.axes import is_time, numbers_of
from .grids import Cells, Table
from .source import Source


@dataclass(frozen=True, eq=False)
class Bins:
    """Runs of a feature's values on which a term is constant, or its levels. Missing is last."""

    feature: str
    numeric: bool
    has_missing: bool
    #: The least and the greatest value of each bin in the table; for a level, the level.
    lower: Array
    upper: Array
    #: Each bin's cell in the term's table, and each row's bin.
    cells: Ints
    of_row: Ints


def bins_of(column: pd.Series, states: Ints, cells: Cells) -> Bins:
    numbers, cell = numbers_of(column), cells.of_state[states]
    missing = column.isna().to_numpy()
    keys = numbers
    if keys is None:
        ordered = getattr(column.dtype, "ordered", False)
        codes = column.cat.codes if ordered else pd.factorize(column.astype(str), sort=True)[0]
        keys = np.asarray(codes, np.float64)
    rows = np.lexsort((cell, np.where(missing, np.nan, keys)))
    new = (np.diff(cell[rows]) != 0) | np.diff(missing[rows])
    if numbers is None:
        new |= (np.diff(keys[rows]) != 0) & ~missing[rows[1:]]
    starts = np.flatnonzero(np.r_[True, new])
    first, last = rows[starts], rows[np.r_[starts[1:], len(rows)] - 1]
    of_row = np.empty(len(rows), np.int64)
    of_row[rows] = np.cumsum(np.r_[0, new])
    lower, upper = column.iloc[first].to_numpy(), column.iloc[last].to_numpy()
    numeric = numbers is not None and column.dtype.kind != "b" and not is_time(column)
    return Bins(str(column.name), numeric, bool(missing.any()), lower, upper, cell[first], of_row)


@dataclass(frozen=True, eq=False)
class Term:
    """A main effect or an interaction. Under the chosen weights, each slice of it has mean zero."""

    features: tuple[str, ...]
    #: Over the table's rows, for each output.
    variance: Floats
    #: Whether it was too fine for the rows, so that only pools of slices have mean zero.
    pooled: bool
    table: Table = field(repr=False)
    #: The term as the model stores it; None where the trees were too deep to be laid out.
    stored: Table | None = field(repr=False)
    source: Source = field(repr=False)

    @property
    def name(self) -> str:
        return " x ".join(self.features)

    @cached_property
    def bins(self) -> tuple[Bins, ...]:
        frame, states = self.source.predictor.frame, self.source.states
        sides = zip(self.table.key, self.table.grid, strict=True)
        return tuple(bins_of(frame.iloc[:, j], states[j], cells) for j, cells in sides)

    @property
    def effect(self) -> Floats:
        """An axis for each feature's bins, and then the outputs."""
        return self._in_bins(self.table.values)

    @property
    def raw(self) -> Floats | None:
        """As ``effect``, but before purification."""
        if self.stored is None:
            return None
        return self._in_bins(self.stored.on(self.table.grid))

    @property
    def count(self) -> Ints:
        """The rows in each combination of bins."""
        shape = tuple(len(bins.cells) for bins in self.bins)
        cells = np.ravel_multi_index([bins.of_row for bins in self.bins], shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)

    def _in_bins(self, values: Floats) -> Floats:
        return values[np.ix_(*(bins.cells for bins in self.bins))]

    def on_rows(self) -> Floats:
        """The term's value (rows, outputs) for each row of the table."""
        return self.table.at(self.source.states)

    def to_frame(self) -> pd.DataFrame:
        """One row per output and combination of bins, with ``lower_1, upper_1, lower_2``..."""
        effect, raw = np.moveaxis(self.effect, -1, 0), self.raw
        output, *places = np.indices(effect.shape).reshape(effect.ndim, -1)
        columns: dict[str, Any] = {"output": np.array(self.source.predictor.outputs)[output]}
        for number, (bins, place) in enumerate(zip(self.bins, places, strict=True), 1):
            columns[f"lower_{number}"] = bins.lower[place]
            columns[f"upper_{number}"] = bins.upper[place]
        columns["effect"] = effect.ravel()
        columns["raw"] = np.nan if raw is None else np.moveaxis(raw, -1, 0).ravel()
        columns["count"] = self.count[tuple(places)]
        return pd.DataFrame(columns)
