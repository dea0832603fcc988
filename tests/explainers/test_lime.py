import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lime.lime_tabular import LimeTabularExplainer
from sklearn.linear_model import Ridge

from tests.support.models import fitted, mixed_table
from whydrift.explainers import InputError, bind, lime
from whydrift.explainers.surrogate.bins import bins_of
from whydrift.explainers.surrogate.fitting import fit_sparse, products, proximity


def table(features, rows=2000):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, features))).add_prefix("x")


def curved(X):
    return 3 * X["x0"] - 2 * np.abs(X["x1"]) + X["x2"] * X["x3"] + np.sin(X["x4"])


def test_the_worked_example_of_the_kernel():
    weights = proximity(np.array([0.5, 1, 2]) ** 2, 1)
    assert weights == pytest.approx([0.779, 0.368, 0.018], abs=5e-4)
    assert proximity(np.array(2.0**2), 2) == pytest.approx(0.368, abs=5e-4)


@given(st.integers(0, 10**6), st.integers(1, 8), st.integers(1, 8))
def test_the_fit_is_scikit_learn_s_ridge_on_the_heaviest_features(seed, features, top):
    rng = np.random.default_rng(seed)
    Z, y, near = rng.random((60, features)) < 0.5, rng.normal(size=(60, 2)), rng.random(60)
    fits = fit_sparse(products(np.c_[np.ones(60), Z, y], near)[None], features, top)
    for output, target in enumerate(y.T):
        chosen = np.argsort(-np.abs(Ridge(0.01).fit(Z, target, near).coef_))[:top]
        ridge = Ridge(1).fit(Z[:, chosen], target, near)
        assert set(np.flatnonzero(fits.selected[0, :, output])) == set(chosen)
        np.testing.assert_allclose(fits.weights[0, chosen, output], ridge.coef_, atol=1e-6)
        assert fits.intercepts[0, output] == pytest.approx(ridge.intercept_, abs=1e-6)
        assert fits.r2[0, output] == pytest.approx(
            ridge.score(Z[:, chosen], target, near), abs=1e-6
        )


def test_a_weight_is_the_gain_from_the_row_s_bin_in_an_additive_model():
    X = table(3)
    result = lime(lambda rows: 2 * rows["x0"] - rows["x1"] ** 2, X, [0, 1], samples=50_000)
    for row in (0, 1):
        for j, term in enumerate([2 * X["x0"], -(X["x1"] ** 2), 0 * X["x2"]]):
            bins = pd.qcut(X.iloc[:, j], 4)
            own = bins == bins[row]
            assert result.weights[row, j, 0] == pytest.approx(
                term[own].mean() - term[~own].mean(), abs=0.06
            )


def test_agrees_with_the_lime_package():
    X = table(12).to_numpy()
    edges = np.percentile(X, [25, 50, 75], axis=0)

    def model(rows):
        # Within a bin, the package draws from a normal curve. A model of bins is blind to that.
        alike = (np.asarray(rows)[:, None] > edges).sum(axis=1) == (X[0] > edges).sum(axis=0)
        return alike @ np.linspace(-1, 0.98, 12) + 4 * alike[:, 0] * alike[:, 1]

    ours = lime(model, X, [0], samples=30_000)
    explainer = LimeTabularExplainer(X, mode="regression", random_state=0)
    theirs = explainer.explain_instance(X[0], model, num_samples=30_000)
    weights = np.zeros(12)
    for feature, weight in theirs.local_exp[1]:
        weights[feature] = weight
    np.testing.assert_array_equal(ours.selected[0, :, 0], weights != 0)
    # Each side draws its own neighbours, which moves a weight by about 0.015.
    np.testing.assert_allclose(ours.weights[0, :, 0], weights, atol=0.06)
    assert ours.r2[0, 0] == pytest.approx(theirs.score, abs=0.02)
    assert ours.local_predictions[0, 0] == pytest.approx(theirs.local_pred[0], abs=0.15)


def test_the_default_kernel_is_the_lime_package_s():
    X, distances = table(12), np.arange(13.0) ** 0.5
    ours = proximity(distances**2, lime(curved, X, [0]).kernel_width)
    np.testing.assert_allclose(ours, LimeTabularExplainer(X.to_numpy()).base.kernel_fn(distances))


def test_the_spread_over_resamples_is_the_spread_over_seeds():
    X = table(8)
    runs = [lime(curved, X, [0], seed=seed, samples=1000) for seed in range(40)]
    across = np.std([run.weights for run in runs], axis=0, ddof=1)
    reported = np.mean([run.std for run in runs], axis=0)
    np.testing.assert_allclose(reported, across, rtol=0.35)
    signs = np.mean([run.sign_stability[0, :, 0] for run in runs], axis=0)
    assert signs[0] == 1
    assert (signs[5:] < 0.87).all()


def test_other_widths_are_what_those_widths_give():
    X = table(6)
    usual = lime(curved, X, [3])
    for k, factor in enumerate((0.5, 2)):
        other = lime(curved, X, [3], kernel_width=usual.kernel_width * factor)
        np.testing.assert_allclose(usual.weights_by_width[..., k], other.weights, atol=1e-10)
        assert np.abs(other.weights - usual.weights).max() > 0.005


