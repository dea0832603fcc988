"""Choose the fastest way to predict, and trust it only once it agrees with the model itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..arrays import Ints
from ..models import as_model
from ..models.adapter import Scale
from ..models.additive import Linear
from ..seeding import integers
from ..trees.form import TreeEnsemble
from .base import Predictor
from .black_box import BlackBox
from .committee import committee_predictor
from .inputs import Inputs
from .linear import LinearPredictor
from .pipeline import transform_once
from .trees import TreePredictor

#: A fast path must predict this many of the table's rows as the model does, and as many mixed ones.
CHECKED_ROWS = 128


def bind(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    scale: Scale | None = None,
    positive: Any = None,
    fast: bool = True,
) -> Predictor:
    """The fastest predictor of a model on a table that agrees with the model's own predictions.

    ``y`` is needed only to name the classes of a model that does not know them. With
    ``fast=False`` every answer comes from the model's own predict method. A predictor may stand
    in for the model, and is used as it is if ``X`` is its own frame.
    """
    if isinstance(model, Predictor):
        if X is model.frame and scale is None and positive is None and fast:
            return model
        model = model.model
    model = as_model(model, scale, positive)
    frame = model.prepare(X)
    model = model.resolve(frame, y)
    plain = BlackBox(model, frame, Inputs(model.adapter, frame, np.arange(frame.shape[1])))
    if not fast:
        return plain
    try:
        for candidate in _shortcuts(plain):
            if _agrees(candidate, plain):
                return candidate
            plain.path = "black box, since the fast path disagreed with the model"
    except Exception as error:
        # Readers rely on the libraries' insides. If the model itself is at fault, it will say so.
        plain.path = f"black box, since the fast path raised {type(error).__name__}"
    return plain


def _shortcuts(plain: BlackBox) -> Iterator[Predictor]:
    model, frame = plain.model, plain.frame
    if combined := committee_predictor(model, frame, bind):
        yield combined
    inputs = transform_once(model.adapter, frame) or plain.inputs
    additive = None if model.scale == "label" else inputs.adapter.structure
    if isinstance(additive, TreeEnsemble):
        yield TreePredictor(model, frame, inputs, additive)
    if isinstance(additive, Linear):
        yield LinearPredictor(model, frame, inputs, additive)
    if inputs.transformed:
        yield BlackBox(model, frame, inputs)


def _agrees(candidate: Predictor, plain: Predictor) -> bool:
    donors = _checked_donors(candidate)
    ours, theirs = candidate.mix(donors), plain.mix(donors)
    if ours.shape != theirs.shape:
        return False
    return bool(np.abs(ours - theirs).max() <= candidate.tolerance * np.abs(theirs).max())


def _checked_donors(candidate: Predictor) -> Ints:
    """Rows of the table, and rows mixed from values that the candidate tells apart.

    Each feature's last such value is given to one row in eight, since that is the missing one.
    """
    own = integers(len(candidate.frame), CHECKED_ROWS, 0, "checked rows")
    mixed = np.empty((len(candidate.features), CHECKED_ROWS), np.int32)
    for position, name in enumerate(candidate.features):
        rows = candidate.distinct_rows(position)
        drawn = integers(len(rows) * 8 // 7 + 1, CHECKED_ROWS, 0, "checked values", name)
        mixed[position] = rows[np.minimum(drawn, len(rows) - 1)]
    return np.hstack([candidate.unchanged(own), mixed])
