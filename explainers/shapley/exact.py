"""Exact values for any model with few features, from every coalition."""

import numpy as np

from ..arrays import Floats, Ints
from ..predictors import Predictor
from ..predictors.base import BATCH_CELLS
from ..predictors.black_box import distinct_codes
from ..predictors.trees import TreePredictor
from .games import shapley_values

MOST_EXACT_FEATURES = 20


def value_codes(predictor: Predictor) -> Ints:
    """(features, rows). Where two rows have the same code, the model cannot tell them apart."""
    if isinstance(predictor, TreePredictor):
        return predictor.trees.states
    codes = np.empty(predictor.frame.shape[::-1], np.int32)
    for code, name in zip(codes, predictor.features, strict=True):
        code[:] = distinct_codes(predictor.column(name))
    return codes


def name_order(predictor: Predictor) -> Ints:
    """The features' positions in the order of their names, which no shuffle of columns changes."""
    return np.array([predictor.positions[name] for name in sorted(predictor.features)])


def exact_values(predictor: Predictor, rows: Ints, background: Ints) -> Floats:
    """The values (rows, features, outputs).

    A feature on which a row agrees with a background row makes no difference to that pair, so
    only coalitions of the others are predicted.
    """
    order = name_order(predictor)
    codes = value_codes(predictor)[order]
    outputs, coalitions = len(predictor.outputs), np.arange(2 ** len(order), dtype=np.int32)
    bits = 1 << np.arange(len(order), dtype=np.int32)
    batch = max(1, BATCH_CELLS // max(len(order), outputs))
    pairs = max(1, 4 * batch // len(coalitions))
    together = max(1, pairs // len(background))
    values = np.empty((len(rows), len(order), outputs))
    for start in range(0, len(rows), together):
        own = rows[start : start + together]
        worth = np.zeros((len(own), len(coalitions), outputs))
        for first in range(0, len(background), pairs):
            others = background[first : first + pairs]
            known, unknown = np.repeat(own, len(others)), np.tile(others, len(own))
            differing = bits @ (codes[:, known] != codes[:, unknown])
            reduced = coalitions & differing[:, None]
            pair, coalition = np.nonzero(reduced == coalitions)
            answers = np.empty((*reduced.shape, outputs))
            for at in range(0, len(pair), batch):
                p, c = pair[at : at + batch], coalition[at : at + batch]
                chosen = c.astype(np.int32) & bits[np.argsort(order), None] > 0
                answers[p, c] = predictor.mix(unknown[p] + (known - unknown)[p] * chosen)
            answers = answers[np.arange(len(known))[:, None], reduced]
            worth += answers.reshape(len(own), len(others), -1, outputs).sum(axis=1)
        found = shapley_values(worth.swapaxes(0, 1) / len(background))
        values[start : start + together, order] = found.swapaxes(0, 1)
    return values
