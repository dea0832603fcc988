"""Every fast path answers as the model's own predict method does."""

from dataclasses import replace

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import ensemble
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from tests.support.explaining import assert_same_answers
from tests.support.models import ZOO, fitted, mixed_table
from whydrift.explainers import as_model, bind, permutation_importance
from whydrift.explainers.predictors.trees import TreePredictor
from whydrift.explainers.trees import from_xgboost, scan


def with_each_kernel(predictor, check):
    for small in (True, False):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(TreePredictor, "_prefers_sweep", lambda *_, small=small: small)
            patch.setattr(scan, "MOST_SCANNED_NODES", 10**6 * small)
            check(bind(predictor.model, predictor.frame))


@pytest.mark.parametrize("scale", [None, "margin"])
@pytest.mark.parametrize("name", ZOO)
def test_each_family_takes_its_path_and_agrees(name, scale):
    model, X, _ = fitted(name)
    fresh = mixed_table(seed=1)[0][X.columns]
    predictor = bind(model, fresh, scale=scale)
    assert predictor.path == ZOO[name][3]
    assert assert_same_answers(predictor) > 0
    if scale is None and predictor.path.endswith("trees"):
        with_each_kernel(predictor, assert_same_answers)


FAMILIES = {
    "xgboost": lambda trees, depth: xgb.XGBRegressor(
        n_estimators=trees, max_depth=depth, enable_categorical=True
    ),
    "lightgbm": lambda trees, depth: lgb.LGBMRegressor(
        n_estimators=trees,
        max_depth=depth,
        min_child_samples=2,
        min_data_per_group=2,
        verbose=-1,
        n_jobs=1,
    ),
    "histogram": lambda trees, depth: ensemble.HistGradientBoostingRegressor(
        max_iter=trees, max_depth=depth, min_samples_leaf=2
    ),
    "forest": lambda trees, depth: ensemble.RandomForestRegressor(trees, max_depth=depth),
}


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), trees=st.integers(1, 6), depth=st.integers(1, 9))
def test_values_on_and_beside_the_split_points(family, seed, trees, depth):
    X, targets = mixed_table(200, seed)
    X = X[["income", "balance"] + ["region", "shop"] * (family != "forest")]
    model = FAMILIES[family](trees, depth).fit(X, targets["value"])
    form = as_model(model).adapter.structure
    rng = np.random.default_rng(seed)
    probe = X.copy()
    for position, name in enumerate(["income", "balance"]):
        cuts = form.threshold[(form.column == position) & (np.abs(form.threshold) < 1e30)]
        near = [cuts, [np.nan, 0.0]]
        for dtype in (np.float32, np.float64):
            near += [np.nextafter(cuts.astype(dtype), dtype(end)) for end in (-np.inf, np.inf)]
        probe[name] = rng.choice(np.concatenate(near), len(X))
    predictor = bind(model, probe)
    assert predictor.path == "trees"
    with_each_kernel(predictor, lambda each: assert_same_answers(each, seed))


@pytest.mark.parametrize("repeats", [1, 31, 32, 33, 70])
def test_the_kernels_agree_with_each_other_to_the_last_bit(repeats):
    model, X, y = fitted("xgboost classes")
    results = []
    with_each_kernel(
        bind(model, X),
        lambda p: results.append(permutation_importance(p, p.frame, y, repeats=repeats)),
    )
    assert results[0].mean.max() > 0.01
    np.testing.assert_array_equal(results[0].raw, results[1].raw)


def test_early_stopping_keeps_the_trees_that_each_interface_predicts_with():
    (X, y), (held, truth) = ((t[0], t[1]["value"]) for t in map(mixed_table, (300, 100), (0, 1)))
    options = {"n_estimators": 80, "learning_rate": 0.9}
    boosted = xgb.XGBRegressor(early_stopping_rounds=5, enable_categorical=True, **options)
    boosted.fit(X, y, eval_set=[(held, truth)], verbose=False)
    light = lgb.train(
        {"learning_rate": 0.9, "verbose": -1, "early_stopping_round": 5},
        lgb.Dataset(X, y),
        valid_sets=[lgb.Dataset(held, truth)],
        keep_training_booster=True,
    )
    assert boosted.best_iteration + 1 < boosted.get_booster().num_boosted_rounds()
    assert light.best_iteration < light.num_trees()
    every_round = boosted.get_booster().predict(xgb.DMatrix(held, enable_categorical=True))
    expected = [boosted.predict(held), every_round, light.predict(held)]
    for model, own in zip([boosted, boosted.get_booster(), light], expected, strict=True):
        predictor = bind(model, held)
        assert predictor.path == "trees"
        np.testing.assert_allclose(predictor.predictions[:, 0], own, atol=1e-5)


@pytest.mark.parametrize("fault", ["leaves", "missing"])
def test_a_misread_model_falls_back_to_the_black_box_and_says_so(monkeypatch, fault):
    model, X, _ = fitted("xgboost value")
    read = from_xgboost.read_xgboost

    def misread(*arguments):
        form = read(*arguments)
        if fault == "leaves":
            return replace(form, value=form.value * 1.001)
        return replace(form, missing_left=form.missing_left ^ (form.column == 0))

    monkeypatch.setattr(from_xgboost, "read_xgboost", misread)
    predictor = bind(model, X)
    assert predictor.path == "black box, since the fast path disagreed with the model"
    np.testing.assert_array_equal(predictor.predictions[:, 0], model.predict(X))


def test_a_rare_interaction_in_a_custom_step_is_not_taken_for_column_wise():
    X = pd.DataFrame({"a": np.arange(200) == 0, "b": np.arange(200) == 100}).astype(float)
    both = FunctionTransformer(lambda rows: rows.assign(both=rows["a"] * rows["b"]))
    train = pd.DataFrame({"a": [0.0, 0, 1, 1], "b": [0.0, 1, 0, 1]})
    model = make_pipeline(both, LinearRegression()).fit(train, [0, 0, 0, 7])
    assert bind(model, X).mix(np.array([[0], [100]])).item() == pytest.approx(7)


def test_a_black_box_is_never_asked_for_the_same_row_twice():
    X = pd.DataFrame({"id": np.arange(300), "flag": np.arange(300) % 2})
    seen = []

    def model(rows):
        seen.extend(map(tuple, rows.to_numpy()))
        return rows["id"] * rows["flag"]

    predictor = bind(model, X)
    seen.clear()
    permutation_importance(predictor, predictor.frame, X["id"], repeats=30, features=["flag"])
    assert len(seen) == len(set(seen)) == 600
