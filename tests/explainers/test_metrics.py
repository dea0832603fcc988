import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whydrift.explainers.labels import Labels
from whydrift.explainers.metrics import default_metric, scorer_for
from whydrift.explainers.sklearn_scorers import borrowed_scorer

BY_CLASSES = {
    0: ["neg_mean_absolute_error", "neg_mean_squared_error", "neg_root_mean_squared_error", "r2"],
    2: ["accuracy", "average_precision", "neg_brier_score", "neg_log_loss", "roc_auc"],
    4: ["accuracy", "neg_brier_score", "neg_log_loss", "roc_auc_ovr", "roc_auc_ovr_weighted"],
}


@pytest.mark.parametrize("classes", BY_CLASSES)
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 999), rows=st.integers(8, 60), tied=st.booleans(), weigh=st.booleans())
def test_our_metrics_equal_scikit_learns(classes, seed, rows, tied, weigh):
    rng = np.random.default_rng(seed)
    size = (2, rows, max(classes, 1))
    predictions = rng.integers(1, 4, size).astype(float) if tied else rng.uniform(0.01, 1, size)
    truth = rng.normal(size=(rows, 1))
    if classes:
        kept = slice(classes == 2, None)
        predictions = (predictions / predictions.sum(axis=2, keepdims=True))[..., kept]
        truth = np.eye(classes)[rng.permutation(rows) % classes][:, kept]
    weights = rng.uniform(0.1, 3, rows) if weigh else None
    labels = Labels(np.arange(rows), truth, weights, bool(classes))
    for metric in BY_CLASSES[classes]:
        ours = scorer_for(metric, labels, "probability" if classes else "value")(predictions)
        np.testing.assert_allclose(ours, borrowed_scorer(metric, labels)(predictions), rtol=1e-9)


@pytest.mark.parametrize(("positives", "metric"), [(30, "roc_auc"), (3, "average_precision")])
def test_the_default_metric_follows_the_balance(positives, metric):
    truth = (np.arange(100) < positives).astype(float)[:, None]
    assert default_metric(Labels(np.arange(100), truth, None, True)) == metric
