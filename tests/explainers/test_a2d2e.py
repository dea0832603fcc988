from itertools import product

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from xgboost import XGBClassifier, XGBRegressor

from whydrift.explainers import InputError, a2d2e, ale, as_model
from whydrift.explainers.effects.design import Design


def uniform(rows, width, seed=0):
    values = np.random.default_rng(seed).uniform(size=(rows, width))
    return pd.DataFrame(values, columns=list("abcdefghijkl"[:width]))


def rise(curve):
    observed = curve.effect[: len(curve.values) - curve.has_missing, 0]
    return observed[-1] - observed[0]


def full_cube(predict, X, edges, box):
    """The definition, corner by corner: each feature's curve from zero at its edges."""
    bins = {n: np.clip(e.searchsorted(X[n], "right") - 1, 0, len(e) - 2) for n, e in edges.items()}
    ends = {name: box(X[name].to_numpy(), edges[name], bins[name]) for name in edges}
    rises = dict.fromkeys(edges, 0)
    for corner in product((0, 1), repeat=len(edges)):
        moved = {name: ends[name][side] for name, side in zip(edges, corner, strict=True)}
        answers = np.reshape(predict(X.assign(**moved)), (len(X), -1))
        for name, side in zip(edges, corner, strict=True):
            rises[name] = rises[name] + (2 * side - 1) * answers / 2 ** (len(edges) - 1)
    curves = {}
    for name, (lower, upper) in ends.items():
        slopes = pd.DataFrame(rises[name] / (upper - lower)[:, None]).groupby(bins[name]).mean()
        curves[name] = np.cumsum(slopes.to_numpy() * np.diff(edges[name])[:, None], axis=0)
    return curves


def cell(values, edges, bins):
    return edges[bins], edges[bins + 1]


def window(values, edges, bins):
    ranks, ordered, reach = values.argsort().argsort(), np.sort(values), len(values) // 20
    return ordered[(ranks - reach).clip(0)], ordered[(ranks + reach).clip(max=len(values) - 1)]


def paper(values, edges, bins):
    return values - 0.0125, values + 0.0125


def assert_is_full_cube(result, predict, X, box, atol):
    edges = {name: c.values for name, c in result.curves.items() if c.kind == "numeric"}
    for name, expected in full_cube(predict, X, edges, box).items():
        effect = result[name].effect
        assert np.ptp(expected) > 100 * atol
        np.testing.assert_allclose(effect[1:] - effect[0], expected, atol=atol)


@pytest.mark.parametrize("mode", ["cell", "window", "paper"])
def test_a_linear_model_has_its_exact_slopes(mode):
    X, slopes = uniform(300, 12), np.arange(12) - 4.0
    result = a2d2e(lambda rows: rows.to_numpy() @ slopes, X, mode=mode)
    for slope, curve in zip(slopes, result.curves.values(), strict=True):
        np.testing.assert_allclose(
            np.diff(curve.effect[:, 0]) / np.diff(curve.values), slope, atol=1e-8
        )


@pytest.mark.parametrize("box", [cell, window, paper])
def test_on_a_quadratic_the_fold_over_equals_the_full_cube(box):
    X, form = uniform(200, 6), np.random.default_rng(1).normal(size=(6, 6))

    def quadratic(rows):
        return np.einsum("ri,ij,rj->r", rows, form, rows)

    assert_is_full_cube(a2d2e(quadratic, X, bins=5, mode=box.__name__), quadratic, X, box, 1e-9)


def test_paper_mode_interpolates_its_edges_and_refuses_unscaled_inputs():
    X = uniform(100, 2)
    curve = a2d2e(lambda rows: rows["a"], X, bins=40, mode="paper")["a"]
    np.testing.assert_allclose(curve.values, X["a"].quantile(np.linspace(0, 1, 41)))
    with pytest.raises(InputError, match="not scaled"):
        a2d2e(lambda rows: rows["a"], 100 * X, mode="paper")
    assert rise(a2d2e(lambda rows: rows["a"], 100 * X, mode="paper", delta=2)["a"]) > 95


