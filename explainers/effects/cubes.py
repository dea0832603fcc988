"""A2D2E (Chang and Chang, arXiv 2510.08465): slopes from a small designed experiment per row.

This is cell mode, a variant of the published method: a row's box is its own bin in every feature,
so that each value sent to the model was observed.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..models.adapter import Scale
from ..parallel import kernel
from ..predictors import Boxes, Predictor, bind
from ..predictors.base import BATCH_CELLS
from ..tables import chosen_features
from .accumulation import Steps
from .axes import Axis, numbers_of
from .curves import Effects
from .design import Design
from .local import accumulate, axes_of, local_steps


def a2d2e(
    model: Any,
    X: Any,
    *,
    features: Any = None,
    bins: int = 20,
    seed: int = 0,
    scale: Scale | None = None,
    positive: Any = None,
) -> Effects:
    """Measure each feature's effect as ALE does, but averaged over the corners of the row's cell.

    It equals ALE for an additive model. Categories, numbers with at most ten values, missing
    values and values shared by more rows than a bin holds stay in place, and take ALE's steps.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to explain it on.
    features
        The features to draw; all by default. The others move all the same.
    bins
        Quantile bins, each closed on the left. Ties can leave fewer.
    seed
        For each row's choice of corners, and for the bootstrap band.
    scale, positive
        See ``as_model``.
    """
    predictor = bind(model, X, scale=scale, positive=positive)
    wanted = chosen_features(features, predictor.features)
    axes = axes_of(predictor, predictor.features, bins, "left")
    moving = {
        name: _moving_rows(predictor, axis, bins)
        for name, axis in axes.items()
        if axis.kind == "numeric"
    }
    steps = local_steps(predictor, {name: axes[name] for name in wanted}, skipped=moving)
    if moving.keys() & steps.keys():
        _add_slopes(predictor, axes, moving, steps, seed)
    return accumulate("a2d2e", predictor, steps, seed)


def _moving_rows(predictor: Predictor, axis: Axis, bins: int) -> Bools:
    """Rows at a spike, such as at zero, are pinned: moving them would misstate the others."""
    numbers = numbers_of(predictor.column(axis.feature))
    assert numbers is not None
    # A value with more rows than a bin holds is always an edge.
    edges = numbers[axis.donors]
    points = axis.cells + (numbers == edges[-1])
    on_edge = (axis.cells >= 0) & (numbers == edges[points])
    spikes = np.bincount(points[on_edge], minlength=len(edges)) > max(len(numbers) / bins, 1)
    return np.asarray((axis.cells >= 0) & ~(on_edge & spikes[points]))


def _add_slopes(
    predictor: Predictor,
    axes: Mapping[str, Axis],
    moving: Mapping[str, Bools],
    steps: Mapping[str, Steps],
    seed: int,
) -> None:
    design = Design(list(moving), seed)
    positions = [predictor.positions[name] for name in moving]
    signs = np.where(design.patterns, 2.0, -2.0) / design.patterns.shape[1]
    total, outputs = predictor.predictions.shape
    block = max(1, BATCH_CELLS // max(len(axes), signs.shape[1] * outputs))
    for start in range(0, total, block):
        rows = np.arange(start, min(start + block, total), dtype=np.int32)
        lower, upper = predictor.unchanged(rows).copy(), predictor.unchanged(rows).copy()
        cells = {name: np.where(moving[name][rows], axes[name].cells[rows], -1) for name in moving}
        for position, (name, cell) in zip(positions, cells.items(), strict=True):
            np.copyto(lower[position], axes[name].donors[cell], where=cell >= 0)
            np.copyto(upper[position], axes[name].donors[cell + 1], where=cell >= 0)
        choice = np.zeros_like(lower)
        choice[positions] = design.choice(start, len(rows))
        answers = predictor.corners(Boxes(lower, upper, choice, design.patterns))
        answers = np.ascontiguousarray(answers.transpose(0, 2, 1))
        for name in filter(moving.__contains__, steps):
            rises = _rises(answers, signs, choice[predictor.positions[name]])
            steps[name].add(cells[name], rises, start)


@kernel
def _rises(answers: Floats, signs: Floats, choice: Ints) -> Floats:
    """Each box's mean prediction at a feature's upper end, less that at its lower end."""
    boxes, outputs, runs = answers.shape
    rises = np.empty((boxes, outputs))
    for box in range(boxes):
        for output in range(outputs):
            # Measuring from the first run makes the rise exactly zero where all runs agree.
            first, rise = answers[box, output, 0], 0.0
            for run in range(runs):
                rise += (answers[box, output, run] - first) * signs[choice[box], run]
            rises[box, output] = rise
    return rises
