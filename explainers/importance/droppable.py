"""Find features that a model could lose all at once, at no cost in score."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..predictors import bind
from .permutation import permutation_importance
from .result import Importance, margin_of
from .scoring import Scoring

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Droppable:
    """Features, the least important first, whose joint shuffle costs at most ``allowed``."""

    features: tuple[str, ...]
    #: The mean loss of score when they are all shuffled.
    cost: float
    allowed: float
    importance: Importance

    def to_frame(self) -> pd.DataFrame:
        frame = self.importance.to_frame()
        return frame.assign(droppable=frame["feature"].isin(self.features))

    def plot(self) -> "Figure":
        return self.importance.plot()


def droppable_features(
    model: Any,
    X: Any,
    y: Any,
    *,
    tolerance: float = 0.005,
    metric: str | None = None,
    repeats: int = 10,
    seed: int = 0,
    sample_weight: Any = None,
    positive: Any = None,
) -> Droppable:
    """List the least important features, as many as can be shuffled together without a loss.

    Features that each cost nothing may cost much together, so the whole list is what is tested.
    ``tolerance`` is the loss that counts as none, as a share of the loss from shuffling all
    features; the top of the loss's 95% interval must be within it. The model is not refitted, so
    confirm with a refit. The other arguments are those of ``permutation_importance``.
    """
    if not 0 <= tolerance < 1 or repeats < 2:
        raise InputError("Pass a tolerance from 0 to below 1, and at least two repeats.")
    scoring = Scoring(bind(model, X, y, positive=positive), y, metric, sample_weight)
    predictor = scoring.predictor
    importance = permutation_importance(
        predictor, predictor.frame, y,
        metric=metric, repeats=repeats, seed=seed, sample_weight=sample_weight,
    )  # fmt: skip
    order = tuple(
        name for _, name in sorted(zip(importance.mean, importance.features, strict=True))
    )

    @cache
    def losses(count: int) -> Floats:
        return scoring.score - scoring.scores(scoring.shuffles(order[:count], repeats, seed))

    def costs_too_much(count: int) -> bool:
        return bool(losses(count).mean() + margin_of(losses(count)[None])[0] > allowed)

    allowed = tolerance * max(float(losses(len(order)).mean()), 0)
    count = bisect_left(range(1, len(order) + 1), True, key=costs_too_much)
    return Droppable(
        order[:count], float(np.mean(losses(count))) if count else 0.0, allowed, importance
    )
