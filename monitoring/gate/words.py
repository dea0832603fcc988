"""Numbers and outputs as they are written in findings."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

from whydrift.explainers.effects.axes import POOLED, RARE_LEVEL_ROWS


def number(value: object) -> str:
    """A value with about four significant digits, such as 52,000 or 0.0312. Years stay 2012."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return "missing" if value is None else str(value)
    size = abs(float(value))
    if 1e3 <= size < 1e15:
        return f"{float(value):,.0f}" if size >= 1e4 else f"{float(value):.0f}"
    return f"{float(value):.4g}"


def amount(value: float) -> str:
    """A measured size, with two significant digits."""
    if value == 0 or not math.isfinite(value):
        return number(value)
    return number(round(value, 1 - math.floor(math.log10(abs(value)))))


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}"


def subject(task: str, scale: str, outputs: Sequence[str], output: int) -> str:
    """What a model's output is called, such as "the probability of churn"."""
    if task == "regression":
        return "the prediction" if len(outputs) == 1 else f"the prediction of {outputs[output]}"
    return f"the {scale} of class {outputs[output]}"


def before_and_after(old: float, new: float) -> str:
    """Such as "from 0.081 to 0.27", with enough digits to show the difference."""
    gap = abs(new - old)
    if not gap or not math.isfinite(gap):
        return f"from {number(old)} to {number(new)}"
    places = max(0, 1 - math.floor(math.log10(gap)))
    return f"from {old:,.{places}f} to {new:,.{places}f}"


def without_identifiers(points: list[Any], counts: Sequence[float]) -> list[Any]:
    """A curve's points. Among many levels, one that few rows hold may name a person."""
    if POOLED not in points:
        return points
    sizes = dict(zip(points, counts, strict=True))
    rare = [level for level in sizes.keys() - {None, POOLED} if sizes[level] < RARE_LEVEL_ROWS]
    masks = {level: f"(rare {at})" for at, level in enumerate(sorted(rare, key=str), start=1)}
    return [masks.get(point, point) for point in points]