@pytest.mark.parametrize(
    ("model", "classes", "scale"),
    [
        (XGBRegressor(n_estimators=15), 0, None),
        (HistGradientBoostingRegressor(max_iter=10), 0, None),
        (XGBClassifier(n_estimators=10), 3, "margin"),
        (LGBMClassifier(n_estimators=10, min_child_samples=3, verbose=-1), 2, "margin"),
        (RandomForestClassifier(5, random_state=0), 2, None),
    ],
)
def test_the_exact_form_equals_brute_force_with_ends_on_the_splits(model, classes, scale):
    X = (uniform(300, 5) * 30).round()
    X["few"] = np.where(X["e"] > 25, np.nan, X["d"] // 10)
    y = np.sin(X["a"] / 5) * X["b"] * (X["c"] > 9) + X["d"] * X["e"] / 30
    model.fit(X, pd.qcut(y, classes, labels=False) if classes else y)
    result = a2d2e(model, X, bins=6, exact=True, scale=scale)
    assert_is_full_cube(result, as_model(model, scale).predict, X, cell, 2e-5)


def test_the_exact_form_is_refused_behind_a_link():
    X = uniform(100, 3)
    with pytest.raises(InputError, match="scale='margin'"):
        a2d2e(XGBClassifier(n_estimators=2).fit(X, X["a"] > 0.5), X, exact=True)


def test_the_design_is_unbiased_for_the_full_cube():
    X = uniform(400, 6)
    model = XGBRegressor(n_estimators=20).fit(X, np.sin(9 * X).prod(axis=1))
    exact = a2d2e(model, X, bins=3, exact=True)["a"].effect
    gaps = np.array([a2d2e(model, X, bins=3, seed=seed)["a"].effect - exact for seed in range(40)])
    assert gaps.std(axis=0).min() > 0
    assert (np.abs(gaps.mean(axis=0)) < 4 * gaps.std(axis=0) / 40**0.5).all()


@pytest.mark.parametrize("count", [1, 3, 5, 11, 12, 23, 50])
def test_every_rows_design_is_balanced_and_orthogonal(count):
    design = Design([f"x{j}" for j in range(count)], 0)
    for choice in design.choice(0, 5).T:
        signs = np.where(design.patterns[choice], 1, -1)
        assert not signs.sum(axis=1).any()
        np.testing.assert_array_equal(signs @ signs.T, signs.shape[1] * np.eye(count))


def test_on_stumps_it_equals_ale():
    X = uniform(400, 4)
    model = XGBRegressor(n_estimators=60, max_depth=1).fit(X, np.sin(5 * X).sum(axis=1))
    ours, theirs = a2d2e(model, X).to_frame(), ale(model, X).to_frame()
    np.testing.assert_allclose(ours["effect"], theirs["effect"], atol=1e-6)


@pytest.mark.parametrize("mode", ["cell", "window"])
def test_the_model_sees_only_observed_values(mode):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"skewed": rng.lognormal(size=300), "count": rng.poisson(20, 300)})
    X["gappy"] = X["skewed"].mask(X["count"] > 24) ** 2

    def model(rows):
        assert (rows.dtypes == X.dtypes).all()
        assert all(rows[name].isin(X[name]).all() for name in X)
        return rows.sum(axis=1)

    assert rise(a2d2e(model, X, mode=mode)["count"]) > 10


def test_known_answers_with_pinned_values():
    X = uniform(2000, 3)
    X["rare"], X["zeros"] = (X["b"] < 0.1).astype(int), (X["c"] - 0.6).clip(0)
    X["skewed"] = np.random.default_rng(1).lognormal(size=2000)
    top = X["skewed"].quantile(0.97)
    assert rise(a2d2e(lambda r: r["a"] * r["rare"], X)["a"]) == pytest.approx(0.1, abs=0.015)
    assert rise(a2d2e(lambda r: r["a"] * (r["zeros"] > 0), X)["a"]) == pytest.approx(0.4, abs=0.03)
    assert rise(a2d2e(lambda r: 1.0 * (r["zeros"] > 0), X)["zeros"]) == pytest.approx(1)
    assert rise(a2d2e(lambda r: 1.0 * (r["skewed"] > top), X)["skewed"]) == pytest.approx(1)


def test_missing_values_stay_missing():
    X = uniform(2000, 2)
    X.loc[::4, "b"] = np.nan
    result = a2d2e(lambda rows: rows["a"] * (1 + 2 * rows["b"].isna()), X)
    assert rise(result["a"]) == pytest.approx(1.5, abs=0.02)
