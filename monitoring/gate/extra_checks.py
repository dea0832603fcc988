"""Checks on the optional measures. Their limits are literal, and not calibrated."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from whydrift.monitoring.gate.contrast import Contrast
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated
from whydrift.monitoring.gate.noise import lead_over_chance
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.words import before_and_after, number, percent

#: Adverse decisions are this share of the rows, with the highest predictions.
ADVERSE_SHARE = 0.25
MIN_ADVERSE = 20
#: A reason with at least this share of the top reason's attribution is tied with it.
TIED = 0.5


def extra_checks(contrast: Contrast, policy: Policy) -> Iterator[Outcome]:
    for extra in contrast.candidate.settings.extras:
        check, judge = _CHECKS[extra]
        old, new = contrast.baseline.extras[extra], contrast.candidate.extras[extra]
        if reasons := [each for each in (old, new) if isinstance(each, str)]:
            yield unevaluated("skipped", check, reasons[0])
        elif isinstance(old, dict) and old.get("scale") != new.get("scale"):
            why = (
                f"the versions are explained on the {old['scale']} and on the {new['scale']}; "
                "set the scale, or leave this measure out"
            )
            yield unevaluated("error", check, why)
        else:
            yield from judge(check, old, new, contrast, policy)


def _importance(
    check: str, old: Any, new: Any, contrast: Contrast, policy: Policy
) -> Iterator[Outcome]:
    before, after = ({tuple(g["members"]): g["raw"] for g in groups} for groups in (old, new))
    assert contrast.old.importance is not None
    lead = lead_over_chance(contrast.old.importance)
    unit = max(lead, sum(raw.mean() for raw in before.values()))
    for members, raw in sorted(after.items()):
        # A group goes by the member that the baseline relies on most.
        feature = max(members, key=lambda name: contrast.reliance(name)[0])
        if members not in before:
            yield unevaluated("skipped", check, "the baseline has no such group", feature)
            continue
        others = ", ".join(name for name in members if name != feature)
        what = "given the other features" if "conditional" in check else "when shuffled alone"
        change = raw - before[members]
        yield Observation(
            rule=policy.rule(check, feature),
            value=abs(change.mean()) / unit,
            error=change.std(ddof=1) / np.sqrt(len(change)) / unit,
            feature=feature,
            detail=(
                f"its importance {f'together with {others}' if others else what} went "
                f"{before_and_after(before[members].mean(), raw.mean())}"
            ),
        )


def _shap(check: str, old: Any, new: Any, contrast: Contrast, policy: Policy) -> Iterator[Outcome]:
    before, after = (
        {name: float(np.abs(values).mean()) for name, values in each["values"].items()}
        for each in (old, new)
    )
    total = sum(before.values()) or sum(after.values()) or 1.0
    for feature in contrast.features:
        was, now = before.get(feature, 0.0), after.get(feature, 0.0)
        yield Observation(
            rule=policy.rule(check, feature),
            value=abs(now - was) / total,
            feature=feature,
            detail=f"its mean absolute SHAP value went {before_and_after(was, now)}",
        )


def _interactions(
    check: str, old: Any, new: Any, contrast: Contrast, policy: Policy
) -> Iterator[Outcome]:
    """A pair that one version did not list is taken to be as strong as the weakest that it did."""
    sides = [{(one, other): rms for one, other, rms in each["pairs"]} for each in (old, new)]
    unlisted = [
        0.0 if each["complete"] else min(side.values(), default=0.0)
        for each, side in zip((old, new), sides, strict=True)
    ]
    for pair in sorted({*sides[0], *sides[1]}):
        was, now = (side.get(pair, most) for side, most in zip(sides, unlisted, strict=True))
        feature, partner = sorted(pair, key=lambda name: -np.ptp(contrast.reliance(name)))
        yield Observation(
            rule=policy.rule(check, feature),
            value=abs(now - was) / contrast.unit,
            feature=feature,
            partner=partner,
            where=f"with {partner}",
            detail=f"its interaction with {partner} went {before_and_after(was, now)} in strength",
        )


def _purified(
    check: str, old: Any, new: Any, contrast: Contrast, policy: Policy
) -> Iterator[Outcome]:
    unit = old["spread"] or new["spread"] or 1.0
    for feature in contrast.features:
        own = [each["effects"].get(feature) for each in (old, new)]
        grid = own[0] or own[1]
        if all(own) and not np.array_equal(own[0]["count"], own[1]["count"]):
            yield unevaluated("error", check, "the versions read it as different types", feature)
            continue
        before, after = (each["pure"] if each else 0 * grid["pure"] for each in own)
        parts = grid["count"] / grid["count"].sum() * np.square(after - before).sum(axis=1)
        point = int(parts.argmax())
        output = int(np.abs(after - before)[point].argmax())
        where = f"at {number(grid['values'][point])}"
        yield Observation(
            rule=policy.rule(check, feature),
            value=np.sqrt(parts.sum()) / unit,
            feature=feature,
            where=where,
            detail=(
                f"its purified effect on the {new['scale']} changed most {where}, "
                f"{before_and_after(before[point, output], after[point, output])}"
            ),
        )


def _reasons(
    check: str, old: Any, new: Any, contrast: Contrast, policy: Policy
) -> Iterator[Outcome]:
    """Among the baseline's adverse decisions, how often another feature now pushes hardest."""
    predictions, names = old["predictions"], contrast.features
    count = round(ADVERSE_SHARE * len(predictions))
    if predictions.shape[1] > 1 or count < MIN_ADVERSE:
        why = f"it needs a model with one output, and {MIN_ADVERSE} adverse decisions"
        yield unevaluated("skipped", check, why)
        return
    adverse = np.argsort(-predictions[:, 0], kind="stable")[:count]
    before, after = (
        np.array([each["values"].get(name, 0 * predictions)[adverse, 0] for name in names])
        for each in (old, new)
    )
    rows, was, now = np.arange(count), before.argmax(axis=0), after.argmax(axis=0)
    changed = (was != now) & (
        (after[was, rows] < TIED * after[now, rows])
        | (before[now, rows] < TIED * before[was, rows])
    )
    detail = (
        f"the top reason clearly changed for {percent(changed.mean())} of the {count} highest "
        f"predictions among {len(predictions)} rows, against the average row of the snapshot"
    )
    if changed.any():
        moves = np.bincount(was[changed] * len(names) + now[changed])
        lost, gained = divmod(int(moves.argmax()), len(names))
        detail += f"; most often from {names[lost]} to {names[gained]}"
    yield Observation(
        rule=policy.rule(check),
        value=changed.mean(),
        error=changed.std(ddof=1) / np.sqrt(count),
        detail=detail,
    )


_CHECKS: dict[str, tuple[str, Callable[[str, Any, Any, Contrast, Policy], Iterator[Outcome]]]] = {
    "grouped_importance": ("grouped_importance_shift", _importance),
    "conditional_importance": ("conditional_importance_shift", _importance),
    "shap": ("shap_shift", _shap),
    "interactions": ("interaction_strength", _interactions),
    "purified": ("purified_distance", _purified),
    "reasons": ("top_reason_change", _reasons),
}
