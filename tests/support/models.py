"""Synthetic tables, and small models of every family fitted on them."""

import warnings

import lightgbm as lgb
import numpy as np
import pandas as pd
import xgboost as xgb
from sklearn import ensemble, linear_model, preprocessing, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline

NUMBERS = ["income", "visits", "balance", "ratio", "owner"]
TEXT = ["region", "shop"]


def mixed_table(rows=400, seed=0):
    """Floats with gaps, integers, a spike at zero, float32, booleans and two kinds of category."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.lognormal(size=rows)),
            "visits": rng.integers(0, 25, rows).astype(np.int16),
            "balance": rng.normal(size=rows) * (rng.random(rows) < 0.6),
            "ratio": rng.random(rows).astype(np.float32),
            "owner": rng.random(rows) < 0.4,
            "region": pd.Categorical(rng.choice(["north", "east", "south", "west", None], rows)),
            "shop": pd.Categorical(rng.choice([f"s{k:02}" for k in range(40)], rows)),
        }
    )
    signal = (
        np.log(X["income"]).fillna(1.0)
        + 0.1 * X["visits"] * X["owner"]
        + X["balance"] * X["ratio"]
        + X["region"].isin(["north", "south"])
        + np.sin(X["shop"].cat.codes)
        + rng.normal(0, 0.3, rows)
    )
    targets = {
        "value": signal,
        "count": np.exp(signal / 2).round(),
        "binary": (signal > signal.median()).astype(int),
        "classes": pd.qcut(signal, 3, labels=False),
    }
    return X, targets


def encoded(last, encoder=None, **options):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    encoder = encoder or preprocessing.OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(
        make_column_transformer((numbers, NUMBERS), (encoder, TEXT), **options), last
    )


def _xgb(kind, **options):
    return kind(n_estimators=8, max_depth=4, **{"enable_categorical": True} | options)


def _lgb(kind, **options):
    small = {"min_child_samples": 5, "min_data_per_group": 5, "cat_smooth": 1}
    return kind(n_estimators=8, verbose=-1, n_jobs=1, **small, **options)


FOREST = {"n_estimators": 4, "random_state": 0}
ALL, NO_TEXT, COMPLETE = NUMBERS + TEXT, NUMBERS, NUMBERS[1:]
LOGISTIC = linear_model.LogisticRegression
HISTOGRAM = {"max_iter": 8, "min_samples_leaf": 5}

# By name: how to make it, its target, its columns, and the path that should serve it.
ZOO = {
    "xgboost value": (lambda: _xgb(xgb.XGBRegressor), "value", ALL, "trees"),
    "xgboost binary": (lambda: _xgb(xgb.XGBClassifier), "binary", ALL, "trees"),
    "xgboost classes": (lambda: _xgb(xgb.XGBClassifier), "classes", ALL, "trees"),
    "xgboost softmax": (
        lambda: _xgb(xgb.XGBClassifier, objective="multi:softmax"),
        "classes",
        ALL,
        "trees",
    ),
    "xgboost tweedie": (
        lambda: _xgb(xgb.XGBRegressor, objective="reg:tweedie"),
        "count",
        ALL,
        "trees",
    ),
    "xgboost dart": (
        lambda: _xgb(xgb.XGBRegressor, booster="dart", rate_drop=0.4),
        "value",
        ALL,
        "trees",
    ),
    "xgboost forest": (lambda: _xgb(xgb.XGBRFClassifier), "classes", ALL, "trees"),
    "xgboost pruned": (
        lambda: _xgb(xgb.XGBRegressor, tree_method="exact", gamma=8, enable_categorical=False),
        "value",
        NO_TEXT,
        "trees",
    ),
    "xgboost vector leaves": (
        lambda: _xgb(xgb.XGBClassifier, multi_strategy="multi_output_tree"),
        "classes",
        NO_TEXT,
        "trees",
    ),
    "xgboost zero is missing": (
        lambda: _xgb(xgb.XGBRegressor, missing=0),
        "value",
        NO_TEXT,
        "trees",
    ),
    "xgboost linear": (
        lambda: xgb.XGBRegressor(booster="gblinear", n_estimators=5),
        "value",
        NO_TEXT,
        "black box",
    ),
    "lightgbm value": (lambda: _lgb(lgb.LGBMRegressor), "value", ALL, "trees"),
    "lightgbm binary": (lambda: _lgb(lgb.LGBMClassifier, sigmoid=0.7), "binary", ALL, "trees"),
    "lightgbm classes": (lambda: _lgb(lgb.LGBMClassifier), "classes", ALL, "trees"),
    "lightgbm two of many": (
        lambda: _lgb(lgb.LGBMClassifier, objective="multiclass", num_class=2),
        "binary",
        ALL,
        "trees",
    ),
    "lightgbm poisson": (
        lambda: _lgb(lgb.LGBMRegressor, objective="poisson"),
        "count",
        ALL,
        "trees",
    ),
    "lightgbm zero is missing": (
        lambda: _lgb(lgb.LGBMRegressor, zero_as_missing=True),
        "value",
        ALL,
        "trees",
    ),
    "lightgbm forest": (
        lambda: _lgb(lgb.LGBMRegressor, boosting_type="rf", subsample=0.7, subsample_freq=1),
        "value",
        ALL,
        "trees",
    ),
    "lightgbm linear leaves": (
        lambda: _lgb(lgb.LGBMRegressor, linear_tree=True),
        "value",
        NO_TEXT,
        "black box",
    ),
    "tree": (lambda: tree.DecisionTreeRegressor(random_state=0), "value", NO_TEXT, "trees"),
    "forest binary": (
        lambda: ensemble.RandomForestClassifier(**FOREST),
        "binary",
        NO_TEXT,
        "trees",
    ),
    "extra trees classes": (
        lambda: ensemble.ExtraTreesClassifier(**FOREST),
        "classes",
        NO_TEXT,
        "trees",
    ),
    "boosting value": (
        lambda: ensemble.GradientBoostingRegressor(**FOREST),
        "value",
        COMPLETE,
        "trees",
    ),
    "boosting classes": (
        lambda: ensemble.GradientBoostingClassifier(**FOREST),
        "classes",
        COMPLETE,
        "trees",
    ),
    "boosting exponential": (
        lambda: ensemble.GradientBoostingClassifier(loss="exponential", **FOREST),
        "binary",
        COMPLETE,
        "trees",
    ),
    "histogram binary": (
        lambda: ensemble.HistGradientBoostingClassifier(**HISTOGRAM),
        "binary",
        ALL,
        "trees",
    ),
    "histogram classes": (
        lambda: ensemble.HistGradientBoostingClassifier(**HISTOGRAM),
        "classes",
        NO_TEXT,
        "trees",
    ),
    "histogram poisson": (
        lambda: ensemble.HistGradientBoostingRegressor(loss="poisson", **HISTOGRAM),
        "count",
        ALL,
        "trees",
    ),
    "adaboost": (lambda: ensemble.AdaBoostClassifier(**FOREST), "binary", COMPLETE, "black box"),
    "ridge": (linear_model.Ridge, "value", COMPLETE, "linear"),
    "poisson": (linear_model.PoissonRegressor, "count", COMPLETE, "linear"),
    "support vectors": (svm.LinearSVC, "binary", COMPLETE, "linear"),
    "pipeline logistic": (lambda: encoded(LOGISTIC()), "binary", ALL, "pipeline, linear"),
    "pipeline dense classes": (
        lambda: encoded(LOGISTIC(), sparse_threshold=0),
        "classes",
        ALL,
        "pipeline, linear",
    ),
    "pipeline forest": (
        lambda: encoded(ensemble.RandomForestRegressor(**FOREST)),
        "value",
        ALL,
        "pipeline, trees",
    ),
    "pipeline sparse xgboost": (
        lambda: encoded(_xgb(xgb.XGBClassifier)),
        "binary",
        ALL,
        "pipeline, trees",
    ),
    "pipeline target encoder": (
        lambda: encoded(_lgb(lgb.LGBMRegressor), preprocessing.TargetEncoder()).set_output(
            transform="pandas"
        ),
        "value",
        ALL,
        "pipeline, trees",
    ),
    "pipeline splines": (
        lambda: make_pipeline(
            preprocessing.SplineTransformer(), ensemble.RandomForestRegressor(**FOREST)
        ),
        "value",
        COMPLETE,
        "pipeline, trees",
    ),
    "pipeline network": (
        lambda: encoded(MLPClassifier([4], max_iter=5, random_state=0)),
        "classes",
        ALL,
        "pipeline, black box",
    ),
    "pipeline components": (
        lambda: encoded(make_pipeline(PCA(3), LOGISTIC()), sparse_threshold=0),
        "binary",
        ALL,
        "pipeline, black box",
    ),
    "pipeline products": (
        lambda: make_pipeline(preprocessing.PolynomialFeatures(), linear_model.Ridge()),
        "value",
        COMPLETE,
        "black box",
    ),
}


def fitted(name, seed=0):
    """A model of the zoo, with the table and target that it was fitted on."""
    make, target, columns, _ = ZOO[name]
    X, targets = mixed_table(seed=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return make().fit(X[columns], targets[target]), X[columns], targets[target]
