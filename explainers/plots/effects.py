"""A panel for each feature's effect: accumulated effects, or partial dependence with its rows."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..arrays import Floats, Ints
from ..errors import InputError
from ..tables import chosen_features, listing
from . import marks, style

if TYPE_CHECKING:
    from ..effects.curves import Curve, Effects
    from ..effects.dependence import PartialDependence

MOST_FEATURES = 12
_MOST_LEVELS, _MOST_LINES = 10, 80
_WIDTH, _HEIGHT = 3.3, 2.3


class _Scaled(Protocol):
    @property
    def scale(self) -> str: ...
    @property
    def outputs(self) -> tuple[str, ...]: ...


def effects_figure(result: "Effects", features: Any = None, *, outputs: Any = None) -> Figure:
    """Curves with bands and density; by default for the features and classes that move most."""
    shown = _chosen_outputs(result, outputs)
    title = f"Effect on {explained(result, shown)}"
    how = f"{result.method.upper()}, with 95% bands."
    return _figure(result, features, shown, title, how, centred=True)


def dependence_figure(
    result: "PartialDependence", features: Any = None, *, outputs: Any = None
) -> Figure:
    """Partial dependence. Where one output is shown, so are the rows' own curves, if kept."""
    shown = _chosen_outputs(result, outputs)
    ice = result.ice if len(shown) == 1 else None
    title = f"Partial dependence of {explained(result, shown)}"
    how = "The mean over rows; thin lines are single rows." if ice else "The mean, with 95% bands."
    return _figure(result, features, shown, title, how, centred=False, ice=ice)


def spread(curve: "Curve") -> Floats:
    """The standard deviation of a curve over the rows, for each output."""
    return np.asarray(np.sqrt(_variance_by_point(curve).sum(axis=0)))


def _variance_by_point(curve: "Curve") -> Floats:
    effect = np.nan_to_num(curve.effect)
    return np.asarray(curve.weight[:, None] * np.square(effect - curve.weight @ effect))


def _figure(
    result: "Effects",
    features: Any,
    outputs: Sequence[int],
    title: str,
    how: str,
    *,
    centred: bool,
    ice: Mapping[str, Floats] | None = None,
) -> Figure:
    names = list(chosen_features(features, list(result.curves)))
    if features is None:
        names.sort(key=lambda name: -spread(result[name])[outputs].sum())
        names = names[:MOST_FEATURES]
    if len(names) < len(result.curves):
        title += f" ({len(names)} of {len(result.curves):,} features)"
    columns = 2 if len(names) in (1, 2, 4) else 3
    width = _WIDTH * (2 if len(names) == 1 else 1)
    head, height = 0.56 if len(outputs) == 1 else 0.8, _HEIGHT + 0.2 * (len(outputs) - 1)
    figure = style.new_figure(
        _WIDTH * columns + 0.1, head + height * math.ceil(len(names) / columns)
    )
    style.write(figure, 0.12, 0.26, title, size=style.TITLE, bold=True)
    how += " Grey bars show where the rows are."
    style.write(figure, 0.12, 0.46, how, size=style.SMALL, colour=style.MUTED)
    if len(outputs) > 1:
        key = zip((result.outputs[output] for output in outputs), style.SERIES, strict=False)
        style.write_key(figure, 0.12, 0.7, list(key))
    for index, name in enumerate(names):
        row, column = divmod(index, columns)
        box = _WIDTH * column, head + height * row, width, height
        lines = _some_rows(ice[name])[:, :, outputs[0]] if ice else None
        effect_panel(figure, box, result[name], outputs, lines, centred)
    return figure


