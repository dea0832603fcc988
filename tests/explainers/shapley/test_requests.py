"""Backgrounds, rows, limits, and what a result offers."""

import sys

import numpy as np
import pandas as pd
import pytest

from tests.support.models import fitted, mixed_table
from whydrift.explainers import InputError, ModelError, WhydriftError, bind, shap_values
from whydrift.explainers.predictors.base import BATCH_CELLS


class Counting:
    def __init__(self):
        self.batches = []

    def __call__(self, X):
        self.batches.append(len(X))
        return X.sum(axis=1)


@pytest.fixture(scope="module")
def classes():
    model, X, _ = fitted("xgboost classes")
    return model, X


@pytest.mark.parametrize(
    ("shape", "options", "remedy"),
    [
        ((3, 40), {"method": "exact"}, "method='kernel'"),
        ((3000, 15), {"method": "exact"}, "method='kernel'"),
        ((100_000, 23), {}, r"rows=range\(100\).*samples="),
        ((2, 2001), {}, "permutation_importance"),
        ((5, 30), {"samples": 10}, "samples=120 or more"),
        ((5, 3), {"method": "tree"}, "needs trees"),
        ((5, 3), {"method": "linear"}, "needs a linear model"),
        ((5, 3), {"method": "deep"}, "Choose among"),
        ((5, 3), {"method": "path_dependent", "background": 2}, "Leave the background out"),
        ((5, 3), {"background": 0.5}, "whole number"),
        ((5, 3), {"background": np.zeros((2, 4))}, "background cannot be used"),
        ((5, 3), {"background": np.zeros((0, 3))}, "background cannot be used"),
        ((5, 3), {"background": pd.DataFrame({"x0": [1]})}, "'x1', 'x2'"),
        ((5, 1), {"background": pd.DataFrame({"x0": ["a"]})}, "same type"),
        ((5, 3), {"rows": [5]}, "from 0 to 4"),
        ((5, 3), {"rows": []}, "at least one"),
        ((5, 3), {"rows": ["a"]}, "whole numbers"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_work(shape, options, remedy):
    model = Counting()
    with pytest.raises(InputError, match=remedy):
        shap_values(model, np.zeros(shape), **options)
    assert sum(model.batches) <= 256


def test_a_wide_table_is_predicted_in_bounded_batches():
    model, X = Counting(), np.random.default_rng(0).normal(size=(3000, 345))
    result = shap_values(model, X, rows=[0], samples=20_000)
    assert max(model.batches) * 345 <= BATCH_CELLS
    assert sum(model.batches) < 30_000
    assert result.values.sum() == pytest.approx(X[0].sum() - X.sum(axis=1).mean())


def test_a_background_is_never_cut_to_a_hundred_rows(classes):
    model, X = classes
    for explained in (model, model.predict_proba):
        result = shap_values(explained, X[:1], X)
        assert result.background_rows == result.background_used == 400


def test_a_drawn_background_is_the_same_for_every_model():
    X = pd.DataFrame({"a": np.arange(1000.0), "b": 1.0})
    one, other = (shap_values(lambda rows, k=k: k * rows["a"], X, 10, rows=[0]) for k in (1, -3))
    assert one.background_rows == 10
    assert other.base_values == pytest.approx(-3 * one.base_values)
    assert one.base_values != pytest.approx(X["a"].mean())


def test_a_background_is_matched_by_name_and_keeps_the_table_s_types():
    X = mixed_table(60)[0]
    seen = []

    def model(rows):
        seen.append(rows.dtypes)
        return rows["visits"] * (rows["region"] == "north") + rows["income"].isna()

    clean = shap_values(model, X[:3], X[3:])
    untidy = X[3:].astype({"region": object, "visits": float, "ratio": float}).assign(extra=1)
    untidy["shop"] = untidy["shop"].cat.reorder_categories(X["shop"].cat.categories[::-1])
    np.testing.assert_array_equal(
        shap_values(model, X[:3], untidy.iloc[:, ::-1]).values, clean.values
    )
    assert clean.values.any()
    assert all(dtypes.equals(X.dtypes) for dtypes in seen)


def test_a_background_may_hold_means_and_levels_that_the_rows_lack():
    X = pd.DataFrame({"count": [1, 4], "flag": [True, False]})
    result = shap_values(lambda rows: rows["count"] + 2.0 * rows["flag"], X, X.mean())
    np.testing.assert_allclose(result.values[..., 0], [[-1.5, 1], [1.5, -1]])
    row, background = (pd.DataFrame({"kind": pd.Categorical([name])}) for name in "ab")
    result = shap_values(lambda rows: 3.0 * (rows["kind"] == "b"), row, background)
    assert result.values.item() == -3


def test_a_row_s_gap_meets_a_background_of_text():
    row, background = pd.DataFrame({"kind": [np.nan]}), pd.DataFrame({"kind": ["a", None]})
    assert shap_values(lambda rows: 1.0 * rows["kind"].isna(), row, background).values == 0.5


def test_rows_without_names_meet_their_background_by_position():
    background = pd.DataFrame({"b": [1.0], "a": [5.0]})
    result = shap_values(lambda rows: rows.sum(axis=1), np.zeros((1, 2)), background)
    assert result.values.ravel().tolist() == [-1, -5]


def test_rows_are_positions_whatever_the_index(classes):
    model, X = classes
    whole = shap_values(model, X)
    labelled = X.set_axis(X.index[::-1])
    for rows in ([5, 399], [5, -1], slice(5, None, 394), np.isin(X.index, [5, 399])):
        part = shap_values(model, labelled, rows=rows)
        assert part.rows.tolist() == [5, 399]
        np.testing.assert_allclose(part.values, whole.values[[5, 399]], atol=1e-12)


def test_a_bound_predictor_stands_in_and_the_input_is_left_alone(classes):
    model, X = classes
    before, predictor = X.copy(), bind(model, X)
    np.testing.assert_array_equal(
        shap_values(predictor, predictor.frame, X[:9]).values, shap_values(model, X, X[:9]).values
    )
    pd.testing.assert_frame_equal(X, before)


def test_a_model_that_answers_at_random_gets_no_values():
    rng = np.random.default_rng(0)
    with pytest.raises(ModelError, match="same prediction every time"):
        shap_values(lambda rows: rng.normal(size=len(rows)), np.eye(3))


def test_the_frame_names_every_value(classes):
    model, X = classes
    result = shap_values(model, X, rows=[8, 2])
    frame = result.to_frame().set_index(["row", "feature", "output"])["value"]
    assert len(frame) == 2 * 7 * 3
    assert frame[2, "region", "1"] == result.values[1, 5, 1] != 0
    np.testing.assert_allclose(result.mean_absolute, np.abs(result.values).mean(axis=0))


@pytest.mark.parametrize("name", ["xgboost binary", "xgboost classes"])
def test_converts_to_shap_s_explanation(name):
    model, X, _ = fitted(name)
    result = shap_values(model, X)
    converted = result.to_shap()
    margins = model.predict(X, output_margin=True)
    np.testing.assert_allclose(
        converted.values.sum(axis=1) + converted.base_values, margins, atol=1e-5
    )
    np.testing.assert_array_equal(
        converted[:, "visits"].values.ravel(), result.values[:, 1].ravel()
    )
    assert converted[3].data[1] == X["visits"][3]


def test_converting_without_shap_says_what_to_install(classes, monkeypatch):
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(WhydriftError, match="pip install shap"):
        shap_values(*classes, rows=[0]).to_shap()
