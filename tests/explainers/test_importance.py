import numpy as np
import pandas as pd
import pytest
from sklearn import inspection
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from whydrift.explainers import (
    InputError,
    droppable_features,
    feature_groups,
    noise_probe,
    permutation_importance,
)
from whydrift.explainers.importance import Scoring
from whydrift.explainers.importance.association import associations, ranked
from whydrift.explainers.importance.knockoffs import maximum_entropy_gaps

MSE = "neg_mean_squared_error"


def normal_table(rows=4000, correlation=0.0, seed=0):
    """a and b are correlated; c and unused are independent of all."""
    rng = np.random.default_rng(seed)
    a, other, c, unused = rng.standard_normal((4, rows))
    b = correlation * a + np.sqrt(1 - correlation**2) * other
    return pd.DataFrame({"a": a, "b": b, "c": c, "unused": unused})


def linear(X):
    return 3 * X["a"] + 2 * X["b"] + X["c"]


def means(result):
    return dict(zip(result.features, result.mean, strict=True))


def test_a_linear_model_loses_twice_each_terms_variance():
    X = normal_table()
    result = permutation_importance(linear, X, linear(X), metric=MSE, repeats=20)
    expected = 2 * np.array([9, 4, 1, 0]) * X.var(ddof=0).to_numpy()
    np.testing.assert_allclose(result.mean, expected, rtol=0.02)
    assert (result.lower[:3] < result.mean[:3]).all()
    assert result.raw.shape == (4, 20)
    assert result.raw[3].tolist() == [0] * 20


@pytest.mark.parametrize("metric", ["roc_auc", "neg_log_loss", "accuracy", "f1"])
def test_it_agrees_with_scikit_learn_within_sampling_error(metric):
    X = normal_table(1200, 0.5)
    y = linear(X) + np.random.default_rng(1).logistic(size=len(X)) > 0
    weights = np.random.default_rng(2).uniform(0.2, 2, 600)
    model = XGBClassifier(n_estimators=20, max_depth=3).fit(X[:600], y[:600])
    options = {"X": X[600:], "y": y[600:], "sample_weight": weights}
    ours = permutation_importance(model, metric=metric, repeats=200, **options)
    theirs = inspection.permutation_importance(
        model, scoring=metric, n_repeats=12, random_state=0, **options
    )
    assert ours.mean[0] > 0.1
    assert (np.abs(ours.mean - theirs.importances_mean) <= 4 * ours.std / 12**0.5 + 1e-6).all()


@pytest.mark.parametrize(
    ("metric", "score", "shuffled", "difference", "ratio"),
    [
        (MSE, -4.0, -25.0, 21.0, 6.25),
        (MSE, -4.0, -4.4, 0.4, 1.1),
        ("accuracy", 0.90, 0.72, 0.18, 2.8),
        ("accuracy", 0.90, 0.89, 0.01, 1.1),
    ],
)
def test_worked_examples(metric, score, shuffled, difference, ratio):
    scoring = Scoring.__new__(Scoring)
    scoring.metric, scoring.score = metric, score
    assert scoring.worsening(np.array(shuffled), "difference") == pytest.approx(difference)
    assert scoring.worsening(np.array(shuffled), "ratio") == pytest.approx(ratio)


def test_the_ratio_divides_the_errors():
    X = normal_table()
    y = linear(X) + 2 * np.random.default_rng(1).standard_normal(len(X))
    result = permutation_importance(linear, X, y, metric=MSE, form="ratio")
    np.testing.assert_allclose(result.mean, [22 / 4, 12 / 4, 6 / 4, 1], rtol=0.06)


def test_rows_without_a_label_are_left_out():
    X = normal_table(500)
    y = linear(X).mask(X.index % 5 == 0)
    whole = permutation_importance(linear, X, y)
    assert whole.rows == 400
    np.testing.assert_array_equal(
        whole.raw, permutation_importance(linear, X[y.notna()], y.dropna()).raw
    )


