"""Learn from known-good versions what a harmless retrain looks like."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.explainers.errors import InputError
from whydrift.monitoring.gate.contrast import require_comparable, unlike_outputs
from whydrift.monitoring.gate.policy import Calibration, Policy
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.gate.signals import Key, Signal, lined_up, signals_of

MIN_VERSIONS = 2


def calibrate(profiles: Iterable[Profile]) -> Policy:
    """Learn each feature's retraining noise from the profiles of known-good versions.

    The versions should differ as future retrains will: in seed, training rows and settings. Six
    are enough, and fewer give wider limits. The policy holds for their table and settings only.
    """
    good = list(profiles)
    if len(good) < MIN_VERSIONS:
        raise InputError(
            f"Calibration needs at least {MIN_VERSIONS} known-good versions, and got {len(good)}. "
            "Six are enough."
        )
    for other in good[1:]:
        require_comparable(good[0], other)
        if problem := unlike_outputs(good[0], other):
            raise InputError(f"{problem} Calibrate on versions of one model.")
    # Copies of one model say nothing about retraining.
    distinct = list({fingerprint(each): each for each in good}.values())
    learned = {
        "origin": good[0].origin | {"columns": {k: v for p in good for k, v in p.columns.items()}},
        "outputs": [good[0].scale, len(good[0].outputs)],
        "members": sorted(fingerprint(each) for each in distinct),
        "signals": [
            {
                "key": list(key),
                "labels": signal.labels,
                "mean": _plain(signal.values),
                "variance": _plain(signal.variance),
            }
            for key, signal in pooled([signals_of(each) for each in distinct]).items()
        ],
    }
    return Policy(calibration=Calibration(good[0].basis, len(distinct), learned))


def fingerprint(profile: Profile) -> str:
    """Equal for versions that predict alike on every row."""
    return hashlib.sha256(profile.predictions.astype("<f8").tobytes()).hexdigest()


def why_unfit(calibration: Calibration, baseline: Profile) -> str | None:
    """Why a calibration says nothing about retrains of this baseline, if it does not."""
    if difference := baseline.differs_from(calibration.learned["origin"]):
        return f"it was learned with different {difference}"
    if calibration.learned["outputs"] != [baseline.scale, len(baseline.outputs)]:
        return "it was learned on models with other outputs"
    if calibration.versions < MIN_VERSIONS:
        return "its versions all predict alike, so they show no retraining noise"
    return None


def pooled(versions: list[dict[Key, Signal]]) -> dict[Key, Signal]:
    """Each signal's mean over versions, and the variance of a new version around that mean."""
    count, found = len(versions), {}
    for key, like in {k: s for signals in reversed(versions) for k, s in signals.items()}.items():
        values = np.array([lined_up(signals, key, like).values for signals in versions])
        shared = np.isfinite(values).all(axis=(0, 2))
        values = values[:, shared]
        labels = [label for label, kept in zip(like.labels, shared, strict=True) if kept]
        variance = values.var(axis=0, ddof=1) * (1 + 1 / count) if count > 1 else None
        found[key] = Signal(labels, values.mean(axis=0), variance)
    return found


def _plain(values: Floats | None) -> Any:
    return None if values is None else values.tolist()


def learned_signals(calibration: Calibration) -> dict[Key, Signal]:
    width = calibration.learned["outputs"][1]

    def array(values: Any) -> Any:
        return None if values is None else np.array(values) if values else np.empty((0, width))

    return {
        Key(*each["key"]): Signal(each["labels"], array(each["mean"]), array(each["variance"]))
        for each in calibration.learned["signals"]
    }
