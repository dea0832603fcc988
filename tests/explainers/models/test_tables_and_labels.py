"""Columns, names and class labels of every type."""

from decimal import Decimal

import lightgbm as lgb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xgboost as xgb
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from tests.support.explaining import assert_own_numbers
from tests.support.models import COMPLETE, NUMBERS, mixed_table
from whydrift.explainers import InputError, ale, bind, permutation_importance

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, TARGETS = mixed_table(200)
Y = TARGETS["value"]
MODELS = {
    "xgboost": xgb.XGBRegressor(n_estimators=4, enable_categorical=True),
    "lightgbm": lgb.LGBMRegressor(
        n_estimators=4, verbose=-1, n_jobs=1, min_child_samples=5, min_data_per_group=5
    ),
    "histogram": ensemble.HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=5),
    "forest": ensemble.RandomForestRegressor(3, random_state=0),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
each_booster = pytest.mark.parametrize("model", list(MODELS.values())[:3], ids=list(MODELS)[:3])


@each_model
def test_numbers_give_the_same_predictions_in_any_container(model):
    table = X[NUMBERS].astype({"visits": float, "owner": float, "ratio": float})
    table.loc[::9, ["visits", "owner"]] = np.nan
    own = (model := clone(model).fit(table, Y)).predict(table)
    for given in [
        table.astype({"visits": "Int16", "owner": "boolean", "income": "Float64"}),
        table.astype({"owner": "boolean"}).convert_dtypes(dtype_backend="pyarrow"),
        table.assign(ratio=table["ratio"].map(Decimal), owner=table["owner"].astype(object)),
        table.astype({"visits": "category"}),
        pa.Table.from_pandas(table),
        table.to_records(index=False),
        table.to_numpy(),
        table.to_numpy().tolist(),
        pd.concat([table, X[["shop", "shop"]]], axis=1),
    ]:
        assert_own_numbers(model, given, own, "trees")


@each_model
@pytest.mark.parametrize(
    "names",
    [[0, 1, 2, 3], [7, 5, 3, 1], ["net income", "연봉", "a.b", "%"], ["x1", "x0", "3", "2"]],
    ids=str,
)
def test_odd_column_names(model, names):
    table = X[COMPLETE].set_axis(names, axis=1)
    model = clone(model).fit(table, Y)
    given = table.iloc[:, ::-1] if isinstance(names[0], str) else table
    predictor = assert_own_numbers(model, given, model.predict(table), "trees")
    assert tuple(ale(model, given).curves) == predictor.features == tuple(map(str, names))


def test_columns_of_several_levels():
    table = X[COMPLETE].set_axis(pd.MultiIndex.from_product([["a", "b"], ["x", "y"]]), axis=1)
    for name in ("xgboost", "forest"):
        model = clone(MODELS[name]).fit(table, Y)
        assert_own_numbers(model, table, model.predict(table), "trees")


@each_model
def test_a_model_fitted_on_an_array_takes_any_names_but_no_other_width(model):
    rows = X[COMPLETE].to_numpy(np.float32)
    model = clone(model).fit(rows, Y)
    table = X[COMPLETE].convert_dtypes().set_axis(["a[0]", "b<", "c", "d"], axis=1)
    assert_own_numbers(model, table.astype({"b<": "Float32"}), model.predict(rows), "trees")
    with pytest.raises(InputError, match="4 unnamed columns"):
        bind(model, rows[:, :3])


@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "forest"])
def test_a_sparse_matrix_keeps_its_meaning_though_xgboost_takes_gaps_as_missing(name):
    rows = sparse.csr_matrix(X[COMPLETE].to_numpy(float))
    model = clone(MODELS[name]).fit(rows, Y)
    assert_own_numbers(model, rows, model.predict(rows), "trees")


@each_booster
@pytest.mark.parametrize("kind", ["ordered", "int8", "many", "unused"])
def test_categories_of_every_kind(model, kind):
    shop = {
        "ordered": X["shop"].cat.reorder_categories(X["shop"].cat.categories[::-1], ordered=True),
        "int8": X["shop"].cat.codes.mul(3).astype("category"),
        "many": pd.Categorical([f"s{k % 190}" for k in range(200)]),
        "unused": X["shop"].cat.add_categories(["a", "z"]),
    }[kind]
    table = X.assign(shop=shop)
    own = (model := clone(model).fit(table, Y)).predict(table)
    assert_own_numbers(model, table, own, "trees")
    assert_own_numbers(
        model, table.astype({"shop": object, "region": object})[50:], own[50:], "trees"
    )


