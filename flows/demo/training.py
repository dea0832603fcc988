"""The demo's model: boosted trees behind an encoder, as a scikit-learn Pipeline."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from whydrift.explainers import permutation_importance
from whydrift.flows.demo.scenario import Table


def train(table: Table, rows: pd.DataFrame, seed: int) -> Pipeline:
    """Fit on a seeded 90% of the rows, so that two seeds give two honestly different models."""
    sample = rows.sample(frac=0.9, random_state=seed)
    if table.classify:  # every version must know every class
        sample = pd.concat([sample, rows[~rows[table.target].isin(sample[table.target])]])
    words = [name for name in table.features if not pd.api.types.is_numeric_dtype(rows[name])]
    encoder = OrdinalEncoder(
        handle_unknown="use_encoded_value", unknown_value=np.nan, max_categories=32
    )
    booster = HistGradientBoostingClassifier if table.classify else HistGradientBoostingRegressor
    trees = booster(
        max_iter=int(np.clip(len(rows) // 100, 40, 100)),
        learning_rate=0.07,
        max_depth=4,
        min_samples_leaf=30,
        l2_regularization=10.0,
        max_features=0.6,
        early_stopping=False,
        random_state=seed,
    )
    model = make_pipeline(make_column_transformer((encoder, words), remainder="passthrough"), trees)
    return model.fit(sample[table.features], sample[table.target])


def leading_feature(table: Table, model: Pipeline) -> str:
    """The feature that a model relies on most."""
    rows = table.validation.head(2_000)
    found = permutation_importance(model, rows[table.features], rows[table.target], repeats=3)
    return str(found.to_frame().set_index("feature")["mean"].idxmax())
