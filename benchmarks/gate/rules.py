"""The usual rules. Each gives a number that grows with the change, and has a customary limit."""

from collections.abc import Callable

import numpy as np
from scipy.stats import kendalltau

from whydrift.monitoring import Profile


def _importances(profile: Profile) -> np.ndarray:
    raw = profile.overall.importance.raw
    return np.maximum([raw[name].mean() for name in sorted(raw)], 0)


def score_drop(old: Profile, new: Profile) -> float:
    """Of the area under the curve for classes, and of R2 for numbers."""
    if old.task != "regression":
        return old.score - new.score
    return (new.score**2 - old.score**2) / old.overall.importance.chance**2


def ndcg_loss(old: Profile, new: Profile) -> float:
    gains, order = _importances(old), np.argsort(-_importances(new), kind="stable")
    discount = 1 / np.log2(np.arange(len(gains)) + 2)
    return 1 - gains[order] @ discount / (np.sort(gains)[::-1] @ discount)


def tau_loss(old: Profile, new: Profile) -> float:
    return 1 - np.nan_to_num(kendalltau(_importances(old), _importances(new)).statistic)


def new_in_top_five(old: Profile, new: Profile) -> float:
    before, after = (set(np.argsort(-_importances(each))[:5]) for each in (old, new))
    return len(after - before)


def ale_distance(old: Profile, new: Profile) -> float:
    """The largest RMS distance of two ALE curves, in standard deviations of the predictions."""
    after = new.overall.curves["ale"]
    squares = [
        curve.weight @ np.square(curve.effect - after[name].effect).sum(axis=1)
        for name, curve in old.overall.curves["ale"].items()
    ]
    return np.sqrt(max(squares)) / np.linalg.norm(old.overall.spread)


RULES: dict[str, tuple[Callable[[Profile, Profile], float], float]] = {
    "AUC or R2 drops by over 0.01": (score_drop, 0.01),
    "NDCG below 0.90": (ndcg_loss, 0.1),
    "Kendall's tau below 0.8": (tau_loss, 0.2),
    "The top five change": (new_in_top_five, 0),
    "ALE distance over 0.15": (ale_distance, 0.15),
}
