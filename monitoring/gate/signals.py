"""A profile reduced to the numbers that are compared, and how to line two sets of them up."""

import hashlib
import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.profiles import Effect, Measures, Profile
from whydrift.monitoring.gate.regions import Regions


class Key(NamedTuple):
    """``kind`` is curve, reliance, regions, level, spread or score."""

    kind: str
    feature: str | None = None
    segment: str | None = None


@dataclass(frozen=True, eq=False)
class Signal:
    """Values (points, outputs) at labelled points, with their variance over good versions."""

    labels: list[Any]
    values: Floats
    variance: Floats | None = None

    def at(self, labels: list[Any], *, interpolate: bool = False) -> Self:
        """The same signal at other points; NaN where it has none."""
        if labels == self.labels:
            return self
        values, variance = (
            None if part is None else _moved(self.labels, part, labels, interpolate)
            for part in (self.values, self.variance)
        )
        assert values is not None
        return replace(self, labels=labels, values=values, variance=variance)


def _moved(labels: list[Any], values: Floats, wanted: list[Any], interpolate: bool) -> Floats:
    position = {label: at for at, label in enumerate(labels)}
    padded = np.vstack([values, np.full((1, values.shape[1]), np.nan)])
    moved = padded[[position.get(label, -1) for label in wanted]]
    if interpolate:
        # Versions that read a column as different types can have different edges.
        known, asked = (pd.to_numeric(points, errors="coerce") for points in (labels, wanted))
        order = np.argsort(known)[: np.isfinite(known).sum()]
        absent = np.isnan(moved[:, 0]) & np.isfinite(asked)
        for output in range(values.shape[1] if len(order) else 0):
            moved[absent, output] = np.interp(asked[absent], known[order], values[order, output])
    return np.asarray(moved)


def curve_of(measures: Measures, feature: str) -> Effect:
    """The mean of a feature's ALE and A2D2E curves, which share their points."""
    curves = [by_feature[feature] for by_feature in measures.curves.values()]
    means: dict[str, Any] = {
        part: sum(getattr(curve, part) for curve in curves) / len(curves)
        for part in ("effect", "lower", "upper", "replicates")
    }
    return replace(curves[0], **means)


def steady(weight: Floats) -> Floats:
    """A curve's weights without the points that rest on a handful of rows, such as an outlier."""
    kept = weight * (weight > min(0.004, 0.1 / max(len(weight), 1)))
    return np.asarray(kept / max(kept.sum(), 1e-12))


def region_labels(regions: Regions) -> list[int]:
    """A number for each region that is the same in every profile of the table."""
    digests = (hashlib.sha256(json.dumps(each).encode()).digest() for each in regions.conditions)
    codes = np.array([int.from_bytes(digest[:6]) for digest in digests], dtype=np.int64)
    labels: list[int] = codes[regions.members.astype(int)].sum(axis=1).tolist()
    return labels


def signals_of(profile: Profile) -> dict[Key, Signal]:
    found = {Key("regions"): Signal(region_labels(profile.regions), profile.regions.mean)}
    for segment in (None, *profile.segments):
        measures = profile.measures(segment)
        numbers: dict[Key, Any] = {
            Key("level", None, segment): measures.mean,
            Key("spread", None, segment): measures.spread,
        }
        if measures.importance:
            numbers[Key("score", None, segment)] = measures.importance.score
        for feature in profile.features:
            numbers[Key("reliance", feature, segment)] = measures.reliance[feature].mean()
            curve = curve_of(measures, feature)
            centred = curve.effect - steady(curve.weight) @ curve.effect
            found[Key("curve", feature, segment)] = Signal(curve.values, centred)
        found |= {key: Signal([0], np.atleast_2d(value)) for key, value in numbers.items()}
    return found


def lined_up(signals: dict[Key, Signal], key: Key, like: Signal) -> Signal:
    """One of the signals at the points of another. A feature that a model lacks has no effect."""
    if key not in signals:
        return Signal(like.labels, np.zeros_like(like.values))
    return signals[key].at(like.labels, interpolate=key.kind == "curve")
