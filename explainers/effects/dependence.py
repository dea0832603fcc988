"""Partial dependence and individual conditional expectation (Friedman 2001; Goldstein 2015)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..errors import InputError
from ..models.adapter import Scale
from ..parallel import kernel, parallel_map
from ..predictors import Change, Predictor, bind
from ..predictors.base import MEMORY_BUDGET
from ..tables import chosen_features, require_count
from .axes import MOST_BINS, Axis, axis_of
from .curves import Effects, curve_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NORMAL_QUANTILE = 1.959963984540054


@dataclass(frozen=True, eq=False)
class PartialDependence(Effects):
    """Mean predictions, centred only on request, with a 95% interval for the mean over rows."""

    #: How far the rows' curves differ in shape: the root mean square gap between a row's curve
    #: and the mean curve, each centred. One value per output; zero without interactions.
    disagreement: Mapping[str, Floats]
    #: Each row's own curve, (rows, points, outputs), if it was asked for.
    ice: Mapping[str, Floats] | None

    def to_frame(self) -> pd.DataFrame:
        frame = super().to_frame()
        frame["disagreement"] = np.concatenate(
            [np.repeat(self.disagreement[name], len(c.values)) for name, c in self.curves.items()]
        )
        return frame

    def plot(self, features: Any = None, *, outputs: Any = None) -> "Figure":
        from ..plots.effects import dependence_figure

        return dependence_figure(self, features, outputs=outputs)


def partial_dependence(
    model: Any,
    X: Any,
    *,
    features: Any = None,
    grid: int | Mapping[str, Any] = 20,
    ice: bool = False,
    centred: bool = False,
    scale: Scale | None = None,
    positive: Any = None,
) -> PartialDependence:
    """Set a feature to each grid value in every row, and average the predictions.

    With correlated features this asks the model about rows that cannot exist; ``ale`` does not.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to average over.
    features
        The features to draw; all by default.
    grid
        The number of points, which are observed quantiles from the least value to the greatest.
        Or each feature's own values, by name.
    ice
        Whether to keep every row's curve.
    centred
        Start every row's curve from zero at the first point, which shows how their shapes differ.
    scale, positive
        See ``as_model``.
    """
    predictor = bind(model, X, scale=scale, positive=positive)
    rows = np.arange(len(predictor.frame))
    if isinstance(grid, Mapping):
        predictor, axes = _given_axes(predictor, grid)
        axes = {name: axes[name] for name in chosen_features(features, list(axes))}
    else:
        points = require_count("grid", grid, 2, MOST_BINS)
        axes = {
            name: axis_of(predictor.column(name), points - 1, few_values=points)
            for name in chosen_features(features, predictor.features)
        }
    axes = {name: axis for name, axis in axes.items() if _size(axis)}
    outputs = len(predictor.outputs)
    moments = {name: _Moments(_size(axis), outputs, ice) for name, axis in axes.items()}
    block = max(1, MEMORY_BUDGET // (128 * outputs * max(map(_size, axes.values()), default=1)))
    for start in range(0, len(rows), block):
        part = rows[start : start + block]
        answers = predictor.vary((_everywhere(axis, len(part)) for axis in axes.values()), part)
        if centred:
            answers = (answer - answer[:1] for answer in answers)
        list(parallel_map(lambda p: p[0].add(p[1]), zip(moments.values(), answers, strict=True)))
    return PartialDependence(
        "pdp",
        {name: curve_on(axes[name], *each.curve()) for name, each in moments.items()},
        predictor.outputs,
        predictor.model.scale,
        predictor.path,
        {name: each.disagreement() for name, each in moments.items()},
        {name: np.concatenate(each.kept) for name, each in moments.items()} if ice else None,
    )


def _size(axis: Axis) -> int:
    return len(axis.values) + bool(len(axis.missing_rows))


def _everywhere(axis: Axis, rows: int) -> Change:
    points: Ints = np.append(axis.donors, axis.missing_rows[:1]).astype(np.int32)
    donors = np.broadcast_to(points[:, None], (len(points), rows))
    if len(axis.pool):
        donors = donors.copy()
        donors[len(axis.values) - 1] = np.resize(axis.pool, rows)
    return Change((axis.feature,), donors)


def _given_axes(predictor: Predictor, grid: Mapping[str, Any]) -> tuple[Predictor, dict[str, Axis]]:
    """Values that no row holds get donors of their own, after the table's rows."""
    frame, total = predictor.frame, len(predictor.frame)
    names = chosen_features(list(grid), predictor.features)
    given = {name: pd.Series(v, name=name) for name, v in zip(names, grid.values(), strict=True)}
    extra = frame.iloc[[0] * max(map(len, given.values()))].reset_index(drop=True)
    axes = {}
    for name, values in given.items():
        column = predictor.column(name)
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        if values.empty or (is_category and not values.dropna().isin(column.cat.categories).all()):
            raise InputError(f"The grid of {name!r} must hold values that the column can take.")
        if is_category or column.dtype.kind == "f":
            values = values.astype(column.dtype)
        extra.isetitem(predictor.positions[name], values.take(extra.index % len(values)).array)
        axis = axis_of(values, len(values), few_values=len(values), few_levels=len(values))
        axes[name] = replace(
            axis,
            kind="numeric" if axis.kind == "ordinal" and column.dtype.kind == "f" else axis.kind,
            donors=axis.donors + total,
            cells=axis.cells[:0],
            missing_rows=axis.missing_rows + total,
            pool=axis.pool + total,
        )
    return bind(predictor, pd.concat([frame, extra], ignore_index=True)), axes


class _Moments:
    """Running sums over the rows' curves, measured from the first row's to keep them small."""

    def __init__(self, points: int, outputs: int, keep: bool) -> None:
        self.keep = keep
        self.kept: list[Floats] = []
        self.rows = 0
        self.origin = np.zeros((points, outputs))
        self.sums = np.zeros((3, points, outputs))

    def add(self, answers: Floats) -> None:
        if not self.rows:
            self.origin = answers[:, 0].copy()
        self.rows += answers.shape[1]
        _add_moments(self.sums, np.ascontiguousarray(answers), self.origin)
        if self.keep:
            self.kept.append(answers.transpose(1, 0, 2))

    def curve(self) -> tuple[Floats, Floats, Floats]:
        shift, square = self.sums[:2] / self.rows
        error = np.sqrt(np.maximum(square - shift**2, 0) / max(self.rows - 1, 1))
        mean = self.origin + shift
        band = np.array([mean - NORMAL_QUANTILE * error, mean + NORMAL_QUANTILE * error])
        return mean, band, np.empty((0, *mean.shape))

    def disagreement(self) -> Floats:
        shift, _, centred_square = self.sums / self.rows
        variance = centred_square - np.square(shift - shift.mean(axis=0))
        return np.asarray(np.sqrt(np.maximum(variance.mean(axis=0), 0)))


@kernel
def _add_moments(sums: Floats, answers: Floats, origin: Floats) -> None:
    """Per point: the sum of the curves, of their squares, and of their squares once centred."""
    points, rows, outputs = answers.shape
    for output in range(outputs):
        levels = np.zeros(rows)
        for point in range(points):
            for row in range(rows):
                levels[row] += (answers[point, row, output] - origin[point, output]) * (1 / points)
        for point in range(points):
            total = square = centred = 0.0
            for row in range(rows):
                value = answers[point, row, output] - origin[point, output]
                total += value
                square += value * value
                centred += (value - levels[row]) ** 2
            sums[0, point, output] += total
            sums[1, point, output] += square
            sums[2, point, output] += centred
