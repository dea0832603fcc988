"""From many breaches to a few findings: one for each cause, the likeliest first."""

from collections.abc import Iterable, Sequence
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
)
#: A feature with less than this share of the leading feature's blame is taken as a side effect.
SIDE_EFFECT = 0.6
#: More changed features than this are side effects, whatever their blame.
MOST_CAUSES = 3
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
        for finding in map(_finding, _causes(breaches))
    ]
    found += _errors(checks)
    if all(check.status == "skipped" for check in checks):
        found += Verdict.error("Nothing was checked: every check is skipped or off.").findings
    statuses = {finding.status for finding in found}
    order: tuple[Status, ...] = ("error", "fail", "warn")
    status: Status = next((each for each in order if each in statuses), "pass")
    found.sort(key=lambda finding: (finding.status != status, _SEVERITY[finding.status]))
    return Verdict(status, tuple(found), checks, tuple(notes), calibrated)


def _causes(breaches: list[Observation]) -> list[list[Observation]]:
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
        if causes and _follows_from(group, causes):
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
