import numpy as np
import pandas as pd
import pytest

from whydrift.explainers import InputError, ale, dale


@pytest.fixture(scope="module")
def X():
    rng = np.random.default_rng(0)
    a = rng.uniform(size=500)
    b = np.where(rng.random(500) < 0.1, np.nan, a + rng.normal(0, 0.1, 500))
    return pd.DataFrame({"a": a, "b": b, "kind": rng.choice(["p", "q", "r"], 500)})


def bilinear(X):
    return 2 * X.a + X.a * X.b.fillna(3) + (X.kind == "q")


def bilinear_gradient(X):
    return pd.DataFrame({"b": X.a.where(X.b.notna()), "a": 2 + X.b.fillna(3)})


def test_it_equals_ale_where_the_model_is_linear_in_each_feature(X):
    ours, theirs = dale(bilinear, X, bilinear_gradient), ale(bilinear, X)
    assert ours.method == "dale"
    assert np.ptp(ours["a"].effect) > 2
    pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame(), atol=1e-12)


def test_each_bin_rises_by_its_width_times_its_mean_slope(X):
    def gradient(X):
        return np.stack([np.c_[3 * X.a**2, -np.ones(len(X))]], axis=1)

    curve = dale(lambda X: np.c_[X.a**3, -X.a], X[["a"]], gradient, bins=4)["a"]
    slopes = (3 * X.a**2).groupby(pd.cut(X.a, curve.values, include_lowest=True)).mean()
    np.testing.assert_allclose(np.diff(curve.effect[:, 0]), slopes * np.diff(curve.values))
    np.testing.assert_allclose(np.diff(curve.effect[:, 1]), -np.diff(curve.values))


def test_what_the_model_does_away_from_the_rows_cannot_reach_it(X):
    X = pd.DataFrame({"a": X.a, "b": X.a})

    def model(X):
        return X.a + 50 * (X.a - X.b) ** 3

    ours = dale(model, X, lambda X: np.c_[1 + 150 * (X.a - X.b) ** 2, 0 * X.a], bins=3)
    assert np.ptp(ours["a"].effect) == pytest.approx(np.ptp(X.a))
    assert np.ptp(ale(model, X, bins=3)["a"].effect) > 2


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        (None, "must be a function"),
        (lambda X: np.ones((len(X), 2)), r"must be \(500, 3, 1\)"),
        (lambda X: X[["a"]], "no column 'b'"),
        (lambda X: np.full(X.shape, np.nan), "NaN or infinite for 'a'"),
    ],
)
def test_an_unusable_gradient_is_refused(X, gradient, message):
    with pytest.raises(InputError, match=message):
        dale(bilinear, X, gradient)
