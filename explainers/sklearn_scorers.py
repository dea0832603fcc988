"""The rarer metrics, computed by scikit-learn's own scorers from predictions already made."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names

from .arrays import Floats
from .errors import InputError
from .labels import Labels


class _Values(BaseEstimator):  # type: ignore[misc]
    def predict(self, predictions: Floats) -> Any:
        return predictions


class _Classes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, count: int, cutoff: float) -> None:
        self.count, self.cutoff = count, cutoff
        self.classes_ = np.arange(count)

    def predict_proba(self, chances: Floats) -> Floats:
        return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances

    def predict(self, chances: Floats) -> Any:
        return (
            (chances[:, 0] > self.cutoff) * 1 if chances.shape[1] == 1 else chances.argmax(axis=1)
        )


def borrowed_scorer(metric: str, labels: Labels) -> Callable[[Floats], Floats]:
    if metric not in get_scorer_names():
        raise InputError(
            f"There is no metric {metric!r}. Use one of scikit-learn's scorer names, such as "
            "roc_auc, average_precision, neg_log_loss, r2 or neg_root_mean_squared_error."
        )
    scorer = get_scorer(metric)
    echo, truth = _Values(), labels.truth
    if labels.classified:
        echo = _Classes(max(2, truth.shape[1]), labels.cutoff)
        truth = echo.predict_proba(truth).argmax(axis=1)
    options = {} if labels.weights is None else {"sample_weight": labels.weights}

    def score(predictions: Floats) -> Floats:
        try:
            return np.array([scorer(echo, each, truth, **options) for each in predictions])
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(
                f"The metric {metric} does not fit this model's task, target or weights. "
                "Choose another, or leave it out for the default."
            ) from error

    return score
