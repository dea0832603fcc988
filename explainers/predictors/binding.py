"""Bind a model to a table."""

from typing import Any

import numpy as np

from ..models import as_model
from ..models.adapter import Scale
from .base import Predictor
from .black_box import BlackBox
from .inputs import Inputs


def bind(
    model: Any, X: Any, y: Any = None, *, scale: Scale | None = None, positive: Any = None
) -> Predictor:
    """The fastest predictor of a model on a table that agrees with the model's own predictions.

    ``y`` is needed only to name the classes of a model that does not know them. A predictor
    may stand in for the model, and is used as it is if ``X`` is its own frame.
    """
    if isinstance(model, Predictor):
        if X is model.frame and scale is None and positive is None:
            return model
        model = model.model
    model = as_model(model, scale, positive)
    frame = model.prepare(X)
    model = model.resolve(frame, y)
    return BlackBox(model, frame, Inputs(model.adapter, frame, np.arange(frame.shape[1])))
