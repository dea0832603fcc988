"""From what a check saw to its result under the policy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.explainers.tables import listing
from whydrift.monitoring.gate.catalogue import CHECKS
from whydrift.monitoring.gate.policy import Rule
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.verdict import Cause, CheckResult, CheckStatus

#: An adaptive warn limit, as a share of the largest value that noise explains.
WARN_SHARE = 0.85
#: Rounding must not breach a limit of zero.
_TOLERANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class Observation:
    """What one check saw.

    Attributes:
        rule: The rule that it is judged by.
        noise: The largest value that retraining or sampling explains.
        error: The standard error of the value over the table's rows or repeats.
        partner: The other feature, where two mark out the rows.
        blame: How strongly the evidence points at its feature, or at the whole model, as the cause.
        vague: Whether another check of its feature tells the same change more exactly.
    """

    rule: Rule
    value: float
    detail: str
    feature: str | None = None
    segment: str | None = None
    cause: Cause = "changed_effect"
    noise: float = 0.0
    error: float | None = None
    where: str | None = None
    share: float | None = None
    partner: str | None = None
    blame: float = 0.0
    vague: bool = False

    @property
    def limits(self) -> tuple[float | None, float | None]:
        noise = float(self.noise) if self.rule.adaptive else 0.0
        warn, fail = self.rule.warn, self.rule.fail
        if not noise:
            return warn, fail
        return (
            None if warn is None else max(warn, WARN_SHARE * noise),
            None if fail is None else max(fail, noise),
        )

    @property
    def status(self) -> CheckStatus:
        warn, fail = self.limits
        if warn is None and fail is None:
            return "skipped"
        if not math.isfinite(self.value + self.noise):
            return "error"
        sign = 1 if CHECKS[self.rule.check].bad == "above" else -1
        if fail is not None and sign * (self.value - fail) > _TOLERANCE:
            return "fail"
        return "warn" if warn is not None and sign * (self.value - warn) > _TOLERANCE else "pass"

    def result(self) -> CheckResult:
        status = self.status
        if status == "error":
            detail = "its value or its limit is undefined"
            return unevaluated("error", self.rule.check, detail, self.feature, self.segment)
        warn, fail = self.limits
        value = float(self.value)
        margin = None if self.error is None or math.isnan(self.error) else 1.96 * float(self.error)
        return CheckResult(
            check=self.rule.check,
            status=status,
            feature=self.feature,
            segment=self.segment,
            value=value,
            lower=None if margin is None else value - margin,
            upper=None if margin is None else value + margin,
            warn=warn,
            fail=fail,
            detail="turned off by the policy" if status == "skipped" else self.detail,
            where=self.where,
            share=None if self.share is None else float(self.share),
        )


#: A check gives an observation, or the result itself if there was nothing to observe.
Outcome = Observation | CheckResult


def unevaluated(
    status: CheckStatus,
    check: str,
    why: str,
    feature: str | None = None,
    segment: str | None = None,
) -> CheckResult:
    return CheckResult(check=check, status=status, detail=why, feature=feature, segment=segment)


def without_its_feature(rule: Rule, profile: Profile, segment: str | None) -> CheckResult:
    """A declared rule on a feature that the model lacks. If the table does too, it is misspelt."""
    if rule.feature in profile.columns:
        why = "the model does not use it"
        return unevaluated("skipped", rule.check, why, rule.feature, segment)
    why = f"there is no such feature among {listing(profile.features)}; mend the rule"
    return unevaluated("error", rule.check, why, rule.feature, segment)


def worst(rule: Rule, values: Floats, noise: Floats | Sequence[float] | float) -> int:
    """The position of the value that comes nearest to its limit, or goes furthest past it."""
    floor = rule.fail or rule.warn or _TOLERANCE
    return int(np.argmax(values / np.maximum(floor, noise if rule.adaptive else 0.0)))
