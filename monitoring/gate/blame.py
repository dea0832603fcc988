"""How strongly the evidence points at each feature, or at the whole model, as the cause.

A fault disturbs innocent features too. Those that correlate with the faulty one see the mean
prediction move in their ranges, and those that stand in for it see their curves move. Only the
faulty feature tends to lead on both counts, so blame is their product.
"""

from collections.abc import Sequence

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.noise import Noise

#: Added to each feature's excess, so that the regions decide where none stands out.
_LEAST_EXCESS = 0.01
#: The weight of the reliance that a feature had, if the model now ignores it.
_UNUSED = 3


def blame(whole: Noise, segments: Sequence[Noise]) -> dict[str | None, float]:
    contrast = whole.contrast
    found: dict[str | None, float] = {None: np.inf if _only_the_level_moved(whole) else 0.0}
    for feature, clearness in zip(contrast.features, _clearness(whole), strict=True):
        excess = max(_excess(noise, feature) for noise in (whole, *segments))
        lost = contrast.reliance(feature)[0] if contrast.unused(feature) else 0.0
        found[feature] = float(clearness * (excess + _LEAST_EXCESS) + _UNUSED * lost)
    return found


def _clearness(noise: Noise) -> Floats:
    """Each feature's most changed range as a share of the clearest of all; 1 if it has none."""
    pair = noise.contrast.regions
    clearness = (pair.uneven / np.sqrt(noise.leverage))[pair.single]
    found = np.full(len(noise.contrast.features), np.nan)
    np.fmax.at(found, pair.owners[pair.single, 0], clearness / (clearness.max(initial=0) or 1))
    return np.where(np.isnan(found), 1.0, found)


def _excess(noise: Noise, feature: str) -> float:
    """How far a curve or the reliance moved beyond its noise, spread over all rows.

    A feature that acts through interactions has a flat curve, so only its reliance shows a change.
    """
    contrast = noise.contrast
    before, after = contrast.reliance(feature)
    excess = max(abs(after - before) - noise.reliance_scale(feature), 0)
    if (pair := contrast.curves[feature]) is not None:
        excess = max(excess, pair.size(pair.change) / contrast.unit - noise.curve_scale(feature))
    return float(excess * np.sqrt(min(contrast.old.rows / contrast.baseline.rows, 1)))


def _only_the_level_moved(noise: Noise) -> bool:
    """Whether all predictions moved together, and no curve did more than stretch with the rest."""
    contrast, pair = noise.contrast, noise.contrast.regions
    old, new, _ = contrast.pair("level")
    local = np.linalg.norm(pair.new - pair.old, axis=1) * np.sqrt(pair.share)
    if np.linalg.norm(new - old) <= 0.9 * local.max(initial=0):
        return False
    curves = {name: each for name, each in contrast.curves.items() if each is not None}
    before, after = np.array([contrast.reliance(name) for name in contrast.features]).T
    stretch = float(before @ after / max(before @ before, 1e-24))
    return stretch > 0.5 and all(
        each.size(each.new / stretch - each.old) / contrast.unit < 1.1 * noise.curve_scale(name)
        for name, each in curves.items()
    )
