from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PyALE._src.ALE_2D import aleplot_2D_continuous
from xgboost import XGBRegressor

from tests.support.models import fitted, mixed_table
from whydrift.explainers import InputError, ale_2d, bind


def uniform(rows=2000, columns="abc", seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.uniform(-1, 1, (rows, len(columns))), columns=list(columns))


def crossed(**levels):
    return pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)


def test_a_product_keeps_its_centred_product_and_loses_its_main_effects():
    X = crossed(a=np.arange(21.0), b=np.arange(41.0))
    surface = ale_2d(lambda X: 3 * X.a * X.b + X.a**2 - X.b, X, [("a", "b")])["a", "b"]
    a, b = surface.values
    centred = a - surface.weight.sum(axis=1) @ a, b - surface.weight.sum(axis=0) @ b
    np.testing.assert_allclose(surface.effect[..., 0], 3 * np.outer(*centred), atol=1e-9)
    assert surface.count.sum() == len(X)
    assert not surface.empty.any()


def test_strength_is_the_share_of_the_standard_deviation():
    X = crossed(a=[-1, 1], b=[-1, 1])
    surface = ale_2d(lambda X: 3 * X.a * X.b + 4 * X.a, X, ("a", "b"))["b", "a"]
    np.testing.assert_allclose(surface.effect[..., 0], [[3, -3], [-3, 3]])
    assert (surface.rms, surface.strength) == pytest.approx((3, 0.6))


def test_levels_and_missing_values_give_the_two_way_anova():
    X = crossed(a=[0.0, 1.0, 5.0, np.nan], b=["p", "q", "r", None])
    truth = np.random.default_rng(0).normal(size=(4, 4))

    def model(X):
        rows = X.a.map({0: 0, 1: 1, 5: 2}).fillna(3).astype(int)
        return truth[rows, X.b.map({"p": 0, "q": 1, "r": 2}).fillna(3).astype(int)]

    surface = ale_2d(model, X, [("a", "b")])["a", "b"]
    expected = truth - truth.mean(axis=0) - truth.mean(axis=1)[:, None] + truth.mean()
    assert surface.has_missing == (True, True)
    assert list(surface.values[1]) == ["p", "q", "r", None]
    np.testing.assert_allclose(surface.effect[..., 0], expected, atol=1e-12)


def test_a_missing_number_is_measured_against_the_observed_ones():
    X = crossed(a=[*range(41), np.nan], b=[-1, 1])
    surface = ale_2d(lambda X: X.a.fillna(100) * X.b, X, ("a", "b"))["a", "b"]
    slopes = np.diff(surface.effect[..., 0])[:, 0] / 2
    np.testing.assert_allclose(slopes - slopes[0], [*range(0, 41, 4), 100], atol=1e-9)


def test_a_spike_weighs_where_it_lies():
    X = crossed(a=[0] * 181 + list(range(1, 20)), b=[0, 1])
    surface = ale_2d(lambda X: (X.a > 0) * X.b, X, ("a", "b"))["a", "b"]
    assert surface.weight[0].sum() > 0.9
    assert surface.rms == pytest.approx(np.std(X.a > 0) * np.std(X.b), rel=0.3)


def test_an_additive_model_has_no_interaction_however_features_are_correlated():
    X, _ = mixed_table()
    X["twin"] = X["ratio"] + 0.01 * X["balance"]

    def model(X):
        return X.income.fillna(9) + X.ratio.astype(float) ** 2 - X.twin + (X.region == "east")

    assert ale_2d(model, X, 28).strengths().strength.max() < 1e-12


@pytest.mark.parametrize("dependence", [0, 3])
def test_it_agrees_with_pyale_also_where_cells_are_empty(dependence):
    X = uniform(1024)
    X["b"] += dependence * X["a"]
    model = XGBRegressor(n_estimators=30, max_depth=3).fit(X, X.a * X.b + np.sin(3 * X.b) * X.c)
    surface = ale_2d(model, X, [("a", "b")], bins=8)["a", "b"]
    theirs = aleplot_2D_continuous(X, model, ["a", "b"], grid_size=8)
    assert surface.empty.any() == bool(dependence)
    assert surface.strength > 0.05
    np.testing.assert_array_equal(surface.values[0], theirs.index)
    np.testing.assert_allclose(surface.effect[..., 0], theirs, atol=1e-5)


def test_the_strongest_pairs_are_found_among_many_features_in_any_column_order():
    X = uniform(5000, [f"x{k:02}" for k in range(60)])

    def model(X):
        return 5 * X.x00 + 3 * X.x41 * X.x07 + 2 * X.x59 * (X.x30 > 0) + 0.3 * X.x12 * X.x13

    found = ale_2d(model, X, 3)
    assert list(found.surfaces) == [("x07", "x41"), ("x30", "x59"), ("x12", "x13")]
    pd.testing.assert_frame_equal(found.to_frame(), ale_2d(model, X.iloc[:, ::-1], 3).to_frame())


@pytest.mark.parametrize(
    "name",
    ["xgboost binary", "lightgbm classes", "forest binary", "pipeline forest", "pipeline logistic"],
)
def test_fast_paths_give_the_surfaces_of_the_model_itself(name):
    model, X, _ = fitted(name)
    before, pairs = X.copy(), list(combinations(X.columns, 2))[::2]
    plain = bind(model, X, fast=False)
    ours, theirs = ale_2d(model, X, pairs), ale_2d(plain, plain.frame, pairs)
    assert theirs.strengths().strength.max() > 0.01
    np.testing.assert_allclose(ours.to_frame().effect, theirs.to_frame().effect, atol=1e-5)
    pd.testing.assert_frame_equal(X, before)


def test_swapping_a_pair_transposes_its_surface():
    model, X, _ = fitted("xgboost classes")
    result = ale_2d(model, X, [("income", "region"), ("region", "income")])
    one, other = result.surfaces.values()
    assert one.strength > 0
    np.testing.assert_allclose(one.effect, other.effect.swapaxes(0, 1), atol=1e-12)


@pytest.mark.parametrize("values", [1.0, np.nan, "same"])
def test_a_constant_feature_has_a_flat_surface(values):
    result = ale_2d(lambda X: X.a * X.b, uniform(50).assign(c=values), [("a", "c")])
    assert (result.to_frame().effect == 0).all()
    assert result.plot().axes


@pytest.mark.parametrize("pairs", [[("a", "a")], [("a", "b", "c")], "a", [], [("a", "z")], 0])
def test_what_is_not_a_pair_is_refused(pairs):
    with pytest.raises(InputError, match=r"pair|no feature"):
        ale_2d(lambda X: X.a, uniform(20), pairs)


def test_the_plot_has_a_map_for_each_pair_and_names_its_features():
    model, X, _ = fitted("xgboost classes")
    result = ale_2d(model, X, 4)
    figure = result.plot()
    written = " ".join(text.get_text() for text in figure.texts)
    assert all(name in written for pair in result.surfaces for name in pair)
    with pytest.raises(InputError, match="output"):
        result.plot(output="nine")
