import numpy as np
import pytest
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from interpret.utils import purify as interpret_purify

from tests.support.models import encoded, mixed_table
from whydrift.explainers import purify

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {
    "outer_bags": 1, "max_rounds": 15, "smoothing_rounds": 0, "interaction_smoothing_rounds": 0,
    "learning_rate": 0.2, "n_jobs": 1, "max_bins": 32, "max_interaction_bins": 6,
}  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "target", "options", "scale"),
    [
        (ExplainableBoostingRegressor, "value", {}, "value"),
        (ExplainableBoostingRegressor, "count", {"objective": "poisson_deviance"}, "margin"),
        (ExplainableBoostingClassifier, "binary", {}, "margin"),
        (ExplainableBoostingClassifier, "classes", {}, "margin"),
    ],
)
def test_the_terms_add_up_to_the_model(kind, target, options, scale):
    X, targets = mixed_table()
    interactions = [(1, 4), (5, 0), (0, 2, 3)]
    model = kind(**QUICK, **options, interactions=interactions).fit(X, targets[target])
    result = purify(model, X)
    assert (result.scale, result.remainder) == (scale, None)
    assert ("income", "balance", "ratio") in result.interactions
    for rows in (X, mixed_table(seed=3)[0]):
        expected = model.eval_terms(rows).sum(axis=1) + model.intercept_
        np.testing.assert_allclose(result.predict(rows), expected.reshape(len(X), -1), atol=1e-9)


def test_a_pair_agrees_with_interprets_own_purification():
    X, targets = mixed_table()
    model = ExplainableBoostingRegressor(**QUICK, interactions=[(0, 5)]).fit(X, targets["value"])
    ours = purify(model, X).interactions["income", "region"].on_rows()[:, 0]
    raw = model.eval_terms(X)[:, -1]
    model.term_scores_[-1] = interpret_purify(
        model.term_scores_[-1], model.bin_weights_[-1], 0, False
    )[0]
    assert np.abs(ours - raw).max() > 0.01
    np.testing.assert_allclose(ours, model.eval_terms(X)[:, -1], atol=1e-9)


def test_the_columns_that_a_pipeline_makes_of_one_feature_share_its_term():
    X, targets = mixed_table()
    last = ExplainableBoostingRegressor(**QUICK, interactions=[(6, 7), (1, 6), (1, 8)])
    model = encoded(last, sparse_threshold=0).fit(X, targets["value"])
    result = purify(model, X)
    assert list(result.interactions) == [("visits", "region")]
    np.testing.assert_allclose(result.predict(X)[:, 0], model.predict(X), atol=1e-9)
