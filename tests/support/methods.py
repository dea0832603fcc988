"""Every explainer behind one call, ``explain(model, X, y, **options)``."""

import numpy as np
import pytest

from whydrift import explainers
from whydrift.explainers import WhydriftError, bind


def _importance(model, X, y, **options):
    # Ranking metrics jump when rounding breaks a tie.
    metric = "neg_brier_score" if len(np.unique(y)) <= 3 else None
    return explainers.permutation_importance(model, X, y, metric=metric, repeats=2, **options)


def _dale(model, X, y, **options):
    outputs = len(bind(model, X, positive=options.get("positive")).outputs)
    return explainers.dale(model, X, lambda rows: np.ones((*rows.shape, outputs)), **options)


def _lime(model, X, y, **options):
    predictor = bind(model, X, **options)  # Left to itself, so small a job skips the fast path.
    return explainers.lime(predictor, predictor.frame, [0, 3], samples=500, top=500)


def _unlabelled(name, *arguments, **defaults):
    def explain(model, X, y, **options):
        return getattr(explainers, name)(model, X, *arguments, **defaults | options)

    return explain


EXPLAINERS = {
    "importance": _importance,
    "ale": _unlabelled("ale"),
    "a2d2e": _unlabelled("a2d2e"),
    "dale": _dale,
    "pdp": _unlabelled("partial_dependence"),
    "ale_2d": _unlabelled("ale_2d", [(0, 1)]),
    "shap": _unlabelled("shap_values", rows=range(12)),
    "lime": _lime,
    "purify": _unlabelled("purify"),
}


def headline(result):
    """The numbers that a result is about."""
    table = result.to_frame()
    column = next(
        name for name in ("effect", "mean", "weight", "variance", "value") if name in table
    )
    return table[column].to_numpy(float)


def assert_explained_as(
    name, model, X, y, own, *, margin=None, known=None, truth=None, trees=True, **options
):
    """The model's explanation is that of the function ``own``, or of ``margin`` if that is summed.

    ``known`` and ``truth`` are the table and the labels as those functions need them.
    """
    explain = EXPLAINERS[name]
    if name == "purify" and not trees:
        with pytest.raises(WhydriftError, match="tree"):
            explain(model, X, y, **options)
        return
    found = explain(model, X, y, **options)
    assert not trees or name == "purify" or found.path.endswith("trees")
    function = margin if margin and name in ("shap", "purify") else own
    plain = bind(lambda rows: function(rows), X if known is None else known)
    tolerance = {"atol": 3e-5 * np.abs(plain.predictions).max(), "err_msg": name}
    assert np.ptp(plain.predictions) > 0
    if name == "purify":
        np.testing.assert_allclose(found.predict(X), plain.predictions, **tolerance)
        return
    expected = explain(lambda rows: function(rows), plain.frame, y if truth is None else truth)
    if name == "shap":
        total = found.values.sum(axis=1) + found.base_values
        np.testing.assert_allclose(total, plain.predictions[found.rows], **tolerance)
        if expected.method == "kernel":
            return
    assert np.isfinite(headline(found)).all()
    np.testing.assert_allclose(headline(found), headline(expected), **tolerance)
