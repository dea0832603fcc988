from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from interpret.utils import purify as interpret_purify
from sklearn.ensemble import RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from tests.support.models import ZOO, fitted, mixed_table
from whydrift.explainers import InputError, ModelError, as_model, purify

TREES = [name for name, (*_, path) in ZOO.items() if path.endswith("trees")]
WEIGHTS = ["empirical", "uniform", "laplace"]


def tabulated(values, counts):
    """A tree that predicts a table of values, and rows that fill its cells so many times."""
    values = np.asarray(values, float)
    cells = pd.DataFrame(np.ndindex(values.shape), columns=list("abcd")[: values.ndim])
    model = DecisionTreeRegressor(random_state=0).fit(cells, values.ravel())
    return model, cells.loc[cells.index.repeat(np.ravel(counts))]


def own_sums(model, X, result):
    """The model's own predictions, on the scale of the result."""
    model = as_model(model, "margin" if result.scale == "margin" else None)
    logged = result.scale == "margin" and model.scale == "value"
    return np.log(model.predict(X)) if logged else model.predict(X)


def added_up(result):
    rest = result.remainder.values if result.remainder else 0
    return result.intercept + sum(term.on_rows() for term in result.terms) + rest


@pytest.mark.parametrize(
    ("table", "counts", "intercept", "a", "b", "pure"),
    [
        ([[0.1, -0.7], [0.5, 0.1]], [1] * 4, 0, -0.3, 0.3, [[0.1, -0.1], [-0.1, 0.1]]),
        ([[6, 0], [0, 4]], [3, 2, 2, 3], 3, 0.5, 0.5, [[2, -3], [-3, 2]]),
        ([[6, 0], [0, 4]], [49, 1, 1, 49], 4.9, 0.5, 0.5, [[0.1, -4.9], [-4.9, 0.1]]),
    ],
)
def test_worked_examples(table, counts, intercept, a, b, pure):
    result = purify(*tabulated(table, counts))
    np.testing.assert_allclose(result.intercept, [intercept], atol=1e-12)
    np.testing.assert_allclose(result.main_effects["a"].effect[:, 0], [a, -a], atol=1e-12)
    np.testing.assert_allclose(result.main_effects["b"].effect[:, 0], [b, -b], atol=1e-12)
    np.testing.assert_allclose(result.interactions["a", "b"].effect[..., 0], pure, atol=1e-12)
    np.testing.assert_allclose(result.interactions["a", "b"].raw[..., 0], table, atol=1e-12)
    assert result.remainder is None


@pytest.mark.parametrize(("weights", "shape"), [("empirical", (4, 3, 2, 3)), ("laplace", (5, 4))])
def test_it_agrees_with_interpret(weights, shape):
    rng = np.random.default_rng(0)
    values, counts = rng.normal(size=shape), rng.integers(1, 9, shape)
    result = purify(*tabulated(values, counts), weights=weights)
    pure, lower, intercept = interpret_purify(
        values, counts + 1.0 * (weights == "laplace"), 0, False
    )
    ours = {term.features: term.effect[..., 0] for term in result.terms}
    np.testing.assert_allclose(ours[tuple("abcd"[: len(shape)])], pure, atol=1e-8)
    if weights == "empirical":  # Ours smooths each lower table's counts by one as well.
        assert len(lower) == 14
        for axes, theirs in lower:
            np.testing.assert_allclose(ours[tuple("abcd"[k] for k in axes)], theirs, atol=1e-8)
        np.testing.assert_allclose(result.intercept, intercept, atol=1e-8)


def test_uniform_weights_give_the_classical_anova_however_the_rows_lie():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.binomial(3, 0.3, (600, 3)), columns=list("abc"))
    model = XGBRegressor(n_estimators=20, max_depth=3).fit(X, X.a * X.b * X.c + X.sum(axis=1))
    cells = pd.DataFrame(product(range(4), repeat=3), columns=list("abc"))
    left = model.predict(cells).astype(float).reshape(4, 4, 4)
    assert all(np.diff(left, axis=k).any(axis=tuple({0, 1, 2} - {k})).all() for k in range(3))
    terms = {term.features: term for term in purify(model, X, weights="uniform").terms}
    left -= left.mean()
    for axes in (axes for order in (1, 2, 3) for axes in combinations(range(3), order)):
        expected = left.mean(axis=tuple({0, 1, 2} - set(axes)), keepdims=True)
        left -= expected
        on_rows = np.broadcast_to(expected, left.shape)[X.a, X.b, X.c]
        ours = terms[tuple("abc"[k] for k in axes)].on_rows()
        np.testing.assert_allclose(ours[:, 0], on_rows, atol=1e-5)


