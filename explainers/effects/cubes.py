"""A2D2E (Chang and Chang, arXiv 2510.08465): slopes from a small designed experiment per row."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError
from ..models.adapter import Scale
from ..predictors import Boxes, Predictor, bind
from ..predictors.base import BATCH_CELLS
from ..predictors.trees import TreePredictor
from ..tables import chosen_features
from .accumulation import Steps
from .boxes import Side, cell_side, paper_sides, window_side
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
    mode: Literal["cell", "window", "paper"] = "cell",
    delta: float | None = None,
    exact: bool = False,
    scale: Scale | None = None,
    positive: Any = None,
) -> Effects:
    """Measure each feature's effect as ALE does, but from the corners of a box around each row.

    Categories, numbers with at most ten values and missing values stay in place, and take ALE's
    steps. Outside paper mode, so do values that are shared by more rows than a bin holds.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to explain it on.
    features
        The features to draw; all by default. The others move all the same.
    bins
        Quantile bins, each closed on the left. Ties can leave fewer. The paper takes 40.
    seed
        For each row's choice of corners, and for the bootstrap band.
    mode
        A ``"cell"`` is the row's own bin in every feature, which equals ALE for an additive model.
        A ``"window"`` reaches 5% of the rows to either side: smoother, but wrong about the height
        of jumps. Both send the model observed values only, and are variants of the published
        method. That is ``"paper"``: a cube centred on the row, for inputs scaled to [0, 1].
    delta
        The cube's edge in paper mode, by default 0.025.
    exact
        Average over all corners instead of a design. It needs trees whose leaves add up to what
        is explained, so ``scale="margin"`` for a boosted classifier.
    scale, positive
        See ``as_model``.
    """
    if mode not in ("cell", "window", "paper"):
        raise InputError(f"There is no mode {mode!r}. Choose 'cell', 'window' or 'paper'.")
    if delta is not None and not (mode == "paper" and 0 < delta < np.inf):
        raise InputError("delta must be a number above zero, and applies to mode='paper' alone.")
    boxed = predictor = bind(model, X, scale=scale, positive=positive)
    wanted = chosen_features(features, predictor.features)
    axes = axes_of(predictor, predictor.features, bins, "left")
    numeric = {name: axis for name, axis in axes.items() if axis.kind == "numeric"}
    if mode == "paper":
        boxed, sides = paper_sides(predictor, numeric, bins, delta)
        axes |= {name: side.axis for name, side in sides.items()}
    else:
        side_of = cell_side if mode == "cell" else window_side
        sides = {name: side_of(predictor.column(name), numeric[name], bins) for name in numeric}
    if exact and not (isinstance(boxed, TreePredictor) and boxed.adds_up):
        raise InputError(
            "The exact form needs a tree ensemble whose leaves add up to what is explained. "
            "For a boosted model pass scale='margin'; for any other, leave out exact."
        )
    moving = {name: side.moving for name, side in sides.items()}
    steps = local_steps(predictor, {name: axes[name] for name in wanted}, skipped=moving)
    if sides.keys() & steps.keys():
        _add_slopes(boxed, sides, steps, None if exact else Design(list(sides), seed))
    return accumulate("a2d2e", predictor, steps, seed)


def _add_slopes(
    predictor: Predictor,
    sides: Mapping[str, Side],
    steps: Mapping[str, Steps],
    design: Design | None,
) -> None:
    total, outputs = len(next(iter(sides.values())).moving), len(predictor.outputs)
    runs = design.patterns.shape[1] if design else 0
    block = max(1, BATCH_CELLS // (max(len(predictor.features), runs) * outputs))
    for start in range(0, total, block):
        rows = np.arange(start, min(start + block, total), dtype=np.int32)
        ends = np.stack([predictor.unchanged(rows)] * 2)
        for name, side in sides.items():
            ends[:, predictor.positions[name]] = side.donors(rows)
        if design:
            rises = _designed_rises(predictor, ends, design, start)
        else:
            assert isinstance(predictor, TreePredictor)
            rises = predictor.cube_rises(ends)
        for name in sides.keys() & steps.keys():
            side, rise = sides[name], rises[:, predictor.positions[name]]
            cells = np.where(side.moving[rows], side.axis.cells[rows], -1)
            steps[name].add(cells, side.across_bins(rise, rows), start)


def _designed_rises(predictor: Predictor, ends: Ints, design: Design, first_row: int) -> Floats:
    choice = np.zeros_like(ends[0])
    moving = [predictor.positions[name] for name in design.features]
    choice[moving] = design.choice(first_row, ends.shape[2])
    answers = predictor.corners(Boxes(ends[0], ends[1], choice, design.patterns))
    return design.rises(answers, choice)
