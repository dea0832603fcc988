"""A synthetic table, and models of it whose effects are known exactly or are really trained."""

from functools import cache

import numpy as np
import pandas as pd
from xgboost import XGBClassifier

from whydrift.monitoring import profile


def table(rows=1_500, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, size=(rows, 5)), columns=[*"abcd", "idle"])
    X["region"] = pd.Categorical(rng.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]))
    return X, truth(X) + rng.normal(scale=0.5, size=rows)


def truth(X):
    return np.asarray(1.5 * X.a - X.b + 0.6 * X.c + 0.3 * X.d + 0.5 * (X.region == "south"))


def changed(addition=lambda X: 0, labelled=True, **options):
    """The profile of the true function plus something."""
    X, y = table()
    return profile(lambda X: truth(X) + addition(X), X, y if labelled else None, **options)


def boosted(seed, spoil=None):
    """A classifier fitted on its own 80% of the training rows, which ``spoil`` may change."""
    X, y = table(4_000, seed=1)
    rows = np.random.default_rng(seed).random(len(X)) < 0.8
    X, y = X[rows].copy(), (y[rows] > 0.5).astype(int)
    if spoil:
        spoil(X, y)
    settings = {"n_estimators": 40, "max_depth": 3, "learning_rate": 0.2, "subsample": 0.8}
    return XGBClassifier(**settings, enable_categorical=True, random_state=seed, n_jobs=1).fit(X, y)


@cache
def trained(seed, spoil=None, settings=None):
    X, y = table()
    return profile(boosted(seed, spoil), X, (y > 0.5).astype(int), settings)


def result(verdict, check, feature=None, segment=None):
    (found,) = (
        c for c in verdict.checks if (c.check, c.feature, c.segment) == (check, feature, segment)
    )
    return found
