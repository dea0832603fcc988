"""Models whose prediction is a function of other models' predictions for the same row."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats
from .adapter import Adapter, Scale
from .estimators import PipelineAdapter
from .families import adapter_for
from .model import Model
from .steps import sklearn_name


@dataclass(frozen=True, eq=False)
class Committee:
    members: list[Model]
    #: From each member's outputs (rows, outputs) to what the library predicts by default.
    combine: Callable[[list[Floats]], Any]


def committee_of(adapter: Adapter) -> Committee | None:
    """A calibrated, voting or target-transforming model, alone or at the end of a Pipeline."""
    whole: Any = getattr(adapter, "native", adapter)
    is_pipeline = isinstance(whole, PipelineAdapter)
    last = (whole.last if is_pipeline else whole).source

    def member(estimator: Any, scale: Scale | None = None) -> Model:
        inner = adapter_for(estimator)
        if is_pipeline and whole.transformers:
            inner = PipelineAdapter(whole.source, whole.transformers, inner)
        return Model(inner, scale)

    name = sklearn_name(last)
    if name == "TransformedTargetRegressor":
        restore = last.transformer_.inverse_transform
        return Committee([member(last.regressor_)], lambda answers: restore(answers[0]))
    if name.startswith("Voting") and getattr(last, "voting", "soft") == "soft":
        weights = last._weights_not_none
        members = [member(estimator) for estimator in last.estimators_]
        return Committee(members, lambda answers: np.average(answers, 0, weights))
    if name == "CalibratedClassifierCV":
        folds = last.calibrated_classifiers_
        members = [member(fold.estimator, _calibrated_scale(fold.estimator)) for fold in folds]
        curves = [_calibration(fold) for fold in folds]
        return Committee(
            members,
            lambda answers: sum(f(a) for f, a in zip(curves, answers, strict=True)) / len(curves),
        )
    return None


def _calibrated_scale(estimator: Any) -> Scale:
    return "margin" if hasattr(estimator, "decision_function") else "probability"


def _calibration(fold: Any) -> Callable[[Floats], Floats]:
    """scikit-learn's own calibration, around a stand-in whose input is the member's answer."""
    from sklearn.base import BaseEstimator, ClassifierMixin

    def margins(_: Any, answer: Floats) -> Floats:
        return answer[:, 0] if answer.shape[1] == 1 else answer

    def chances(_: Any, answer: Floats) -> Floats:
        return np.hstack([1 - answer, answer]) if answer.shape[1] == 1 else answer

    margins.__name__, chances.__name__ = "decision_function", "predict_proba"
    method = margins if _calibrated_scale(fold.estimator) == "margin" else chances
    body = {method.__name__: method, "classes_": fold.estimator.classes_}
    fold = copy.copy(fold)
    fold.estimator = type("StandIn", (ClassifierMixin, BaseEstimator), body)()
    calibrate: Callable[[Floats], Floats] = fold.predict_proba
    return calibrate
