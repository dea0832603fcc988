"""Harmless retrains made from one version: its own estimator, on samples of the training rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from whydrift.explainers import Model
from whydrift.explainers.errors import InputError, ModelError
from whydrift.explainers.labels import Labels, read_labels
from whydrift.monitoring.checking.measuring import Bench
from whydrift.monitoring.failures import DEBUG_HINT

SHARE_OF_ROWS = 0.8


@dataclass(frozen=True)
class Recipe:
    """An estimator and the rows to fit it on, in the form in which it takes them."""

    estimator: Any
    X: Any
    y: pd.Series
    strata: Any

    @classmethod
    def of(
        cls, pyfunc: Any, model: Model, label: str, bench: Bench, training: pd.DataFrame
    ) -> "Recipe":
        try:
            estimator = pyfunc.get_raw_model()
        except NotImplementedError:
            estimator = None
        if not isinstance(estimator, BaseEstimator):
            raise ModelError(
                f"{label} cannot be refitted: only estimators with scikit-learn's interface keep "
                "their settings. Register a few harmless retrains, and name them with --versions."
            )
        target = bench.snapshot.target
        if target not in training:
            raise InputError(f"The training table has no labels in {target!r}. Refits need them.")
        rows = training.dropna(subset=target).reset_index(drop=True)
        inputs = bench.inputs(model, label, rows)
        X = model.prepare(inputs)
        y = _as_the_model_knows(read_labels(model, model.predict(inputs), rows[target]), model)
        strata = np.zeros(len(y)) if model.classes is None else y
        return cls(estimator, X.to_numpy() if model.features is None else X, y, strata)

    def fit(self, seed: int) -> Any:
        fresh = clone(self.estimator)
        seeds = (name for name in fresh.get_params() if name.split("__")[-1] == "random_state")
        fresh.set_params(**dict.fromkeys(seeds, seed))
        # Sampling within each class keeps the rare ones.
        sample = self.y.groupby(self.strata).sample(frac=SHARE_OF_ROWS, random_state=seed)
        rows = np.sort(sample.index)
        try:
            return fresh.fit(self.X.take(rows, axis=0), self.y.take(rows))
        except Exception as error:
            raise ModelError(
                f"The estimator could not be refitted ({type(error).__name__}); it may need more "
                "than rows and labels, as early stopping does. Register a few harmless retrains, "
                f"and name them with --versions. {DEBUG_HINT}"
            ) from error


def _as_the_model_knows(labels: Labels, model: Model) -> pd.Series:
    """A booster, for one, was fitted on class numbers, whatever the table calls them."""
    if model.classes is None:
        return pd.Series(labels.truth[:, 0])
    positions = labels.truth.argmax(axis=1)
    if model.task == "binary":
        positions = np.where(labels.truth[:, 0] == 1, model.positive, 1 - model.positive)
    return pd.Series(np.array(model.classes)[positions])