def test_a_row_s_result_ignores_companions_columns_index_and_threads(monkeypatch):
    X = table(12)
    alone = lime(curved, X, [7])
    for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "3")
    together = lime(curved, X.iloc[:, ::-1].set_axis(X.index[::-1]), [1, 9, 7])
    for field in ("weights", "std", "selection_rate", "conditions"):
        np.testing.assert_array_equal(getattr(together, field)[2, ::-1], getattr(alone, field)[0])
    assert not np.array_equal(lime(curved, X, [7], seed=1).weights, alone.weights)


def test_missing_values_and_levels_are_states_and_dtypes_are_kept():
    X = mixed_table()[0].assign(
        constant=1.0, empty=np.nan, text=lambda X: X["region"].astype(object)
    )
    row = int(np.argmax(X["income"].isna() & (X["region"] == "east")))

    def model(rows):
        assert rows.dtypes.equals(X.dtypes)
        return 5.0 * rows["income"].isna() - 2 * (rows["region"] == "east")

    frame = lime(model, X, [row]).to_frame().set_index("feature")
    assert frame["condition"][["income", "region"]].tolist() == ["is missing", "= east"]
    assert frame["weight"][["income", "region"]].tolist() == pytest.approx([5, -2], abs=0.03)
    assert frame["weight"].drop(["income", "region"]).abs().max() < 0.01
    assert not frame["weight"][["constant", "empty"]].any()
    assert (frame["row"] == row).all()
    assert (frame["r2"] > 0.999).all()
    assert (frame["prediction"] == 3).all()


@pytest.mark.parametrize(
    ("values", "conditions"),
    [
        ([1, 2, 3, 4, 5], ["<= 2", "<= 2", "in (2, 3]", "in (3, 4]", "> 4"]),
        ([0, 1, 1, 1, 1], ["= 0", "= 1", "= 1", "= 1", "= 1"]),
        ([3, 6, *[999] * 7], ["<= 6", "<= 6", "> 6", "> 6", "> 6"]),
        ([-np.inf, 1, 2, 3, np.nan], ["<= 1.5", "<= 1.5", "in (1.5, 2]", "> 2.5", "is missing"]),
        ([0, 171234, 171234, 171234, 1e6], ["<= 171234"] * 4 + ["> 171234"]),
        (
            pd.to_datetime(["2020-01-01"] + ["2020-01-02"] * 3 + ["2020-01-09"]),
            ["<= 2020-01-02 00:00:00"] * 4 + ["> 2020-01-02 00:00:00"],
        ),
    ],
)
def test_bins_in_words(values, conditions):
    bins = bins_of(pd.Series(values))
    assert [bins.condition(row) for row in range(5)] == conditions


def test_a_feature_that_is_mostly_at_its_top_value_gets_its_weight():
    X = table(2).assign(days=np.where(np.arange(2000) < 80, np.arange(2000), 999))
    result = lime(lambda rows: 1.5 * (rows["days"] < 999), X, [0, 100])
    assert result.weights[:, 2, 0] == pytest.approx([1.5, -1.5], abs=0.03)


@pytest.mark.parametrize("name", ["xgboost classes", "pipeline forest", "pipeline logistic"])
def test_fast_paths_give_the_black_box_s_weights(name):
    model, X, _ = fitted(name)
    predictor = bind(model, X)
    fast = lime(predictor, predictor.frame, [0, 1], samples=500)
    plain = lime(getattr(model, "predict_proba", model.predict), X, [0, 1], samples=500)
    assert fast.path != plain.path
    assert fast.outputs == plain.outputs
    np.testing.assert_allclose(fast.weights, plain.weights, atol=1e-5)


def test_a_constant_model_has_no_weights_and_a_large_offset_changes_none():
    X = table(5)
    flat = lime(lambda rows: np.full(len(rows), 0.1), X, [0])
    assert not flat.weights.any()
    assert flat.local_predictions == 0.1
    shifted, usual = lime(lambda rows: curved(rows) + 1e9, X, [0]), lime(curved, X, [0])
    np.testing.assert_allclose(shifted.weights, usual.weights, atol=1e-6)
    assert shifted.r2 == pytest.approx(usual.r2)


@pytest.mark.parametrize(
    ("features", "options", "remedy"),
    [
        (5, {"rows": [50]}, "from 0 to 49"),
        (5, {"rows": [0], "kernel_width": 0}, "above zero"),
        (30, {"rows": [0], "kernel_width": 1}, "Widen the kernel"),
        (5, {"rows": [0], "samples": 5}, "samples must be"),
        (5, {"rows": [0], "seed": None}, "seed must be a whole number"),
        (1200, {"rows": [0]}, "use shap_values"),
        (900, {"rows": [0] * 1000}, "at a time"),
    ],
)
def test_bad_requests_name_the_remedy(features, options, remedy):
    with pytest.raises(InputError, match=remedy):
        lime(curved, table(features, 50), **options)
