import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import shap
import xgboost as xgb
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from tests.support import shapley as oracle
from tests.support.models import ZOO, fitted
from whydrift.explainers import InputError, ModelError, as_model, bind, shap_values
from whydrift.explainers.shapley import additive, interventional

TREE_MODELS = [name for name, entry in ZOO.items() if entry[3].endswith("trees")]


@pytest.fixture(params=["by patterns", "by pairs"])
def either_algorithm(request, monkeypatch):
    """Interventional values have two algorithms. Take each, whatever it costs."""
    steps = np.inf if request.param == "by patterns" else 0
    monkeypatch.setattr(additive, "pairwise_steps", lambda *_: steps)


def noisy_table(rows, features, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, features))).add_prefix("x")
    return X, X["x0"] * X["x1"] + np.sin(X.sum(axis=1)) + rng.normal(size=rows)


def on_scale(model, scale):
    """The model's own predictions on the scale that a result names."""
    wrapped = as_model(model, scale)
    if scale != wrapped.scale:  # The library does not offer the scale of its log link.
        return lambda rows: np.log(wrapped.predict(rows))
    return wrapped.predict


@pytest.mark.parametrize("name", TREE_MODELS)
def test_every_family_gives_the_values_of_the_definition(name, monkeypatch):
    model, X, _ = fitted(name)
    rows, background = X.iloc[:6], X.iloc[4:14]
    result = shap_values(model, rows, background)
    predict = on_scale(model, result.scale)
    expected = oracle.interventional(predict, rows, background)
    assert (result.method, result.perturbation) == ("tree", "interventional")
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(result.values, expected, atol=2e-5)
    np.testing.assert_allclose(result.base_values, predict(background).mean(axis=0), atol=2e-5)

    for steps in (0, np.inf):
        monkeypatch.setattr(additive, "pairwise_steps", lambda *_, steps=steps: steps)
        np.testing.assert_allclose(shap_values(model, rows, background).values, expected, atol=2e-5)

    by_path = shap_values(model, X, method="path_dependent")
    assert (by_path.perturbation, by_path.background_rows) == ("path_dependent", 0)
    total = by_path.values.sum(axis=1) + by_path.base_values
    np.testing.assert_allclose(total, predict(X), atol=2e-5)


@pytest.mark.usefixtures("either_algorithm")
@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 12), st.integers(1, 60))
def test_random_trees_give_the_values_of_both_definitions(seed, features, depth, background):
    X, y = noisy_table(80, features, seed)
    tree = DecisionTreeRegressor(max_depth=depth, random_state=0).fit(X, y)
    result = shap_values(tree, X, X.iloc[:background], rows=[3, 70, 3])
    expected = oracle.interventional(tree.predict, X.iloc[[3, 70, 3]], X.iloc[:background])
    np.testing.assert_allclose(result.values, expected, atol=1e-12)
    by_path = shap_values(tree, X, rows=[3], method="path_dependent").values[0, :, 0]
    np.testing.assert_allclose(by_path, oracle.path_dependent(tree, X.to_numpy()[3]), atol=1e-12)


@pytest.mark.parametrize(
    "model",
    [
        xgb.XGBRegressor(n_estimators=20, max_depth=6),
        lgb.LGBMRegressor(n_estimators=10, num_leaves=100, min_child_samples=2, verbose=-1),
        RandomForestRegressor(3, random_state=0),
    ],
    ids=["xgboost", "lightgbm", "forest"],
)
def test_agrees_with_shap(model):
    X, y = noisy_table(600, 25)
    # shap compares in float32, so it is given values that lose nothing by it.
    X = X.astype(np.float32).astype(np.float64)
    model.fit(X, y)
    everything = shap.maskers.Independent(X, max_samples=len(X))
    theirs = shap.TreeExplainer(model, everything).shap_values(X.iloc[:20])
    np.testing.assert_allclose(shap_values(model, X).values[:20, :, 0], theirs, atol=1e-5)
    ours, theirs = (
        shap_values(model, X, method="path_dependent"),
        shap.TreeExplainer(model)(X[:200]),
    )
    np.testing.assert_allclose(ours.values[:200, :, 0], theirs.values, atol=1e-5)
    np.testing.assert_allclose(ours.base_values, theirs.base_values[0], atol=1e-5)


@pytest.mark.parametrize("name", ["xgboost classes", "lightgbm value", "lightgbm classes"])
def test_categories_and_gaps_agree_with_the_libraries_own_contributions(name):
    model, X, _ = fitted(name)
    if name.startswith("xgboost"):
        matrix = xgb.DMatrix(X, enable_categorical=True)
        theirs = model.get_booster().predict(matrix, pred_contribs=True)
    else:
        theirs = model.predict(X, pred_contrib=True)
    theirs = theirs.reshape(len(X), -1, X.shape[1] + 1).swapaxes(1, 2)
    ours = shap_values(model, X, method="path_dependent")
    np.testing.assert_allclose(ours.values, theirs[:, :-1], atol=1e-5)
    np.testing.assert_allclose(ours.base_values, theirs[0, -1], atol=1e-5)


