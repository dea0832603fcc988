"""Exact values, KernelSHAP and the closed form, on functions and on linear models."""

from math import comb

import numpy as np
import pandas as pd
import pytest
import shap
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge

from tests.support import shapley as oracle
from tests.support.models import fitted
from whydrift.explainers import as_model, shap_values
from whydrift.explainers.shapley.coalitions import Coalitions
from whydrift.explainers.shapley.games import kernel_weight

METHODS = st.sampled_from(["exact", "kernel"])
SEEDS = st.integers(0, 10**6)


def table(rows, features, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, features))).add_prefix("x")


def network(features, seed=0):
    """A smooth function with interactions of every order, which reads its columns by name."""
    rng = np.random.default_rng(seed)
    inner, outer = rng.normal(size=(features, 6)) / features**0.5, rng.normal(size=6)
    return lambda X: np.tanh(X[[f"x{j}" for j in range(features)]].to_numpy() @ inner) @ outer


def values_of_game(worth, method):
    """Bit j of a position in ``worth`` is player j, who is present where column j is 1."""
    players = len(worth).bit_length() - 1

    def model(X):
        return np.asarray(worth, float)[X.to_numpy() @ 2 ** np.arange(players)]

    everyone = np.ones((1, players), int)
    return shap_values(model, everyone, 0 * everyone, method=method).values[0, :, 0]


def random_game(players, seed):
    return np.random.default_rng(seed).normal(size=2**players)


def relative_error(values, exact):
    return np.linalg.norm(np.reshape(values, exact.shape) - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize("method", ["exact", "kernel"])
def test_the_worked_example(method):
    worth = [300, 340, 320, 370, 310, 345, 330, 380]
    assert values_of_game(worth, method) == pytest.approx([44.17, 26.67, 9.17], abs=0.005)
    assert values_of_game([*worth[:-1], 400], method)[0] == pytest.approx(50.83, abs=0.005)


@pytest.mark.parametrize("players", [2, 3, 4, 11, 60])
def test_the_kernel_weights(players):
    sizes = np.arange(1, players)
    expected = [(players - 1) / (comb(players, s) * s * (players - s)) for s in sizes.tolist()]
    np.testing.assert_allclose(kernel_weight(players, sizes), expected, rtol=1e-12)
    # Listed or drawn, the coalitions of each size weigh in all what the kernel gives that size.
    coalitions = Coalitions(players, 2 * players)
    drawn = coalitions.draw(0, 1, 0)[0].sum(axis=1)
    totals = np.bincount(np.r_[drawn, players - drawn], np.tile(coalitions.weights, 2))
    np.testing.assert_allclose(totals[1:], (players - 1) / (sizes * (players - sizes)))


@given(st.integers(1, 7), SEEDS, METHODS)
def test_efficiency_and_the_definition(players, seed, method):
    worth = random_game(players, seed)
    values = values_of_game(worth, method)
    expected = oracle.by_definition(lambda members: worth[sum(2**j for j in members)], players)
    np.testing.assert_allclose(values, expected, atol=1e-10)
    assert values.sum() == pytest.approx(worth[-1] - worth[0])


@given(st.integers(2, 7), SEEDS, METHODS)
def test_symmetry(players, seed, method):
    worth = random_game(players, seed)
    worth[2::4] = worth[1::4]
    values = values_of_game(worth, method)
    assert values[0] == pytest.approx(values[1], abs=1e-10)


@given(st.integers(1, 6), SEEDS, METHODS)
def test_dummy(players, seed, method):
    values = values_of_game(np.repeat(random_game(players, seed), 2), method)
    assert abs(values[0]) < 1e-10 < np.abs(values[1:]).min()


@given(st.integers(2, 7), SEEDS, METHODS)
def test_consistency(players, seed, method):
    worth = random_game(players, seed)
    raised = worth.copy()
    raised[1::2] += np.abs(random_game(players - 1, seed + 1))
    assert values_of_game(raised, method)[0] > values_of_game(worth, method)[0]


@given(st.integers(2, 9), SEEDS, METHODS)
def test_additivity(features, seed, method):
    X, one, other = table(4, features, seed), network(features, seed), network(features, seed + 1)
    first, second, both = (
        shap_values(model, X, method=method, samples=200).values
        for model in (one, other, lambda rows: one(rows) + 2 * other(rows))
    )
    np.testing.assert_allclose(both, first + 2 * second, atol=1e-10)


@given(st.integers(2, 9), SEEDS, METHODS)
def test_missingness(features, seed, method):
    X = table(4, features, seed).assign(x1=0.7)
    values = shap_values(network(features, seed), X, method=method, samples=200).values
    assert not values[:, 1].any()
    assert values[:, 0].all()


@pytest.mark.parametrize("name", ["pipeline network", "pipeline components", "pipeline logistic"])
@pytest.mark.parametrize("method", ["auto", "kernel"])
def test_pipelines_are_explained_in_the_table_s_own_columns(name, method):
    model, X, _ = fitted(name)
    result = shap_values(model, X[:4], X[10:16], method=method)
    assert (result.features, result.scale) == (tuple(X), "probability")
    assert result.method == {"auto": "exact"}.get(method, method)
    expected = oracle.interventional(as_model(model).predict, X[:4], X[10:16])
    np.testing.assert_allclose(result.values, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("ridge", None),
        ("support vectors", None),
        ("pipeline logistic", "margin"),
        ("pipeline dense classes", "margin"),
    ],
)
def test_linear_models_take_the_closed_form(name, scale):
    model, X, _ = fitted(name)
    result = shap_values(model, X[:4], X[10:16], scale=scale)
    assert result.method == "linear"
    expected = oracle.interventional(as_model(model, scale).predict, X[:4], X[10:16])
    np.testing.assert_allclose(result.values, expected, atol=1e-5)


