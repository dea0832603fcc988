"""Checks on how much the features matter, and on their order."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from whydrift.explainers.arrays import Bools, Floats
from whydrift.monitoring.gate.contrast import Contrast
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated
from whydrift.monitoring.gate.noise import Noise
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.profiles import Measures
from whydrift.monitoring.gate.words import amount, percent

TOP_K = 5
#: Importances are tied if they differ by less than these shares of their sum and of the total.
TIE_OF_PAIR, TIE_OF_TOTAL = 0.2, 0.02
#: How fast the weight of ``rank_overlap`` falls from one rank to the next.
PERSISTENCE = 0.8
#: A feature that keeps less than this share of its importance is called lost.
LOST = 0.35


def importance_checks(contrast: Contrast, noise: Noise, policy: Policy) -> Iterator[Outcome]:
    pairs = {name: contrast.pair("reliance", name) for name in contrast.features}
    total = sum(float(old[0]) ** 2 for old, _, _ in pairs.values())
    for feature, (before, after, _) in pairs.items():
        old, new = float(before[0]), float(after[0])
        observed = partial(Observation, feature=feature, segment=contrast.segment)
        lost = new < LOST * old
        trend = f"relies on it {'more' if new > old else 'less'}"
        if lost:
            gone = not new or contrast.unused(feature)
            trend = "no longer uses it" if gone else "hardly uses it any more"
        yield observed(
            rule=policy.rule("importance_shift", feature),
            value=abs(new - old) / contrast.unit,
            noise=noise.reliance(feature),
            error=_shift_error(contrast, feature),
            detail=(
                f"the model {trend}: its part in the predictions went from {amount(old)} "
                f"to {amount(new)}"
                if new != old
                else "the model relies on it as before"
            ),
            cause="broken_feature" if lost else "changed_effect",
        )
        if contrast.segment is None:
            # The others are held as they were, or losing one feature would make the next dominant.
            was = old**2 / total if total else 0.0
            now = new**2 / (total - old**2 + new**2) if new and total else 0.0
            yield observed(
                rule=policy.rule("sudden_dominance", feature),
                value=now - was,
                detail=(
                    f"its share of the model's reliance went from {percent(was)} to {percent(now)}"
                    + (", as when a target leaks or a unit changes" if now > was + 0.2 else "")
                ),
                cause="leakage",
            )


def _shift_error(contrast: Contrast, feature: str) -> float:
    shifts = contrast.new.reliance.get(feature, 0.0) - contrast.old.reliance.get(feature, 0.0)
    return float(np.std(shifts, ddof=1) / np.sqrt(np.size(shifts))) / contrast.unit


def rank_checks(contrast: Contrast, policy: Policy) -> Iterator[Outcome]:
    names = contrast.features
    labelled = bool(contrast.old.importance and contrast.new.importance)
    old, new = (_Ranking(part, names, labelled) for part in (contrast.old, contrast.new))
    if len(names) < 2 or not old.above.any():
        for check in ("top_k_change", "rank_ndcg", "rank_tau", "rank_overlap"):
            why = "the baseline's features have no clear order"
            yield unevaluated("skipped", check, why, segment=contrast.segment)
        return
    observed = partial(Observation, segment=contrast.segment)

    rule = policy.rule("top_k_change")
    top = rule.top_k or TOP_K
    entered = [name for name, did in zip(names, new.entered(old, top), strict=True) if did]
    detail = f"{', '.join(entered) or 'no feature'} clearly entered the top {top}"
    yield observed(rule=rule, value=len(entered), detail=detail)

    discount = 1 / np.log2(np.arange(len(names)) + 2)
    order = np.lexsort((-old.values, -new.values))
    ndcg = old.values[order] @ discount / (np.sort(old.values)[::-1] @ discount)
    detail = f"the new order of importance has an NDCG of {ndcg:.2f} against the baseline's"
    yield observed(rule=policy.rule("rank_ndcg"), value=float(ndcg), detail=detail)

    swapped, clear = int((old.above & new.above.T).sum()), int(old.above.sum())
    detail = f"{swapped} of {clear} clearly ordered pairs of features changed places"
    yield observed(rule=policy.rule("rank_tau"), value=1 - 2 * swapped / clear, detail=detail)

    depths = np.arange(1, min(len(names), 30))
    kept = [1 - min(new.entered(old, depth).sum() / depth, 1) for depth in depths.tolist()]
    overlap = np.average(kept, weights=PERSISTENCE**depths)
    detail = f"the two orders of importance overlap by {percent(overlap)} near the top"
    yield observed(rule=policy.rule("rank_overlap"), value=overlap, detail=detail)


class _Ranking:
    """Features by importance. ``above[i, j]`` says that i clearly outranks j."""

    def __init__(self, measures: Measures, names: list[str], labelled: bool) -> None:
        repeats = measures.importance.raw if labelled and measures.importance else measures.reliance
        raw = [repeats.get(name, np.zeros(2)) for name in names]
        self.values: Floats = np.maximum([each.mean() for each in raw], 0)
        errors = np.array([each.std(ddof=1) for each in raw])
        tie = TIE_OF_PAIR * np.add.outer(self.values, self.values) + np.hypot.outer(errors, errors)
        gaps = np.subtract.outer(self.values, self.values)
        self.above: Bools = gaps > tie + TIE_OF_TOTAL * self.values.sum()

    def entered(self, before: "_Ranking", top: int) -> Bools:
        """Features that are in the top however ties are broken, and were not, however they were."""
        rivals = len(self.values) - 1 - self.above.sum(axis=1)
        return np.asarray((rivals < top) & (before.above.sum(axis=0) >= top))
