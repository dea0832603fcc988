"""The shape of an effect curve in words: its steepest range, cliffs and turning points."""

from dataclasses import dataclass

import numpy as np

from whydrift.explainers.arrays import Floats
from whydrift.monitoring.gate.profiles import Effect

#: A curve whose height is under this share of the predictions' spread has no shape to tell.
FLAT = 0.05
#: A cliff or a turn must be at least this share of that spread.
NOTABLE = 0.1
#: A turn counts if the curve then goes back by this share of its height.
TURN = 0.25
#: A cliff is one bin that holds this share of the height, and is this much steeper than the next.
CLIFF, SHEER = 0.3, 3
#: The steepest range spans this share of the bins, since one bin's slope is mostly noise.
STRETCH = 0.15


@dataclass(frozen=True)
class Step:
    start: float
    end: float
    rise: float


@dataclass(frozen=True)
class Landmarks:
    """``turns`` holds each turning point, and whether it is a peak."""

    steepest: Step
    cliffs: tuple[Step, ...]
    turns: tuple[tuple[float, bool], ...]


def is_flat(effect: Floats, spread: float) -> bool:
    return len(effect) < 2 or not np.ptp(effect) > FLAT * spread


def landmarks(curve: Effect, output: int, spread: float) -> Landmarks | None:
    """Of a numeric curve; None if it is nearly flat."""
    x = np.array([value for value in curve.values if value is not None], dtype=float)
    y = curve.effect[: len(x), output]
    if is_flat(y, spread):
        return None
    height = float(np.ptp(y))

    def step(first: int, last: int) -> Step:
        return Step(float(x[first]), float(x[last]), float(y[last] - y[first]))

    bins = max(1, round(STRETCH * (len(x) - 1)))
    start = int(np.abs((y[bins:] - y[:-bins]) / (x[bins:] - x[:-bins])).argmax())
    rises = np.abs(np.diff(y))
    slopes = np.pad(rises / np.diff(x), 1)
    beside = np.maximum(slopes[:-2], slopes[2:])
    tall = rises > max(CLIFF * height, NOTABLE * spread)
    sheer = tall & (slopes[1:-1] > SHEER * beside) & (len(rises) > 2)
    return Landmarks(
        step(start, start + bins),
        tuple(step(at, at + 1) for at in np.flatnonzero(sheer).tolist()),
        tuple((float(x[at]), peak) for at, peak in _turns(y, max(TURN * height, NOTABLE * spread))),
    )


def _turns(y: Floats, least: float) -> list[tuple[int, bool]]:
    """Extremes that the curve both reaches and leaves by more than ``least``."""
    turns, direction, low, high = [], 0, 0, 0
    for at, value in enumerate(y):
        low, high = at if value < y[low] else low, at if value > y[high] else high
        if direction <= 0 and value - y[low] > least:
            if direction:
                turns.append((low, False))
            direction, high = 1, at
        elif direction >= 0 and y[high] - value > least:
            if direction:
                turns.append((high, True))
            direction, low = -1, at
    return turns