@pytest.mark.parametrize("name", TREES)
def test_the_terms_add_up_to_every_family_of_trees_and_are_pure(name):
    model, X, _ = fitted(name)
    X = X[:300]
    result = purify(model, X, pool=False)
    expected = own_sums(model, X, result)
    assert expected.std() > 0.01
    np.testing.assert_allclose(added_up(result), expected, atol=2e-5)
    np.testing.assert_allclose(result.variance, expected.var(axis=0), rtol=1e-4)
    fresh = mixed_table(150, seed=5)[0][X.columns]
    np.testing.assert_allclose(result.predict(fresh), own_sums(model, fresh, result), atol=2e-5)
    for term in result.terms[:15]:
        weighted = term.effect * term.count[..., None]
        cells = [bins.cells for bins in term.bins]
        for axis in range(len(cells)):
            others = np.meshgrid(*cells[:axis], *cells[axis + 1 :], [0], indexing="ij")
            slices = pd.DataFrame(weighted.sum(axis=axis).reshape(others[0].size, -1))
            assert slices.groupby([k.ravel() for k in others]).sum().abs().max(axis=None) < 1e-7


@pytest.mark.parametrize("weights", WEIGHTS)
def test_no_weights_change_a_prediction_even_of_rows_mixed_from_the_table(weights):
    model, X, _ = fitted("xgboost classes")
    result = purify(model, X, weights=weights)
    mixed = pd.DataFrame(
        {name: X[name].sample(frac=1, random_state=k).array for k, name in enumerate(X)}
    )
    assert result.remainder is None
    assert result.to_frame().order.max() == 4
    np.testing.assert_allclose(result.predict(mixed), own_sums(model, mixed, result), atol=2e-5)


@pytest.mark.parametrize("name", ["xgboost binary", "forest binary"])
def test_the_other_class_has_the_opposite_effects(name):
    model, X, _ = fitted(name)
    one, zero = purify(model, X), purify(model, X, positive=0)
    assert (one.outputs, zero.outputs) == (("1",), ("0",))
    assert one.intercept + zero.intercept == pytest.approx(int("forest" in name), abs=1e-6)
    effects = [result.main_effects["income"].effect for result in (one, zero)]
    np.testing.assert_allclose(effects[0], -effects[1], atol=1e-5)


def test_a_lower_order_keeps_the_terms_and_states_the_rest():
    model, X, _ = fitted("xgboost value")
    whole, short = purify(model, X), purify(model, X, order=2)
    higher = sum(term.on_rows() for term in whole.terms if len(term.features) > 2)
    np.testing.assert_allclose(short.remainder.values, higher, atol=1e-6)
    assert short.remainder.holds == "every term of more than 2 features"
    assert short.to_frame().iloc[-1][["term", "order"]].tolist() == ["(remainder)", 3]


@pytest.mark.parametrize(
    ("columns", "model"),
    [
        ("ab", RandomForestRegressor(3, random_state=0)),
        ("abc", XGBRegressor(n_estimators=300, max_depth=3)),
    ],
)
def test_an_interaction_survives_a_grid_that_is_finer_than_the_rows(columns, model):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(-0.5, 1, (800, len(columns))), columns=list(columns))
    model.fit(X, np.sin(2 * X).prod(axis=1))
    truth = (np.sin(2 * X) - np.sin(2 * X).mean()).prod(axis=1)
    result = purify(model, X)
    term = result.interactions[tuple(columns)]
    assert term.pooled
    assert np.corrcoef(term.on_rows()[:, 0], truth)[0, 1] > 0.7
    assert term.variance > 4 * purify(model, X, pool=False).interactions[term.features].variance
    np.testing.assert_allclose(added_up(result)[:, 0], model.predict(X), atol=1e-5)


