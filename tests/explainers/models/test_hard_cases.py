"""Inputs on which other tools have failed, by their public bug reports, under every explainer.

Unless a test says more, the right result is the one for a plain function that calls the model's
own predict method, which uses none of our readers, adapters or fast paths.
"""

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from scipy import sparse
from sklearn import inspection
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.tree import DecisionTreeRegressor

from tests.support.methods import EXPLAINERS, assert_explained_as, headline
from tests.support.models import encoded, mixed_table
from tests.support.pyfuncs import served
from whydrift import explainers, monitoring
from whydrift.explainers import ModelError
from whydrift.explainers.predictors.base import BATCH_CELLS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
every_explainer = pytest.mark.parametrize("name", EXPLAINERS)
model_agnostic = pytest.mark.parametrize("name", [name for name in EXPLAINERS if name != "purify"])

WHOLE, TARGETS = mixed_table(120)
X = WHOLE[["region", "income", "visits", "ratio"]]
NUMERIC = X.drop(columns="region")
Y, BINARY = TARGETS["value"], TARGETS["binary"]
BOOST = {"n_estimators": 4, "max_depth": 2, "enable_categorical": True}
LIGHT = {"n_estimators": 4, "max_depth": 2, "verbose": -1, "n_jobs": 1, "min_data_per_group": 5}


def each_explained_as(model, table, y, own, **options):
    for name in EXPLAINERS:
        assert_explained_as(name, model, table, y, own, **options)


def chance(model, column=1):
    return lambda rows: model.predict_proba(rows)[:, column]


def xgboost_margin(model):
    return lambda rows: model.predict(rows, output_margin=True)


def forest():
    return RandomForestClassifier(3, max_depth=3, random_state=0)


def test_01_a_served_classifier_is_explained_on_probabilities_and_never_silently_on_labels():
    model = forest().fit(NUMERIC, BINARY)
    loaded, wrapped = served(model, NUMERIC), served(model.predict, NUMERIC, "pyfunc")
    assert set(loaded.predict(NUMERIC)) == {0, 1}
    each_explained_as(loaded, NUMERIC, BINARY, chance(model))
    for explain in EXPLAINERS.values():
        with pytest.raises(ModelError, match="class labels"):
            explain(wrapped, NUMERIC, BINARY)


@model_agnostic
def test_02_narrow_integers_keep_their_dtype(name):
    table = pd.DataFrame(
        {
            kind: X["visits"].sample(frac=1, random_state=k).to_numpy(kind)
            for k, kind in enumerate(["int8", "int16", "int32"])
        }
    )

    def own(rows):
        return rows["int8"] * 0.5 * rows["int16"] + rows["int32"]

    def strict(rows):
        assert rows.dtypes.equals(table.dtypes)
        return own(rows)

    assert_explained_as(name, strict, table, Y, own, trees=False)
    assert_explained_as(name, served(own, table, "pyfunc"), table, Y, own, trees=False)


def test_03_values_that_a_float32_signature_merges_are_one_point():
    table = pd.DataFrame({"a": X["visits"] % 4 + 1 + 1e-9 * X["ratio"].astype(float), "b": Y})
    narrow = table.astype(np.float32)

    def own(rows):
        return rows["a"] * rows["b"]

    loaded = served(own, narrow, "pyfunc")
    each_explained_as(loaded, table, Y, own, known=narrow, trees=False)
    assert explainers.ale(loaded, table)["a"].values.tolist() == [1, 2, 3, 4]


def test_04_categories_reach_a_pyfunc_as_text_and_a_native_model_as_categories():
    def own(rows):
        return rows["region"].isin(["north"]) * rows["ratio"]

    each_explained_as(served(own, X, "pyfunc"), X, Y, own, trees=False)
    model = xgb.XGBRegressor(**BOOST).fit(X, Y)
    each_explained_as(served(model, X, "xgboost"), X, Y, model.predict)


def test_05_a_positive_class_that_sorts_first_is_found_by_name():
    y = BINARY.map({1: "default", 0: "paid"})
    model = forest().fit(NUMERIC, y)
    each_explained_as(model, NUMERIC, y, chance(model, 0), truth=BINARY, positive="default")
    assert explainers.ale(model, NUMERIC, positive="default").outputs == ("default",)


