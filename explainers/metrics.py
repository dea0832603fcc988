"""Scores for many sets of predictions at once, under scikit-learn's scorer names.

A scorer takes predictions of shape (sets, rows, outputs) and gives one score per set. As in
scikit-learn, larger is always better.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from .arrays import Floats
from .errors import InputError
from .labels import Labels
from .models.adapter import Scale
from .ranking import RankingScorer

Scorer: TypeAlias = Callable[[Floats], Floats]

#: A class with a smaller share of the rows makes the target imbalanced.
RARE_CLASS_SHARE = 0.1


def default_metric(labels: Labels) -> str:
    """RMSE for values. ROC AUC for classes, or PR AUC where the positive class is rare."""
    return metric_for_shares(labels.truth.mean(axis=0) if labels.classified else None)


def metric_for_shares(shares: Floats | None) -> str:
    """The default metric, from the positive class's share or each class's; None for values."""
    if shares is None:
        return "neg_root_mean_squared_error"
    imbalanced = shares.min() < RARE_CLASS_SHARE / max(1, len(shares) / 2)
    if len(shares) == 1:
        return "average_precision" if imbalanced else "roc_auc"
    # A plain mean over many classes would be ruled by the noise of the rarest.
    return "roc_auc_ovr_weighted" if imbalanced else "roc_auc_ovr"


def loss_of(metric: str, score: Any) -> Any:
    """A score as a loss that is zero for a perfect model."""
    return -score if metric.startswith("neg_") else 1 - score


def scorer_for(metric: str, labels: Labels, scale: Scale) -> Scorer:
    """The scorer of a metric on these labels, for predictions on this scale."""
    if not labels.classified and metric in CLASS_METRICS.keys() | RANKING_METRICS.keys():
        if not np.isin(labels.truth, (0, 1)).all():
            raise InputError(
                f"{metric} scores classes, but the model predicts values. "
                "Choose a metric such as neg_root_mean_squared_error."
            )
    elif scale == "margin" and metric not in RANKING_METRICS:
        if metric in ("neg_log_loss", "neg_brier_score", *VALUE_METRICS):
            raise InputError(f"{metric} needs probabilities, which this model lacks. Try roc_auc.")
        from .models.additive import sigmoid

        on_chances = scorer_for(metric, labels, "probability")
        return lambda margins: on_chances(sigmoid(margins))
    if metric in RANKING_METRICS:
        return RankingScorer(labels, *RANKING_METRICS[metric])
    if function := (VALUE_METRICS | CLASS_METRICS).get(metric):
        return partial(function, labels)
    from .sklearn_scorers import borrowed_scorer

    return borrowed_scorer(metric, labels)


def _row_mean(labels: Labels, values: Any) -> Floats:
    """The weighted mean over rows of (sets, rows, outputs), which leaves (sets, outputs)."""
    if labels.weights is None:
        total: Floats = np.einsum("sro->so", values, dtype=np.float64)
        return total / len(labels.rows)
    return np.asarray(np.einsum("sro,r->so", values, labels.weights) / labels.weights.sum())


def _squared_error(labels: Labels, predictions: Floats) -> Floats:
    errors = predictions - labels.truth
    return _row_mean(labels, np.square(errors, out=errors))


def _neg_mse(labels: Labels, predictions: Floats) -> Any:
    return -_squared_error(labels, predictions).mean(axis=1)


def _neg_rmse(labels: Labels, predictions: Floats) -> Any:
    return -np.sqrt(_squared_error(labels, predictions)).mean(axis=1)


def _neg_mae(labels: Labels, predictions: Floats) -> Any:
    return -_row_mean(labels, np.abs(predictions - labels.truth)).mean(axis=1)


def _r2(labels: Labels, predictions: Floats) -> Any:
    if not np.ptp(labels.truth, axis=0).all():
        raise InputError("r2 is undefined for a constant target. Choose another metric.")
    variance = _squared_error(labels, _row_mean(labels, labels.truth[None])[:, None])
    return (1 - _squared_error(labels, predictions) / variance).mean(axis=1)


def _neg_brier(labels: Labels, predictions: Floats) -> Any:
    return -_squared_error(labels, predictions).sum(axis=1)


def _neg_log_loss(labels: Labels, predictions: Floats) -> Any:
    if predictions.shape[2] == 1:
        chance = np.abs(predictions - (1 - labels.truth))
    else:
        chance = np.einsum("sro,ro->sr", predictions, labels.truth)[..., None]
    smallest = np.finfo(np.float64).eps
    return _row_mean(labels, np.log(np.clip(chance, smallest, 1 - smallest)))[:, 0]


def _accuracy(labels: Labels, predictions: Floats) -> Any:
    if predictions.shape[2] == 1:
        right = (predictions > labels.cutoff) == labels.truth
    else:
        right = (predictions.argmax(axis=2) == labels.truth.argmax(axis=1))[..., None]
    return _row_mean(labels, right)[:, 0]


VALUE_METRICS: dict[str, Callable[[Labels, Floats], Any]] = {
    "neg_mean_absolute_error": _neg_mae,
    "neg_mean_squared_error": _neg_mse,
    "neg_root_mean_squared_error": _neg_rmse,
    "r2": _r2,
}
CLASS_METRICS: dict[str, Callable[[Labels, Floats], Any]] = {
    "accuracy": _accuracy,
    "neg_brier_score": _neg_brier,
    "neg_log_loss": _neg_log_loss,
}
#: For each: whether it is the precision-recall curve, and whether classes count by their size.
RANKING_METRICS = {
    "average_precision": (True, False),
    "roc_auc": (False, False),
    "roc_auc_ovr": (False, False),
    "roc_auc_ovr_weighted": (False, True),
}
