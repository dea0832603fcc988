"""Plain functions, whose task has to be learned from what they return."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.support.explaining import assert_own_numbers
from whydrift.explainers import ModelError, as_model, bind, permutation_importance

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(300, 2)), columns=["a", "b"])
CHANCE = expit(3 * X["a"].to_numpy())
Y = np.where(RNG.random(300) < CHANCE, "late", "paid")

SHAPES = {
    "columns": lambda p: np.column_stack([p, 1 - p]),
    "lists": lambda p: [[each, 1 - each] for each in p],
    "named columns": lambda p: pd.DataFrame({"paid": 1 - p, "late": p}),
    "prefixed columns": lambda p: pd.DataFrame({"proba_paid": 1 - p, "proba_late": p}),
    "one named column": lambda p: pd.DataFrame({"p late": p}),
    "one unnamed column": lambda p: 1 - p[:, None],
    "beside a label": lambda p: pd.DataFrame({"label": (p > 0.5) * 1, "late": p, "why": "a"}),
    "dictionary": lambda p: {"label": np.where(p > 0.5, "late", "paid"), "p_late": p},
    "records": lambda p: [{"paid": 1 - each, "late": each} for each in p],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_probabilities_in_any_shape_are_matched_with_the_labels(shape):
    def model(rows):
        return SHAPES[shape](expit(3 * rows["a"].to_numpy()))

    predictor = bind(model, X, Y)
    assert (predictor.model.task, predictor.model.scale) == ("binary", "probability")
    own = predictor.predictions[:, 0]
    np.testing.assert_allclose(own, CHANCE if predictor.outputs == ("late",) else 1 - CHANCE)
    found = permutation_importance(model, X, Y, repeats=2)
    assert found.score > 0.85
    assert found.mean[0] > 0.3 > found.mean[1] == 0


@pytest.mark.parametrize(
    ("function", "y", "scale", "expected"),
    [
        (lambda rows: expit(rows["a"]), X["b"], None, ("regression", "value")),
        (lambda rows: expit(rows["a"]), None, None, ("regression", "value")),
        (lambda rows: expit(rows["a"]), None, "margin", ("binary", "margin")),
        (lambda rows: rows["a"], X["a"] > 0, "margin", ("binary", "margin")),
        (lambda rows: rows["a"], X["a"].round(), None, ("regression", "value")),
        (lambda rows: rows["a"].round(), X["a"].round(), None, ("regression", "value")),
        (lambda rows: (rows["a"] > 0) * 1, X["a"] > 0, "value", ("regression", "value")),
        (lambda rows: rows[["a", "b"]], X, None, ("regression", "value")),
        (
            lambda rows: softmax(np.outer(rows["a"], np.arange(30)), axis=1),
            np.arange(300) % 30 + 1,
            None,
            ("multiclass", "probability"),
        ),
    ],
)
def test_the_task_follows_from_the_predictions_and_the_labels(function, y, scale, expected):
    model = bind(function, X, y, scale=scale).model
    assert (model.task, model.scale) == expected


def test_the_margin_of_a_probability_is_its_log_odds():
    assert_own_numbers(lambda rows: expit(rows["a"]), X, X["a"], "black box", scale="margin")


def test_the_task_is_learned_from_all_over_a_sorted_table():
    table = pd.DataFrame({"a": np.linspace(0, 2, 2000)})
    assert bind(lambda rows: rows["a"], table, table["a"] > 1).model.task == "regression"


@pytest.mark.parametrize("labels", [("paid", "late"), (1, 0)])
def test_a_function_of_hard_labels_is_explained_with_a_warning(labels):
    with pytest.warns(UserWarning, match="class labels"):
        found = permutation_importance(lambda rows: np.where(rows["a"] < 0, *labels), X, Y)
    assert found.score > 0.75


def test_an_array_reaches_code_written_for_arrays():
    class First(TransformerMixin, BaseEstimator):
        def fit(self, rows, y):
            return self

        def transform(self, rows):
            return rows[:, :1]

    rows = X.to_numpy()
    for model in (lambda given: given[:, 0], make_pipeline(First(), LinearRegression())):
        model = model.fit(rows, X["a"]) if hasattr(model, "fit") else model
        assert_own_numbers(model, rows, X["a"], "black box")


@pytest.mark.parametrize("method", ["predict_proba", "decision_function"])
@pytest.mark.parametrize("edges", [[0], [-1, 0, 2]])
def test_a_classifiers_method_has_its_classes_though_the_rows_lack_one(method, edges):
    y = np.digitize(X["a"], edges) + 1
    model, kept = LogisticRegression().fit(X, y), y < 4
    assert bind(getattr(model, method), X).outputs == bind(model, X).outputs
    found = permutation_importance(getattr(model, method), X[kept], y[kept])
    assert found.metric.startswith("roc_auc")
    assert found.score > 0.6
    assert found.mean[0] > 0.1


def test_a_method_takes_the_names_that_its_model_respells():
    table = X.add_prefix("net ")
    model = LGBMRegressor(n_estimators=2, verbose=-1, n_jobs=1).fit(table, X["a"])
    assert_own_numbers(model.predict, table, model.predict(table), "black box")


def test_a_models_predict_method_gets_its_columns_in_order():
    model = LinearRegression().fit(X, X["a"])
    assert_own_numbers(model.predict, X[["b", "a"]], X["a"], "black box")
    with pytest.raises(ModelError, match="raised ValueError"):
        bind(lambda rows: model.predict(rows), X[["b", "a"]])


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda rows: None, "did not return numbers"),
        (lambda rows: 1.5, "did not return numbers"),
        (lambda rows: rows["a"][:3], "did not return numbers"),
        (lambda rows: np.zeros((2, len(rows))), "did not return numbers"),
        (lambda rows: rows["a"].where(rows["a"] > 0), "NaN or infinity"),
        (lambda rows: rows[f"secret {len(rows)}"], "raised KeyError"),
    ],
)
def test_bad_predictions_are_refused_without_quoting_the_model(function, message):
    with pytest.raises(ModelError, match=message) as raised:
        permutation_importance(function, X, X["a"])
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("thing", ["models:/credit/1", None, LinearRegression])
def test_what_cannot_predict_is_refused(thing):
    with pytest.raises(ModelError, match="not a model that can predict"):
        as_model(thing)
