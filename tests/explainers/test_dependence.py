import numpy as np
import pandas as pd
import pytest
from sklearn import inspection
from sklearn.ensemble import HistGradientBoostingClassifier

from whydrift.explainers import partial_dependence

X = pd.DataFrame({"x1": [0.0, 5.0, 9.0], "x2": [-1.0, 0.0, 1.0]})


def worked(rows):
    return 2 * rows["x1"] + rows["x1"] * rows["x2"]


def test_the_worked_example():
    result = partial_dependence(worked, X, grid={"x1": [1, 2]}, ice=True)
    assert result.ice["x1"][..., 0].tolist() == [[1, 2], [2, 4], [3, 6]]
    assert result.to_frame()["effect"].tolist() == [2, 4]


def test_every_level_of_a_given_grid_is_kept():
    words = ["a" * length for length in range(1, 16)]
    result = partial_dependence(
        lambda r: r["word"].str.len(), X.assign(word="a"), grid={"word": words}
    )
    assert result["word"].values.tolist() == words
    assert result["word"].effect[:, 0].tolist() == list(range(1, 16))


def test_centred_curves_start_from_zero():
    result = partial_dependence(worked, X, grid={"x1": [1, 2]}, ice=True, centred=True)
    assert result.ice["x1"][..., 0].tolist() == [[0, 1], [0, 2], [0, 3]]
    assert result.to_frame()["effect"].tolist() == [0, 2]


def test_disagreement_shows_opposite_slopes_under_a_flat_mean():
    crossed = partial_dependence(lambda rows: rows["x1"] * rows["x2"], X, ice=True)
    assert np.ptp(crossed["x1"].effect) == 0
    ice = crossed.ice["x1"]
    assert crossed.disagreement["x1"] == pytest.approx(
        (ice - ice.mean(axis=1, keepdims=True)).std()
    )
    additive = partial_dependence(lambda rows: rows["x1"] ** 2 + rows["x2"], X)
    assert additive.disagreement["x1"] == pytest.approx(0, abs=1e-7)


def test_it_agrees_with_scikit_learn():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    y = pd.qcut(rows["a"] * rows["b"] + rows["c"], 3, labels=False)
    model = HistGradientBoostingClassifier(max_iter=10).fit(rows, y)
    ours = partial_dependence(model, rows, features=["a"], grid=7, ice=True)
    theirs = inspection.partial_dependence(
        model, rows, ["a"], custom_values={"a": ours["a"].values}, kind="both"
    )
    np.testing.assert_allclose(ours.ice["a"], theirs["individual"].transpose(1, 2, 0), atol=1e-9)
    np.testing.assert_allclose(ours["a"].effect, theirs["average"].T, atol=1e-9)
