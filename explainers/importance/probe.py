"""Test the explanation itself, by training a feature of pure noise into the model."""

from typing import Any

import numpy as np
from sklearn.base import clone

from ..errors import InputError
from ..models import as_model
from ..predictors.pipeline import transform_once
from ..seeding import permutations
from ..tables import as_frame, column_names
from .permutation import permutation_importance
from .result import Importance

PROBE = "noise_probe"


def noise_probe(
    model: Any, X_train: Any, y_train: Any, X: Any, y: Any, *, seed: int = 0, **options: Any
) -> Importance:
    """Refit with one more feature, of pure noise, and measure every feature beside it.

    Parameters
    ----------
    model
        An estimator, of which a fresh copy is fitted, or a function ``(X, y)`` that fits a model.
    X_train, y_train
        The rows to fit on.
    X, y, seed, options
        As for ``permutation_importance``.
    """
    training, validation = (_with_noise(table, seed, k) for k, table in enumerate((X_train, X)))
    fit = clone(model).fit if hasattr(model, "fit") else model
    refitted = as_model(fit(training, y_train))
    rows = refitted.prepare(training)
    inputs = transform_once(refitted.adapter, rows)
    names = column_names(rows)
    if PROBE not in names or (inputs and names.index(PROBE) not in inputs.owners):
        raise InputError(
            f"The model drops the column {PROBE!r} unseen, so the probe could only score zero. "
            "Let the pipeline pass other numeric columns through."
        )
    return permutation_importance(refitted, validation, y, seed=seed, probe=PROBE, **options)


def _with_noise(table: Any, seed: int, part: int) -> Any:
    frame = as_frame(table)
    if PROBE in column_names(frame):
        raise InputError(f"The table has a column {PROBE!r}. Rename it, or declare it as probe.")
    order = permutations(1, len(frame), seed, PROBE, part)[0]
    return frame.assign(**{PROBE: (order + 0.5) / np.float64(len(frame))})
