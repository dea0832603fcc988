"""Checks that need no baseline: declared rules, and signs that a profile cannot be trusted."""

from collections.abc import Iterator

import numpy as np

from whydrift.monitoring.gate.contrast import unit_of
from whydrift.monitoring.gate.curve_checks import ordered_points, span
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated, without_its_feature
from whydrift.monitoring.gate.policy import Policy, Rule
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.signals import curve_of
from whydrift.monitoring.gate.words import amount, number, percent, subject
from whydrift.monitoring.snapshots.names import name_key

#: A share of reliance that rose by less than this is the baseline's share.
_AS_BEFORE = 0.1


def single_checks(
    profile: Profile, policy: Policy, baseline: Profile | None = None
) -> Iterator[Outcome]:
    for rule in policy.declared("forbidden_feature"):
        used = name_key(rule.feature) in map(name_key, profile.features)
        detail = (
            f"it is forbidden, and the model {'takes' if used else 'does not take'} it as input"
        )
        yield Observation(
            rule=rule, value=used, detail=detail, feature=rule.feature, cause="broken_rule"
        )
    for rule in policy.declared("monotonic"):
        yield from (_monotonic(profile, rule, segment) for segment in (None, *profile.segments))
    yield from (_minimum_score(profile, rule) for rule in policy.declared("minimum_score"))
    yield from _dominance(profile, policy, baseline)
    yield from _spread(profile, policy)


def _monotonic(profile: Profile, rule: Rule, segment: str | None) -> Outcome:
    """The largest fall of a curve that should rise, or the reverse."""
    feature = str(rule.feature)
    if feature not in profile.features:
        return without_its_feature(rule, profile, segment)
    curve = curve_of(profile.measures(segment), feature)
    if curve.kind == "categorical" or len(profile.outputs) > 1:
        why = "a direction needs an ordered feature and a model with one output; remove the rule"
        return unevaluated("error", rule.check, why, feature, segment)
    points = ordered_points(curve)
    if len(points) < 2:
        why = "it is constant in these rows, so its direction cannot be measured"
        return unevaluated("skipped" if segment else "error", rule.check, why, feature, segment)
    sign = 1 if rule.direction == "increasing" else -1
    rising = sign * curve.effect[points, 0]
    last = int((np.maximum.accumulate(rising) - rising).argmax())
    first = last - int(rising[last::-1].argmax())
    fall, unit = rising[first] - rising[last], unit_of(profile)
    where, share = span(curve, first, last), curve.weight[first : last + 1].sum()
    what = subject(profile.task, profile.scale, profile.outputs, 0)
    must, does = ("raise", "lowers") if sign > 0 else ("lower", "raises")
    seen = f"but {does} it by {amount(fall)} {where} ({percent(share)} of rows)"
    return Observation(
        rule=rule,
        value=fall / unit,
        error=np.std(curve.replicates[:, first, 0] - curve.replicates[:, last, 0], ddof=1) / unit,
        feature=feature,
        segment=segment,
        detail=f"a higher value must only {must} {what}, {seen if fall else 'and does'}",
        cause="broken_rule",
        where=where if fall else None,
        share=share if fall else None,
    )


def _minimum_score(profile: Profile, rule: Rule) -> Outcome:
    found = profile.overall.importance
    if found is None:
        return unevaluated("error", rule.check, "a minimum score is set, but there are no labels")
    least = rule.warn if rule.fail is None else rule.fail
    return Observation(
        rule=rule,
        value=found.score,
        error=found.score_replicates.std(ddof=1),
        detail=f"{found.metric} is {number(found.score)}, and the minimum is {number(least)}",
        cause="broken_rule",
    )


def _dominance(profile: Profile, policy: Policy, baseline: Profile | None) -> Iterator[Outcome]:
    """A feature that dominated the baseline too is no news, unless a rule fails it."""
    if len(profile.features) < 3:
        yield unevaluated("skipped", "dominance", "the model has fewer than three features")
        return
    before = _shares(baseline) if baseline else {}
    for feature, share in _shares(profile).items():
        seen = Observation(
            rule=policy.rule("dominance", feature),
            value=share,
            feature=feature,
            detail=f"it accounts for {percent(share)} of the model's reliance",
            cause="leakage",
        )
        if seen.status == "warn" and feature in before and share < before[feature] + _AS_BEFORE:
            why = f"{seen.detail}, and for {percent(before[feature])} of the baseline's"
            yield unevaluated("skipped", "dominance", why, feature)
        else:
            yield seen


def _shares(profile: Profile) -> dict[str, float]:
    parts = {name: repeats.mean() ** 2 for name, repeats in profile.overall.reliance.items()}
    total = sum(parts.values()) or 1.0
    return {name: float(part / total) for name, part in sorted(parts.items())}


def _spread(profile: Profile, policy: Policy) -> Iterator[Outcome]:
    found = profile.overall.importance
    if found is None:
        yield unevaluated("skipped", "importance_spread", "there are no labels to score against")
        return
    total = sum(abs(repeats.mean()) for repeats in found.raw.values()) or 1.0
    for feature in sorted(profile.features):
        lower, upper = found.lower[feature], found.upper[feature]
        yield Observation(
            rule=policy.rule("importance_spread", feature),
            value=(upper - lower) / 2 / total,
            feature=feature,
            detail=f"its importance could be anything from {amount(lower)} to {amount(upper)}",
            cause="weak_evidence",
        )
