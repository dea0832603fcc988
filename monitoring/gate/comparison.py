"""The verdict on a version: beside a baseline, or alone."""

from collections.abc import Iterator
from dataclasses import replace

from whydrift.monitoring.gate.blame import blame
from whydrift.monitoring.gate.calibration import fingerprint, learned_signals, why_unfit
from whydrift.monitoring.gate.contrast import Contrast, require_comparable, unlike_outputs
from whydrift.monitoring.gate.curve_checks import curve_checks
from whydrift.monitoring.gate.extra_checks import extra_checks
from whydrift.monitoring.gate.findings import verdict_of
from whydrift.monitoring.gate.importance_checks import importance_checks, rank_checks
from whydrift.monitoring.gate.judging import Observation, Outcome, unevaluated
from whydrift.monitoring.gate.model_checks import prediction_check, schema_checks, score_check
from whydrift.monitoring.gate.noise import Noise
from whydrift.monitoring.gate.policy import Calibration, Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.region_checks import region_checks
from whydrift.monitoring.gate.sample import MIN_ROWS
from whydrift.monitoring.gate.signals import lined_up, signals_of
from whydrift.monitoring.gate.single_checks import single_checks
from whydrift.monitoring.gate.verdict import Verdict


def compare(baseline: Profile, candidate: Profile, policy: Policy | None = None) -> Verdict:
    """Judge whether a candidate predicts for the same reasons as the baseline.

    Both profiles must come from the same rows, settings and seed. ``policy`` holds your own rules,
    and what ``calibrate`` learned; without it the default limits apply.
    """
    policy = policy or Policy()
    require_comparable(baseline, candidate)
    if problem := unlike_outputs(baseline, candidate):
        return Verdict.error(f"{problem} Make their outputs alike, or set the scale.")
    if candidate.rows < MIN_ROWS and fingerprint(baseline) != fingerprint(candidate):
        # Limits that widen to the noise of so few rows would let any fault through.
        return Verdict.error(
            f"The versions differ, and {candidate.rows} rows cannot show whether that matters. "
            f"Use at least {MIN_ROWS}, and better a few thousand."
        )
    contrast = Contrast(baseline, candidate, signals_of(baseline), signals_of(candidate))
    notes = []
    if policy.calibration and (why := why_unfit(policy.calibration, baseline)):
        notes.append(f"The default limits apply, not the calibration: {why}. Calibrate again.")
    elif policy.calibration:
        contrast = _calibrated(contrast, policy.calibration)
    outcomes = [*_changes(contrast, policy), *single_checks(candidate, policy, baseline)]
    return verdict_of(outcomes, policy, notes, calibrated=bool(contrast.freedom))


def inspect(profile: Profile, policy: Policy | None = None) -> Verdict:
    """Run the checks that need no baseline."""
    policy = policy or Policy()
    return verdict_of(single_checks(profile, policy), policy)


def _calibrated(contrast: Contrast, calibration: Calibration) -> Contrast:
    """Expect the good versions' mean, which is steadier than any one of them.

    A baseline that is unlike them was a deliberate change. Then it is what is expected, and the
    calibration gives only the noise.
    """
    learned, count = learned_signals(calibration), calibration.versions
    from_mean = replace(contrast, expected=learned, freedom=count - 1)
    own = fingerprint(contrast.baseline)
    if own != fingerprint(contrast.candidate):
        if own in calibration.learned["members"]:
            return from_mean
        itself = replace(from_mean, candidate=contrast.baseline, seen=contrast.expected)
        seen = [each for each in _changes(itself, Policy()) if isinstance(each, Observation)]
        if all(each.status == "pass" for each in seen if each.rule.adaptive):
            return from_mean
    expected = {}
    for key, signal in contrast.expected.items():
        variance = lined_up(learned, key, signal).variance
        widened = None if variance is None else variance * 2 / (1 + 1 / count)
        expected[key] = replace(signal, variance=widened)
    return replace(from_mean, expected=expected)


def _changes(contrast: Contrast, policy: Policy) -> Iterator[Outcome]:
    noise = Noise(contrast)
    outcomes = [
        *schema_checks(contrast.baseline, contrast.candidate, policy),
        *region_checks(contrast, noise, policy),
        *_changes_within(noise, policy),
        *rank_checks(contrast, policy),
        *extra_checks(contrast, policy),
    ]
    segments = [Noise(replace(contrast, segment=name)) for name in contrast.candidate.segments]
    for part in segments:
        outcomes += _changes_within(part, policy)
    blamed = blame(noise, segments)
    for each in outcomes:
        if isinstance(each, Observation) and each.status != "pass":
            yield replace(each, blame=blamed.get(each.feature, 0.0))
        else:
            yield each
    for segment, rows in contrast.candidate.small_segments.items():
        why = f"it has {rows} rows, and {contrast.candidate.settings.min_segment_rows} are needed"
        yield unevaluated("skipped", "curve_distance", why, segment=segment)


def _changes_within(noise: Noise, policy: Policy) -> Iterator[Outcome]:
    """The checks that run on the whole table and again in each segment."""
    contrast = noise.contrast
    yield from curve_checks(contrast, noise, policy)
    yield from importance_checks(contrast, noise, policy)
    yield score_check(contrast, noise, policy)
    yield prediction_check(contrast, noise, policy)
