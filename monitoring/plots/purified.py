"""One version's main effects as its trees hold them, beside the purified ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from whydrift.explainers.arrays import Ints
from whydrift.explainers.plots import marks, style
from whydrift.monitoring.gate.profiles import Profile
from whydrift.monitoring.plots.curves import MOST_LEVELS, Overlay, telling_levels

NAMES = ("As the trees hold it", "Purified")


def purified_overlays(profile: Profile) -> dict[str, Overlay]:
    """By feature; empty unless purification was asked for, and applied to the model."""
    found = profile.extras.get("purified")
    if not isinstance(found, dict):
        return {}
    return {
        feature: _overlay(feature, effect, profile.outputs, found["spread"])
        for feature, effect in found["effects"].items()
    }


def _overlay(
    feature: str, effect: Mapping[str, Any], outputs: tuple[str, ...], spread: float
) -> Overlay:
    values, count = effect["values"], effect["count"]
    change = count[:, None] * np.square(effect["pure"] - effect["raw"])
    output = int(change.sum(axis=0).argmax())
    notes = [f"class {outputs[output]}"] if len(outputs) > 1 else []
    points: Ints = np.argsort([value is None for value in values], kind="stable")
    numeric = len(values) > MOST_LEVELS and not any(isinstance(value, str) for value in values)
    if not numeric and len(values) > MOST_LEVELS:
        points = telling_levels(change[:, output], count)
        notes.append(f"{MOST_LEVELS} of {len(values):,} levels")
    raw, pure = effect["raw"][points, output], effect["pure"][points, output]
    series = [marks.Series(raw, raw, raw, style.BEFORE), marks.Series(pure, pure, pure)]
    shown = [values[point] for point in points]
    note = ", ".join(notes)
    return Overlay(feature, numeric, shown, count[points], series, outputs[output], note, spread)