def test_06_a_pipeline_logged_with_predict_proba_works_and_a_broken_call_is_named():
    model = encoded(forest()).fit(WHOLE, BINARY)
    loaded = served(model, WHOLE, pyfunc_predict_fn="predict_proba")
    each_explained_as(loaded, WHOLE[:60], BINARY[:60], chance(model))
    broken = served(lambda rows: model.predict_proba(rows, params=None), WHOLE, "pyfunc")
    for explain in EXPLAINERS.values():
        with pytest.raises(ModelError, match="when asked to predict"):
            explain(broken, WHOLE, BINARY)


@pytest.mark.parametrize(("target", "base"), [("binary", 0.2), ("classes", [-1.0, 0.5, 2.0])])
def test_07_one_base_score_or_one_for_each_class(target, base):
    y = TARGETS[target]
    model = xgb.XGBClassifier(**BOOST, base_score=base).fit(X, y)
    each_explained_as(model, X, y, model.predict_proba, margin=xgboost_margin(model))


def test_08_log_links():
    y = TARGETS["count"]
    model = xgb.XGBRegressor(**BOOST, objective="reg:tweedie").fit(X, y)
    each_explained_as(model, X, y, model.predict, margin=xgboost_margin(model))
    light = lgb.LGBMRegressor(**LIGHT, objective="poisson").fit(X, y)
    each_explained_as(light, X, y, light.predict, margin=lambda rows: np.log(light.predict(rows)))


def test_09_a_served_model_that_stopped_early_is_explained_by_the_trees_it_uses():
    options = BOOST | {"n_estimators": 50, "learning_rate": 1, "early_stopping_rounds": 4}
    model = xgb.XGBRegressor(**options)
    model.fit(NUMERIC[:60], Y[:60], eval_set=[(NUMERIC[60:], Y[60:])], verbose=False)
    estimator, booster = (served(m, NUMERIC, "xgboost") for m in (model, model.get_booster()))
    assert np.abs(estimator.predict(NUMERIC) - booster.predict(NUMERIC)).max() > 0.1
    each_explained_as(estimator, NUMERIC, Y, model.predict)
    each_explained_as(booster, NUMERIC, Y, booster.predict)


@pytest.mark.parametrize("model", [xgb.XGBRegressor(**BOOST), lgb.LGBMRegressor(**LIGHT)])
def test_10_a_table_that_infers_other_categories_scores_the_same(model):
    model.fit(X, Y)
    kept = (X["region"] != "east").to_numpy()
    inferred = X[kept].astype({"region": object}).astype({"region": "category"})
    assert (inferred["region"].cat.codes != X["region"].cat.codes[kept]).any()
    each_explained_as(model, inferred, Y[kept], model.predict, known=X[kept])


@pytest.mark.parametrize(
    "model",
    [
        xgb.XGBRegressor(**BOOST),
        lgb.LGBMRegressor(**LIGHT),
        HistGradientBoostingRegressor(max_iter=4, max_depth=2),
        DecisionTreeRegressor(max_depth=3),
    ],
)
def test_11_values_at_and_beside_the_splits(model):
    table = WHOLE[["income", "balance"]]
    y = table.rank(na_option="top").sum(axis=1)
    form = explainers.as_model(model.fit(table, y)).adapter.structure
    rng, near = np.random.default_rng(0), {}
    for position, column in enumerate(table):
        cuts = form.threshold[(form.column == position) & (np.abs(form.threshold) < 1e30)]
        steps = [
            np.nextafter(cuts.astype(t), t(end))
            for t in (np.float32, np.float64)
            for end in (-9e9, 9e9)
        ]
        near[column] = rng.choice(np.concatenate([cuts, *steps]), len(Y))
    each_explained_as(model, pd.DataFrame(near), Y, model.predict)


