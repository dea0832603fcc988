"""Checks that a predictor is faithful to its model."""

import numpy as np

from whydrift.explainers import Change, bind


def assert_same_answers(fast, seed=0):
    """Ask a predictor and the model itself the same questions. Gives the answers' range."""
    plain = bind(fast.model, fast.frame, fast=False)
    rng = np.random.default_rng(seed)
    total = len(fast.frame)
    rows = rng.permutation(total)[: total * 2 // 3]
    groups = [(name,) for name in reversed(fast.features)] + [fast.features[:2], fast.features[:1]]
    changes = [Change(group, rng.integers(total, size=(3, len(rows)))) for group in groups]
    donors = rng.integers(total, size=(len(fast.features), 600))
    ours = [fast.predictions, fast.mix(donors), *fast.vary(changes, rows)]
    theirs = [plain.predictions, plain.mix(donors), *plain.vary(changes, rows)]
    for answer, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(answer, expected, atol=fast.tolerance * np.abs(expected).max())
    return np.ptp(theirs[1])


def assert_own_numbers(model, X, expected, path, **options):
    """The model takes this path, predicts what its library does, and stays so on changed rows."""
    predictor = bind(model, X, **options)
    assert predictor.path == path, predictor.path
    expected = np.asarray(expected, float).reshape(len(predictor.frame), -1)
    np.testing.assert_allclose(predictor.predictions, expected, atol=2e-5 * np.abs(expected).max())
    assert np.ptp(expected, axis=0).max() > 0
    if path != "black box":
        assert_same_answers(predictor)
    return predictor
