"""Marks that several figures share: bars with intervals, and curves with bands and density."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import ArrayLike, NDArray

from whydrift.explainers.plots import style

Floats = NDArray[np.float64]

_STRIP = 0.13  # the share of a panel that the density takes
_MISSING = "missing"


@dataclass(frozen=True)
class Series:
    """Estimates with their intervals. NaN marks a point that this series lacks."""

    value: Floats
    lower: Floats
    upper: Floats
    look: style.Look = style.AFTER

    def take(self, points: Any) -> "Series":
        return Series(self.value[points], self.lower[points], self.upper[points], self.look)


def interval_bars(
    axes: Axes,
    labels: Sequence[str],
    series: Sequence[Series],
    span: tuple[float, float] | None = None,
) -> None:
    """Horizontal bars from zero, a group to each label, the first label on top."""
    thickness = 0.72 / len(series)
    for each, rows in zip(series, _dodged(len(labels), len(series), thickness), strict=True):
        half = 0.42 * thickness
        _boxes(axes, 0, each.value, rows - half, rows + half, each.look.fill, each.look.colour)
        _whiskers(axes, each.lower, rows, each.upper, rows, style.INK)
    _rows_axis(axes, labels, span or _limits(series), style.BODY)


def level_effects(
    axes: Axes,
    labels: Sequence[str],
    count: ArrayLike,
    series: Sequence[Series],
    *,
    lines: Floats | None = None,
    zero: bool = True,
    least: float = 0.0,
) -> None:
    """A point and its interval for each level, with the level's share of rows at the right.

    The keywords are as in `numeric_effects`.
    """
    if lines is not None:
        _faint_lines(axes, lines, np.arange(len(labels)))
    step = min(0.3, 0.8 / len(series))
    for each, rows in zip(series, _dodged(len(labels), len(series), step), strict=True):
        _whiskers(axes, each.lower, rows, each.upper, rows, each.look.colour)
        _points(axes, each.value, rows, each.look)
    low, high = _limits(series, lines, zero, least)
    _rows_axis(axes, labels, (low, high), style.SMALL)
    axes.set_xlim(low, high + (high - low) * _STRIP / (1 - _STRIP))
    rows, start = np.arange(len(labels), dtype=float), 1 - _STRIP * _relative(count)
    strip = _boxes(axes, start, 1, rows - 0.25, rows + 0.25, style.RULE)
    strip.set_transform(axes.get_yaxis_transform())


def numeric_effects(
    axes: Axes,
    edges: Sequence[float | None],
    count: ArrayLike,
    series: Sequence[Series],
    *,
    lines: Floats | None = None,
    zero: bool = True,
    least: float = 0.0,
) -> None:
    """Curves with their bands, over a histogram of the rows.

    ``count[i]`` is the number of rows in the bin that ends at ``edges[i]``. A last edge of None
    stands for missing values, which get a point of their own. ``lines`` are single rows' curves,
    (rows, points), drawn faintly behind. Without ``zero``, the scale need not reach zero. It
    spans at ``least`` so much, so that a negligible effect is not magnified.
    """
    values = np.array([edge for edge in edges if edge is not None], dtype=float)
    counts, known = np.asarray(count, dtype=float), slice(len(values))
    missing = len(values) < len(edges)
    x, ticks, breaks = _horizontal_scale(values, 3 if missing else 4)
    if lines is not None:
        lines = lines[:, known]
        _faint_lines(axes, x, lines)

    for each, shift in zip(series, _dodged(1, len(series), 0.035), strict=True):
        curve, look = each.take(known), each.look
        outline = np.c_[np.r_[x, x[::-1]], np.r_[curve.lower, curve.upper[::-1]]]
        band = PolyCollection([outline], facecolors=look.colour, alpha=0.18, linewidths=0)
        axes.add_collection(band, autolim=False)
        axes.plot(x, curve.value, color=look.colour, linestyle=look.dash, linewidth=look.width)
        if len(x) <= 4:
            _points(axes, x, curve.value, look)
        if missing:
            point = each.take(slice(-1, None))
            _whiskers(axes, 1.25 + shift, point.lower, 1.25 + shift, point.upper, look.colour)
            _points(axes, 1.25 + shift, point.value, look)

    start, end, rows = _histogram(x, values, counts[known])
    if missing:
        start, end, rows = np.r_[start, 1.21], np.r_[end, 1.29], np.r_[rows, counts[-1]]
        ticks[1.25] = _MISSING
    strip = _boxes(axes, start, end, 0, _STRIP * _relative(rows / (end - start)), style.RULE)
    strip.set_transform(axes.get_xaxis_transform())
    if breaks:
        slash: dict[str, Any] = {
            "marker": (2, 0, -25),
            "markersize": 7,
            "linestyle": "",
            "clip_on": False,
        }
        at = np.add.outer(breaks, [-0.008, 0.008]).ravel()
        axes.plot(at, 0 * at, color=style.MUTED, transform=axes.get_xaxis_transform(), **slash)

    low, high = _limits(series, lines, zero, least)
    span = -0.04, 1.36 if missing else 1.04
    _label_across(axes, ticks, span)
    style.set_ticks(axes, "y", style.round_ticks(low, high, 5), grid=True)
    axes.set(xlim=span, ylim=(low - (high - low) * 0.16, high))


def _horizontal_scale(values: Floats, most: int) -> tuple[Floats, dict[float, str], list[float]]:
    """Positions from 0 to 1, their ticks, and where the axis is broken.

    The scale is linear, but an outermost bin that would crowd out the rest is cut short.
    """
    if len(values) < 2:
        return (
            np.full(len(values), 0.5),
            dict(zip([0.5], style.numbers(list(values)), strict=False)),
            [],
        )
    widths = np.diff(values)
    inner = widths[1:-1].sum()
    cut = [end for end in (0, -1) if len(widths) >= 5 and widths[end] > 0.8 * inner]
    widths[cut] = 0.3 * inner
    x = np.r_[0, np.cumsum(widths)] / widths.sum()
    linear = values[(0 in cut) : len(values) - (-1 in cut)]
    whole = bool((values % 1 == 0).all())
    marked = style.round_ticks(linear[0], linear[-1], most - bool(cut), whole)
    marked = list(values) if len(values) <= 3 else sorted([*marked, *values[cut]])
    ticks = dict(zip(np.interp(marked, values, x).tolist(), style.numbers(marked), strict=True))
    return x, ticks, [x[1] / 2 if end == 0 else (x[-2] + 1) / 2 for end in cut]


def _histogram(x: Floats, values: Floats, counts: Floats) -> tuple[Floats, Floats, Floats]:
    if len(x) <= 2 or (counts[0] and (np.diff(values) == 1).all()):  # single values, not ranges
        half = min(0.04, 0.4 / max(len(x), 1))
        return x - half, x + half, counts
    return x[:-1], x[1:], np.r_[counts[0] + counts[1], counts[2:]]


def _label_across(
    axes: Axes, ticks: dict[float, str], span: tuple[float, float], grid: bool = False
) -> None:
    """Label the horizontal axis, leaving out a label that would run into the one to its right."""
    inches = axes.bbox.width / axes.figure.dpi / (span[1] - span[0])
    kept, free = {}, span[1] * inches + 0.19
    for position, text in sorted(ticks.items(), reverse=True):
        half = style.text_width(text, style.SMALL) / 2
        if position * inches + half <= free:
            kept[position], free = text, position * inches - half - 0.06
    style.set_ticks(axes, "x", list(kept)[::-1], list(kept.values())[::-1], grid=grid)


def _rows_axis(axes: Axes, labels: Sequence[str], span: tuple[float, float], size: float) -> None:
    style.set_ticks(axes, "y", range(len(labels)), labels, size=size, colour=style.INK)
    wide = axes.bbox.width / axes.figure.dpi > 3
    ticks = style.round_ticks(*span, most=6 if wide else 4)
    _label_across(axes, dict(zip(ticks, style.numbers(ticks), strict=True)), span, grid=True)
    axes.plot([0, 0], [-0.6, len(labels) - 0.4], color=style.RULE, linewidth=0.8, zorder=0.8)
    axes.set(xlim=span, ylim=(len(labels) - 0.4, -0.6))


def _limits(
    series: Sequence[Series], lines: Floats | None = None, zero: bool = True, least: float = 0.0
) -> tuple[float, float]:
    """A range that holds all that is drawn, with a margin."""
    parts = [part for each in series for part in (each.value, each.lower, each.upper)]
    drawn = np.concatenate(parts if lines is None else [*parts, lines.ravel()])
    drawn = drawn[np.isfinite(drawn)]
    if zero or not len(drawn):
        drawn = np.append(drawn, 0.0)
    lacking = max(least - np.ptp(drawn), 0) / 2
    low, high = drawn.min() - lacking, drawn.max() + lacking
    flat = high - low <= 1e-12 * max(1, abs(high))
    margin = max(1, 0.01 * abs(high)) if flat else 0.05 * (high - low)
    return float(low - margin), float(high + margin)


def _dodged(rows: int, series: int, step: float) -> list[Floats]:
    return list(np.add.outer((np.arange(series) - (series - 1) / 2) * step, np.arange(rows)))


def _relative(values: ArrayLike) -> Floats:
    sizes = np.asarray(values, dtype=float)
    return np.asarray(sizes / (sizes.max(initial=0) or 1))


def _boxes(
    axes: Axes, left: Any, right: Any, low: Any, high: Any, fill: str, edge: str = "none"
) -> PolyCollection:
    corners = np.stack(np.broadcast_arrays(left, low, right, low, right, high, left, high), -1)
    drawn = corners[np.isfinite(corners).all(axis=1)].reshape(-1, 4, 2)
    boxes = PolyCollection(list(drawn), facecolors=fill, edgecolors=edge, linewidths=0.8)
    axes.add_collection(boxes, autolim=False)
    return boxes


def _whiskers(axes: Axes, x0: Any, y0: Any, x1: Any, y1: Any, colour: str) -> None:
    ends = np.stack([x0, y0, x1, y1], axis=-1).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(ends), colors=colour, linewidths=1), autolim=False)


def _faint_lines(axes: Axes, x: Any, y: Any) -> None:
    paths = list(np.stack(np.broadcast_arrays(x, y), axis=-1))
    faint = LineCollection(paths, colors=style.MUTED, linewidths=0.5, alpha=0.18, zorder=0.9)
    axes.add_collection(faint, autolim=False)


def _points(axes: Axes, x: Any, y: Any, look: style.Look) -> None:
    marker: dict[str, Any] = {
        "marker": look.marker,
        "markersize": 4.2,
        "markerfacecolor": look.fill,
    }
    axes.plot(x, y, linestyle="", color=look.colour, **marker)
