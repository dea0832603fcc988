"""The points at which a feature is measured. They come from the table, never from the model."""

from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Array, Floats, Ints
from ..tables import is_text, require_count

Kind: TypeAlias = Literal["numeric", "ordinal", "categorical"]

MOST_BINS = 10_000
#: Numbers with no more distinct values than this are measured at each of them.
FEW_VALUES = 10
#: Beyond the first few, levels with fewer rows than this, and all but the commonest, are pooled.
RARE_LEVEL_ROWS = 5
MOST_LEVELS = 50
POOLED = "(other)"


@dataclass(frozen=True, eq=False)
class Axis:
    """A feature's points, in order, and where each row lies among them.

    The points of a numeric axis are bin edges, and ``cells`` holds each row's bin. Otherwise
    they are levels, and ``cells`` holds each row's level. It is -1 for a missing or infinite value.
    """

    feature: str
    kind: Kind
    values: Array
    #: For each point, a row that has its value; for the pooled level, any one of ``pool``.
    donors: Ints
    cells: Ints
    #: The rows that each point stands for. Between edges, a row is shared by linear interpolation.
    mass: Floats
    missing_rows: Ints
    pool: Ints

    @property
    def counts(self) -> Ints:
        """The rows at each level, or in the bin that ends at each edge."""
        points = self.cells[self.cells >= 0] + (self.kind == "numeric" and len(self.values) > 1)
        return np.bincount(points, minlength=len(self.values))

    def donors_at(self, points: Ints) -> Ints:
        """A donor for each row's point. The pooled level lends each of its rows in turn."""
        donors = self.donors[points]
        if len(self.pool):
            pooled = np.nonzero(donors == self.pool[0])
            donors[pooled] = self.pool[pooled[-1] % len(self.pool)]
        return donors

    def reordered(self, order: Ints) -> "Axis":
        """The same levels in another order."""
        cells = np.append(np.argsort(order), -1).astype(self.cells.dtype)[self.cells]
        values, donors, mass = self.values[order], self.donors[order], self.mass[order]
        return replace(self, values=values, donors=donors, mass=mass, cells=cells)


def numbers_of(column: pd.Series) -> Floats | None:
    """A column as numbers with NaN for missing, or None if its values have no size."""
    if is_time(column):
        return np.where(column.isna(), np.nan, _plain_times(column).array.asi8)
    if is_text(column):
        kind = pd.api.types.infer_dtype(column)
        if kind not in ("integer", "floating", "mixed-integer-float", "decimal"):
            return None
    elif column.dtype.kind not in "biuf":
        return None
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan))


def is_time(column: pd.Series) -> bool:
    """Whether a column holds dates, periods or durations."""
    return column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)


def _plain_times(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.ArrowDtype):
        return column.array.__arrow_array__().to_pandas(date_as_object=False)
    return column


def levels_of(column: pd.Series, sort: bool = False) -> tuple[Ints, pd.Index]:
    """Each row's level, or -1 for missing, and the levels. Lists and the like go by their text."""
    try:
        codes, levels = pd.factorize(column, sort=sort)
    except (TypeError, NotImplementedError):
        codes, levels = pd.factorize(column.map(str, na_action="ignore"), sort=sort)
    return codes, levels


def axis_of(
    column: pd.Series,
    bins: int,
    closed: Literal["left", "right"] = "right",
    few_values: int = FEW_VALUES,
    few_levels: int = FEW_VALUES,
) -> Axis:
    """Quantile edges for numbers, and levels for all else. Every point is an observed value.

    Up to ``few_values`` numbers are not binned, and the ``few_levels`` commonest are never pooled.
    """
    bins = require_count("bins", bins, 1, MOST_BINS)
    numbers = numbers_of(column)
    if numbers is None:
        return _level_axis(column, few_levels)
    finite = np.isfinite(numbers)
    rows = np.flatnonzero(finite)
    observed = numbers[rows]
    ordered = np.sort(observed)
    edges = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    kind: Kind = "ordinal"
    if len(edges) > few_values:
        kind = "numeric"
        # The inverse of the empirical distribution, in whole numbers so that nothing is rounded.
        ranks = -(-np.arange(bins + 1) * len(ordered) // bins) - 1
        edges = np.unique(ordered[np.maximum(ranks, 0)])
    points: Ints = np.searchsorted(edges, observed)
    on_point = edges[points] == observed
    donors = np.empty(len(edges), np.int32)
    donors[points[on_point][::-1]] = rows[on_point][::-1]
    if kind == "numeric":
        points, mass = bins_between(edges, observed, points - 1 + (on_point & (closed == "left")))
    else:
        mass = np.bincount(points, minlength=len(edges)).astype(np.float64)
    cells = np.full(len(numbers), -1, np.int16)
    cells[rows] = points
    missing = np.flatnonzero(np.isnan(numbers))
    values = _values(column, donors)
    return Axis(str(column.name), kind, values, donors, cells, mass, missing, donors[:0])


def bins_between(edges: Floats, observed: Floats, lower_edges: Ints) -> tuple[Ints, Floats]:
    """Each value's bin, with the outer edges included, and the rows that each edge stands for."""
    bins = np.clip(lower_edges, 0, len(edges) - 2)
    along = (observed - edges[bins]) / np.diff(edges)[bins]
    mass = np.bincount(bins, 1 - along, len(edges)) + np.bincount(bins + 1, along, len(edges))
    return bins, np.asarray(mass, np.float64)


def _level_axis(column: pd.Series, few_levels: int) -> Axis:
    ordered = bool(getattr(column.dtype, "ordered", False))
    codes, levels = levels_of(column, ordered)
    missing = np.flatnonzero(codes < 0)
    counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    names = np.asarray(levels, object)
    # Sorting by name makes the result the same for text and for categories in any order.
    order = np.arange(len(levels)) if ordered else np.argsort([str(name) for name in names])
    commonest = order[np.argsort(-counts[order], kind="stable")]
    common = max(few_levels, min(MOST_LEVELS, int((counts >= RARE_LEVEL_ROWS).sum())))
    if not ordered and len(levels) > common + 1:
        order = order[np.isin(order, commonest[:common])]
    points = np.full(len(levels) + 1, len(order), np.int32)
    points[order], points[-1] = np.arange(len(order)), -1
    cells = points[codes]
    found, first, sizes = np.unique(cells, return_index=True, return_counts=True)
    donors, mass = first[found >= 0].astype(np.int32), sizes[found >= 0].astype(np.float64)
    pool = np.flatnonzero(cells == len(order))
    values = np.full(len(donors), POOLED, object)
    values[: len(order)] = names[order]
    kind: Kind = "ordinal" if ordered else "categorical"
    return Axis(str(column.name), kind, values, donors, cells, mass, missing, pool)


def _values(column: pd.Series, donors: Ints) -> Any:
    column = _plain_times(column) if is_time(column) else column
    taken = column.array.take(donors)
    return np.array(taken.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
