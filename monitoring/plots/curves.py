"""Two versions' effect curves, overlaid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whydrift.explainers.arrays import Ints
from whydrift.explainers.plots import marks, style
from whydrift.monitoring.gate.profiles import Effect, Profile
from whydrift.monitoring.gate.verdict import Verdict
from whydrift.monitoring.plots import focus

METHODS = {"ale": "ALE", "a2d2e": "A2D2E, cell mode"}
_WIDTH, _HEIGHT, _HEAD = 3.3, 2.3, 0.8
_SMALL = 2.6, 1.9
MOST_LEVELS = 8
_LEAST_SCALE = 0.5  # standard deviations of the predictions


@dataclass(frozen=True)
class Overlay:
    """One feature's curves on common points, for the output in which they differ most.

    ``spread`` is the standard deviation of that output's predictions.
    """

    feature: str
    numeric: bool
    values: list[Any]
    count: marks.Floats
    series: list[marks.Series]
    output: str
    note: str
    spread: float = 0.0


def curves_figure(
    baseline: Profile | None,
    candidate: Profile,
    verdict: Verdict | None = None,
    *,
    names: tuple[str, str] = focus.NAMES,
    features: Sequence[str] | None = None,
    method: str = "ale",
    most: int = 6,
) -> Figure:
    """A panel for each of ``features``; by default for the ``most`` that matter."""
    every = focus.by_interest(baseline, candidate, verdict)
    found = (overlay(baseline, candidate, name, method) for name in features or every[:most])
    panels = [panel for panel in found if panel]
    columns = 2 if len(panels) in (0, 1, 2, 4) else 3
    figure = style.new_figure(
        _WIDTH * columns + 0.1, _HEAD + _HEIGHT * math.ceil(len(panels) / columns)
    )
    flags = focus.flags(verdict)
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        _draw(figure, _WIDTH * column, _HEAD + _HEIGHT * row, panel, flags.get(panel.feature))

    part = f" ({len(panels)} of {len(every):,} features)" if len(panels) < len(every) else ""
    title = f"Effect on {explained(candidate)}{part}"
    how = f"{METHODS.get(method, method)}, with 95% bands. Grey bars show where the rows are."
    style.write(figure, 0.12, 0.26, title, size=style.TITLE, bold=True)
    style.write(figure, 0.12, 0.46, how, size=style.SMALL, colour=style.MUTED)
    key = [(names[0], style.BEFORE), (names[1], style.AFTER)]
    style.write_key(figure, 0.12, 0.7, key if baseline else key[1:])
    return figure


class Easel:
    """Draws lone panels in turn, for pages that lay them out themselves.

    All share one figure, since making axes and their ticks anew would double the time.
    """

    def __init__(self, *, small: bool = False) -> None:
        self._size = _SMALL if small else (_WIDTH, _HEIGHT)
        self._figure = style.new_figure(*self._size)
        self._axes = style.new_axes(self._figure, 0, 0, 1, 1)

    def draw(self, panel: Overlay, status: str | None = None) -> Figure:
        """The figure holds this panel only until the next is drawn."""
        for artist in (*self._figure.texts, *self._axes.lines, *self._axes.collections):
            artist.remove()
        self._axes.grid(False)
        _draw(self._figure, 0, 0, panel, status, self._size, self._axes)
        return self._figure


def key_figure(names: tuple[str, str], compared: bool = True) -> Figure:
    """The legend that goes with lone panels."""
    figure = style.new_figure(_WIDTH + 0.3, 0.26)
    key = [(names[0], style.BEFORE), (names[1], style.AFTER)]
    style.write_key(figure, 0.12, 0.18, key if compared else key[1:])
    return figure


def explained(profile: Profile) -> str:
    """What the curves are curves of, such as "the probability of class 1"."""
    if profile.task == "regression":
        return "the predicted margin" if profile.scale == "margin" else "the prediction"
    which = f"class {profile.outputs[0]}" if len(profile.outputs) == 1 else "each class"
    return f"the {profile.scale} of {which}"


def overlay(
    baseline: Profile | None, candidate: Profile, feature: str, method: str = "ale"
) -> Overlay | None:
    """None if neither version has a curve for the feature."""
    curves = [
        (profile, curve, look)
        for profile, look in ((baseline, style.BEFORE), (candidate, style.AFTER))
        if profile and (curve := profile.overall.curves.get(method, {}).get(feature))
    ]
    if not curves:
        return None
    newest, shape, look = curves[-1]
    notes = []
    if baseline and len(curves) == 1:
        notes.append("no longer used" if look is style.BEFORE else "new")
    elif curves[0][1].kind != shape.kind or curves[0][0].outputs != newest.outputs:
        curves, notes = curves[1:], ["not comparable with the baseline"]

    aligned = [_align(curve, shape) for _, curve, _ in curves]
    change = np.nan_to_num(aligned[-1][0] - aligned[0][0] if len(aligned) > 1 else aligned[0][0])
    weighted = shape.count[:, None] * change**2
    output = int(weighted.sum(axis=0).argmax())
    if len(newest.outputs) > 1:
        notes.append(f"class {newest.outputs[output]}")

    points: Ints = np.arange(len(shape.values))
    if shape.kind != "numeric" and len(points) > MOST_LEVELS:
        notes.append(f"{MOST_LEVELS} of {len(points):,} levels")
        points = telling_levels(weighted[:, output], shape.count)
    series = [
        marks.Series(effect[:, output], lower[:, output], upper[:, output], look).take(points)
        for (effect, lower, upper), (_, _, look) in zip(aligned, curves, strict=True)
    ]
    values = [shape.values[point] for point in points]
    numeric, name = shape.kind == "numeric", newest.outputs[output]
    note, spread = ", ".join(notes), float(newest.overall.spread[output])
    return Overlay(feature, numeric, values, shape.count[points], series, name, note, spread)


def telling_levels(change: marks.Floats, count: marks.Floats) -> Ints:
    """The positions of the levels that changed most, and then of the commonest."""
    changed = np.argsort(-change, kind="stable")[: MOST_LEVELS // 2]
    common = [point for point in np.argsort(-count, kind="stable") if point not in changed]
    return np.sort([*changed, *common][:MOST_LEVELS])


def _align(curve: Effect, shape: Effect) -> marks.Floats:
    """A curve's effect, lower and upper at another's points, NaN where it has none."""
    stacked = np.stack([curve.effect, curve.lower, curve.upper])
    rows = {value: row for row, value in enumerate(curve.values)}
    aligned = np.full((3, *shape.effect.shape), np.nan)
    for point, value in enumerate(shape.values):
        if value in rows:
            aligned[:, point] = stacked[:, rows[value]]
    edges = [value for value in curve.values if value is not None]
    if curve.kind == "numeric" and edges and curve.values != shape.values:
        wanted = [value for value in shape.values if value is not None]
        aligned[:, : len(wanted)] = np.apply_along_axis(
            lambda line: np.interp(wanted, edges, line), 1, stacked[:, : len(edges)]
        )
    return aligned


def _draw(
    figure: Figure,
    left: float,
    top: float,
    panel: Overlay,
    status: str | None,
    size: tuple[float, float] = (_WIDTH, _HEIGHT),
    axes: Axes | None = None,
) -> None:
    width, height = size
    room = width - (0.9 if status else 0.3)
    style.write(figure, left + 0.12, top + 0.22, panel.feature, width=room, bold=True)
    if status:
        colour = focus.STATUS_COLOURS.get(status, style.MUTED)
        mark: dict[str, Any] = {"width": 1, "size": 7, "align": "right", "bold": True}
        style.write(figure, left + width - 0.15, top + 0.22, status.upper(), colour=colour, **mark)
    if panel.note:
        style.write(
            figure, left + 0.12, top + 0.37, panel.note, width=room, size=7.5, colour=style.MUTED
        )

    margin, head = 0.62, 0.46 if panel.note else 0.36
    if not panel.numeric:
        spelled = ("(missing)" if value is None else value for value in panel.values)
        labels = style.labels(spelled, 0.4 * width, style.SMALL)
        margin = max(margin, *(style.text_width(text, style.SMALL) + 0.2 for text in labels))
    box = left + margin, top + head, width - margin - 0.2, height - head - 0.33
    axes = axes or style.new_axes(figure, *box)
    style.place(axes, *box)
    least = _LEAST_SCALE * panel.spread
    if panel.numeric:
        marks.numeric_effects(axes, panel.values, panel.count, panel.series, least=least)
    else:
        marks.level_effects(axes, labels, panel.count, panel.series, least=least)