def test_exact_and_linear_values_agree_with_shap():
    X, model = table(30, 6), network(6)
    masker = shap.maskers.Independent(X, max_samples=len(X))
    ridge = Ridge().fit(X, model(X))
    theirs = shap.LinearExplainer(ridge, masker).shap_values(X)
    np.testing.assert_allclose(shap_values(ridge, X).values[..., 0], theirs, atol=1e-12)
    # With so few features, shap's KernelSHAP tries every coalition.
    enumerating = shap.KernelExplainer(lambda rows: model(pd.DataFrame(rows, columns=X.columns)), X)
    theirs = enumerating.shap_values(X[:3], l1_reg=0, silent=True)
    np.testing.assert_allclose(shap_values(model, X).values[:3, :, 0], theirs, atol=1e-10)


@pytest.fixture(scope="module")
def hidden_trees():
    """A model too wide to enumerate, whose exact values TreeSHAP gives."""
    X = table(3000, 22).to_numpy()
    model = GradientBoostingRegressor(n_estimators=15, max_depth=5, max_features=5, random_state=0)
    return model.fit(X, network(22)(table(3000, 22))), X


def test_kernel_shap_is_as_accurate_as_shap_s_with_a_third_of_the_predictions(hidden_trees):
    model, X = hidden_trees
    rows, background, counts = X[:3], X[50:100], []

    def counted(data):
        counts.append(len(data))
        return model.predict(np.asarray(data))

    ours, spent = shap_values(counted, rows, background), sum(counts)
    np.random.seed(0)  # noqa: NPY002
    theirs = shap.KernelExplainer(counted, background).shap_values(rows, l1_reg=0, silent=True)
    exact = shap_values(model, rows, background).values
    assert ours.method == "kernel"
    assert 3 * spent < sum(counts) - spent
    assert relative_error(ours.values, exact) < min(0.02, relative_error(theirs, exact))


def test_kernel_shap_is_exact_for_interactions_of_two():
    X, matrix = table(5, 30), np.random.default_rng(1).normal(size=(30, 30))
    x = X.to_numpy()
    result = shap_values(
        lambda rows: ((rows.to_numpy() @ matrix) * rows).sum(axis=1), X, samples=600
    )
    # Against one row b, feature i gets (x - b)[i] times the slope halfway between x and b.
    expected = ((x[:, None] - x) * ((x[:, None] + x) / 2 @ (matrix + matrix.T))).mean(axis=1)
    np.testing.assert_allclose(result.values[..., 0], expected, atol=1e-9)


def test_a_background_too_large_to_use_whole_is_stated_and_keeps_its_base_value(hidden_trees):
    model, X = hidden_trees
    result = shap_values(
        lambda rows: model.predict(rows.to_numpy()), X, rows=[0, 1], samples=40_000
    )
    assert result.background_rows == 3000
    assert 400 < result.background_used < 500
    assert result.base_values == pytest.approx(model.predict(X).mean())
    np.testing.assert_allclose(result.values.sum(axis=1) + result.base_values, result.predictions)
    assert relative_error(result.values, shap_values(model, X, rows=[0, 1]).values) < 0.08


def test_a_sampled_background_gives_a_linear_function_its_exact_values():
    X, slopes = table(5000, 6), np.arange(6.0)
    result = shap_values(lambda rows: rows @ slopes, X, rows=[0, 1], samples=2400)
    assert result.background_used < 110
    np.testing.assert_allclose(result.values[..., 0], ((X - X.mean()) * slopes)[:2], atol=1e-10)


def test_a_rare_outcome_that_the_sampled_background_lacks_still_counts():
    X = table(5000, 3).assign(x0=np.arange(5000) == 77)
    result = shap_values(lambda rows: rows["x0"] * 1.0, X, rows=[0], samples=60)
    assert result.background_used < 15
    np.testing.assert_allclose(result.values[0, :, 0], [-1 / 5000, 0, 0], atol=1e-12)


@pytest.mark.parametrize(("method", "features"), [("exact", 6), ("kernel", 14)])
def test_columns_index_and_companions_change_nothing(method, features):
    X, model = table(12, features), network(features)
    options = {"method": method, "samples": 1500}
    usual = shap_values(model, X, **options)
    shuffled = shap_values(model, X.iloc[:, ::-1].set_axis(X.index[::-1]), **options)
    assert shuffled.features == usual.features[::-1]
    np.testing.assert_allclose(shuffled.values[:, ::-1], usual.values, rtol=0, atol=1e-13)
    alone = shap_values(model, X, rows=[7], **options)
    np.testing.assert_allclose(alone.values[0], usual.values[7], atol=1e-13)
    reseeded = shap_values(model, X, seed=1, **options)
    assert np.array_equal(reseeded.values, usual.values) == (method == "exact")
