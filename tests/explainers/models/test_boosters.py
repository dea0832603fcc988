"""Every booster, objective and interface of XGBoost, LightGBM and CatBoost."""

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from scipy.special import logit, softmax

from tests.support.explaining import assert_own_numbers
from tests.support.models import NUMBERS, mixed_table
from whydrift.explainers import (
    InputError,
    ModelError,
    as_model,
    bind,
    permutation_importance,
    shap_values,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, TARGETS = mixed_table(240)
PLAIN = X[NUMBERS]
TARGETS |= {
    "positive": TARGETS["count"] + 0.5,
    "share": TARGETS["value"].rank(pct=True),
    "values": np.column_stack([TARGETS["value"], X["visits"]]),
    "labels": np.column_stack([TARGETS["binary"], X["visits"] > 9]),
}
LIGHT = {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "min_data_per_group": 5}
CAT = {"iterations": 5, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def explained(native):
    """Two probabilities of one target are one output."""
    native = np.asarray(native)
    is_pair = native.shape[1:] == (2,) and np.allclose(native.sum(axis=1), 1)
    return native[:, 1] if is_pair else native


def named(cases):
    return pytest.mark.parametrize(("target", "options"), cases, ids=str)


@named(
    [
        ("positive", {"objective": "reg:squaredlogerror"}),
        ("share", {"objective": "reg:logistic"}),
        ("value", {"objective": "reg:pseudohubererror"}),
        ("value", {"objective": "reg:absoluteerror"}),
        ("value", {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]}),
        ("positive", {"objective": "reg:gamma"}),
        ("count", {"objective": "reg:tweedie"}),
        ("count", {"objective": "count:poisson"}),
        ("positive", {"objective": "survival:cox"}),
        ("positive", {"objective": "survival:aft"}),
        ("binary", {"objective": "binary:logistic", "base_score": 0.2}),
        ("binary", {"objective": "binary:logitraw"}),
        ("binary", {"objective": "binary:hinge"}),
        ("labels", {"objective": "binary:logistic"}),
        ("values", {}),
        ("classes", {"objective": "multi:softprob", "num_class": 3, "num_parallel_tree": 2}),
        ("classes", {"objective": "multi:softmax", "num_class": 3}),
        ("classes", {"objective": "multi:softprob", "num_class": 3, "booster": "dart"}),
        ("binary", {"objective": "multi:softprob", "num_class": 2}),
        ("classes", {"objective": "rank:ndcg"}),
        ("binary", {"objective": "rank:map"}),
        ("classes", {"objective": "rank:pairwise"}),
        ("value", {"tree_method": "approx", "grow_policy": "lossguide", "max_leaves": 9}),
        ("value", {"max_cat_to_onehot": 64, "monotone_constraints": (1, -1)}),
    ]
)
def test_xgboost_boosters(target, options):
    y = TARGETS[target]
    rows = xgb.DMatrix(X, y, enable_categorical=True)
    if options.get("objective") == "survival:aft":
        rows.set_info(label_lower_bound=y, label_upper_bound=y)
    booster = xgb.train({"max_depth": 3, "nthread": 1} | options, rows, 3)
    own, margin = booster.predict(rows), booster.predict(rows, output_margin=True)
    own = {"multi:softmax": softmax(margin, axis=-1), "binary:hinge": margin}.get(
        options.get("objective"), own
    )
    assert_own_numbers(booster, X, explained(own), "trees")
    margin = np.diff(margin) if options.get("num_class") == 2 else margin
    np.testing.assert_allclose(
        bind(booster, X, scale="margin").predictions, margin.reshape(len(X), -1), atol=2e-5
    )


def test_xgboost_with_a_vector_in_each_leaf():
    model = xgb.XGBRegressor(n_estimators=3, multi_strategy="multi_output_tree")
    assert_own_numbers(model.fit(PLAIN, TARGETS["values"]), X, model.predict(PLAIN), "trees")


def test_trees_without_training_counts_refuse_path_dependent_values():
    model = as_model(xgb.XGBRegressor(n_estimators=2).fit(PLAIN, TARGETS["value"]))
    model.adapter.structure.cover[:] = np.nan
    with pytest.raises(InputError, match="no training counts"):
        shap_values(model, PLAIN, method="path_dependent")


def squared_error(truth, prediction):
    return prediction - truth, np.ones(len(truth))


@pytest.mark.parametrize(
    ("kind", "target", "options", "task"),
    [
        (xgb.XGBRegressor, "binary", {"objective": "binary:logistic"}, "binary"),
        (xgb.XGBRegressor, "value", {"objective": squared_error}, "regression"),
        (xgb.XGBRFRegressor, "value", {}, "regression"),
        (xgb.XGBClassifier, "binary", {"objective": "reg:logistic"}, "binary"),
        (xgb.XGBClassifier, "binary", {"objective": squared_error}, "binary"),
        (xgb.XGBClassifier, "labels", {}, "regression"),
        (xgb.XGBRanker, "classes", {}, "regression"),
        (lgb.LGBMRegressor, "binary", {"objective": "binary"}, "binary"),
        (lgb.LGBMRegressor, "value", {"objective": squared_error}, "regression"),
        (lgb.LGBMClassifier, "binary", {"objective": squared_error}, "binary"),
        (lgb.LGBMClassifier, "binary", {"objective": "cross_entropy"}, "binary"),
        (lgb.LGBMClassifier, "classes", {"objective": "multiclassova"}, "multiclass"),
        (lgb.LGBMRanker, "classes", {}, "regression"),
    ],
)
def test_estimators(kind, target, options, task):
    library = LIGHT if issubclass(kind, lgb.LGBMModel) else {"enable_categorical": True}
    groups = {"group": [40] * 6} if "Ranker" in kind.__name__ else {}
    model = kind(n_estimators=3, **library, **options).fit(X, TARGETS[target], **groups)
    own = getattr(model, "predict_proba", model.predict)(X)
    assert assert_own_numbers(model, X, explained(own), "trees").model.task == task


@named(
    [
        *(("value", {"objective": name}) for name in ("l1", "huber", "fair", "quantile", "mape")),
        *(("positive", {"objective": name}) for name in ("gamma", "tweedie", "poisson")),
        ("value", {"reg_sqrt": True}),
        ("share", {"objective": "cross_entropy"}),
        ("share", {"objective": "cross_entropy_lambda"}),
        ("classes", {"objective": "multiclass", "num_class": 3}),
        ("classes", {"objective": "multiclassova", "num_class": 3, "sigmoid": 2}),
        ("classes", {"objective": "lambdarank"}),
        ("classes", {"objective": "rank_xendcg"}),
        ("binary", {"objective": "binary", "boosting": "dart", "skip_drop": 0}),
        ("value", {"data_sample_strategy": "goss", "extra_trees": True}),
        ("value", {"use_missing": False, "use_quantized_grad": True}),
        ("value", {"max_cat_to_onehot": 64}),
        ("value", {"min_gain_to_split": 150, "learning_rate": 1}),
    ]
)
def test_lightgbm_boosters_also_after_saving(target, options):
    booster = lgb.train(LIGHT | options, lgb.Dataset(X, TARGETS[target], group=[40] * 6), 3)
    loaded = lgb.Booster(model_str=booster.model_to_string())
    assert_own_numbers(loaded, X.astype({"region": "str"}), booster.predict(X), "trees")
    margin = booster.predict(X, raw_score=True).reshape(len(X), -1)
    np.testing.assert_allclose(bind(booster, X, scale="margin").predictions, margin, atol=1e-9)


def test_the_margin_of_a_lightgbm_forest_is_the_log_odds_of_its_probability():
    bagging = {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1}
    model = lgb.LGBMClassifier(n_estimators=4, **LIGHT, **bagging).fit(X, TARGETS["binary"])
    assert_own_numbers(model, X, logit(model.predict_proba(X)[:, 1]), "trees", scale="margin")


@pytest.mark.parametrize(
    ("kind", "target", "options"),
    [
        (cb.CatBoostRegressor, "value", {"nan_mode": "Max"}),
        (cb.CatBoostRegressor, "count", {"loss_function": "Poisson"}),
        (cb.CatBoostRegressor, "count", {"loss_function": "Tweedie:variance_power=1.5"}),
        (cb.CatBoostRegressor, "values", {"loss_function": "MultiRMSE"}),
        (cb.CatBoostRegressor, "value", {"loss_function": "MultiQuantile:alpha=0.1,0.9"}),
        (cb.CatBoostRegressor, "value", {"grow_policy": "Lossguide", "ignored_features": [1]}),
        (cb.CatBoostClassifier, "binary", {}),
        (cb.CatBoostClassifier, "share", {"loss_function": "CrossEntropy"}),
        (cb.CatBoostClassifier, "classes", {}),
        (cb.CatBoostClassifier, "classes", {"grow_policy": "Depthwise"}),
        (cb.CatBoostClassifier, "classes", {"loss_function": "MultiClassOneVsAll"}),
        (cb.CatBoostClassifier, "labels", {"loss_function": "MultiLogloss"}),
        (cb.CatBoostRanker, "share", {}),
    ],
)
def test_catboost_on_numbers(kind, target, options):
    groups = {"group_id": np.arange(len(X)) // 40} if kind is cb.CatBoostRanker else {}
    model = kind(**CAT, **options).fit(PLAIN, TARGETS[target], **groups)
    own = getattr(model, "predict_proba", model.predict)(PLAIN)
    assert_own_numbers(model, X.iloc[:, ::-1], explained(own), "trees")
    assert bind(model, X, scale="margin").path == "trees"


def test_a_bare_catboost_model_fitted_on_an_array_is_explained_on_probabilities():
    rows = PLAIN.to_numpy(float)
    model = cb.CatBoost(CAT | {"loss_function": "Logloss"}).fit(rows, TARGETS["binary"])
    assert_own_numbers(model, rows, model.predict(rows, "Probability")[:, 1], "trees")


def test_catboost_with_categories_is_a_black_box():
    table = X.assign(region=X["region"].astype(object).fillna("none"))
    y = TARGETS["binary"].map({0: "paid", 1: "late"})
    coded = ["visits", "region", "shop"]
    model = cb.CatBoostClassifier(**CAT, cat_features=coded).fit(table, y)
    own = model.predict_proba(table)[:, 1]
    predictor = assert_own_numbers(model, table.astype({"visits": float}), own, "black box")
    assert predictor.outputs == ("paid",)
    with pytest.raises(InputError, match=r"no missing value.*'region'"):
        bind(model, X)


@pytest.mark.parametrize(
    ("kind", "options"),
    [(xgb.XGBClassifier, {}), (lgb.LGBMClassifier, LIGHT), (cb.CatBoostClassifier, CAT)],
)
def test_a_subclass_that_adjusts_a_few_predictions_is_asked_itself(kind, options):
    class Overruled(kind):
        def predict_proba(self, rows):
            own = super().predict_proba(rows)
            own[np.asarray(rows["ratio"] == X["ratio"][7])] = 0.5
            return own

    with pytest.raises(ModelError, match="not fitted"):
        as_model(kind())
    model = Overruled(**options).fit(PLAIN, TARGETS["binary"])
    assert_own_numbers(model, PLAIN, model.predict_proba(PLAIN)[:, 1], "black box")


def test_each_of_several_labels_is_an_output_of_its_own():
    model = xgb.XGBClassifier(n_estimators=5).fit(PLAIN, TARGETS["labels"])
    found = permutation_importance(model, PLAIN, TARGETS["labels"], repeats=2).to_frame()
    assert found.sort_values("mean")["feature"].iloc[-1] == "visits"
    assert_own_numbers(model, PLAIN, logit(model.predict_proba(PLAIN)), "trees", scale="margin")


@pytest.mark.parametrize("names", [["서울", "부산", "대구"], ["café", "bar", "thé"]])
def test_xgboost_categories_outside_ascii(names):
    table = pd.DataFrame({"city": pd.Categorical(np.resize(names, 60)), "x": np.arange(60)})
    model = xgb.XGBRegressor(n_estimators=3, enable_categorical=True)
    model.fit(table, np.resize([0, 5, 9], 60))
    assert_own_numbers(model, table, model.predict(table), "trees")
    assert_own_numbers(model, table.astype({"city": "str"}), model.predict(table), "trees")
    with pytest.raises(InputError, match="outside ASCII"):
        bind(model, table.assign(city=names[0] + "!"))
