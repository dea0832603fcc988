import numpy as np
import pandas as pd
import pytest
from xgboost import XGBRegressor

from whydrift.explainers import a2d2e, ale


def correlated(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.uniform(size=rows)
    return pd.DataFrame({"a": a, "b": a + rng.normal(0, 0.2, rows), "c": rng.lognormal(size=rows)})


def from_zero(curve):
    return curve.effect[:, 0] - curve.effect[0, 0]


def test_it_agrees_with_pyale():
    from PyALE import ale as their_ale

    # PyALE's quantiles can be one row off ours, so each edge is put inside a run of ties.
    X = (correlated().rank() + 5) // 10 / 60
    model = XGBRegressor(n_estimators=30).fit(X, X["a"] * X["b"] + np.sin(X["c"]))
    for name, curve in ale(model, X).curves.items():
        theirs = their_ale(X, model, [name], grid_size=20, include_CI=False, plot=False)
        np.testing.assert_allclose(curve.values, theirs.index)
        np.testing.assert_array_equal(curve.count, theirs["size"])
        assert np.ptp(curve.effect) > 0.3
        np.testing.assert_allclose(
            from_zero(curve), theirs["eff"] - theirs["eff"].iloc[0], atol=1e-5
        )


@pytest.mark.parametrize("method", [ale, a2d2e])
def test_an_additive_model_is_recovered_exactly(method):
    X = correlated().assign(
        few=np.arange(600) % 4,
        flag=np.arange(600) % 3 == 0,
        kind=pd.Categorical(list("xyzzy") * 120),
        text=["north", "south", None] * 200,
    )
    terms = {
        "a": lambda v: np.sin(6 * v),
        "b": lambda v: 2.0 * (v > 0.4),
        "c": np.log,
        "few": lambda v: (v - 1) ** 2,
        "flag": lambda v: 0.7 * v,
        "kind": lambda v: v.astype(object).map({"x": 1, "y": -2, "z": 5}).astype(float),
        "text": lambda v: (v == "north") * 1.0 + v.isna() * 4.0,
    }
    result = method(lambda rows: sum(term(rows[name]) for name, term in terms.items()), X)
    for name, curve in result.curves.items():
        truth = np.asarray(terms[name](pd.Series(curve.values)), float)
        np.testing.assert_allclose(from_zero(curve), truth - truth[0], atol=1e-9, err_msg=name)
        assert curve.weight @ curve.effect[:, 0] == pytest.approx(0, abs=1e-9)
        assert curve.count.sum() == len(X)


def test_a_curve_is_centred_on_the_rows():
    X = correlated()
    curve = ale(lambda rows: rows["c"] ** 2, X, features=["c"])["c"]
    assert np.interp(X["c"], curve.values, curve.effect[:, 0]).mean() == pytest.approx(0, abs=1e-9)


def test_missing_is_a_point_of_its_own():
    X = correlated()
    X.loc[::4, "a"] = np.nan
    curve = ale(lambda rows: rows["a"].fillna(10), X)["a"]
    assert np.isnan(curve.values[-1])
    assert curve.count[-1] == 150
    assert curve.effect[-1, 0] == pytest.approx(10 - X["a"].mean())


def test_the_band_covers_the_true_curve_about_as_often_as_it_claims():
    covered = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"a": np.linspace(0, 1, 500), "b": rng.normal(1, 1, 500)})
        curve = ale(lambda rows: rows["a"] * rows["b"], X, features=["a"], bins=5, seed=seed)["a"]
        truth = curve.values - 0.5
        covered.append((curve.lower[:, 0] <= truth) & (truth <= curve.upper[:, 0]))
    assert 0.89 < np.mean(covered) < 0.99


def test_the_table_is_tidy_and_flags_a_constant():
    frame = ale(lambda rows: rows["a"], correlated().assign(c=1.0), bins=4).to_frame()
    assert {"feature", "output", "value", "effect", "lower", "upper", "count"} <= set(frame)
    assert frame["feature"].value_counts().to_dict() == {"a": 5, "b": 5, "c": 1}
    assert "constant" in frame["note"].iloc[-1]
