"""Judge every version of one table and family by the gate and by the usual rules."""

from collections.abc import Iterator
from typing import Any

from benchmarks.gate.faults import GROSS
from benchmarks.gate.rules import RULES
from benchmarks.gate.trials import Trial
from benchmarks.gate.versions import CALIBRATION_VERSIONS
from whydrift.monitoring import calibrate, compare

CALIBRATED, DEFAULTS = "whydrift, calibrated on six", "whydrift, defaults"


def judged(trials: list[Trial]) -> Iterator[dict[str, Any]]:
    """The first version is the baseline. Those that calibrate are never judged."""
    good = [each.profile for each in trials[:CALIBRATION_VERSIONS]]
    policies = {CALIBRATED: calibrate(good), DEFAULTS: None}
    for trial in trials[CALIBRATION_VERSIONS:]:
        kind = "gross" if trial.name in GROSS else "subtle" if trial.blamed else "harmless"
        about = {"version": trial.name, "kind": kind}
        for rule, policy in policies.items():
            verdict = compare(good[0], trial.profile, policy)
            first = verdict.findings[0].feature if verdict.findings else None
            yield about | {
                "rule": rule,
                "blocked": verdict.status in ("fail", "error"),
                "warned": verdict.status != "pass",
                "named": first in trial.blamed,
                "findings": len(verdict.findings),
            }
        for rule, (measure, limit) in RULES.items():
            value = measure(good[0], trial.profile)
            yield about | {"rule": rule, "blocked": bool(value > limit), "value": value}
