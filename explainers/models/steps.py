"""The steps of scikit-learn's Pipelines, and which input column each output column comes from."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from ..arrays import Ints

ONE_TO_ONE = (
    "Binarizer", "MaxAbsScaler", "MinMaxScaler", "OrdinalEncoder", "PowerTransformer",
    "QuantileTransformer", "RobustScaler", "StandardScaler",
)  # fmt: skip
SELECTORS = (
    "GenericUnivariateSelect", "RFE", "RFECV", "SelectFdr", "SelectFpr", "SelectFromModel",
    "SelectFwe", "SelectKBest", "SelectPercentile", "SequentialFeatureSelector",
    "VarianceThreshold",
)  # fmt: skip
#: A probability this near to a threshold is on it.
ROUNDING = 1e-9


def sklearn_name(step: Any) -> str:
    """Empty for any other library's class, and for a subclass, which may act in its own way."""
    return type(step).__name__ if type(step).__module__.startswith("sklearn.") else ""


def unwrapped(step: Any) -> Any:
    """The estimator inside wrappers that hand on its values and probabilities as they are."""
    inner = _wrapped(step)
    return step if inner is None else unwrapped(inner)


def _wrapped(step: Any) -> Any:
    inside = {
        "FixedThresholdClassifier": "estimator_",
        "FrozenEstimator": "estimator",
        "TunedThresholdClassifierCV": "estimator_",
    }
    name = sklearn_name(step)
    attribute = inside.get(name, "best_estimator_" if name.endswith("SearchCV") else "")
    if name == "FixedThresholdClassifier" and not hasattr(step, attribute):
        attribute = "estimator"  # It needs no fit of its own.
    return getattr(step, attribute, None)


def chosen_cutoff(model: Any) -> float | None:
    """A threshold classifier's threshold, as the second class's probability that must be passed."""
    name = sklearn_name(model)
    if name == "TunedThresholdClassifierCV":
        threshold, label = model.best_threshold_, model._curve_scorer._get_pos_label()
    elif name == "FixedThresholdClassifier" and model.threshold != "auto":
        threshold, label = model.threshold, model.pos_label
    else:
        inner = model.steps[-1][1] if name == "Pipeline" else _wrapped(model)
        return None if inner is None else chosen_cutoff(inner)
    if model.response_method == "decision_function" or not hasattr(model, "predict_proba"):
        threshold = expit(threshold)
    reached = float(threshold) - ROUNDING
    return 1 - reached if label == model.classes_[0] else reached


def flattened(step: Any) -> list[Any]:
    """The steps that act on a prediction, through nested Pipelines."""
    step = unwrapped(step)
    if sklearn_name(step) == "Pipeline":
        return [leaf for _, inner in step.steps for leaf in flattened(inner)]
    return [] if step is None or isinstance(step, str) else [step]


def selected(step: Any, columns: Any) -> Ints:
    """The positions of the input columns that a ColumnTransformer gives to one of its parts."""
    positions = np.arange(step.n_features_in_)
    ends = (columns.start, columns.stop) if isinstance(columns, slice) else np.ravel(columns)
    if any(isinstance(end, str) for end in ends):
        names = pd.Index(step.feature_names_in_)
        if isinstance(columns, slice):
            return np.asarray(positions[names.slice_indexer(*ends)])
        return np.asarray(names.get_indexer(ends))
    return positions[columns if isinstance(columns, slice) else ends if len(ends) else []]


def traced(steps: Iterable[Any], owners: Ints) -> Ints | None:
    """The owners of the steps' output columns, given those of their input columns.

    None unless every output column depends on one input column. Trying a transformer on data
    could miss a rare interaction, so only the classes named here are trusted.
    """
    for step in steps:
        tracer = _TRACERS.get(sklearn_name(step))
        if tracer is None or (found := tracer(step, owners)) is None:
            return None
        owners = found
    return owners


def _side_by_side(parts: Iterable[tuple[Any, Ints]]) -> Ints | None:
    found: list[Ints] = [np.zeros(0, np.intp)]
    for part, owners in parts:
        if len(owners) and not (isinstance(part, str) and part == "drop"):
            if (columns := traced(flattened(part), owners)) is None:
                return None
            found.append(columns)
    return np.concatenate(found)


def _function(step: Any, owners: Ints) -> Ints | None:
    is_ufunc = isinstance(step.func, np.ufunc) and not step.func.signature
    return owners if step.func is None or is_ufunc else None


def _imputer(step: Any, owners: Ints) -> Ints:
    kept = owners if step.keep_empty_features else owners[~pd.isna(step.statistics_)]
    return np.append(kept, owners[step.indicator_.features_]) if step.add_indicator else kept


_TRACERS: dict[str, Callable[[Any, Ints], Ints | None]] = {
    **dict.fromkeys(ONE_TO_ONE, lambda _, owners: owners),
    **dict.fromkeys(SELECTORS, lambda step, owners: owners[step.get_support()]),
    "ColumnTransformer": lambda step, owners: _side_by_side(
        (part, owners[selected(step, columns)]) for _, part, columns in step.transformers_
    ),
    "FeatureUnion": lambda step, owners: _side_by_side(
        (part, owners) for _, part in step.transformer_list
    ),
    "FunctionTransformer": _function,
    "KBinsDiscretizer": lambda step, owners: np.repeat(
        owners, 1 if step.encode == "ordinal" else step.n_bins_
    ),
    "MissingIndicator": lambda step, owners: owners[step.features_],
    "OneHotEncoder": lambda step, owners: np.repeat(owners, step._n_features_outs),
    "SimpleImputer": _imputer,
    "SplineTransformer": lambda step, owners: np.repeat(
        owners, step.n_features_out_ // len(owners)
    ),
    "TargetEncoder": lambda step, owners: np.repeat(owners, len(step.encodings_) // len(owners)),
}
