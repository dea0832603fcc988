"""Permutation importance beside scikit-learn's, with ten repeats."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import inspection
from sklearn.base import BaseEstimator, ClassifierMixin

from benchmarks.speed.harness import Case
from benchmarks.speed.tables import Job, Tables
from whydrift.explainers import permutation_importance

REPEATS = 10
TARGETS = {"xgboost": 20, "lightgbm": 15, "hist": 15, "forest": 5, "linear": 5}
#: (table, family, rows, trees, depth)
SETTINGS = [
    ("credit", "xgboost", 10_000, 300, 6),
    ("california", "xgboost", 10_000, 300, 6),
    ("adult", "xgboost", 10_000, 300, 6),
    ("wine", "xgboost", 10_000, 300, 3),
    ("wide", "xgboost", 10_000, 300, 4),
    ("credit", "xgboost", 10_000, 300, 10),
    ("census", "xgboost", 10_000, 300, 6),
    ("electricity", "xgboost", 10_000, 300, 6),
    ("flights", "xgboost", 10_000, 300, 6),
    ("credit", "xgboost", 5_000, 100, 6),
    ("california", "xgboost", 5_000, 50, 6),
    ("bank", "xgboost", 5_000, 50, 4),
    ("census", "xgboost", 5_000, 100, 6),
    ("california", "lightgbm", 10_000, 300, None),
    ("bank", "lightgbm", 10_000, 300, None),
    ("electricity", "lightgbm", 5_000, 50, None),
    ("california", "hist", 10_000, 300, None),
    ("census", "hist", 10_000, 300, None),
    ("electricity", "hist", 5_000, 50, None),
    ("california", "forest", 10_000, 300, 12),
    ("electricity", "forest", 10_000, 300, None),
    ("bank", "forest", 5_000, 50, None),
    ("adult", "linear", 10_000, 0, None),
    ("flights", "linear", 5_000, 0, None),
    ("credit", "xgboost", 500, 300, 6),
    ("electricity", "forest", 500, 100, None),
    ("california", "linear", 500, 0, None),
]


class Opaque(ClassifierMixin, BaseEstimator):
    """Hides a classifier, so that only its predictions can be used."""

    def __init__(self, hidden: Any) -> None:
        self.hidden, self.classes_ = hidden, hidden.classes_

    def fit(self, X: Any, y: Any) -> "Opaque":
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.hidden.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        return self.hidden.predict(X)


def cases(tables: Tables) -> Iterator[Case]:
    for table, family, rows, trees, depth in SETTINGS:
        job = tables.job(table, family, rows, trees, depth)
        yield _case("Importance", job, job.model, TARGETS[family] if rows > 500 else 1)
    for table, rows in (("credit", 10_000), ("bank", 5_000), ("electricity", 500)):
        job = tables.job(table, "mlp", rows)
        yield _case("Importance, black box", job, Opaque(job.model), 2 if rows > 500 else 1)


def _case(name: str, job: Job, model: Any, target: float) -> Case:
    metric = {0: "neg_root_mean_squared_error", 2: "roc_auc"}.get(job.classes, "neg_log_loss")
    return Case(
        name,
        job.setting,
        "scikit-learn",
        lambda: permutation_importance(model, job.X, job.y, metric=metric, repeats=REPEATS),
        lambda: inspection.permutation_importance(
            model, job.X, job.y, scoring=metric, n_repeats=REPEATS, random_state=0
        ),
        _within_sampling_error,
        target,
    )


def _within_sampling_error(ours: Any, theirs: Any) -> None:
    """The two shuffle differently, so each mean may differ by six standard errors."""
    error = np.sqrt((ours.std**2 + theirs.importances_std**2) / (REPEATS - 1))
    gap = np.abs(ours.mean - theirs.importances_mean)
    assert ours.mean.max() > 10 * np.median(error), "the example says nothing"
    assert (gap <= 6 * error + 1e-4 * ours.mean.max()).all(), gap / error