def test_a_group_loses_twice_the_variance_of_its_sum():
    X = normal_table(correlation=0.9)
    named = permutation_importance(linear, X, linear(X), metric=MSE, groups={"ab": ["a", "b"]})
    found = permutation_importance(linear, X, linear(X), metric=MSE, groups="auto")
    assert named.features == ("ab", "c", "unused")
    assert named.mean[0] == pytest.approx(2 * (3 * X["a"] + 2 * X["b"]).var(), rel=0.02)
    assert found.groups == {"a + b": ("a", "b")}
    np.testing.assert_array_equal(found.raw, named.raw)


def test_associations_are_the_classical_ones():
    from scipy.stats import contingency, spearmanr

    X = normal_table(correlation=0.7)
    X["p"], X["q"] = pd.qcut(X["a"], 3).astype(str), pd.qcut(X["b"], 4).astype(str)
    found = associations([ranked(X[name]) for name in ("a", "b", "p", "q", "c")])
    assert found[0, 1] == pytest.approx(spearmanr(X["a"], X["b"]).statistic, abs=2e-3)
    assert found[2, 3] == pytest.approx(
        contingency.association(pd.crosstab(X["p"], X["q"])), abs=2e-3
    )
    assert found[4, :4].max() < 0.05
    assert feature_groups(X.assign(constant=1)) == [("a", "p"), ("b", "q")]


@pytest.mark.parametrize("method", ["conditional", "knockoff"])
def test_conditioning_leaves_what_a_feature_adds(method):
    X = normal_table(correlation=0.95)
    found = means(permutation_importance(linear, X, linear(X), metric=MSE, method=method))
    # The loss is 2 b^2 times the covariance that the substitute gives up.
    gap = 1 - 0.95**2 if method == "conditional" else (3 - np.sqrt(1 + 8 * 0.95**2)) / 2
    assert found["a"] == pytest.approx(2 * 9 * gap, rel=0.12)
    assert found["c"] == pytest.approx(2, rel=0.08)
    assert found["unused"] == 0


def test_conditioning_sees_curved_and_categorical_ties():
    X = normal_table()
    X["b"], X["sign"] = X["a"] ** 2, np.where(X["c"] > 0, "up", "down")

    def model(X):
        return X["b"] + (X["sign"] == "up")

    plain = means(permutation_importance(model, X, model(X), metric=MSE))
    given = means(permutation_importance(model, X, model(X), metric=MSE, method="conditional"))
    assert given["b"] < 0.05 * plain["b"]
    assert given["sign"] < 0.05 * plain["sign"]


def test_knockoff_gaps_maximise_the_entropy():
    from scipy.optimize import minimize

    covariance = np.corrcoef(normal_table(50, 0.8).T)

    def negative_entropy(logs):
        values = np.linalg.eigvalsh(2 * covariance - np.diag(np.exp(logs)))
        return -np.log(values).sum() - logs.sum() if values[0] > 0 else np.inf

    best = minimize(negative_entropy, np.full(4, -2.0), method="Nelder-Mead", tol=1e-9)
    np.testing.assert_allclose(maximum_entropy_gaps(covariance), np.exp(best.x), rtol=1e-3)


def test_early_stopping_keeps_the_same_repeats_and_meets_the_precision():
    X = normal_table(400)
    full = permutation_importance(linear, X, linear(X), metric=MSE, repeats=256)
    early = permutation_importance(linear, X, linear(X), metric=MSE, repeats=256, precision=0.02)
    assert early.repeats[3] == 4 < early.repeats[0] < 256
    np.testing.assert_array_equal(
        early.raw[np.isfinite(early.raw)], full.raw[np.isfinite(early.raw)]
    )
    assert (early.upper - early.mean <= 0.021 * early.mean.max()).all()