def test_integer_codes_declared_as_categories_beside_a_category_column():
    for model, options in [
        (clone(MODELS["lightgbm"]), {"categorical_feature": ["visits", "region", "shop"]}),
        (clone(MODELS["histogram"]).set_params(categorical_features=[1, 5, 6]), {}),
    ]:
        model.fit(X, Y, **options)
        fresh = X.assign(visits=X["visits"] * 2 - 3)
        assert_own_numbers(model, fresh.astype({"shop": object}), model.predict(fresh), "trees")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns="shop"), "needs 'shop'"),
        (lambda table: table.assign(visits="many"), "'visits' as numbers"),
        (lambda table: table.assign(visits=pd.Timestamp(0)), "'visits' as numbers"),
        (lambda table: table.assign(shop="new"), "'shop' has a category"),
        (lambda table: pd.concat([table, table["shop"]], axis=1), "more than one column named"),
        (lambda table: table[:0], "empty"),
        (lambda table: table["income"], "shape"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        bind(clone(MODELS["xgboost"]).fit(X, Y), change(X))


def auc(model, y, **options):
    return permutation_importance(
        model, X[COMPLETE], y, metric="roc_auc", repeats=1, **options
    ).score


@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (["no", "yes"], lambda y: pd.Categorical(y, ["yes", "no", "unused"])),
        (["no", "yes"], lambda y: pa.array(y)),
        (["no", "yes"], lambda y: np.array(y, "S")),
        (["no", "yes"], lambda y: pd.DataFrame({"y": y}, index=np.arange(200)[::-1])),
        ([False, True], lambda y: y.astype(float)),
        ([False, True], lambda y: pd.Series(y).map({False: "false", True: "true"})),
        ([-1, 1], lambda y: list(map(str, y))),
        (["10", "2"], lambda y: y.astype(float)),
        ([1.0, 2.0], lambda y: pd.array(y, "Int8")),
        (np.array(["2020", "2021"], "datetime64[ns]"), pd.Series),
    ],
)
def test_labels_of_any_type_are_matched_by_name(fitted, given):
    y = np.array(fitted)[TARGETS["binary"]]
    model = LogisticRegression().fit(X[COMPLETE], y)
    own = roc_auc_score(y == model.classes_[1], model.predict_proba(X[COMPLETE])[:, 1])
    assert own > 0.6
    assert auc(model, given(y)) == pytest.approx(own)


def test_a_booster_of_numbered_classes_takes_names_in_order_or_as_told():
    model = xgb.XGBClassifier(n_estimators=3).fit(X[COMPLETE], TARGETS["binary"])
    own = auc(model, TARGETS["binary"])
    backwards = TARGETS["binary"].map({0: "paid", 1: "late"})
    assert auc(model, TARGETS["binary"].map({0: "no", 1: "yes"})) == own
    assert auc(model, TARGETS["binary"] + 1) == own
    assert auc(model, backwards, positive="late") == own
    with pytest.raises(InputError, match="worse than chance"):
        auc(model, backwards)


def test_classes_counted_from_one_are_noticed_though_the_last_is_absent():
    y = TARGETS["classes"]
    model = xgb.XGBClassifier(n_estimators=3).fit(X[COMPLETE], y)
    assert auc(model, y.mask(y == 0)) > 0.7
    with pytest.raises(InputError, match="count them from 1"):
        auc(model, y.mask(y == 2) + 1)


@pytest.mark.parametrize(
    "last",
    [
        ensemble.RandomForestClassifier(2, random_state=0),
        FixedThresholdClassifier(ensemble.RandomForestClassifier(5, random_state=0), threshold=0.2),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.3, pos_label=0),
        FixedThresholdClassifier(LinearSVC(), threshold=-0.3),
        TunedThresholdClassifierCV(LogisticRegression(), scoring="f1", cv=2),
    ],
)
def test_decisions_are_scored_at_the_models_own_threshold(last):
    table, y = X[COMPLETE], TARGETS["binary"]
    model = make_pipeline(StandardScaler(), last).fit(table, y)
    for metric, positive in [("accuracy", 1), ("accuracy", 0), ("f1", 1)]:
        found = permutation_importance(model, table, y, metric=metric, repeats=1, positive=positive)
        assert found.score == pytest.approx(get_scorer(metric)(model, table, y))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("target", "not a column's name"),
        (["no", "yes"], "2 values"),
        (["no"] * 200, "one class"),
        ([None] * 200, "Fewer than two"),
        (["no", "maybe"] * 100, "do not all match"),
        (np.eye(2)[TARGETS["binary"]], "2 columns"),
    ],
)
def test_labels_that_do_not_fit_are_refused(y, message):
    model = LogisticRegression().fit(X[COMPLETE], TARGETS["binary"].map({0: "no", 1: "yes"}))
    with pytest.raises(InputError, match=message):
        auc(model, y)
