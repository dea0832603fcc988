"""DALE (Gkolemis, Dalamagas and Diou 2022): ALE from the model's derivative at each row."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..models.adapter import Scale
from ..predictors import Predictor, bind
from ..predictors.base import BATCH_CELLS
from ..tables import chosen_features, column_names, listing
from .axes import numbers_of
from .curves import Effects
from .local import accumulate, axes_of, local_steps


def dale(
    model: Any,
    X: Any,
    gradient: Callable[[pd.DataFrame], Any],
    *,
    features: Any = None,
    bins: int = 20,
    seed: int = 0,
    scale: Scale | None = None,
    positive: Any = None,
) -> Effects:
    """Measure each feature's effect from the slopes at the rows themselves, which never move.

    It suits smooth models, and misses every jump. Categories, numbers with at most ten values
    and missing values have no slope, and take ALE's steps.

    Parameters
    ----------
    model, X
        A fitted model, and the rows to explain it on.
    gradient
        Given some rows, gives the derivatives of the explained outputs, on the explained scale:
        (rows, features) or (rows, features, outputs) in the order of the columns it was given,
        or a DataFrame with the features' names. Entries that have no slope are ignored.
    features, bins, seed, scale, positive
        See ``ale``.
    """
    if not callable(gradient):
        raise InputError(
            "gradient must be a function from rows to their derivatives. Without one, use ale."
        )
    predictor = bind(model, X, scale=scale, positive=positive)
    axes = axes_of(predictor, chosen_features(features, predictor.features), bins, "right")
    sloped = {name: axis for name, axis in axes.items() if axis.kind == "numeric"}
    rows = len(predictor.frame)
    steps = local_steps(predictor, axes, dict.fromkeys(sloped, np.ones(rows, bool)))
    widths = {
        name: np.diff(np.asarray(numbers_of(predictor.column(name).iloc[axis.donors])))
        for name, axis in sloped.items()
    }
    batch = max(64, BATCH_CELLS // (len(predictor.features) * len(predictor.outputs)))
    for start in range(0, rows if sloped else 0, batch):
        part = predictor.frame.iloc[start : start + batch].copy()
        for name, slopes in _slopes(predictor, gradient(part), len(part), list(sloped)).items():
            cells = sloped[name].cells[start : start + batch]
            if not np.isfinite(slopes[cells >= 0]).all():
                raise InputError(
                    f"The gradient is NaN or infinite for {name!r}, in rows where that feature "
                    "has a value. Make it finite there, or use ale for this feature."
                )
            steps[name].add(cells, slopes * widths[name][cells, None], start)
    return accumulate("dale", predictor, steps, seed)


def _slopes(predictor: Predictor, given: Any, rows: int, names: list[str]) -> dict[str, Floats]:
    """Each wanted feature's derivatives: (rows, outputs)."""
    columns = predictor.features
    if isinstance(given, pd.DataFrame):
        if lacking := [name for name in names if name not in column_names(given)]:
            raise InputError(f"The gradient has no column {listing(lacking)}. Add it.")
        given, columns = given.set_axis(column_names(given), axis=1)[names], tuple(names)
    slopes = np.atleast_3d(np.asarray(given, np.float64))
    expected = (rows, len(columns), len(predictor.outputs))
    if slopes.shape != expected:
        raise InputError(
            f"The gradient has shape {np.shape(given)}. It must be {expected}: rows, features "
            "and outputs, where a single output needs no axis."
        )
    return {name: slopes[:, columns.index(name)] for name in names}