def test_a_sample_of_rows_is_all_that_the_model_sees():
    X, seen = normal_table(), set()

    def model(rows):
        seen.update(rows["a"])
        return linear(rows)

    y, weights = linear(X).to_numpy(), np.ones(len(X))
    result = permutation_importance(model, X, y, metric=MSE, max_rows=500, sample_weight=weights)
    assert result.rows == len(seen) == 500
    assert result.score == 0
    np.testing.assert_allclose(result.mean, [18, 8, 2, 0], rtol=0.2)


def test_the_probe_exposes_scoring_on_the_training_rows():
    X = normal_table(1200)
    y = X["a"] + np.random.default_rng(1).standard_normal(len(X))
    model = XGBRegressor(n_estimators=40)
    honest = noise_probe(model, X[:600], y[:600], X[600:], y[600:]).to_frame().set_index("feature")
    assert honest["above_probe"]["a"]
    assert abs(honest["mean"]["noise_probe"]) < 0.03
    memorised = permutation_importance(model.fit(X, y), X, y, probe="unused")
    assert memorised.mean[3] > 0.2
    assert 1 < memorised.probe_rank <= 4


def test_a_probe_that_the_pipeline_drops_is_refused():
    X = normal_table(100)
    model = make_pipeline(
        make_column_transformer((StandardScaler(), ["a", "b"])), LinearRegression()
    )
    with pytest.raises(InputError, match="could only score zero"):
        noise_probe(model, X, linear(X), X, linear(X))


def test_builtin_importance_is_summed_over_encoded_columns():
    X = normal_table(400).assign(kind=list("wxyz") * 100)
    y = linear(X) + 3 * (X["kind"] == "w")
    encode = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    forest = make_pipeline(encode, RandomForestRegressor(5, random_state=0)).fit(X, y)
    own = forest[-1].feature_importances_
    shares = permutation_importance(forest, X, y, builtin=True).to_frame()["builtin"]
    np.testing.assert_allclose(shares, [*own[4:], own[:4].sum()])

    X = X.drop(columns="kind")
    booster = XGBRegressor(n_estimators=5).fit(X, y)
    for model in (booster, booster.get_booster()):
        shares = permutation_importance(model, X, y, builtin=True).builtin
        np.testing.assert_allclose(shares, booster.feature_importances_, rtol=1e-5)
    line = LogisticRegression().fit(X, y > 0)
    sizes = np.abs(line.coef_[0]) * X.std(ddof=0)
    shares = permutation_importance(line, X, y > 0, builtin=True).builtin
    np.testing.assert_allclose(shares, sizes / sizes.sum())
    with pytest.raises(InputError, match="no importance of its own"):
        permutation_importance(
            HistGradientBoostingRegressor(max_iter=2).fit(X, y), X, y, builtin=True
        )


def test_features_that_cover_for_each_other_are_not_both_droppable():
    X = normal_table()
    X["flag"] = X["copy"] = (X["b"] > -2).astype(int)

    def model(X):
        return X["a"] + 3 * np.maximum(X["flag"], X["copy"]) * (X["flag"] | X["copy"])

    y = X["a"] + 3 * X["flag"]
    found = droppable_features(model, X, y, metric=MSE, tolerance=0.1)
    assert {"b", "c", "unused"} < set(found.features)
    assert len({"flag", "copy"} & set(found.features)) == 1
    assert 0 < found.cost <= found.allowed
    assert found.to_frame()["droppable"].sum() == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repeats": 0}, "repeats must be"),
        ({"form": "log"}, "no form"),
        ({"method": "drop"}, "no method"),
        ({"metric": "auc"}, "no metric"),
        ({"form": "ratio"}, "makes no error"),
        ({"groups": [["a", "z"]]}, "no feature 'z'"),
        ({"groups": {"c": ["a", "b"]}}, "named like a feature"),
        ({"groups": [["a", "b"]], "method": "knockoff"}, "one feature at a time"),
        ({"precision": 5}, "share between"),
        ({"sample_weight": [1]}, "one for each row"),
    ],
)
def test_bad_use_names_its_cause(options, message):
    X = normal_table(50)
    with pytest.raises(InputError, match=message):
        permutation_importance(linear, X, linear(X), **options)
