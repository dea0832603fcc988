"""Checks on a version as a whole: its inputs, its score and the level of its predictions."""

from collections.abc import Iterator

import numpy as np

from whydrift.monitoring.gate.contrast import Contrast
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated
from whydrift.monitoring.gate.noise import Noise, lead_over_chance
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.words import number


def schema_checks(baseline: Profile, candidate: Profile, policy: Policy) -> Iterator[Outcome]:
    """A result for each feature that changed, or one that says that none did."""
    old, new = set(baseline.features), set(candidate.features)
    was, now = _kinds(baseline, candidate), _kinds(candidate, baseline)
    changes = {
        "added": dict.fromkeys(new - old, "the baseline does not have this feature"),
        "dropped": dict.fromkeys(old - new, "the new version no longer has this feature"),
        "retyped": {
            name: f"it was read as {was[name]}, and is now read as {now[name]}"
            for name in was.keys() & now.keys()
            if was[name] != now[name]
        },
    }
    for change, details in changes.items():
        check = f"feature_{change}"
        if not details:
            yield Observation(rule=policy.rule(check), value=0, detail=f"no feature was {change}")
        for name, detail in sorted(details.items()):
            rule = policy.rule(check, name)
            yield Observation(
                rule=rule, value=1, detail=detail, feature=name, cause="changed_schema"
            )


def _kinds(profile: Profile, other: Profile) -> dict[str, str]:
    """The types that both models state, and otherwise the way that each read the column."""
    stated = profile.dtypes.keys() & other.dtypes.keys()
    return {
        name: _kind(profile.dtypes[name])
        if name in stated
        else ("a category" if curve.kind == "categorical" else "a number")
        for name, curve in profile.overall.curves["ale"].items()
    }


def _kind(dtype: str) -> str:
    """Libraries name the same column's type differently, so only broad kinds are told apart."""
    name = dtype.lower()
    if name.startswith(("int", "uint", "float", "bool")):
        return "a number"
    return "a time" if name.startswith(("datetime", "timedelta")) else "a category"


def score_check(contrast: Contrast, noise: Noise, policy: Policy) -> Outcome:
    before, after = contrast.old.importance, contrast.new.importance
    if before is None or after is None:
        why = "there are no labels to score against"
        return unevaluated("skipped", "score_drop", why, segment=contrast.segment)
    lead = lead_over_chance(before)
    old = float(contrast.pair("score")[0][0])
    error = float((before.score_replicates - after.score_replicates).std(ddof=1)) / lead
    return Observation(
        rule=policy.rule("score_drop"),
        value=(old - after.score) / lead,
        noise=noise.score(),
        error=error,
        segment=contrast.segment,
        detail=f"the score ({after.metric}) went from {number(old)} to {number(after.score)}",
        cause="worse_model",
    )


def prediction_check(contrast: Contrast, noise: Noise, policy: Policy) -> Observation:
    old, new, _ = contrast.pair("level")
    output = int(np.abs(new - old).argmax())
    value = float(np.linalg.norm(new - old)) / contrast.unit
    return Observation(
        rule=policy.rule("prediction_shift"),
        value=value,
        noise=noise.level(),
        segment=contrast.segment,
        detail=(
            f"on average, {contrast.subject(output)} went from {number(old[output])} "
            f"to {number(new[output])}"
        ),
        cause="changed_level",
    )
