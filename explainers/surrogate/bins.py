"""What it means for a value to be like a row's own: the same quartile, level or gap."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..effects.axes import is_time, levels_of, numbers_of

MISSING = -1


@dataclass(frozen=True, eq=False)
class Bins:
    """A column's rows by bin. Bins of numbers lie between ``edges``; levels have none."""

    column: pd.Series
    codes: Ints
    edges: Floats | None = None

    def condition(self, row: int) -> str:
        """A row's bin in words, to follow the feature's name: "<= 30", "= north"."""
        code = self.codes[row]
        if code == MISSING:
            return "is missing"
        if self.edges is None:
            return f"= {self.column.iloc[row]}"
        edges = self._edge_names
        if code in (0, len(edges)):
            return f"> {edges[-1]}" if code else f"<= {edges[0]}"
        return f"in ({edges[code - 1]}, {edges[code]}]"

    @cached_property
    def _edge_names(self) -> list[str]:
        edges = np.asarray(self.edges)
        if is_time(self.column):  # The latest time up to an edge parts the rows as the edge does.
            times = np.asarray(numbers_of(self.column))
            latest = (np.where(times <= edge, times, -np.inf).argmax() for edge in edges)
            return [str(self.column.iloc[row]) for row in latest]
        spelled = ([_spelled(edge, digits) for edge in edges] for digits in range(3, 18))
        return next(names for names in spelled if len(set(names)) == len(names))


def _spelled(number: float, digits: int) -> str:
    """With at least so many digits, and all those before the point."""
    return f"{number + 0.0:.{max(digits, min(len(f'{abs(number):.0f}') + 1, 15))}g}"


def bins_of(column: pd.Series) -> Bins:
    """Quartiles for numbers. Two values are always told apart, however rare one of them is."""
    numbers = numbers_of(column)
    if numbers is not None:
        finite = numbers[np.isfinite(numbers)]
        if len(finite) and ((finite > finite.min()) & (finite < finite.max())).any():
            edges = np.unique(np.percentile(finite, [25, 50, 75]))
            if edges[0] == finite.max():  # Most rows have the top value, and all would share a bin.
                edges = finite[finite < edges[0]].max(keepdims=True)
            codes = np.zeros(len(numbers), np.int8)
            for edge in edges:
                codes += numbers > edge
            codes[np.isnan(numbers)] = MISSING
            return Bins(column, codes, edges)
    return Bins(column, levels_of(column)[0].astype(np.int32))
