"""The importance that a model reports of itself, in terms of the table's own features."""

from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..models.additive import Linear
from ..predictors import Predictor
from ..predictors.pipeline import transform_once
from ..trees.form import column_reader
from .groups import Units


def builtin_shares(predictor: Predictor, units: Units) -> Floats:
    """Each unit's share of the model's own importances, summed over its encoded columns."""
    inputs = transform_once(predictor.model.adapter, predictor.frame)
    adapter = inputs.adapter if inputs else predictor.model.adapter
    owners = inputs.owners if inputs else np.arange(len(predictor.features))
    if isinstance(adapter.structure, Linear):
        # A coefficient's size means something only beside its column's spread.
        read = column_reader(inputs.data if inputs else predictor.frame)
        spreads = np.array([read(column).std() for column in range(len(owners))])
        reported = np.abs(adapter.structure.coefficients).mean(axis=1) * spreads
    else:
        reported = _reported(adapter.source, len(owners))
    if len(reported) != len(owners):
        raise InputError(
            "This model reports no importance of its own for these features. Leave out builtin."
        )
    shares = np.bincount(owners, reported, len(predictor.features)) / (reported.sum() or 1)
    return np.array([sum(shares[predictor.positions[m]] for m in unit) for unit in units.values()])


def _reported(model: Any, width: int) -> Floats:
    if hasattr(model, "get_score"):  # An XGBoost booster, which leaves out unused columns.
        gains = model.get_score(importance_type="gain")
        names = model.feature_names or [f"f{column}" for column in range(width)]
        return np.array([np.sum(gains.get(name, 0.0)) for name in names])
    if hasattr(model, "feature_importance"):  # A LightGBM booster.
        return np.asarray(model.feature_importance(), np.float64)
    return np.asarray(getattr(model, "feature_importances_", ()), np.float64)