def test_12_a_tree_of_depth_100_on_sparse_data_still_adds_up():
    rows, y = sparse.eye(101, 100, format="csr"), np.append(0.9 ** np.arange(100), 0)
    model = DecisionTreeRegressor(random_state=0).fit(rows, y)
    assert model.get_depth() >= 89
    each_explained_as(model, rows, y, lambda table: model.predict(table.to_numpy()))
    found = explainers.shap_values(model, rows, method="path_dependent")
    np.testing.assert_allclose(found.values.sum(axis=1)[:, 0] + found.base_values, y, atol=1e-9)


def test_13_lightgbm_categories_with_a_background():
    model = lgb.LGBMRegressor(**LIGHT).fit(X, Y + 3 * (X["region"] == "east"))
    each_explained_as(model, X, Y, model.predict)
    background = X[60:].astype({"region": object})
    found = explainers.shap_values(model, X[:9], background)
    exact = explainers.shap_values(lambda rows: model.predict(rows), X[:9], X[60:], method="exact")
    np.testing.assert_allclose(found.values, exact.values, atol=1e-9)
    assert np.abs(found.values[:, 0]).max() > 0.1
    by_paths = explainers.shap_values(model, X[:9], method="path_dependent")
    assert (found.perturbation, by_paths.perturbation) == ("interventional", "path_dependent")


def test_14_rows_past_the_hundredth_count():
    model = xgb.XGBRegressor(**BOOST).fit(X, Y)
    other = X.copy()
    other.loc[110:, "income"] = X["income"].max()
    for name, explain in EXPLAINERS.items():
        one, another = (headline(explain(model, table, Y)) for table in (X, other))
        assert one.shape != another.shape or not np.allclose(one, another), name
    found = explainers.shap_values(model, X[:3], X)
    assert found.background_rows == found.background_used == 120
    assert found.base_values == pytest.approx(model.predict(X).mean(), abs=1e-5)


def test_15_two_classes_of_a_multiclass_model_are_one_named_output():
    y = BINARY.map({0: "no", 1: "yes"})
    model = lgb.LGBMClassifier(**LIGHT, objective="multiclass", num_class=2).fit(X, y)

    def margin(rows):
        return np.diff(model.predict(rows, raw_score=True))

    each_explained_as(model, X, y, chance(model), margin=margin, truth=BINARY)
    for options in ({"background": X[:9]}, {"method": "path_dependent"}):
        found = explainers.shap_values(model, X, **options)
        assert (found.values.shape, found.outputs) == ((120, 4, 1), ("yes",))


def test_16_a_large_table_is_predicted_in_bounded_batches():
    rows = np.zeros((21_654, 345), np.float32)
    rows[:, :2] = np.random.default_rng(0).integers(3, size=(len(rows), 2))
    sizes = []

    def model(table):
        sizes.append(table.size)
        return table["x0"] * table["x1"]

    options = {"ale_2d": {}, "shap": {"rows": [0], "samples": 2000}, "lime": {}}
    for name in EXPLAINERS.keys() - {"purify"}:
        chosen = options.get(name, {"features": ["x0"]})
        assert headline(EXPLAINERS[name](model, rows, rows[:, 0] * rows[:, 1], **chosen)).any()
        assert max(sizes) <= BATCH_CELLS < rows.size, name


@pytest.mark.parametrize("column", ["region", "income"], ids=["17 text", "18 numbers"])
def test_17_18_missing_is_a_point_of_its_own(column):
    table = X.astype({"region": object})[[column, "ratio"]]
    fitted = lgb.LGBMRegressor(**LIGHT, min_child_samples=2)
    fitted.fit(X[[column, "ratio"]], 5 * table[column].isna() + X["ratio"])
    each_explained_as(fitted, table, Y, fitted.predict, known=X[[column, "ratio"]])
    for explain in (explainers.partial_dependence, explainers.ale, explainers.a2d2e):
        curve = explain(lambda rows: 5.0 * rows[column].isna(), table)[column]
        assert pd.isna(curve.values).tolist() == [False] * (len(curve.values) - 1) + [True]
        np.testing.assert_allclose(curve.effect[-1] - curve.effect[:-1], 5)