def effect_panel(
    figure: Figure,
    box: tuple[float, float, float, float],
    curve: "Curve",
    outputs: Sequence[int],
    lines: Floats | None,
    centred: bool,
) -> None:
    """Draw a curve in a box of inches: left, top, width, height."""
    left, top, width, height = box
    is_line = curve.values.dtype.kind in "iuf" and (
        curve.kind == "numeric" or (curve.kind == "ordinal" and len(curve.values) > 4)
    )
    points: Ints = np.arange(len(curve.values))
    note = curve.note
    if not is_line:
        points = _telling_levels(curve, outputs)
        if len(points) < len(curve.values):
            note = f"{len(points)} of {len(curve.values):,} points"
    style.write(figure, left + 0.12, top + 0.22, curve.feature, width=width - 0.3, bold=True)
    if note:
        small: dict[str, Any] = {"width": width - 0.3, "size": 7.5, "colour": style.MUTED}
        style.write(figure, left + 0.12, top + 0.37, note, **small)

    values = [None if pd.isna(value) else value for value in pd.Series(curve.values[points])]
    labels = [] if is_line else style.labels(map(spelled, values), 1.3, style.SMALL)
    margin = max([0.62, *(style.text_width(text, style.SMALL) + 0.2 for text in labels)])
    head = 0.46 if note else 0.36
    axes = style.new_axes(
        figure, left + margin, top + head, width - margin - 0.2, height - head - 0.33
    )
    series = [
        marks.Series(curve.effect[:, k], curve.lower[:, k], curve.upper[:, k], look).take(points)
        for k, look in zip(outputs, style.SERIES, strict=False)
    ]
    count, lines = curve.count[points], None if lines is None else lines[:, points]
    if is_line:
        marks.numeric_effects(axes, values, count, series, lines=lines, zero=centred)
    else:
        marks.level_effects(axes, labels, count, series, lines=lines, zero=centred)


def _chosen_outputs(result: "Effects", asked: Any) -> list[int]:
    most, known = len(style.SERIES), result.outputs
    if asked is None:
        strength = np.sum([spread(curve) for curve in result.curves.values()], axis=0)
        return sorted(np.argsort(-strength, kind="stable")[:most].tolist())
    names = [str(name) for name in np.atleast_1d(asked)]
    if not 1 <= len(names) <= most or not set(names) <= set(known):
        raise InputError(f"Choose from 1 to {most} outputs among {listing(known)}.")
    return [known.index(name) for name in names]


def explained(result: "_Scaled", shown: Sequence[int]) -> str:
    """What some of a result's outputs are, such as "the probability of class 1"."""
    if result.scale == "value":
        return "the prediction" if len(result.outputs) == 1 else "the predictions"
    which = f"class {result.outputs[shown[0]]}"
    if len(shown) > 1:
        every = len(shown) == len(result.outputs)
        which = "each class" if every else f"{len(shown)} of {len(result.outputs):,} classes"
    return f"the {'share' if result.scale == 'label' else result.scale} of {which}"


def _telling_levels(curve: "Curve", outputs: Sequence[int]) -> Ints:
    """The levels that hold most of the effect, then the commonest, in the curve's order."""
    most = _MOST_LEVELS if len(outputs) <= 2 else _MOST_LEVELS - 4
    if curve.kind != "categorical":  # such as dates, whose whole range must show
        count = len(curve.values)
        return np.linspace(0, count - 1, min(count, most)).round().astype(int)
    share = _variance_by_point(curve)[:, outputs].sum(axis=1)
    ranked = *np.argsort(-share)[: most // 2], *np.argsort(-curve.count, kind="stable")
    return np.sort(list(dict.fromkeys(ranked))[:most])


def _some_rows(ice: Floats) -> Floats:
    """Rows spread evenly from the lowest curve to the highest, so that the extremes show."""
    order = np.argsort(ice.mean(axis=(1, 2)), kind="stable")
    ranks = np.linspace(0, len(ice) - 1, min(len(ice), _MOST_LINES)).astype(int)
    return np.asarray(ice[order[ranks]])


def spelled(value: Any) -> str:
    if value is None:
        return "(missing)"
    if isinstance(value, float):
        return style.number(value, 6)
    return str(value).removesuffix(" 00:00:00")
