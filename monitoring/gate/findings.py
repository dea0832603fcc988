"""From many breaches to a few findings: one for each cause, the likeliest first."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from whydrift.monitoring.gate.judging import Observation, Outcome
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.verdict import CheckResult, Finding, Status, Verdict

#: Of the checks that one feature breaches equally, the first of these tells the story best.
CLEAREST = (
    "sudden_dominance",
    "reversal",
    "local_shift",
    "interaction_shift",
    "new_cliff",
    "curve_distance",
    "tail_distance",
    "importance_shift",
    "prediction_shift",
    "score_drop",
    "outcome_shift",
    "window_score_drop",
)
#: A feature with less than this share of the leading feature's blame is taken as a side effect.
SIDE_EFFECT = 0.6
#: More changed features than this are side effects, whatever their blame.
MOST_CAUSES = 3
#: Checks of a feature's own effect, which a change in another feature does not move by correlation.
_OWN_EFFECT = (
    "curve_distance",
    "tail_distance",
    "range_distance",
    "reversal",
    "new_cliff",
    "importance_shift",
    "input_shift",
)
#: Checks of the predictions, which any feature moves, though by no more than its own change.
_SHARED_EFFECT = ("local_shift", "interaction_shift", "prediction_shift")
_SEVERITY = {"fail": 0, "error": 1, "warn": 2, "waived": 3}


def verdict_of(
    outcomes: Iterable[Outcome], policy: Policy, notes: Sequence[str] = (), calibrated: bool = False
) -> Verdict:
    outcomes = list(outcomes)
    checks = tuple(each.result() if isinstance(each, Observation) else each for each in outcomes)
    breaches = [o for o in outcomes if isinstance(o, Observation) and o.status in ("warn", "fail")]
    waived = {(waiver.check, waiver.feature) for waiver in policy.waivers}
    found = [
        replace(finding, status="waived") if (finding.check, finding.feature) in waived else finding
        for finding in map(_finding, _causes(breaches, waived))
    ]
    found += _errors(checks)
    if all(check.status == "skipped" for check in checks):
        found += Verdict.error("Nothing was checked: every check is skipped or off.").findings
    statuses = {finding.status for finding in found}
    order: tuple[Status, ...] = ("error", "fail", "warn")
    status: Status = next((each for each in order if each in statuses), "pass")
    found.sort(key=lambda finding: (finding.status != status, _SEVERITY[finding.status]))
    return Verdict(status, tuple(found), checks, tuple(notes), calibrated)


def _causes(
    breaches: list[Observation], waived: Collection[tuple[str, str | None]]
) -> list[list[Observation]]:
    """Group the breaches by cause. The first of each group tells it."""
    by_feature: dict[str | None, list[Observation]] = {}
    alone: dict[tuple[str, str | None], list[Observation]] = {}
    for breach in sorted(breaches, key=_clarity):
        if breach.cause in ("broken_rule", "weak_evidence"):
            alone.setdefault((breach.rule.check, breach.feature), []).append(breach)
        else:
            by_feature.setdefault(breach.feature, []).append(breach)
    causes: list[list[Observation]] = []
    for group in sorted(by_feature.values(), key=lambda group: (group[0].status, -_blame(group))):
        if causes and _follows_from(group, causes) and not _outlives(group, causes[0], waived):
            causes[0] = causes[0] + group
        else:
            causes.append(group)
    rules = [group for group in alone.values() if group[0].cause == "broken_rule"]
    return [*rules, *causes, *(group for group in alone.values() if group not in rules)]


def _follows_from(group: list[Observation], causes: list[list[Observation]]) -> bool:
    """Whether one feature's breaches are better read as a side effect of the leading cause."""
    if any(breach.cause == "changed_schema" for breach in group):
        return False
    lead, own = causes[0][0], group[0]
    if own.rule.check == "outcome_shift":  # Inputs that merely drift do not explain it.
        return lead.cause == "broken_feature"
    if len(causes) >= MOST_CAUSES or own.feature in (None, lead.partner):
        return True
    if own.rule.check == "input_shift":  # Each input's shift is measured on its own.
        return own.status != lead.status
    return _blame(group) < SIDE_EFFECT * _blame(causes[0])


def _outlives(
    group: list[Observation], cause: list[Observation], waived: Collection[tuple[str, str | None]]
) -> bool:
    """Whether a likely side effect of a waived cause could be a fault of its own, and so blocks."""
    lead = cause[0]
    if (lead.rule.check, lead.feature) not in waived:
        return False
    if lead.partner is not None and group[0].feature == lead.partner:
        return False
    own = [each for each in cause if each.feature == lead.feature]

    def is_beyond_it(breach: Observation) -> bool:
        check = breach.rule.check
        if check in _SHARED_EFFECT:
            # Means in regions include a shift of all predictions, so they cannot excuse one.
            sized = _OWN_EFFECT if breach.feature is None else _OWN_EFFECT + _SHARED_EFFECT
            reach = max((each.value for each in own if each.rule.check in sized), default=0.0)
            involved = breach.partner is not None and breach.partner == lead.feature
            return not involved and replace(breach, value=breach.value - reach).status == "fail"
        if check == "window_score_drop":
            return lead.feature is not None and lead.cause != "broken_feature"
        return check in _OWN_EFFECT

    return any(breach.status == "fail" and is_beyond_it(breach) for breach in group)


def _clarity(breach: Observation) -> tuple[Any, ...]:
    check = breach.rule.check
    rank = CLEAREST.index(check) if check in CLEAREST else len(CLEAREST)
    sound = breach.cause != "broken_feature"
    return (breach.status, breach.vague, sound, breach.segment is not None, rank)


def _blame(group: list[Observation]) -> float:
    return max(breach.blame for breach in group)


def _finding(group: list[Observation]) -> Finding:
    lead, *rest = group
    warn, fail = lead.limits
    status: Any = lead.status
    message = _told(lead.feature, lead.segment, lead.detail)
    related = dict.fromkeys((breach.rule.check, breach.feature) for breach in rest)
    related.pop((lead.rule.check, lead.feature), None)
    return Finding(
        check=lead.rule.check,
        feature=lead.feature,
        status=status,
        value=float(lead.value),
        threshold=fail if status == "fail" else warn,
        message=message,
        cause=lead.cause,
        segment=lead.segment,
        where=lead.where,
        share=None if lead.share is None else float(lead.share),
        related=tuple(related),
    )


def _errors(checks: Iterable[CheckResult]) -> list[Finding]:
    first: dict[tuple[str, str | None], CheckResult] = {}
    for check in checks:
        if check.status == "error":
            first.setdefault((check.check, check.feature), check)
    return [
        Finding(
            check=each.check,
            feature=each.feature,
            status="error",
            value=None,
            threshold=None,
            message=_told(
                each.feature, each.segment, f"{each.check} could not be evaluated: {each.detail}"
            ),
            cause="not_evaluated",
            segment=each.segment,
        )
        for each in first.values()
    ]


def _told(feature: str | None, segment: str | None, detail: str) -> str:
    text = f"where {segment}, {detail}" if segment else detail
    return f"{feature}: {text}" if feature is not None else text
