"""The model families. Every fit, harmless or not, draws its own seed and settings."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor


def _columns(X: pd.DataFrame) -> tuple[list[str], list[str]]:
    return list(X.select_dtypes("number")), list(X.select_dtypes("category"))


def boosted(X: pd.DataFrame, task: str, rng: np.random.Generator) -> Any:
    kind = XGBRegressor if task == "regression" else XGBClassifier
    return kind(
        n_estimators=int(rng.integers(65, 96)),
        learning_rate=rng.uniform(0.085, 0.115),
        max_depth=int(rng.choice([4, 4, 4, 5])),
        subsample=rng.uniform(0.75, 0.9),
        colsample_bytree=rng.uniform(0.8, 1.0),
        enable_categorical=True,
        random_state=int(rng.integers(2**31)),
        n_jobs=1,
    )


def forest(X: pd.DataFrame, task: str, rng: np.random.Generator) -> Any:
    numbers, categories = _columns(X)
    encode = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    kind = RandomForestRegressor if task == "regression" else RandomForestClassifier
    return make_pipeline(
        make_column_transformer(("passthrough", numbers), (encode, categories)),
        kind(
            n_estimators=int(rng.integers(40, 56)),
            max_depth=int(rng.choice([9, 10, 10, 11])),
            min_samples_leaf=int(rng.integers(4, 7)),
            max_features=0.4 if task == "regression" else "sqrt",
            max_samples=0.6,
            random_state=int(rng.integers(2**31)),
        ),
    )


def leafwise(X: pd.DataFrame, task: str, rng: np.random.Generator) -> Any:
    """LightGBM near its defaults, which overfit these tables and so retrain noisily."""
    kind = LGBMRegressor if task == "regression" else LGBMClassifier
    return kind(
        n_estimators=int(rng.integers(80, 121)),
        num_leaves=int(rng.integers(26, 37)),
        colsample_bytree=rng.uniform(0.8, 1.0),
        random_state=int(rng.integers(2**31)),
        n_jobs=1,
        verbose=-1,
    )


def _scaled(X: pd.DataFrame, estimator: Any) -> Any:
    numbers, categories = _columns(X)
    return make_pipeline(
        make_column_transformer(
            (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
            (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
        ),
        estimator,
    )


def linear(X: pd.DataFrame, task: str, rng: np.random.Generator) -> Any:
    penalty = 2 ** rng.uniform(-1, 1)
    if task == "regression":
        return _scaled(X, Ridge(penalty))
    return _scaled(X, LogisticRegression(C=1 / penalty, max_iter=500))


def network(X: pd.DataFrame, task: str, rng: np.random.Generator) -> Any:
    settings = {
        "hidden_layer_sizes": (int(rng.integers(28, 37)),),
        "learning_rate_init": 0.003,
        "max_iter": int(rng.integers(25, 36)),
        "random_state": int(rng.integers(2**31)),
    }
    if task != "regression":
        return _scaled(X, MLPClassifier(**settings))
    regressor = TransformedTargetRegressor(MLPRegressor(**settings), transformer=StandardScaler())
    return _scaled(X, regressor)


FAMILIES: dict[str, Callable[[pd.DataFrame, str, np.random.Generator], Any]] = {
    "boosted": boosted,
    "leafwise": leafwise,
    "forest": forest,
    "linear": linear,
    "network": network,
}