def test_19_correlated_features_get_one_definition_over_the_rows():
    table = pd.DataFrame({"a": Y, "b": Y + X["ratio"] / 5})
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(table, table["a"] * table["b"])
    each_explained_as(model, table, Y, model.predict)
    curve = explainers.partial_dependence(model, table)["a"]
    brute, recursion = (
        inspection.partial_dependence(
            model, table, ["a"], custom_values={"a": curve.values}, method=method
        )["average"].T
        for method in ("brute", "recursion")
    )
    np.testing.assert_allclose(curve.effect, brute)
    assert not np.allclose(brute, recursion, atol=0.05)


@every_explainer
def test_20_read_only_input_and_any_number_of_threads(name, monkeypatch):
    rows = np.random.default_rng(0).normal(size=(3000, 3))
    y = rows[:, 0] * rows[:, 1]
    model = xgb.XGBRegressor(**BOOST).fit(rows, y)
    before = rows.copy()
    rows.flags.writeable = y.flags.writeable = False
    found = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(headline(EXPLAINERS[name](model, pd.DataFrame(rows, copy=False), y)))
    np.testing.assert_array_equal(*found)
    np.testing.assert_array_equal(rows, before)


@pytest.mark.parametrize("value", [7.0, np.nan], ids=["21 constant", "25 all missing"])
def test_21_25_a_feature_without_variety_has_no_effect_and_is_flagged(value):
    model = xgb.XGBRegressor(**BOOST).fit(NUMERIC, Y)
    table = NUMERIC.assign(income=value)
    each_explained_as(model, table, Y, model.predict)
    curve = explainers.ale(model, table)["income"]
    assert curve.effect.tolist() == [[0]]
    assert "cannot be measured" in curve.note
    assert np.abs(explainers.shap_values(model, table).values[:, 0]).max() < 1e-12


def test_22_levels_coded_as_floats_and_predictions_in_a_column():
    table = pd.DataFrame({"level": X["visits"] % 3 * 0.5, "ratio": X["ratio"]})

    def own(rows):
        return (rows["level"] ** 2 * (1 + rows["ratio"])).to_numpy()

    each_explained_as(lambda rows: own(rows)[:, None], table, Y, own, trees=False)
    curve = explainers.ale(lambda rows: rows[["level"]].to_numpy() ** 2, table)["level"]
    assert curve.values.tolist() == [0, 0.5, 1]
    np.testing.assert_allclose(np.diff(curve.effect[:, 0]), [0.25, 0.75])


def test_23_lime_takes_missing_for_a_bin_of_its_own():
    row = int(X["income"].isna().argmax())
    found = explainers.lime(lambda rows: 5.0 * rows["income"].isna(), X, [row]).to_frame()
    line = found.set_index("feature").loc["income"]
    assert "missing" in line["condition"]
    assert line["weight"] == pytest.approx(5, abs=0.05)


@every_explainer
def test_24_a_result_does_not_depend_on_earlier_calls(name):
    model = xgb.XGBRegressor(**BOOST).fit(X, Y)
    first = headline(EXPLAINERS[name](model, X, Y))
    for explain in EXPLAINERS.values():
        explain(model, X[:50], Y[:50])
    np.testing.assert_array_equal(headline(EXPLAINERS[name](model, X, Y)), first)


def test_24_a_row_is_explained_alike_in_any_company():
    model = xgb.XGBRegressor(**BOOST).fit(X, Y)
    alone, among = (explainers.lime(model, X, rows).weights[-1] for rows in ([7], [1, 2, 7]))
    np.testing.assert_array_equal(alone, among)
    options = {"method": "kernel", "samples": 400}
    alone, among = (explainers.shap_values(model, X, rows=r, **options) for r in ([7], [1, 2, 7]))
    np.testing.assert_allclose(alone.values[-1], among.values[-1], atol=1e-12)


def test_25_a_reference_without_values_never_lets_a_window_pass():
    table, targets = mixed_table(600)
    table, y = table[NUMERIC.columns], targets["value"]
    model = xgb.XGBRegressor(**BOOST).fit(table, y)
    assert monitoring.compare_windows(model, table, table, y, y).status == "pass"
    empty = table.assign(income=np.nan)
    assert monitoring.compare_windows(model, empty, table, y, y).status != "pass"
    assert monitoring.compare_windows(model, table * np.nan, table).status != "pass"