@pytest.fixture(scope="module")
def deep_forest():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (4000, 5)), columns=list("abcde"))
    y = 100 + 2 * X.a + np.sign(X.b - 0.3) * (X.c > 0) + 0.5 * np.sign(X.a * X.c * X.d)
    return RandomForestRegressor(5, random_state=0).fit(X, y), X


@pytest.mark.parametrize("weights", WEIGHTS)
def test_a_deep_forest_shows_its_true_terms_beside_a_small_remainder(deep_forest, weights):
    model, X = deep_forest
    result = purify(model, X, weights=weights)
    variance = result.to_frame().set_index("term").variance
    truth = {"a": 4 / 3, "b": 0.91 / 4, "b x c": 0.91 / 4, "c": 0.09 / 4, "e": 0}
    assert variance[list(truth)].to_dict() == pytest.approx(truth, rel=0.1, abs=0.015)
    assert variance["(remainder)"] < 0.15 * result.variance[0]
    assert result.main_effects["a"].raw is None
    np.testing.assert_allclose(added_up(result)[:, 0], model.predict(X), atol=1e-8)


def test_the_remainder_of_a_deep_forest_holds_nothing_of_the_listed_terms(deep_forest):
    result = purify(*deep_forest, order=1)
    rest = pd.Series(result.remainder.values[:, 0])
    assert not result.interactions
    assert rest.std() > 0.4
    for term in result.terms:
        assert rest.groupby(term.on_rows()[:, 0]).mean().abs().max() < 1e-3


def test_repeating_every_row_changes_nothing(deep_forest):
    model, X = deep_forest
    once, often = purify(model, X[:500]), purify(model, pd.concat([X[:500]] * 8))
    assert once.remainder.variance > 0.05
    pd.testing.assert_frame_equal(once.to_frame(), often.to_frame(), atol=1e-5)


def test_a_main_effect_that_its_interaction_overturns_is_listed():
    X = pd.DataFrame(product([0, 1], repeat=2), columns=["a", "b"])
    stump = XGBRegressor(n_estimators=1, max_depth=1, learning_rate=1, reg_lambda=0, base_score=0)
    stump.fit(X, X.a)
    model = XGBRegressor(**stump.get_params() | {"max_depth": 2})
    model.fit(X, X.a - 6 * X.a * X.b + 9 * X.b - X.a * 0.5, xgb_model=stump.get_booster())
    result = purify(model, X)
    assert np.diff(result.main_effects["a"].raw[:, 0]) == pytest.approx(1)
    assert np.diff(result.main_effects["a"].effect[:, 0]) == pytest.approx(-2.5)
    assert result.sign_flips == ("a",)
    assert result.to_frame().query("sign_flip").term.tolist() == ["a"]
    assert any("flips" in text.get_text() for text in result.plot().texts)


def test_a_term_lists_its_bins_in_the_tables_own_values():
    model, X, _ = fitted("xgboost value")
    result = purify(model, X)
    income = result.main_effects["income"].to_frame()
    assert income.iloc[-1][["lower_1", "upper_1"]].isna().all()
    assert income["count"].iloc[-1] == X.income.isna().sum()
    inside = [X.income.between(*ends).sum() for ends in income[["lower_1", "upper_1"]].values]
    assert inside[:-1] == income["count"].tolist()[:-1]
    regions = result.main_effects["region"].to_frame().lower_1
    assert regions[:-1].tolist() == ["east", "north", "south", "west"]


def test_one_row_is_all_intercept():
    model, X, _ = fitted("xgboost value")
    result = purify(model, X[:1])
    assert result.intercept == pytest.approx(model.predict(X[:1]), abs=1e-5)
    assert (result.to_frame().variance == 0).all()
    np.testing.assert_allclose(result.predict(X)[:, 0], model.predict(X), atol=1e-5)
    assert result.plot().axes


def test_other_models_and_unknown_weights_are_refused_with_the_alternative():
    with pytest.raises(ModelError, match="Use ale for its main effects and ale_2d"):
        purify(*fitted("ridge")[:2])
    with pytest.raises(InputError, match="'laplace'"):
        purify(*fitted("tree")[:2], weights="smooth")