@pytest.mark.usefixtures("either_algorithm")
def test_paths_of_over_a_hundred_features_stay_exact():
    # Each split peels off one row, so the tree is a chain. Alone, row j has the value j + 1.
    X = pd.DataFrame(np.eye(151, 150))
    y = np.append(np.arange(1.0, 151), 0)
    tree = DecisionTreeRegressor(random_state=0).fit(X, y)
    assert tree.get_depth() == 150
    np.testing.assert_allclose(
        shap_values(tree, X, X.iloc[-1:]).values[..., 0], X * y[:-1], atol=1e-10
    )
    for method in ("tree", "path_dependent"):
        result = shap_values(tree, X, method=method)
        np.testing.assert_allclose(result.values.sum(axis=(1, 2)), y - y.mean(), atol=1e-9)

    # Any two of these rows differ in few features, so the definition is within reach.
    few = (np.random.default_rng(0).random((12, 150)) < 0.02).astype(float)
    expected = np.zeros(150)
    for other in few[1:]:
        differing = np.flatnonzero(few[0] != other)

        def predict(part, other=other, differing=differing):
            whole = np.tile(other, (len(part), 1))
            whole[:, differing] = part
            return tree.predict(whole)

        pair = (pd.DataFrame(row[None, differing]) for row in (few[0], other))
        expected[differing] += oracle.interventional(predict, *pair)[0, :, 0] / len(few)
    np.testing.assert_allclose(shap_values(tree, few).values[0, :, 0], expected, atol=1e-10)


def test_the_scale_is_the_one_on_which_leaves_add_up():
    scales = {
        "xgboost binary": "margin",
        "xgboost tweedie": "margin",
        "forest binary": "probability",
        "lightgbm value": "value",
    }
    for name, scale in scales.items():
        model, X, _ = fitted(name)
        assert shap_values(model, X.iloc[:5]).scale == scale


@pytest.mark.parametrize(
    ("name", "scale"),
    [("xgboost binary", "probability"), ("forest binary", "margin"), ("xgboost tweedie", "value")],
)
def test_another_scale_is_answered_without_treeshap(name, scale):
    model, X, _ = fitted(name)
    result = shap_values(model, X.iloc[:8], scale=scale)
    assert (result.method, result.scale) == ("exact", scale)
    expected = oracle.interventional(as_model(model, scale).predict, X.iloc[:8], X.iloc[:8])
    np.testing.assert_allclose(result.values, expected, atol=2e-5)
    with pytest.raises(InputError, match="method='auto'"):
        shap_values(model, X, scale=scale, method="tree")


@pytest.mark.parametrize("name", ["xgboost binary", "forest binary", "lightgbm two of many"])
def test_the_other_class_has_the_opposite_values(name):
    model, X, _ = fitted(name)
    usual, other = shap_values(model, X), shap_values(model, X, positive=0)
    assert (usual.outputs, other.outputs) == (("1",), ("0",))
    np.testing.assert_array_equal(other.values, -usual.values)
    np.testing.assert_allclose(
        other.predictions, as_model(model, other.scale, 0).predict(X), atol=1e-5
    )


@pytest.mark.parametrize("method", ["tree", "path_dependent"])
def test_threads_columns_and_index_change_nothing(method, monkeypatch):
    X, y = noisy_table(700, 9)
    model = RandomForestClassifier(20, max_depth=8, random_state=0).fit(
        X, pd.qcut(y, 3, labels=False)
    )
    results = []
    for threads, table in (("1", X), ("3", X.iloc[:, ::-1].set_axis(X.index[::-1]))):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(shap_values(model, table, method=method).values)
    np.testing.assert_array_equal(*results)


def test_values_too_large_to_copy_are_added_in_place(monkeypatch):
    model, X, _ = fitted("lightgbm classes")
    usual = shap_values(model, X).values
    monkeypatch.setattr(additive, "pairwise_steps", lambda *_: np.inf)
    monkeypatch.setattr(interventional, "MEMORY_BUDGET", 1)
    np.testing.assert_allclose(shap_values(model, X).values, usual, atol=1e-12)


def test_a_sparse_background_s_gaps_are_missing_to_xgboost():
    X, y = noisy_table(200, 4)
    stored = sparse.csr_matrix(X.where(X > -0.3, 0))
    model = xgb.XGBRegressor(n_estimators=5).fit(stored, y)
    result = shap_values(model, stored[:3], stored)
    assert result.base_values == pytest.approx(model.predict(stored).mean(), abs=1e-5)
    np.testing.assert_allclose(result.predictions[:, 0], model.predict(stored[:3]), atol=1e-5)


def test_a_model_without_splits_gives_zeros():
    X, _ = noisy_table(20, 3)
    model = RandomForestRegressor(2).fit(X, np.full(20, 7.0))
    for method in ("tree", "path_dependent"):
        result = shap_values(model, X, method=method)
        assert not result.values.any()
        assert result.base_values == pytest.approx(7)


def test_values_that_do_not_add_up_are_withheld(monkeypatch):
    model, X, _ = fitted("tree")
    right = additive.interventional_values
    monkeypatch.setattr(additive, "interventional_values", lambda *given: right(*given) * 1.000001)
    with pytest.raises(ModelError, match="miss the predictions"):
        shap_values(model, X)


def test_path_dependent_values_are_refused_without_training_counts():
    model, X, _ = fitted("tree")
    predictor = bind(model, X)
    predictor.trees.form.cover[:] = np.nan
    with pytest.raises(InputError, match="no training counts"):
        shap_values(predictor, predictor.frame, method="path_dependent")


def test_hours_of_work_are_refused(monkeypatch):
    model, X, _ = fitted("tree")
    monkeypatch.setattr(additive, "MOST_TREE_STEPS", 1e6)
    with pytest.raises(InputError, match=r"fewer rows.*path_dependent"):
        shap_values(model, X)
    assert shap_values(model, X, 10, rows=range(10)).values.shape == (10, 5, 1)
