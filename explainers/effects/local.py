"""Accumulated local effects (Apley and Zhu 2020)."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..arrays import Bools, Floats
from ..models.adapter import Scale
from ..parallel import parallel_map
from ..predictors import Change, Predictor, bind
from ..tables import chosen_features
from .accumulation import Steps, bootstrap_weights
from .axes import Axis, axis_of
from .curves import Effects
from .similarity import MOST_CONTEXT_FEATURES, ordered_by_similarity


def ale(
    model: Any,
    X: Any,
    *,
    features: Any = None,
    bins: int = 20,
    seed: int = 0,
    scale: Scale | None = None,
    positive: Any = None,
) -> Effects:
    """Measure each feature's effect by moving rows only as far as the edges of their own bin.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to explain it on.
    features
        The features to draw; all by default.
    bins
        Quantile bins, each closed on the right. Ties can leave fewer. Numbers with at most ten
        values, and categories, are measured level by level.
    seed
        For the bootstrap band alone; the curve is not random.
    scale, positive
        See ``as_model``.
    """
    predictor = bind(model, X, scale=scale, positive=positive)
    axes = axes_of(predictor, chosen_features(features, predictor.features), bins, "right")
    return accumulate("ale", predictor, local_steps(predictor, axes), seed)


def axes_of(
    predictor: Predictor, features: tuple[str, ...], bins: int, closed: Literal["left", "right"]
) -> dict[str, Axis]:
    """The features' axes, with unordered levels put in an order."""

    def measure(names: list[str]) -> dict[str, Axis]:
        columns = [predictor.column(name) for name in names]
        found = parallel_map(lambda column: axis_of(column, bins, closed), columns)
        return dict(zip(names, found, strict=True))

    axes = measure(list(features))
    if all(axis.kind != "categorical" for axis in axes.values()):
        return axes
    consulted = sorted(predictor.features)[:MOST_CONTEXT_FEATURES]
    known = axes | measure([name for name in consulted if name not in axes])
    context = {name: known[name] for name in consulted}
    return {name: ordered_by_similarity(axis, context) for name, axis in axes.items()}


def local_steps(
    predictor: Predictor, axes: Mapping[str, Axis], skipped: Mapping[str, Bools] | None = None
) -> dict[str, Steps]:
    """Move each row to the points on either side of it, and sum the differences.

    Rows marked in ``skipped`` add nothing to that feature's bins.
    """
    own = predictor.predictions
    steps = {name: Steps(axis, own.shape[1]) for name, axis in axes.items()}
    skipped = skipped or {}

    def moved(axis: Axis) -> Bools:
        placed = axis.cells >= 0
        return placed & ~skipped[axis.feature] if axis.feature in skipped else placed

    asked = [
        axis
        for axis in axes.values()
        if len(axis.values) and (len(axis.missing_rows) or moved(axis).any())
    ]
    answers = predictor.vary(_neighbours(axis, moved(axis)) for axis in asked)
    for axis, answer in zip(asked, answers, strict=True):
        _add_differences(steps[axis.feature], moved(axis), answer, own)
    return steps


def _neighbours(axis: Axis, moved: Bools) -> Change:
    """Questions: the point below, the point above and, if the feature has any, missing."""
    below = axis.cells - (axis.kind != "numeric")
    points = np.stack([below, axis.cells + 1])
    exists = moved & (points >= 0) & (points < len(axis.values))
    own = np.arange(len(moved), dtype=np.int32)
    donors = np.where(exists, axis.donors_at(points * exists), own)
    if len(axis.missing_rows):
        donors = np.vstack([donors, np.where(axis.cells >= 0, axis.missing_rows[0], own)])
    return Change((axis.feature,), donors)


def _add_differences(steps: Steps, moved: Bools, answer: Floats, own: Floats) -> None:
    axis = steps.axis
    cells = np.where(moved, axis.cells, -1)
    if axis.kind == "numeric":
        steps.add(cells, answer[1] - answer[0])
    else:
        steps.add(cells - 1, own - answer[0])
        steps.add(np.where(cells < steps.missing_step, cells, -1), answer[1] - own)
    if len(axis.missing_rows):
        steps.add(np.where(axis.cells >= 0, steps.missing_step, -1), answer[2] - own)


def accumulate(method: str, predictor: Predictor, steps: Mapping[str, Steps], seed: int) -> Effects:
    """Turn each feature's steps into its curve. All features share one bootstrap."""
    weights = bootstrap_weights(len(predictor.frame), seed)
    curves = {name: each.curve(weights) for name, each in steps.items()}
    return Effects(method, curves, predictor.outputs, predictor.model.scale, predictor.path)
