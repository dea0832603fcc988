"""The verdict on a version: beside a baseline, or alone."""

from collections.abc import Iterator
from dataclasses import replace

from whydrift.monitoring.gate.calibration import learned_signals
from whydrift.monitoring.gate.contrast import Contrast, require_comparable, unlike_outputs
from whydrift.monitoring.gate.curve_checks import curve_checks
from whydrift.monitoring.gate.findings import verdict_of
from whydrift.monitoring.gate.importance_checks import importance_checks, rank_checks
from whydrift.monitoring.gate.judging import Outcome
from whydrift.monitoring.gate.model_checks import prediction_check, schema_checks, score_check
from whydrift.monitoring.gate.noise import Noise
from whydrift.monitoring.gate.policy import Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.signals import signals_of
from whydrift.monitoring.gate.single_checks import single_checks
from whydrift.monitoring.gate.verdict import Verdict


def compare(baseline: Profile, candidate: Profile, policy: Policy | None = None) -> Verdict:
    policy = policy or Policy()
    require_comparable(baseline, candidate)
    if problem := unlike_outputs(baseline, candidate):
        return Verdict.error(problem)
    contrast = Contrast(baseline, candidate, signals_of(baseline), signals_of(candidate))
    if policy.calibration:
        contrast = replace(contrast, expected=learned_signals(policy.calibration), freedom=5)
    return verdict_of(_outcomes(contrast, policy), policy)


def _outcomes(contrast: Contrast, policy: Policy) -> Iterator[Outcome]:
    noise = Noise(contrast)
    yield from schema_checks(contrast.baseline, contrast.candidate, policy)
    yield from curve_checks(contrast, noise, policy)
    yield from importance_checks(contrast, noise, policy)
    yield from rank_checks(contrast, policy)
    yield score_check(contrast, noise, policy)
    yield prediction_check(contrast, noise, policy)
    yield from single_checks(contrast.candidate, policy)


def inspect(profile: Profile, policy: Policy | None = None) -> Verdict:
    policy = policy or Policy()
    return verdict_of(single_checks(profile, policy), policy)
